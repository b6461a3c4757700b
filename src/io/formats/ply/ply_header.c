/* Parses the header of a PLY file. */
#include "base/scalar_math.h"
#include "io/formats/ply/ply.h"

enum { MAX_HEADER_BYTES = 1 << 20 };

static bool scan_type(scanner *text, bary_type *type) {
    static const char *const names[][2] = {
        [BARY_FLOAT32] = {"float", "float32"}, [BARY_FLOAT64] = {"double", "float64"},
        [BARY_INT8] = {"char", "int8"},        [BARY_UINT8] = {"uchar", "uint8"},
        [BARY_INT16] = {"short", "int16"},     [BARY_UINT16] = {"ushort", "uint16"},
        [BARY_INT32] = {"int", "int32"},       [BARY_UINT32] = {"uint", "uint32"},
        [BARY_INT64] = {"int64", "int64"},     [BARY_UINT64] = {"uint64", "uint64"}};
    string_view name = bary_scan_token(text);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *type = (bary_type)i;
        if (equals_ignore_case(name, names[i][0]) || equals_ignore_case(name, names[i][1]))
            return true;
    }
    text->cursor = name.start;
    return bary_report_unexpected_token(text, "a type such as float or uchar");
}

static bool scan_format(ply_header *header, scanner *text) {
    static const char *const names[] = {"ascii", "binary_little_endian", "binary_big_endian"};
    string_view name = bary_scan_token(text);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        header->encoding = (ply_encoding)i;
        if (equals_ignore_case(name, names[i]))
            return true;
    }
    text->cursor = name.start;
    return bary_report_unexpected_token(text, "ascii, binary_little_endian or binary_big_endian");
}

static bool scan_element(ply_header *header, scanner *text) {
    ply_element element = {.name = bary_scan_token(text)};
    double count;
    if (!scan_number(text, &count))
        return false;
    if (!is_index(count, INT32_MAX))
        return SCAN_FAIL(text, "the count of %s must be an integer from 0 to below the limit of %d",
                         bary_quote_string(element.name).text, INT32_MAX);
    element.count = (size_t)count;
    return bary_dynarray_append(&header->elements, &element, 1) || SCAN_FAIL_MEMORY(text);
}

static bool scan_property(ply_header *header, scanner *text) {
    if (header->elements.count == 0)
        return SCAN_FAIL(text, "a property precedes the first element");
    scanner lookahead = *text;
    ply_property property = {.is_list = equals_ignore_case(bary_scan_token(&lookahead), "list")};
    if (property.is_list)
        *text = lookahead;
    if ((property.is_list && !scan_type(text, &property.count_type)) ||
        !scan_type(text, &property.type))
        return false;
    property.name = bary_scan_token(text);
    if (property.name.length == 0)
        return bary_report_unexpected_token(text, "the property's name");
    ((ply_element *)dynarray_get(&header->elements, header->elements.count - 1))->property_count++;
    return bary_dynarray_append(&header->properties, &property, 1) || SCAN_FAIL_MEMORY(text);
}

static bool has_hidden_character(string_view text) {
    for (const char *cursor = text.start; cursor < text.start + text.length; cursor++)
        if (((unsigned char)*cursor < ' ' && !is_blank(*cursor)) ||
            (cursor[0] == '\xc2' && cursor[1] == '\xa0'))
            return true;
    return false;
}

static bool scan_comment(ply_header *header, scanner *text) {
    scanner lookahead = *text; /* a backslash does not continue a comment */
    if (!equals_ignore_case(bary_scan_token(&lookahead), "texturefile"))
        return true;
    string_view name = bary_scan_rest_of_line(&lookahead);
    return bary_dynarray_append(&header->textures, &name, 1) || SCAN_FAIL_MEMORY(text);
}

static bool scan_statement(ply_header *header, scanner *text, string_view keyword,
                           bool *has_format) {
    if (equals_ignore_case(keyword, "comment"))
        return scan_comment(header, text);
    if (keyword.length == 0 || equals_ignore_case(keyword, "obj_info"))
        return true;
    scanner lookahead = *text;
    lookahead.cursor = keyword.start;
    string_view line = bary_scan_rest_of_line(&lookahead);
    if (has_hidden_character(line))
        return SCAN_FAIL(text, "%s has a hidden character", bary_quote_string(line).text);
    if (equals_ignore_case(keyword, "format"))
        return *has_format = scan_format(header, text);
    if (equals_ignore_case(keyword, "element"))
        return scan_element(header, text);
    if (equals_ignore_case(keyword, "property"))
        return scan_property(header, text);
    /* Some programs write their name at the top of the header without the comment keyword. */
    return header->elements.count == 0 ||
           SCAN_FAIL(text, "%s is not a PLY keyword, or end_header is missing",
                     bary_quote_string(keyword).text);
}

/* Binary data may start with LF, so an LF after CR is consumed only if the first line ended in CR
 * LF. */
static void skip_header_end(scanner *text, bool has_cr_line_ends) {
    scan_next_line(text);
    if (has_cr_line_ends && text->cursor[-2] == '\r')
        text->cursor--;
}

static bool scan_header(ply_header *header, scanner *text) {
    string_view keyword = scan_first_word(text);
    if (!equals_ignore_case(keyword, "ply"))
        return SCAN_FAIL(text, "not a PLY file: it starts with %s",
                         bary_quote_string(keyword).text);
    bool has_cr_line_ends = text->cursor[0] == '\r' && text->cursor[1] != '\n';
    bool has_format = false;
    while (!equals_ignore_case(keyword, "end_header")) {
        if (!scan_statement(header, text, keyword, &has_format))
            return false;
        scan_next_line(text);
        if (text->cursor >= text->end)
            return SCAN_FAIL(
                text,
                "the header is truncated, or exceeds the limit of %d bytes: there is no end_header",
                MAX_HEADER_BYTES);
        keyword = bary_scan_token(text);
    }
    if (!has_format)
        return SCAN_FAIL(text, "the header has no format line");
    skip_header_end(text, has_cr_line_ends && header->encoding != PLY_TEXT);
    return true;
}

static uint64_t get_min_record_size(const ply_header *header, const ply_element *element) {
    uint64_t size = 0;
    for (size_t i = 0; i < element->property_count; i++) {
        const ply_property *property = &element->properties[i];
        size += header->encoding == PLY_TEXT
                    ? sizeof "0"
                    : bary_type_size(property->is_list ? property->count_type : property->type);
    }
    return size;
}

static bary_status link_elements(builder *model, ply_header *header, size_t size) {
    uint64_t remaining_bytes = size - header->body.offset + (header->encoding == PLY_TEXT);
    for (size_t i = 0, first = 0; i < header->elements.count; i++) {
        ply_element *element = dynarray_get(&header->elements, i);
        if (element->property_count == 0) {
            element->count = 0; /* it occupies no bytes in the file */
            continue;
        }
        element->properties = dynarray_get(&header->properties, first);
        first += element->property_count;
        uint64_t min_bytes = element->count * get_min_record_size(header, element);
        if (min_bytes > remaining_bytes)
            return FAIL_FORMAT(model,
                               "byte %zu: the file is truncated: it is too small for the %zu %s "
                               "records that its header declares",
                               size, element->count, bary_quote_string(element->name).text);
        remaining_bytes -= min_bytes;
    }
    return BARY_OK;
}

bary_status bary_read_ply_header(builder *model, const bary_source *source, ply_header *header) {
    *header = (ply_header){.text = DYNARRAY_OF(char),
                           .elements = DYNARRAY_OF(ply_element),
                           .properties = DYNARRAY_OF(ply_property),
                           .textures = DYNARRAY_OF(string_view)};
    scanner text;
    size_t length = min_size(source->size, MAX_HEADER_BYTES);
    TRY(bary_report_source_error(model->context, source,
                                 bary_source_scan(source, 0, length, &header->text, &text)));
    if (!scan_header(header, &text))
        return bary_report_scan_error(model->context, &text, model->name, 1);
    if (header->properties.count > BARY_MAX_PLY_PROPERTIES)
        return FAIL_MODEL(model, BARY_LIMIT_EXCEEDED,
                          "the property count, %zu, exceeds the limit of %d",
                          header->properties.count, BARY_MAX_PLY_PROPERTIES);
    size_t offset = (size_t)(text.cursor - (const char *)header->text.items);
    header->body = (text_position){min_size(offset, length), 1 + text.line};
    return link_elements(model, header, source->size);
}

void bary_free_ply_header(ply_header *header) {
    bary_dynarray_free(&header->text);
    bary_dynarray_free(&header->elements);
    bary_dynarray_free(&header->properties);
    bary_dynarray_free(&header->textures);
}

bool bary_is_ply(scanner start, size_t size) {
    (void)size;
    return equals_ignore_case(scan_first_word(&start), "ply");
}
