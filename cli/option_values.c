#include "option_values.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int bary_cli_parse_numbers(const char *text, double *numbers, int max_count) {
    for (int count = 0; count < max_count; count++) {
        char *end;
        numbers[count] = strtod(text, &end);
        if (end == text || !isfinite(numbers[count]))
            return 0;
        text = end + strspn(end, " ");
        if (*text != ',')
            return *text ? 0 : count + 1;
        text++;
    }
    return 0;
}

exit_status bary_cli_reject_value(const invocation *call, int option_index, const char *expected) {
    return FAIL_USAGE(call, "%s must be %s, not '%s'", call->command->options[option_index].name,
                      expected, call->option_values[option_index]);
}

exit_status bary_cli_parse_positive(const invocation *call, int option_index, double limit,
                                    double *value) {
    const char *text = call->option_values[option_index];
    if (!text || (bary_cli_parse_numbers(text, value, 1) && *value > 0 && *value < limit))
        return STATUS_SUCCESS;
    char expected[64];
    snprintf(expected, sizeof expected, "a number above 0 and below %g", limit);
    return bary_cli_reject_value(call, option_index, isinf(limit) ? "a number above 0" : expected);
}

/* Parses an integer from `min` to `max`. Returns the rest of `text`, or NULL on failure. */
static const char *scan_integer(const char *text, int min, int max, int *value) {
    char *end;
    long number = strtol(text, &end, 10);
    if (end == text || number < min || number > max)
        return NULL;
    *value = (int)number;
    return end;
}

exit_status bary_cli_parse_integer(const invocation *call, int option_index, int min, int max,
                                   int *value) {
    const char *rest = call->option_values[option_index]
                           ? scan_integer(call->option_values[option_index], min, max, value)
                           : "";
    if (rest && !*rest)
        return STATUS_SUCCESS;
    char expected[64];
    snprintf(expected, sizeof expected, "an integer from %d to %d", min, max);
    return bary_cli_reject_value(call, option_index, expected);
}

exit_status bary_cli_parse_count(const invocation *call, int option_index, int max, int *value) {
    return bary_cli_parse_integer(call, option_index, 1, max, value);
}

exit_status bary_cli_parse_size(const invocation *call, int option_index, int *width, int *height) {
    if (!call->option_values[option_index])
        return STATUS_SUCCESS;
    const char *rest =
        scan_integer(call->option_values[option_index], 1, BARY_MAX_IMAGE_SIDE, width);
    if (rest && !*rest)
        *height = *width;
    else if (rest && strchr("xX", *rest))
        rest = scan_integer(rest + 1, 1, BARY_MAX_IMAGE_SIDE, height);
    if (rest && !*rest)
        return STATUS_SUCCESS;
    char expected[64];
    snprintf(expected, sizeof expected, "WIDTHxHEIGHT, each from 1 to %d", BARY_MAX_IMAGE_SIDE);
    return bary_cli_reject_value(call, option_index, expected);
}

exit_status bary_cli_parse_choice(const invocation *call, int option_index, int *value) {
    const char *text = call->option_values[option_index],
               *choices = call->command->options[option_index].value;
    if (!text)
        return STATUS_SUCCESS;
    *value = bary_cli_find_choice(choices, text);
    return *value >= 0 ? STATUS_SUCCESS : bary_cli_reject_value(call, option_index, choices);
}

/* Rejects values such as 1,1,1, which are ambiguous between the scales 0-1 and 0-255. */
static bool parse_decimal_color(const char *text, uint8_t color[4]) {
    double numbers[4], max_value = 0;
    int count = bary_cli_parse_numbers(text, numbers, 4);
    for (int k = 0; k < count; k++) {
        if (numbers[k] < 0 || numbers[k] > 255 || numbers[k] != floor(numbers[k]))
            return false;
        color[k] = (uint8_t)numbers[k];
        max_value = fmax(max_value, numbers[k]);
    }
    return count >= 3 && max_value != 1;
}

exit_status bary_cli_parse_color(const invocation *call, int option_index, uint8_t value[4]) {
    const char *text = call->option_values[option_index];
    if (!text)
        return STATUS_SUCCESS;
    value[3] = 255;
    if (bary_parse_color(text, value) || parse_decimal_color(text, value))
        return STATUS_SUCCESS;
    return bary_cli_reject_value(call, option_index,
                                 "a name such as white, #RRGGBB, #RRGGBBAA, or R,G,B out of 255");
}

const char *bary_cli_get_output_path(const invocation *call, int option_index) {
    const char *path = call->option_values[option_index];
    return path && strcmp(path, "-") == 0 ? "/dev/stdout" : path;
}

exit_status bary_cli_apply_threads(const invocation *call, int option_index) {
    int threads = 0;
    TRY(bary_cli_parse_count(call, option_index, BARY_MAX_THREADS, &threads));
    bary_set_threads(call->context, threads);
    return STATUS_SUCCESS;
}
