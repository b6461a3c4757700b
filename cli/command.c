#include "command.h"

#include "print.h"
#include "progress.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

void bary_cli_print_diagnostic(const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    flockfile(stderr);
    bary_cli_clear_progress();
    fputs("bary: ", stderr);
    bary_cli_print_escaped(stderr, message);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void bary_cli_suggest_help(const invocation *call) {
    fprintf(stderr, "Try 'bary %s --help'.\n", call->command->name);
}

/* A negative number is an operand. */
static bool is_option(const char *argument) {
    return argument[0] == '-' && (argument[1] == '-' || isalpha((unsigned char)argument[1]));
}

static bool matches_name(const char *argument, size_t length, const char *name) {
    return name && strlen(name) == length && memcmp(argument, name, length) == 0;
}

int bary_cli_find_choice(const char *choices, const char *argument) {
    for (int index = 0; *choices; index++) {
        size_t length = strcspn(choices, "|");
        if (strlen(argument) == length && strncasecmp(argument, choices, length) == 0)
            return index;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

static int find_option(const command *spec, const char *argument, size_t length) {
    for (int option_index = 0; option_index < spec->option_count; option_index++)
        if (matches_name(argument, length, spec->options[option_index].name) ||
            matches_name(argument, length, spec->options[option_index].short_name))
            return option_index;
    return -1;
}

/* An argument that looks like an option is a value if it is one of `choices`, such as -y. */
static bool is_value(const char *argument, const char *choices) {
    return !is_option(argument) || bary_cli_find_choice(choices, argument) >= 0;
}

/* Parses the option at `*index`, and advances `*index` if its value is the next argument. */
static exit_status parse_option(invocation *call, int count, char **arguments, int *index) {
    const char *argument = arguments[*index];
    int length = (int)strcspn(argument, "=");
    int option_index = find_option(call->command, argument, length);
    if (option_index < 0)
        return FAIL_USAGE(call, "unknown option '%.*s'", length, argument);
    if (call->option_values[option_index])
        return FAIL_USAGE(call, "%.*s is given twice", length, argument);

    const char *value_name = call->command->options[option_index].value;
    const char *value = argument[length] ? argument + length + 1 : NULL;
    if (!value_name && value)
        return FAIL_USAGE(call, "%.*s takes no value", length, argument);
    if (value_name && !value && *index + 1 < count && is_value(arguments[*index + 1], value_name))
        value = arguments[++*index];
    if (value_name && (!value || !value[0]))
        return FAIL_USAGE(call, "%.*s requires a value: %s", length, argument, value_name);
    call->option_values[option_index] = value_name ? value : argument;
    return STATUS_SUCCESS;
}

exit_status bary_cli_parse_arguments(invocation *call, int count, char **arguments) {
    bool options_ended = false;
    call->operands = arguments;
    for (int index = 0; index < count && !call->is_help_requested; index++) {
        char *argument = arguments[index];
        if (options_ended || !is_option(argument))
            call->operands[call->operand_count++] = argument;
        else if (strcmp(argument, "--") == 0)
            options_ended = true;
        else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
            call->is_help_requested = true;
        else
            TRY(parse_option(call, count, arguments, &index));
    }
    return STATUS_SUCCESS;
}

static void print_option(const option *entry) {
    enum { HELP_COLUMN = 26 };
    if (entry->heading)
        printf("\n%s:\n", entry->heading);
    int column = printf("  ");
    if (entry->short_name)
        column += printf("%s, ", entry->short_name);
    column += printf("%s %s", entry->name, entry->value ? entry->value : "");
    printf("%*s%s\n", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", entry->help);
}

void bary_cli_print_help(const command *spec) {
    printf("Usage: bary %s %s [OPTIONS]\n%s.\n", spec->name, spec->operands, spec->summary);
    for (int option_index = 0; option_index < spec->option_count; option_index++)
        print_option(&spec->options[option_index]);
    printf("\n%s", spec->details);
}
