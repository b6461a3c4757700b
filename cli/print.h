/* Prints numbers and strings, as text and as JSON. */
#ifndef BARY_CLI_PRINT_H
#define BARY_CLI_PRINT_H

#include <stdio.h>

/* Escapes control characters, so that a name from a file cannot inject terminal sequences. */
void bary_cli_print_escaped(FILE *stream, const char *text);
/* Prints "(x, y)" or "(x, y, z)". */
void bary_cli_print_point(const double *point, int dimensions);

/* Prints enough digits to round-trip `number`, or null if it is not finite. */
void bary_cli_print_json_number(double number);
void bary_cli_print_json_numbers(const double *numbers, int count);
/* Bytes that are not UTF-8 become U+FFFD. */
void bary_cli_print_json_string(const char *text);
void bary_cli_print_json_strings(const char *const *texts, size_t count);

#endif
