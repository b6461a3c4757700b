/* A progress bar, shown only on a terminal. Any thread may call these. */
#ifndef BARY_CLI_PROGRESS_H
#define BARY_CLI_PROGRESS_H

#include <stddef.h>

void bary_cli_start_progress(size_t view_count);
void bary_cli_advance_progress(size_t view_count);
/* Erases the bar, until it next advances. */
void bary_cli_clear_progress(void);

#endif
