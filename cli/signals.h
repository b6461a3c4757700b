/* Defers termination signals, such as SIGINT, while files are partially written. */
#ifndef BARY_CLI_SIGNALS_H
#define BARY_CLI_SIGNALS_H

#include <stdbool.h>

/* Until bary_cli_restore_signals(), a signal is only recorded. Thread-safe and reference-counted.
 */
void bary_cli_defer_signals(void);
bool bary_cli_is_interrupted(void);
/* The last call restores the handlers, and raises any recorded signal. */
void bary_cli_restore_signals(void);

#endif
