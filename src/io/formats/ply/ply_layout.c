/* ASCII PLY whose records span lines or share a line. The header determines the length of every
 * record, so the numbers can be regrouped. That could mask a corrupt line, so it is done only if
 * they form exactly the declared records, and the line count differs from the record count. */
#include "io/formats/ply/ply.h"

typedef struct regroup_state {
    const ply_header *header;
    ply_cursor next;
    size_t property_index, remaining_items; /* of the current record */
    size_t first_line, line_count, record_count;
    bool matches_header;
    dynamic_array numbers;
} regroup_state;

typedef struct regroup_job {
    builder *model;
    regroup_state state;
    size_t rows_to_skip;
    bool regroup;
    row_callback *callback; /* NULL during the scan pass */
    void *reader;
} regroup_job;

/* Consumes `number`, and returns whether it completes a record. */
static bool advance_record(regroup_state *state, const ply_element *element, double number) {
    if (state->remaining_items > 0) {
        state->remaining_items--;
    } else if (element->properties[state->property_index++].is_list) {
        state->matches_header &= is_index(number, INT32_MAX);
        state->remaining_items = state->matches_header ? (size_t)number : 0;
    }
    return state->remaining_items == 0 && state->property_index == element->property_count;
}

static bary_status consume_number(regroup_job *job, double number, size_t line) {
    regroup_state *state = &job->state;
    const ply_element *element = ply_seek_element(state->header, &state->next);
    state->matches_header &= element != NULL;
    if (!state->matches_header)
        return BARY_OK;
    state->first_line = state->property_index == 0 ? line : state->first_line;
    if (job->callback)
        TRY(check_allocation(job->model, bary_dynarray_append(&state->numbers, &number, 1)));
    if (!advance_record(state, element, number))
        return BARY_OK;
    number_row record = {state->numbers.items, state->numbers.count, state->first_line};
    state->property_index = state->numbers.count = 0;
    state->next.record++;
    state->record_count++;
    return job->callback ? job->callback(job->reader, &record) : BARY_OK;
}

static bary_status consume_line(void *argument, const number_row *row) {
    regroup_job *job = argument;
    if (job->state.line_count++ < job->rows_to_skip)
        return BARY_OK;
    if (!job->regroup)
        return job->callback(job->reader, row);
    for (size_t i = 0; i < row->count; i++)
        TRY(consume_number(job, row->numbers[i], row->line));
    return BARY_OK;
}

static regroup_state init_regroup_state(const irregular_text *text) {
    return (regroup_state){text->header, text->start, .matches_header = true,
                           .numbers = DYNARRAY_OF(double)};
}

bary_status bary_scan_irregular_text(builder *model, irregular_text *text) {
    regroup_job scan = {model, init_regroup_state(text), text->rows_read, .regroup = true};
    TRY(bary_parse_rows(model->context, text->source, text->header->body, consume_line, &scan));
    regroup_state *state = &scan.state;
    text->regroup = state->matches_header && !ply_seek_element(text->header, &state->next) &&
                    state->line_count != text->rows_read + state->record_count;
    return BARY_OK;
}

bary_status bary_read_irregular_text(builder *model, const irregular_text *text,
                                     row_callback *callback, void *reader) {
    regroup_job job = {model, init_regroup_state(text), text->rows_read, text->regroup, callback,
                       reader};
    bary_status status =
        bary_parse_rows(model->context, text->source, text->header->body, consume_line, &job);
    bary_dynarray_free(&job.state.numbers);
    return status;
}
