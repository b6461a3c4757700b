#include "io/text/number_rows.h"

typedef struct row_info {
    size_t count, line;
} row_info;

typedef struct row_chunk {
    dynamic_array numbers, rows;
} row_chunk;

typedef struct row_reader {
    row_callback *callback;
    void *reader;
} row_reader;

static void reset_chunk(void *result) {
    row_chunk *chunk = result;
    chunk->numbers.item_size = sizeof(double);
    chunk->rows.item_size = sizeof(row_info);
    chunk->numbers.count = chunk->rows.count = 0;
}

static bool parse_line(void *result, scanner *text) {
    row_chunk *chunk = result;
    row_info info = {0, text->line};
    for (; scan_has_token(text); info.count++) {
        double *number = dynarray_extend(&chunk->numbers, 1);
        if (!number)
            return SCAN_FAIL_MEMORY(text);
        if (!scan_number(text, number))
            return false;
    }
    if (info.count == 0)
        return true;
    row_info *added = dynarray_extend(&chunk->rows, 1);
    if (!added)
        return SCAN_FAIL_MEMORY(text);
    *added = info;
    return true;
}

static bary_status merge_chunk(void *reader, void *result, chunk_position position) {
    const row_reader *rows = reader;
    const row_chunk *chunk = result;
    const double *numbers = chunk->numbers.items;
    const row_info *row_infos = chunk->rows.items;
    for (size_t i = 0; i < chunk->rows.count; numbers += row_infos[i++].count)
        TRY(rows->callback(rows->reader, &(number_row){numbers, row_infos[i].count,
                                                       position.first_line + row_infos[i].line}));
    return BARY_OK;
}

static void free_chunk(void *result) {
    row_chunk *chunk = result;
    bary_dynarray_free(&chunk->numbers);
    bary_dynarray_free(&chunk->rows);
}

bary_status bary_parse_rows(bary_context *context, const bary_source *source, text_position start,
                            row_callback *callback, void *reader) {
    static const chunk_parser parser = {sizeof(row_chunk), reset_chunk, parse_line, merge_chunk,
                                        free_chunk};
    return bary_parse_chunks(context, source, start, &parser, &(row_reader){callback, reader});
}
