/* Parsers of option values. Each leaves `*value` unchanged if the option at `option_index` is
 * absent. */
#ifndef BARY_CLI_OPTION_VALUES_H
#define BARY_CLI_OPTION_VALUES_H

#include "command.h"

/* Parses up to `max_count` comma-separated finite numbers. Returns their count, or 0 on failure. */
int bary_cli_parse_numbers(const char *text, double *numbers, int max_count);

/* Reports that the option's value must be `expected`. */
exit_status bary_cli_reject_value(const invocation *call, int option_index, const char *expected);

/* Accepts 0 < value < `limit`. */
exit_status bary_cli_parse_positive(const invocation *call, int option_index, double limit,
                                    double *value);
exit_status bary_cli_parse_integer(const invocation *call, int option_index, int min, int max,
                                   int *value);
/* Accepts an integer from 1 to `max`. */
exit_status bary_cli_parse_count(const invocation *call, int option_index, int max, int *value);
exit_status bary_cli_parse_size(const invocation *call, int option_index, int *width, int *height);
/* Sets `*value` to the index of the argument among the option's choices, as in "none|back|front".
 */
exit_status bary_cli_parse_choice(const invocation *call, int option_index, int *value);
exit_status bary_cli_parse_color(const invocation *call, int option_index, uint8_t value[4]);

/* Returns the option's path, with - mapped to the standard output, or NULL if it is absent. */
const char *bary_cli_get_output_path(const invocation *call, int option_index);

/* An entry for a command's option table, and the function that applies it to the context. */
#define THREADS_OPTION                                                                             \
    { "--threads", "N", .help = "the number of threads (one per core)" }
exit_status bary_cli_apply_threads(const invocation *call, int option_index);

#endif
