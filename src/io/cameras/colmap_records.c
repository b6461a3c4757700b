/* The records and fields of COLMAP's files, text and binary. */
#include "io/cameras/colmap.h"
#include "io/util/source.h"

#include <math.h>
#include <stdlib.h>

bool bary_skip_colmap_items(scanner *input, uint64_t count, size_t size) {
    if (count > (size_t)(input->end - input->cursor) / size)
        return SCAN_FAIL(input, "unexpected end of file; it may be truncated");
    input->cursor += count * size;
    return true;
}

static bool parse_bits(scanner *input, size_t size, uint64_t *bits) {
    if (!bary_skip_colmap_items(input, 1, size))
        return false;
    const char *start = input->cursor - size;
    *bits = size == 1   ? (uint8_t)*start
            : size == 4 ? load_little_endian_32(start)
                        : load_little_endian_64(start);
    return true;
}

bool bary_parse_colmap_integer(colmap *file, size_t size, double *number) {
    uint64_t bits = 0;
    if (!(file->binary ? parse_bits(&file->input, size, &bits) : scan_number(&file->input, number)))
        return false;
    *number = file->binary ? (double)bits : *number;
    return (*number >= 0 && *number == floor(*number)) ||
           SCAN_FAIL(&file->input, "expected a non-negative integer, but found %g", *number);
}

bool bary_parse_colmap_reals(colmap *file, int count, double *numbers) {
    for (int k = 0; k < count; k++) {
        uint64_t bits = 0;
        if (!(file->binary ? parse_bits(&file->input, 8, &bits)
                           : scan_number(&file->input, &numbers[k])))
            return false;
        if (file->binary)
            memcpy(&numbers[k], &bits, sizeof bits);
    }
    return true;
}

bool bary_parse_colmap_pose(colmap *file, affine *pose) {
    double numbers[7];
    if (!bary_parse_colmap_reals(file, 7, numbers))
        return false;
    double w = numbers[0], x = numbers[1], y = numbers[2], z = numbers[3];
    *pose = affine_from_quaternion(x, y, z, w);
    pose->origin = vec3_load(numbers + 4);
    return isnormal(2 / (x * x + y * y + z * z + w * w)) ||
           SCAN_FAIL(&file->input, "the quaternion (%g, %g, %g, %g) is not a rotation", w, x, y, z);
}

static int compare_keys(const void *left, const void *right) {
    const colmap_key *a = left, *b = right;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return (a->second_id > b->second_id) - (a->second_id < b->second_id);
}

bary_status bary_sort_colmap_table(const colmap *file, dynamic_array *table, const char *kind) {
    if (table->count > 1)
        qsort(table->items, table->count, table->item_size, compare_keys);
    for (size_t k = 1; k < table->count; k++) {
        const colmap_key *key = dynarray_get(table, k);
        if (compare_keys(dynarray_get(table, k - 1), key) == 0)
            return FAIL(file->output->context, BARY_FORMAT_ERROR, "%s: %s %.0f is listed twice",
                        file->name, kind, key->id);
    }
    return BARY_OK;
}

const void *bary_find_colmap_item(const dynamic_array *table, colmap_key key) {
    return table->count ? bsearch(&key, table->items, table->count, table->item_size, compare_keys)
                        : NULL;
}

static bary_status read_lines(colmap *file, record_reader *read_record) {
    for (scanner *input = &file->input; input->cursor < input->end; scan_next_line(input)) {
        if (scan_has_token(input))
            TRY(read_record(file));
        TRY(bary_report_scan_error(file->output->context, input, file->name, 1));
    }
    return BARY_OK;
}

static bary_status read_records(colmap *file, record_reader *read_record) {
    scanner *input = &file->input;
    const char *start = input->cursor;
    uint64_t count = 0;
    parse_bits(input, 8, &count);
    for (uint64_t k = 0; k < count && input->status == BARY_OK; k++)
        TRY(read_record(file));
    if (input->status == BARY_OK && input->cursor < input->end)
        bary_set_scan_error(input, BARY_FORMAT_ERROR, "unexpected data after the last record");
    if (input->status == BARY_OK)
        return BARY_OK;
    return FAIL(file->output->context, input->status, "%s: byte %td: %s", file->name,
                input->cursor - start, input->error);
}

bary_status bary_read_colmap_file(colmap *file, const bary_source *source,
                                  record_reader *read_record) {
    TRY(bary_check_source(file->output->context, source));
    const char *dot = strrchr(source->name, '.');
    file->name = source->name;
    file->binary = dot && equals_ignore_case(make_string_view(dot), ".bin");
    TRY(bary_scan_camera_file(file->output, source, !file->binary, &file->input));
    return (file->binary ? read_records : read_lines)(file, read_record);
}
