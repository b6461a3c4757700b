#include "print.h"

#include <math.h>
#include <stdlib.h>

void bary_cli_print_escaped(FILE *stream, const char *text) {
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        if (*byte < ' ' || *byte == 0x7f)
            fprintf(stream, "\\x%02x", *byte);
        else
            fputc(*byte, stream);
}

void bary_cli_print_point(const double *point, int dimensions) {
    for (int k = 0; k < dimensions; k++)
        printf("%s%.10g", k ? ", " : "(", point[k] + 0.0); /* Adding zero turns -0 into 0. */
    putchar(')');
}

void bary_cli_print_json_number(double number) {
    char text[32] = "null";
    for (int digits = 15; digits <= 17 && isfinite(number); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number + 0.0);
        if (strtod(text, NULL) == number)
            break;
    }
    fputs(text, stdout);
}

void bary_cli_print_json_numbers(const double *numbers, int count) {
    putchar('[');
    for (int k = 0; k < count; k++) {
        fputs(k ? ", " : "", stdout);
        bary_cli_print_json_number(numbers[k]);
    }
    putchar(']');
}

/* Returns the length of the well-formed UTF-8 sequence at `bytes`, or 0. */
static int get_utf8_length(const unsigned char *bytes) {
    static const unsigned min_code_point[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return bytes[0] < 0x80;
    int length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    unsigned code_point = bytes[0] & (0x7fU >> length);
    for (int k = 1; k < length; k++) {
        if ((bytes[k] & 0xc0) != 0x80)
            return 0;
        code_point = code_point << 6 | (bytes[k] & 0x3f);
    }
    return code_point >= min_code_point[length] && code_point <= 0x10ffff &&
                   (code_point & ~0x7ffU) != 0xd800
               ? length
               : 0;
}

void bary_cli_print_json_string(const char *text) {
    putchar('"');
    for (const unsigned char *cursor = (const unsigned char *)text; *cursor;) {
        int length = get_utf8_length(cursor);
        if (length == 0 || *cursor < ' ')
            printf("\\u%04x", length ? *cursor : 0xfffd);
        else
            printf("%s%.*s", *cursor == '"' || *cursor == '\\' ? "\\" : "", length,
                   (const char *)cursor);
        cursor += length ? length : 1;
    }
    putchar('"');
}

void bary_cli_print_json_strings(const char *const *texts, size_t count) {
    putchar('[');
    for (size_t k = 0; k < count; k++) {
        fputs(k ? ", " : "", stdout);
        bary_cli_print_json_string(texts[k]);
    }
    putchar(']');
}
