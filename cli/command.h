/* Command descriptions, argument parsing and error reporting. */
#ifndef BARY_CLI_COMMAND_H
#define BARY_CLI_COMMAND_H

#include <bary/bary.h>
#include <bary/io.h>

#define TAGLINE "an exact, fast triangle rasterizer for the CPU"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef enum exit_status { STATUS_SUCCESS, STATUS_FAILURE, STATUS_USAGE_ERROR } exit_status;

typedef struct option {
    const char *name;
    const char *value; /* its placeholder in the help; NULL for a flag */
    const char *help;
    const char *heading; /* starts a group in the help */
    const char *short_name;
} option;

enum { MAX_OPTIONS = 48 };

typedef struct command command;

/* One run of a command. */
typedef struct invocation {
    const command *command;
    bary_context *context;
    const char *option_values[MAX_OPTIONS]; /* by option index; NULL if absent */
    char **operands;
    int operand_count;
    bool is_help_requested;
    const char *model_name, *camera_name; /* prefixes for error messages, or NULL */
} invocation;

struct command {
    const char *name, *operands, *summary;
    const char *details; /* the end of the help: notes and examples */
    const option *options;
    int option_count;
    exit_status (*run)(const invocation *call);
};

extern const command bary_cli_render_command, bary_cli_bake_command, bary_cli_info_command,
    bary_cli_point_command;

/* Splits the arguments after the command name into options and operands. */
exit_status bary_cli_parse_arguments(invocation *call, int count, char **arguments);
/* Returns the index of `argument` in `choices`, such as "a|b", ignoring case, or -1. */
int bary_cli_find_choice(const char *choices, const char *argument);
void bary_cli_print_help(const command *spec);
/* Prints the help of all `commands` as a man page, in roff. */
void bary_cli_print_man_page(const command *const *commands, size_t count);

/* Prints a line to standard error. */
__attribute__((format(printf, 1, 2))) void bary_cli_print_diagnostic(const char *format, ...);
void bary_cli_suggest_help(const invocation *call);

#define FAIL(...) (bary_cli_print_diagnostic(__VA_ARGS__), STATUS_FAILURE)
#define FAIL_USAGE(call, ...)                                                                      \
    (bary_cli_print_diagnostic(__VA_ARGS__), bary_cli_suggest_help(call), STATUS_USAGE_ERROR)

/* Converts `status` to an exit status, and prints the library's message if it is an error. */
static inline exit_status check_status(const invocation *call, bary_status status) {
    const char *model = call->model_name, *camera = call->camera_name;
    if (status == BARY_OK)
        return STATUS_SUCCESS;
    return FAIL("%s%s%s%s%s", model ? model : "", model ? ": " : "", camera ? camera : "",
                camera ? ": " : "", bary_error(call->context));
}

/* Returns from the calling function if `step` fails. */
#define TRY(step)                                                                                  \
    do {                                                                                           \
        exit_status step_status = (step);                                                          \
        if (step_status != STATUS_SUCCESS)                                                         \
            return step_status;                                                                    \
    } while (0)

#endif
