/* Parses the statements of an OBJ file. */
#include "io/formats/obj/obj.h"

#include "io/formats/obj/mtl.h"

/* Reads `min_count` to `max_count` numbers. Returns their count, or 0 on error. */
static int scan_numbers(scanner *text, double *numbers, int min_count, int max_count) {
    int count = 0;
    for (; count < min_count || (count < max_count && scan_has_token(text)); count++)
        if (!scan_number(text, &numbers[count]))
            return 0;
    return !scan_has_token(text) || bary_report_unexpected_token(text, "the end of the line")
               ? count
               : 0;
}

static bool append_floats(channel *values, const double *numbers, scanner *text) {
    float *row = dynarray_extend(&values->values, 1);
    if (!row)
        return SCAN_FAIL_MEMORY(text);
    for (int k = 0; k < values->width; k++)
        row[k] = (float)numbers[k];
    return true;
}

/* Parses x y z, optionally followed by a weight (only for curves), r g b, or r g b a. */
static bool parse_position(obj_chunk *chunk, scanner *text) {
    builder *model = &chunk->model;
    double numbers[7];
    numbers[6] = UNSET_COLOR;
    int count = scan_numbers(text, numbers, 3, 7);
    if (count == 0)
        return false;
    if (count == 5)
        return SCAN_FAIL(text, "a vertex has 5 numbers; expected x y z or x y z r g b");
    double *position = dynarray_extend(&model->channels[POSITIONS].values, 1);
    if (!position || (count > 5 && !bary_pad_colors(model, get_built_vertex_count(model) - 1)))
        return SCAN_FAIL_MEMORY(text);
    for (int k = 0; k < 3; k++)
        position[k] = numbers[k];
    chunk->metadata.has_alpha |= count == 7;
    return count < 5 || append_floats(&model->channels[COLORS], numbers + 3, text);
}

static bool parse_uv(obj_chunk *chunk, scanner *text) {
    double numbers[3] = {0};
    return scan_numbers(text, numbers, 1, 3) &&
           append_floats(&chunk->model.channels[UVS], numbers, text);
}

static bool parse_normal(obj_chunk *chunk, scanner *text) {
    double numbers[3] = {0};
    return scan_numbers(text, numbers, 3, 3) &&
           append_floats(&chunk->model.channels[NORMALS], numbers, text);
}

/* Parses the index at `cursor`. Returns its end, or NULL on overflow. A zero or absent index
 * becomes NO_INDEX. */
static inline const char *parse_index(obj_chunk *chunk, int channel_index, const char *cursor,
                                      size_t line, int32_t *index) {
    bool negative = *cursor == '-';
    const char *digits = cursor + (negative || *cursor == '+');
    uint64_t magnitude = 0;
    cursor = parse_digits(digits, &magnitude);
    if (cursor - digits > 18 || magnitude > INT32_MAX - RELATIVE_BIAS)
        return NULL;
    int64_t required_count = (int64_t)magnitude;
    if (negative && magnitude > 0) {
        required_count -= (int64_t)chunk->model.channels[channel_index].values.count;
        if (required_count > chunk->min_relative_index[channel_index].required_count)
            chunk->min_relative_index[channel_index] =
                (extreme_index){required_count, -(int64_t)magnitude, line};
        *index = (int32_t)(-required_count - RELATIVE_BIAS);
        chunk->has_relative_indices = true;
    } else {
        if (required_count > chunk->metadata.max_index[channel_index].required_count)
            chunk->metadata.max_index[channel_index] =
                (extreme_index){required_count, required_count, line};
        *index = (int32_t)(required_count - 1);
    }
    return cursor;
}

/* v, v/vt, v//vn or v/vt/vn. */
static inline bool parse_corner(obj_chunk *chunk, scanner *text, int32_t corner[OBJ_CHANNELS]) {
    corner[UVS] = corner[NORMALS] = NO_INDEX;
    const char *cursor =
        parse_index(chunk, POSITIONS, text->cursor, text->line, &corner[POSITIONS]);
    if (cursor && *cursor == '/')
        cursor = parse_index(chunk, UVS, cursor + 1, text->line, &corner[UVS]);
    if (cursor && *cursor == '/')
        cursor = parse_index(chunk, NORMALS, cursor + 1, text->line, &corner[NORMALS]);
    if (!cursor)
        return SCAN_FAIL(text, "index %s is out of range",
                         bary_quote_string(bary_scan_token(text)).text);
    if (!is_number_terminator(*cursor) || cursor == text->cursor)
        return bary_report_unexpected_token(text, "a corner such as 1, 1/2 or 1/2/3");
    if (corner[POSITIONS] == NO_INDEX)
        return SCAN_FAIL(text, "vertex index 0 is out of range: OBJ indices start at 1");
    text->cursor = cursor;
    return true;
}

/* Grows `chunk->corners` to hold one more corner, preserving the first `count`. */
static bool grow_corners(obj_chunk *chunk, size_t count) {
    for (int k = 0; k < OBJ_CHANNELS; k++) {
        chunk->corners[k].count = count;
        if (!bary_dynarray_grow(&chunk->corners[k], 1))
            return false;
    }
    return true;
}

static bool parse_face(obj_chunk *chunk, scanner *text) {
    const int32_t *corners[CHANNEL_COUNT] = {NULL};
    bool has_channel[OBJ_CHANNELS] = {false};
    size_t count = 0;
    for (; scan_has_token(text); count++) {
        int32_t corner[OBJ_CHANNELS];
        if (!parse_corner(chunk, text, corner))
            return false;
        if (count == chunk->corners[NORMALS].capacity && !grow_corners(chunk, count))
            return SCAN_FAIL_MEMORY(text);
        for (int k = 0; k < OBJ_CHANNELS; k++) {
            ((int32_t *)chunk->corners[k].items)[count] = corner[k];
            has_channel[k] |= corner[k] != NO_INDEX;
        }
    }
    if (count < 3 && text->cursor >= text->end)
        return bary_report_unexpected_token(text, "another corner");
    for (int k = 0; k < OBJ_CHANNELS; k++)
        corners[k] = has_channel[k] ? chunk->corners[k].items : NULL;
    return bary_add_polygon(&chunk->model, corners, count) || SCAN_FAIL_MEMORY(text);
}

static bool parse_name_statement(obj_chunk *chunk, scanner *text, int name_kind) {
    string_view name = bary_scan_rest_of_line(text);
    return bary_start_face_group(&chunk->metadata.names[name_kind],
                                 get_built_face_count(&chunk->model),
                                 name_kind == OBJ_MATERIALS ? bary_trim_mtl_name(name) : name) ||
           SCAN_FAIL_MEMORY(text);
}

static bool matches_any_keyword(string_view keyword, const char *const *keywords) {
    while (*keywords && !equals_ignore_case(keyword, *keywords))
        keywords++;
    return *keywords != NULL;
}

/* Skipping a corrupt `v` would shift later indices, so only well-formed keywords are skipped. */
static bool is_keyword(string_view text) {
    for (size_t i = 0; i < text.length; i++) {
        char lower = (char)(text.start[i] | 0x20);
        if (!(lower >= 'a' && lower <= 'z') && text.start[i] != '_' &&
            !(i > 2 && is_digit(text.start[i])))
            return false;
    }
    return true;
}

static bool skip_statement(obj_chunk *chunk, scanner *text, string_view keyword) {
    static const char *const curve_keywords[] = {"curv", "curv2", "surf", NULL};
    static const char *const ignored_keywords[] = {
        "s",        "maplib",     "usemap",    "vp",    "cstype", "deg",   "bmat",
        "step",     "parm",       "trim",      "hole",  "scrv",   "sp",    "end",
        "con",      "mg",         "lod",       "bevel", "ctech",  "stech", "c_interp",
        "d_interp", "shadow_obj", "trace_obj", NULL};
    if (!is_keyword(keyword))
        return SCAN_FAIL(text, "%s is not an OBJ statement", bary_quote_string(keyword).text);
    if (!matches_any_keyword(keyword, ignored_keywords)) {
        omitted_statements *omitted =
            &chunk->metadata.omitted[equals_ignore_case(keyword, "p")               ? OBJ_POINTS
                                     : equals_ignore_case(keyword, "l")             ? OBJ_LINES
                                     : matches_any_keyword(keyword, curve_keywords) ? OBJ_CURVES
                                                                                    : OBJ_UNKNOWN];
        if (omitted->count++ == 0)
            *omitted = (omitted_statements){1, text->line, bary_quote_string(keyword)};
    }
    while (bary_scan_token(text).length > 0) { /* follows line continuations */
    }
    return true;
}

static inline string_view scan_keyword(scanner *text) {
    const char *cursor = text->cursor;
    if (cursor[0] < 'a' || cursor[1] != ' ')
        return bary_scan_token(text);
    text->cursor++;
    return (string_view){cursor, 1};
}

bool bary_parse_obj_line(void *result, scanner *text) {
    obj_chunk *chunk = result;
    string_view keyword = scan_keyword(text);
    if (equals_ignore_case(keyword, "f"))
        return parse_face(chunk, text);
    if (equals_ignore_case(keyword, "v"))
        return parse_position(chunk, text);
    if (equals_ignore_case(keyword, "vt"))
        return parse_uv(chunk, text);
    if (equals_ignore_case(keyword, "vn"))
        return parse_normal(chunk, text);
    if (equals_ignore_case(keyword, "o"))
        return parse_name_statement(chunk, text, OBJ_OBJECTS);
    if (equals_ignore_case(keyword, "g"))
        return parse_name_statement(chunk, text, OBJ_GROUPS);
    if (equals_ignore_case(keyword, "usemtl"))
        return parse_name_statement(chunk, text, OBJ_MATERIALS);
    if (equals_ignore_case(keyword, "mtllib"))
        return parse_name_statement(chunk, text, OBJ_LIBRARIES);
    return keyword.length == 0 ? bary_parse_obj_comment(chunk, text)
                               : skip_statement(chunk, text, keyword);
}

bool bary_parse_obj_library_line(void *result, scanner *text) {
    return !equals_ignore_case(bary_scan_token(text), "mtllib") ||
           parse_name_statement(result, text, OBJ_LIBRARIES);
}

bool bary_is_obj(scanner start, size_t size) {
    static const char *const initial_keywords[] = {"v", "vn",     "vt",     "o", "g",
                                                   "s", "mtllib", "usemtl", NULL};
    (void)size;
    return matches_any_keyword(scan_first_word(&start), initial_keywords);
}
