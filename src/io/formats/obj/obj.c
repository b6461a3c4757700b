/* Merges the parsed chunks of an OBJ file into a model. */
#include "io/formats/obj/obj.h"

#include "io/formats/obj/mtl.h"

#include <string.h>

typedef struct obj_reader {
    builder *model;
    obj_metadata metadata;
} obj_reader;

static const char *const element_names[OBJ_CHANNELS] = {"vertex", "UV", "normal"};

/* Frees `metadata`, which may be zero-initialized, and resets it to empty. */
static void reset_metadata(obj_metadata *metadata) {
    for (int k = 0; k < OBJ_NAME_KINDS; k++)
        bary_free_face_groups(&metadata->names[k]);
    bary_dynarray_free(&metadata->paint.colors);
    bary_dynarray_free(&metadata->paint.blocks);
    *metadata = (obj_metadata){.paint = {DYNARRAY_OF(uint8_t[3]), DYNARRAY_OF(polypaint_block)}};
    for (int k = 0; k < OBJ_NAME_KINDS; k++)
        metadata->names[k] = EMPTY_FACE_GROUPS;
}

static void reset_chunk(void *result) {
    obj_chunk *chunk = result;
    if (chunk->model.polygons.item_size == 0)
        chunk->model = bary_init_builder(NULL, NULL);
    for (int k = 0; k < CHANNEL_COUNT; k++)
        chunk->model.channels[k].values.count = chunk->model.channels[k].faces.count = 0;
    chunk->model.polygons.count = 0;
    reset_metadata(&chunk->metadata);
    for (int k = 0; k < OBJ_CHANNELS; k++) {
        chunk->corners[k].item_size = sizeof(int32_t);
        chunk->min_relative_index[k] = (extreme_index){0};
    }
    chunk->has_relative_indices = false;
}

static void free_chunk(void *result) {
    obj_chunk *chunk = result;
    bary_free_builder(&chunk->model);
    reset_metadata(&chunk->metadata);
    for (int k = 0; k < OBJ_CHANNELS; k++)
        bary_dynarray_free(&chunk->corners[k]);
}

static bary_status resolve_relative_indices(builder *model, obj_chunk *chunk, int channel_index,
                                            size_t first_line) {
    size_t preceding_count = model->channels[channel_index].values.count;
    extreme_index extreme = chunk->min_relative_index[channel_index];
    if (extreme.required_count > (int64_t)preceding_count)
        return FAIL_FORMAT(model, "line %zu: %s index %lld is out of range: only %lld precede it",
                           first_line + extreme.line, element_names[channel_index],
                           (long long)extreme.index,
                           (long long)preceding_count - extreme.index - extreme.required_count);
    dynamic_array *faces = &chunk->model.channels[channel_index].faces;
    int32_t *indices = faces->items;
    for (size_t i = 0; i < 3 * faces->count; i++)
        if (indices[i] < NO_INDEX)
            indices[i] = (int32_t)(indices[i] + RELATIVE_BIAS + (int64_t)preceding_count);
    return BARY_OK;
}

/* Appends `items`, and extrapolates the capacity from this chunk. Unused capacity is never paged
 * in. */
static bool append_chunk_items(dynamic_array *array, const dynamic_array *items,
                               chunk_position chunk_info) {
    array->capacity_hint =
        array->count + (items->count + items->count / 8) * chunk_info.remaining_chunk_count;
    return bary_dynarray_append(array, items->items, items->count);
}

static bool are_faces_equal(const dynamic_array *a, const dynamic_array *b) {
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof(triangle)) == 0);
}

/* Many files use the position indices for UVs and normals too. Those indices are not stored until
 * one differs. */
static bool merge_indices(builder *model, const builder *chunk, int channel_index,
                          chunk_position chunk_info) {
    channel *merged = &model->channels[channel_index];
    const dynamic_array *position_faces = &model->channels[POSITIONS].faces;
    const dynamic_array *chunk_faces = &chunk->channels[channel_index].faces;
    if (position_faces->count == 0)
        merged->is_per_vertex = chunk_faces->count > 0;
    if (merged->is_per_vertex && are_faces_equal(chunk_faces, &chunk->channels[POSITIONS].faces))
        return true;
    if (merged->is_per_vertex &&
        !bary_dynarray_append(&merged->faces, position_faces->items, position_faces->count))
        return false;
    merged->is_per_vertex = false;
    return chunk_faces->count == 0 || (bary_pad_faces(merged, position_faces->count) &&
                                       append_chunk_items(&merged->faces, chunk_faces, chunk_info));
}

static bool merge_geometry(builder *model, builder *chunk, chunk_position chunk_info) {
    for (size_t i = 0; i < chunk->polygons.count; i++)
        ((polygon *)dynarray_get(&chunk->polygons, i))->first_face += get_built_face_count(model);
    if (chunk->channels[COLORS].values.count > 0 &&
        !bary_pad_colors(model, get_built_vertex_count(model)))
        return false;
    for (int k = 0; k < CHANNEL_COUNT; k++)
        if (!append_chunk_items(&model->channels[k].values, &chunk->channels[k].values, chunk_info))
            return false;
    return merge_indices(model, chunk, UVS, chunk_info) &&
           merge_indices(model, chunk, NORMALS, chunk_info) &&
           append_chunk_items(&model->polygons, &chunk->polygons, chunk_info) &&
           append_chunk_items(&model->channels[POSITIONS].faces, &chunk->channels[POSITIONS].faces,
                              chunk_info);
}

static bool merge_metadata(obj_metadata *merged, obj_metadata *chunk, size_t first_face,
                           size_t first_line) {
    for (int k = 0; k < OBJ_OMISSION_KINDS; k++) {
        chunk->omitted[k].line += first_line;
        if (merged->omitted[k].count == 0)
            merged->omitted[k] = chunk->omitted[k];
        else
            merged->omitted[k].count += chunk->omitted[k].count;
    }
    for (int k = 0; k < OBJ_CHANNELS; k++) {
        chunk->max_index[k].line += first_line;
        if (chunk->max_index[k].required_count > merged->max_index[k].required_count)
            merged->max_index[k] = chunk->max_index[k];
    }
    merged->has_alpha |= chunk->has_alpha;
    for (int k = 0; k < OBJ_NAME_KINDS; k++)
        if (!bary_append_face_groups(&merged->names[k], &chunk->names[k], first_face))
            return false;
    return true;
}

static bary_status merge_chunk(void *argument, void *result, chunk_position chunk_info) {
    obj_reader *reader = argument;
    builder *model = reader->model;
    obj_chunk *chunk = result;
    for (int k = 0; chunk->has_relative_indices && k < OBJ_CHANNELS; k++)
        TRY(resolve_relative_indices(model, chunk, k, chunk_info.first_line));
    return check_allocation(
        model, merge_metadata(&reader->metadata, &chunk->metadata, get_built_face_count(model),
                              chunk_info.first_line) &&
                   bary_append_polypaint(&reader->metadata.paint, &chunk->metadata.paint,
                                         get_built_vertex_count(model)) &&
                   merge_geometry(model, &chunk->model, chunk_info));
}

/* Some exporters write UV or normal indices without any UVs or normals. */
static bary_status validate_max_index(builder *model, int channel_index, extreme_index extreme) {
    size_t count = model->channels[channel_index].values.count;
    if (extreme.required_count <= (int64_t)count)
        return BARY_OK;
    if (count == 0 && channel_index != POSITIONS)
        return bary_warn(model, "line %zu: faces have %s indices, but the file has no %ss",
                         extreme.line, element_names[channel_index], element_names[channel_index]);
    return FAIL_FORMAT(model, "line %zu: %s index %lld is out of range: the file has %zu",
                       extreme.line, element_names[channel_index], (long long)extreme.index, count);
}

static bary_status warn_about_omissions(builder *model, const omitted_statements *omitted) {
    static const char *const descriptions[OBJ_OMISSION_KINDS] = {
        "points", "lines", "curves and surfaces", "unknown statements"};
    for (int k = 0; k < OBJ_OMISSION_KINDS; k++)
        if (omitted[k].count > 0)
            TRY(bary_warn(model, "line %zu: %s such as %s are omitted (%zu in total)",
                          omitted[k].line, descriptions[k], omitted[k].keyword.text,
                          omitted[k].count));
    return BARY_OK;
}

static bary_status finalize_model(builder *model, obj_metadata *metadata) {
    if (get_built_face_count(model) == 0)
        return bary_fail_no_faces(model, get_built_vertex_count(model));
    for (int k = 0; k < OBJ_CHANNELS; k++)
        TRY(validate_max_index(model, k, metadata->max_index[k]));
    if (model->channels[COLORS].values.count > 0) {
        TRY(check_allocation(model, bary_pad_colors(model, get_built_vertex_count(model))));
        model->channels[COLORS].is_per_vertex = true;
    }
    face_groups *parts =
        &metadata->names[metadata->names[OBJ_OBJECTS].runs.count ? OBJ_OBJECTS : OBJ_GROUPS];
    model->parts = *parts;
    model->parts.merge = true;
    *parts = EMPTY_FACE_GROUPS;
    TRY(warn_about_omissions(model, metadata->omitted));
    TRY(bary_read_obj_materials(model, &metadata->names[OBJ_MATERIALS],
                                &metadata->names[OBJ_LIBRARIES]));
    TRY(bary_apply_polypaint(model, &metadata->paint));
    return bary_normalize_model_colors(model, (color_format){.has_alpha = metadata->has_alpha});
}

static bary_status read_statements(builder *model, const bary_source *source,
                                   bool (*parse_line)(void *, scanner *),
                                   bary_status (*finalize)(builder *, obj_metadata *)) {
    chunk_parser parser = {sizeof(obj_chunk), reset_chunk, parse_line, merge_chunk, free_chunk};
    obj_reader reader = {.model = model};
    reset_metadata(&reader.metadata);
    bary_status status =
        bary_parse_chunks(model->context, source, (text_position){0, 1}, &parser, &reader);
    if (status == BARY_OK)
        status = finalize(model, &reader.metadata);
    reset_metadata(&reader.metadata);
    return status;
}

static bary_status read_libraries(builder *model, obj_metadata *metadata) {
    return bary_read_obj_materials(model, &EMPTY_FACE_GROUPS, &metadata->names[OBJ_LIBRARIES]);
}

/* Reports the libraries and textures of a model that failed to load, since they are input files
 * too. Preserves the context's error message. */
static void record_libraries(const builder *model, const bary_source *source) {
    char error[sizeof model->context->error];
    memcpy(error, bary_error(model->context), sizeof error);
    builder libraries = bary_init_builder(model->context, model->name);
    libraries.options = model->options;
    (void)read_statements(&libraries, source, bary_parse_obj_library_line, read_libraries);
    bary_free_builder(&libraries);
    bary_set_error(model->context, "%s", error);
}

bary_status bary_read_obj(builder *model, const bary_source *source) {
    bary_source text = *source;
    bary_status status = bary_trim_terminator(model->context, &text);
    if (status == BARY_OK)
        status = read_statements(model, &text, bary_parse_obj_line, finalize_model);
    if (status == BARY_FORMAT_ERROR && model->options.on_reference)
        record_libraries(model, source);
    return status;
}
