/* Geomview's OFF: [ST][C][N]OFF, the counts, the vertices and the faces. Colors are optional, so
 * each line is parsed as one record. If that fails, the numbers are regrouped, provided that they
 * form exactly the declared records. */
#include "base/scalar_math.h"
#include "io/formats/ply/ply.h"
#include "io/model/colors.h"

enum { MAX_HEADER_BYTES = 1 << 20, MAX_VERTEX_WIDTH = 12 };

typedef struct off_reader {
    builder *model;
    bool has_channel[CHANNEL_COUNT]; /* for the vertices */
    size_t vertex_count, polygon_count;
    size_t polygons_read, extra_row_count, omitted_color_count, last_line;
    bool has_alpha, is_regrouped;
    dynamic_array corners;
} off_reader;

/* ModelNet's files have no space between the keyword and the first count. */
static bool scan_keyword(scanner *text, bool has_channel[CHANNEL_COUNT]) {
    string_view keyword = scan_first_word(text);
    text->cursor = keyword.start;
    has_channel[UVS] = consume_prefix(&keyword, "st");
    has_channel[NORMALS] = consume_prefix(&keyword, "n");
    has_channel[COLORS] = consume_prefix(&keyword, "c");
    has_channel[NORMALS] |= consume_prefix(&keyword, "n");
    if (!consume_prefix(&keyword, "off"))
        return false;
    text->cursor = keyword.start;
    return true;
}

static bool scan_count(scanner *text, size_t *count) {
    double number;
    text->cursor = scan_first_word(text).start;
    if (!scan_number(text, &number))
        return false;
    if (!is_index(number, INT32_MAX))
        return SCAN_FAIL(text, "a count must be an integer from 0 to below the limit of %d",
                         INT32_MAX);
    *count = (size_t)number;
    return true;
}

/* Returns how many numbers follow on the line, up to 4. */
static int count_numbers_ahead(scanner rest) {
    double number;
    int count = 0;
    while (count < 4 && scan_number(&rest, &number))
        count++;
    return count;
}

/* The edge count is unused. It may be absent, alone on a line, or followed by a vertex. */
static void skip_edge_count(scanner *text) {
    scanner lookahead = *text;
    lookahead.cursor = scan_first_word(&lookahead).start;
    int count = count_numbers_ahead(lookahead);
    if (count == 1 || lookahead.line == text->line) {
        *text = lookahead;
        (void)bary_scan_token(text);
    }
    if (count < 4 || lookahead.line != text->line)
        scan_next_line(text);
}

/* nOFF declares the dimension count first, whereas NOFF declares normals. */
static bool scan_dimensions(off_reader *reader, scanner *text) {
    size_t count;
    reader->has_channel[NORMALS] = false;
    return scan_count(text, &count) &&
           (count == 3 || SCAN_FAIL(text, "OFF in %zu dimensions is not supported", count));
}

/* The keyword is optional. */
static bool scan_header(off_reader *reader, scanner *text) {
    scanner lookahead = *text;
    string_view first = scan_first_word(&lookahead);
    if (!scan_keyword(text, reader->has_channel) && count_numbers_ahead(*text) == 0)
        return bary_report_unexpected_token(text, "OFF, COFF, NOFF or STOFF");
    if (equals_ignore_case(bary_scan_token(&lookahead), "binary"))
        return SCAN_FAIL(text, "binary OFF is not supported; save it as text");
    if (first.length == 4 && memcmp(first.start, "nOFF", 4) == 0 && !scan_dimensions(reader, text))
        return false;
    if (!scan_count(text, &reader->vertex_count) || !scan_count(text, &reader->polygon_count))
        return false;
    skip_edge_count(text);
    return true;
}

static bary_status read_header(off_reader *reader, const bary_source *source, dynamic_array *buffer,
                               text_position *body) {
    builder *model = reader->model;
    scanner text;
    size_t length = min_size(source->size, MAX_HEADER_BYTES);
    TRY(bary_report_source_error(model->context, source,
                                 bary_source_scan(source, 0, length, buffer, &text)));
    if (!scan_header(reader, &text))
        return bary_report_scan_error(model->context, &text, model->name, 1);
    *body = (text_position){min_size((size_t)(text.cursor - (char *)buffer->items), length),
                            1 + text.line};
    if (reader->polygon_count == 0)
        return bary_fail_no_faces(model, reader->vertex_count);
    if (6 * (uint64_t)reader->vertex_count + 2 * (uint64_t)reader->polygon_count > source->size)
        return FAIL_FORMAT(model,
                           "line %zu: the file is truncated: %zu bytes cannot hold %zu vertices "
                           "and %zu faces",
                           text.line, source->size, reader->vertex_count, reader->polygon_count);
    return BARY_OK;
}

/* Appends a row of floats, with UNSET_COLOR for an alpha that is not among the `count` numbers. */
static bool append_floats(channel *values, const double *numbers, size_t count) {
    float *row = dynarray_extend(&values->values, 1);
    for (size_t k = 0; row && k < (size_t)values->width; k++)
        row[k] = k < count ? (float)numbers[k] : UNSET_COLOR;
    return row != NULL;
}

static size_t get_width_without_color(const off_reader *reader) {
    return 3 + (reader->has_channel[NORMALS] ? 3 : 0) + (reader->has_channel[UVS] ? 2 : 0);
}

/* Parses a position, a normal, a color and a UV. Some files have colors without declaring them. */
static bary_status parse_vertex(off_reader *reader, const number_row *row) {
    builder *model = reader->model;
    channel *channels = model->channels;
    size_t color_offset = reader->has_channel[NORMALS] ? 6 : 3;
    size_t min_width = get_width_without_color(reader);
    size_t color_width = row->count - min_width;
    if (row->count < min_width || (color_width != 0 && color_width != 3 && color_width != 4))
        return FAIL_FORMAT(model, "line %zu: a vertex has %zu numbers; expected %zu", row->line,
                           row->count, min_width + (reader->has_channel[COLORS] ? 4 : 0));
    bool ok = !color_width ||
              (bary_pad_colors(model, get_built_vertex_count(model)) &&
               append_floats(&channels[COLORS], row->numbers + color_offset, color_width));
    channels[COLORS].is_per_vertex |= color_width > 0;
    reader->has_alpha |= color_width == 4;
    ok = ok && bary_dynarray_append(&channels[POSITIONS].values, row->numbers, 1);
    ok = ok &&
         (!reader->has_channel[NORMALS] || append_floats(&channels[NORMALS], row->numbers + 3, 3));
    ok = ok && (!reader->has_channel[UVS] ||
                append_floats(&channels[UVS], row->numbers + row->count - 2, 2));
    return check_allocation(model, ok);
}

/* `corners` has capacity for the color indices after the `count` position indices. */
static bool add_face(off_reader *reader, int32_t *corners, size_t count, number_row color) {
    channel *colors = &reader->model->channels[COLORS];
    bool has_color = color.count >= 3 && !colors->is_per_vertex;
    reader->omitted_color_count += color.count > 0 && !has_color;
    reader->has_alpha |= has_color && color.count == 4;
    for (size_t i = 0; has_color && i < count; i++)
        corners[count + i] = (int32_t)colors->values.count;
    const int32_t *indices[CHANNEL_COUNT] = {corners, [COLORS] =
                                                          has_color ? corners + count : NULL};
    return (!has_color || append_floats(colors, color.numbers, color.count)) &&
           bary_add_polygon(reader->model, indices, count);
}

/* Parses a count, that many indices, and optionally a color or a color map index. */
static bary_status parse_face(off_reader *reader, const number_row *row) {
    builder *model = reader->model;
    if (!is_index(row->numbers[0], row->count) || row->count - (size_t)row->numbers[0] > 5)
        return FAIL_FORMAT(model, "line %zu: a face declares %.0f corners, but %zu numbers follow",
                           row->line, row->numbers[0], row->count - 1);
    size_t count = (size_t)row->numbers[0];
    if (count < 3 && reader->is_regrouped) /* regrouping can produce these by accident */
        return FAIL_FORMAT(model, "line %zu: the numbers do not form the declared faces",
                           row->line);
    reader->corners.count = 0;
    int32_t *corners = dynarray_extend(&reader->corners, 2 * count);
    if (!corners)
        return FAIL_MEMORY(model->context);
    for (size_t i = 0; i < count; i++) {
        if (!is_index(row->numbers[1 + i], reader->vertex_count))
            return FAIL_FORMAT(model,
                               "line %zu: vertex index %.15g is out of range: the file has %zu",
                               row->line, row->numbers[1 + i], reader->vertex_count);
        corners[i] = (int32_t)row->numbers[1 + i];
    }
    reader->polygons_read++;
    number_row color = {row->numbers + 1 + count, row->count - 1 - count, row->line};
    return check_allocation(model, add_face(reader, corners, count, color));
}

static bary_status parse_record(void *argument, const number_row *row) {
    off_reader *reader = argument;
    reader->last_line = row->line;
    if (get_built_vertex_count(reader->model) < reader->vertex_count)
        return parse_vertex(reader, row);
    if (reader->polygons_read < reader->polygon_count)
        return parse_face(reader, row);
    reader->extra_row_count++;
    return BARY_OK;
}

static bary_status read_lines(off_reader *reader, const bary_source *source, text_position body) {
    builder *model = reader->model;
    reader->last_line = body.line - 1;
    TRY(bary_parse_rows(model->context, source, body, parse_record, reader));
    if (reader->polygons_read == reader->polygon_count)
        return BARY_OK;
    return FAIL_FORMAT(model, "line %zu: the file is truncated: it ends after %zu of %zu faces",
                       reader->last_line, reader->polygons_read, reader->polygon_count);
}

static void reset_reader(off_reader *reader) {
    for (int k = 0; k < CHANNEL_COUNT; k++) {
        channel *values = &reader->model->channels[k];
        values->values.count = values->faces.count = 0;
        values->is_per_vertex = false;
    }
    reader->model->polygons.count = 0;
    reader->polygons_read = reader->extra_row_count = reader->omitted_color_count = 0;
    reader->has_alpha = false;
    reader->is_regrouped = true;
}

/* Reads the body like a PLY body whose faces have no colors. On a mismatch, the previous error
 * message is kept. */
static bary_status read_regrouped(off_reader *reader, const bary_source *source, text_position body,
                                  size_t color_width) {
    ply_property vertex_properties[MAX_VERTEX_WIDTH] = {0}, corners = {.is_list = true};
    ply_element elements[] = {
        {.count = reader->vertex_count,
         .properties = vertex_properties,
         .property_count = get_width_without_color(reader) + color_width},
        {.count = reader->polygon_count, .properties = &corners, .property_count = 1}};
    ply_header header = {.elements = {.items = elements, .item_size = sizeof *elements, .count = 2},
                         .body = body};
    irregular_text text = {.source = source, .header = &header};
    TRY(bary_scan_irregular_text(reader->model, &text));
    if (!text.regroup)
        return BARY_FORMAT_ERROR;
    reset_reader(reader);
    return bary_read_irregular_text(reader->model, &text, parse_record, reader);
}

static bary_status finalize_model(const off_reader *reader) {
    builder *model = reader->model;
    if (reader->extra_row_count > 0)
        TRY(bary_warn(model, "%zu lines after the last face are omitted", reader->extra_row_count));
    if (reader->omitted_color_count > 0)
        TRY(bary_warn(model, "the colors of %zu faces are omitted", reader->omitted_color_count));
    if (model->channels[COLORS].is_per_vertex)
        TRY(check_allocation(model, bary_pad_colors(model, reader->vertex_count)));
    model->channels[NORMALS].is_per_vertex = model->channels[UVS].is_per_vertex = true;
    return bary_normalize_model_colors(model, (color_format){.has_alpha = reader->has_alpha});
}

static bary_status read_text(builder *model, const bary_source *source) {
    off_reader reader = {.model = model, .corners = DYNARRAY_OF(int32_t)};
    dynamic_array header = DYNARRAY_OF(char);
    text_position body = {0, 0};
    bary_status status = read_header(&reader, source, &header, &body);
    bary_dynarray_free(&header);
    TRY(status);
    for (int k = 0; k < CHANNEL_COUNT; k++)
        model->channels[k].values.capacity_hint = reader.vertex_count;
    model->channels[POSITIONS].faces.capacity_hint = reader.polygon_count;
    status = read_lines(&reader, source, body);
    if (status == BARY_FORMAT_ERROR)
        status = read_regrouped(&reader, source, body, reader.has_channel[COLORS] ? 4 : 0);
    if (status == BARY_FORMAT_ERROR && reader.has_channel[COLORS])
        status = read_regrouped(&reader, source, body, 3);
    bary_dynarray_free(&reader.corners);
    return status == BARY_OK ? finalize_model(&reader) : status;
}

bary_status bary_read_off(builder *model, const bary_source *source) {
    bary_source text = *source;
    TRY(bary_trim_terminator(model->context, &text));
    return read_text(model, &text);
}

bool bary_is_off(scanner start, size_t size) {
    bool has_channel[CHANNEL_COUNT];
    (void)size;
    return scan_keyword(&start, has_channel) &&
           (is_number_terminator(*start.cursor) || is_digit(*start.cursor));
}
