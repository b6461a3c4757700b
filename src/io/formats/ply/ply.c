/* Builds a model from the records of a PLY file. */
#include "io/formats/ply/ply.h"

#include "base/array.h"
#include "base/scalar_math.h"
#include "io/model/assets.h"
#include "io/model/materials.h"

#include <stdlib.h>

typedef struct ply_reader {
    builder *model;
    const ply_header *header;
    ply_plan plan;
    const char *unit; /* of locations in messages: "line" or "byte" */
    ply_cursor next;
    size_t regular_row_count; /* leading ASCII lines that are exactly one record */
    bool is_irregular;
    size_t last_line, extra_number_count;
    dynamic_array corners;
} ply_reader;

/* The list properties of a face. */
typedef struct face_lists {
    number_row corners, uvs;
    bool is_strip;
} face_lists;

/* Integers pass through doubles, which represent them exactly below 2^53. */
static bool store_integer(void *destination, bary_type type, double value) {
    size_t size = bary_type_size(type);
    bool is_signed =
        type == BARY_INT8 || type == BARY_INT16 || type == BARY_INT32 || type == BARY_INT64;
    double limit = (double)((int64_t)1 << (size == 8 ? 53 : 8 * size - is_signed));
    if (!(value < limit && value >= (is_signed ? (size == 8) - limit : 0)))
        return false;
    int64_t integer = (int64_t)value;
    if (size == 1)
        *(uint8_t *)destination = (uint8_t)integer;
    else if (size == 2)
        *(uint16_t *)destination = (uint16_t)integer;
    else if (size == 4)
        *(uint32_t *)destination = (uint32_t)integer;
    else
        *(int64_t *)destination = integer;
    return (double)integer == value;
}

static inline bool store_value(const ply_property *property, size_t record, double value) {
    void *destination = (char *)dynarray_get(property->rows, record) + property->offset;
    if (!is_float(property->stored_type))
        return store_integer(destination, property->stored_type, value);
    store_float(property, destination, value);
    return true;
}

static bary_status parse_indices(ply_reader *reader, const number_row *row, int32_t *indices) {
    size_t limit = reader->plan.vertices->count;
    for (size_t i = 0; i < row->count; i++) {
        if (!is_index(row->numbers[i], limit))
            return FAIL_FORMAT(reader->model,
                               "%s %zu: vertex index %.15g is out of range: the file has %zu",
                               reader->unit, row->line, row->numbers[i], limit);
        indices[i] = (int32_t)row->numbers[i];
    }
    return BARY_OK;
}

static bool append_uvs(dynamic_array *values, const number_row *uvs, int32_t *indices) {
    for (size_t i = 0; i < uvs->count / 2; i++)
        indices[i] = (int32_t)(values->count + i);
    float *added = dynarray_extend(values, uvs->count / 2);
    for (size_t i = 0; added && i < uvs->count; i++)
        added[i] = (float)uvs->numbers[i];
    return added != NULL;
}

static bary_status add_face(ply_reader *reader, const number_row *corners, const number_row *uvs) {
    builder *model = reader->model;
    size_t count = corners->count;
    if (uvs->count != 0 && uvs->count != 2 * count)
        return FAIL_FORMAT(model, "%s %zu: a face of %zu corners has %zu numbers in texcoord",
                           reader->unit, corners->line, count, uvs->count);
    reader->corners.count = 0;
    int32_t *scratch = dynarray_extend(&reader->corners, 3 * count);
    if (!scratch || (uvs->count && !append_uvs(&model->channels[UVS].values, uvs, scratch + count)))
        return FAIL_MEMORY(model->context);
    TRY(parse_indices(reader, corners, scratch));
    for (size_t i = 0; reader->plan.has_face_colors && i < count; i++)
        scratch[2 * count + i] = (int32_t)reader->next.record;
    const int32_t *indices[CHANNEL_COUNT] = {
        scratch, [UVS] = uvs->count ? scratch + count : NULL,
        [COLORS] = reader->plan.has_face_colors ? scratch + 2 * count : NULL};
    return check_allocation(model, bary_add_polygon(model, indices, count));
}

/* -1 restarts a strip. Alternate faces have reversed winding. */
static bary_status add_strips(ply_reader *reader, const number_row *strips) {
    for (size_t i = 0, length = 0; i < strips->count; i++) {
        const double *last = &strips->numbers[i];
        length = *last == -1 ? 0 : length + 1;
        if (length < 3)
            continue;
        double corners[3] = {last[length % 2 ? -2 : -1], last[length % 2 ? -1 : -2], *last};
        TRY(add_face(reader, &(number_row){corners, 3, strips->line}, &(number_row){0}));
    }
    return BARY_OK;
}

static bary_status parse_record(ply_reader *reader, const ply_element *element,
                                const number_row *row) {
    face_lists face = {0};
    size_t offset = 0;
    for (size_t i = 0; i < element->property_count; i++) {
        const ply_property *property = &element->properties[i];
        if (offset == row->count ||
            (property->is_list && !is_index(row->numbers[offset], row->count - offset)))
            return FAIL_FORMAT(reader->model,
                               "line %zu: too few numbers for %s; the line is corrupt or truncated",
                               row->line, bary_quote_string(property->name).text);
        double value = row->numbers[offset++];
        if (property->use == PLY_COLUMN && !store_value(property, reader->next.record, value))
            return FAIL_FORMAT(reader->model, "%s %zu: %s is %.15g, which cannot be read as %s",
                               reader->unit, row->line, bary_quote_string(property->name).text,
                               value, bary_get_type_name(property->type));
        if (!property->is_list)
            continue;
        if (property->use != PLY_UNUSED)
            *(property->use == PLY_CORNER_UVS ? &face.uvs : &face.corners) =
                (number_row){row->numbers + offset, (size_t)value, row->line};
        face.is_strip |= property->use == PLY_STRIPS;
        offset += (size_t)value;
    }
    reader->extra_number_count += row->count - offset;
    if (element != reader->plan.faces)
        return BARY_OK;
    return face.is_strip ? add_strips(reader, &face.corners)
                         : add_face(reader, &face.corners, &face.uvs);
}

static bary_status parse_row(void *argument, const number_row *row) {
    ply_reader *reader = argument;
    const ply_element *element = ply_seek_element(reader->header, &reader->next);
    reader->last_line = row->line;
    if (element)
        TRY(parse_record(reader, element, row));
    else
        reader->extra_number_count += row->count;
    reader->next.record++;
    return BARY_OK;
}

static bool is_one_record(const ply_element *element, const number_row *row) {
    size_t offset = 0;
    for (size_t i = 0; i < element->property_count; i++, offset++) {
        if (!element->properties[i].is_list)
            continue;
        if (offset >= row->count || !is_index(row->numbers[offset], row->count))
            return false;
        offset += (size_t)row->numbers[offset];
    }
    return offset == row->count;
}

/* Stops parsing, without a message, at the first line that is not exactly one record. */
static bary_status parse_regular_row(void *argument, const number_row *row) {
    ply_reader *reader = argument;
    const ply_element *element = ply_seek_element(reader->header, &reader->next);
    reader->is_irregular = element && !is_one_record(element, row);
    if (reader->is_irregular)
        return BARY_FORMAT_ERROR;
    reader->regular_row_count++;
    return parse_row(reader, row);
}

static bary_status read_text(ply_reader *reader, bary_source source) {
    const ply_header *header = reader->header;
    TRY(bary_trim_terminator(reader->model->context, &source));
    source.size = max_size(source.size, header->body.offset);
    bary_status status =
        bary_parse_rows(reader->model->context, &source, header->body, parse_regular_row, reader);
    if (!reader->is_irregular)
        return status;
    irregular_text remainder = {&source, header, reader->next, reader->regular_row_count, false};
    TRY(bary_scan_irregular_text(reader->model, &remainder));
    return bary_read_irregular_text(reader->model, &remainder, parse_row, reader);
}

static bary_status read_binary(ply_reader *reader, const bary_source *source) {
    ply_element_offset next = {0, reader->header->body.offset};
    TRY(bary_read_ply_bulk(reader->model, source, reader->header, &reader->plan, &next));
    reader->next.element = next.element;
    return bary_read_ply_records(reader->model, source, reader->header, next, parse_row, reader);
}

static bary_status add_textures(builder *model, const dynamic_array *names) {
    for (size_t i = 0; i < names->count; i++) {
        model_material material = make_default_material();
        char *name = bary_duplicate_string(*(const string_view *)dynarray_get(names, i));
        bary_status status = name ? bary_add_texture_file(model, name, NULL, &material.color_image)
                                  : FAIL_MEMORY(model->context);
        free(name);
        TRY(status);
        TRY(check_allocation(model, add_material(model, &material)));
    }
    return BARY_OK;
}

/* MeshLab gives an untextured polygon the texture index -1. */
static bool assign_textures(builder *model, const dynamic_array *texture_indices) {
    if (texture_indices->count == 0)
        return model->materials.count == 0 || bary_use_material(model, 0, 0);
    const polygon *polygons = model->polygons.items;
    for (size_t i = 0, face = 0, next_polygon = 0; i < texture_indices->count; i++) {
        int32_t index = *(const int32_t *)dynarray_get(texture_indices, i);
        if (!bary_use_material(model, face,
                               is_index(index, model->materials.count) ? index : NO_INDEX))
            return false;
        bool is_polygon =
            next_polygon < model->polygons.count && polygons[next_polygon].first_face == face;
        size_t corner_count = is_polygon ? polygons[next_polygon++].corner_count : 3;
        face += corner_count > 2 ? corner_count - 2 : 0;
    }
    return true;
}

static bary_status read_body(ply_reader *reader, const bary_source *source) {
    builder *model = reader->model;
    const ply_header *header = reader->header;
    TRY(bary_plan_ply(model, header, &reader->plan));
    reader->unit = header->encoding == PLY_TEXT ? "line" : "byte";
    reader->last_line = header->body.line - 1;
    TRY(header->encoding == PLY_TEXT ? read_text(reader, *source) : read_binary(reader, source));
    const ply_element *incomplete = ply_seek_element(reader->header, &reader->next);
    if (incomplete)
        return FAIL_FORMAT(model,
                           "line %zu: the file is truncated: it ends after %zu of %zu %s records",
                           reader->last_line, reader->next.record, incomplete->count,
                           bary_quote_string(incomplete->name).text);
    TRY(bary_select_ply_colors(model, &reader->plan));
    TRY(add_textures(model, &header->textures));
    TRY(check_allocation(model, assign_textures(model, &reader->plan.texture_indices)));
    TRY(bary_normalize_model_colors(model, (color_format){true, reader->plan.has_16_bit_colors}));
    if (reader->extra_number_count == 0)
        return BARY_OK;
    return bary_warn(model, "%zu numbers that the header does not declare are omitted",
                     reader->extra_number_count);
}

bary_status bary_read_ply(builder *model, const bary_source *source) {
    ply_header header;
    ply_reader reader = {.model = model,
                         .header = &header,
                         .plan.texture_indices = DYNARRAY_OF(int32_t),
                         .corners = DYNARRAY_OF(int32_t)};
    bary_status status = bary_read_ply_header(model, source, &header);
    for (size_t i = 0; status == BARY_OK && i < header.textures.count; i++)
        status =
            bary_record_asset(model, *(const string_view *)dynarray_get(&header.textures, i), NULL);
    if (status == BARY_OK)
        status = read_body(&reader, source);
    bary_dynarray_free(&reader.corners);
    bary_dynarray_free(&reader.plan.texture_indices);
    bary_dynarray_free(&reader.plan.vertex_colors.values);
    bary_free_ply_header(&header);
    return status;
}
