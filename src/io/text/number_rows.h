/* Text with one row of numbers per line, such as the body of a PLY or OFF file. */
#ifndef BARY_IO_TEXT_NUMBER_ROWS_H
#define BARY_IO_TEXT_NUMBER_ROWS_H

#include "io/text/text_chunks.h"

/* A line of numbers. */
typedef struct number_row {
    const double *numbers;
    size_t count, line;
} number_row;

typedef bary_status row_callback(void *reader, const number_row *row);

/* Calls `callback` for each row from `start` on, in order. Comments are skipped. */
bary_status bary_parse_rows(bary_context *context, const bary_source *source, text_position start,
                            row_callback *callback, void *reader);

#endif
