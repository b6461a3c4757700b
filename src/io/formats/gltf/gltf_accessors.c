/* Accessors: typed elements in a buffer view, with optional sparse substitutions. */
#include "io/formats/gltf/gltf.h"

#include "base/scalar_math.h"

#ifdef BARY_HAVE_CJSON

static bary_status read_type(gltf_object object, bary_type *type) {
    static const struct {
        size_t code;
        bary_type type;
    } types[] = {{5120, BARY_INT8},   {5121, BARY_UINT8},  {5122, BARY_INT16},
                 {5123, BARY_UINT16}, {5125, BARY_UINT32}, {5126, BARY_FLOAT32}};
    size_t code = REQUIRED;
    TRY(bary_gltf_read_size(object, "componentType", &code));
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        *type = types[i].type;
        if (code == types[i].code)
            return BARY_OK;
    }
    return FAIL_OBJECT(object, "\"componentType\" is %zu, which glTF does not define", code);
}

static int get_component_count(const char *type) {
    static const char *const names[] = {"SCALAR", "VEC2", "VEC3", "VEC4", "MAT4"};
    for (int i = 0; i < (int)COUNT_OF(names); i++)
        if (strcmp(type, names[i]) == 0)
            return i < 4 ? i + 1 : 16;
    return 0;
}

bary_status bary_gltf_read_layout(gltf_object accessor, strided_array *values) {
    *values = (strided_array){.count = REQUIRED,
                              .width = get_component_count(get_string_or(accessor, "type", "")),
                              .normalized = cJSON_IsTrue(get_member(accessor, "normalized").json)};
    if (values->width == 0)
        return FAIL_OBJECT(accessor, "\"type\" must be SCALAR, VEC2, VEC3, VEC4 or MAT4 here");
    TRY(read_type(accessor, &values->type));
    TRY(bary_gltf_read_size(accessor, "count", &values->count));
    if (values->count > 3 * (size_t)BARY_MAX_SCENE_FACES)
        return FAIL_OBJECT_STATUS(accessor, BARY_LIMIT_EXCEEDED,
                                  "\"count\" is %zu, which exceeds the limit of %d faces",
                                  values->count, BARY_MAX_SCENE_FACES);
    return BARY_OK;
}

/* Sets the data pointer and stride of `values`, whose layout is known. */
static bary_status locate_elements(gltf_object object, strided_array *values) {
    byte_span view;
    size_t offset = 0, size = get_row_size(values);
    TRY(bary_gltf_get_view(object, &view, &values->stride));
    TRY(bary_gltf_read_size(object, "byteOffset", &offset));
    values->stride = values->stride ? values->stride : size;
    if (values->stride < size)
        return FAIL_OBJECT(object,
                           "its elements have %zu bytes, but its view's \"byteStride\" is %zu",
                           size, values->stride);
    size_t capacity =
        offset + size <= view.size ? (view.size - offset - size) / values->stride + 1 : 0;
    if (values->count > capacity)
        return FAIL_OBJECT(object, "\"count\" is %zu, but its buffer view holds only %zu",
                           values->count, capacity);
    values->bytes = view.bytes + min_size(offset, view.size);
    return BARY_OK;
}

static bary_status read_sparse_arrays(gltf_object sparse, size_t limit, strided_array *indices,
                                      strided_array *substitutions) {
    *indices = (strided_array){.count = REQUIRED, .width = 1};
    TRY(bary_gltf_read_size(sparse, "count", &indices->count));
    TRY(read_type(get_member(sparse, "indices"), &indices->type));
    if (!is_index_type(indices->type) || indices->count > limit)
        return FAIL_OBJECT(sparse, "its sparse indices must be unsigned, and at most %zu", limit);
    substitutions->count = indices->count;
    TRY(locate_elements(get_member(sparse, "indices"), indices));
    TRY(locate_elements(get_member(sparse, "values"), substitutions));
    size_t first_invalid = bary_find_out_of_range_index(indices, limit);
    if (first_invalid < indices->count)
        return FAIL_OBJECT(sparse, "sparse index %zu is %u, but the accessor has %zu elements",
                           first_invalid, read_strided_index(indices, first_invalid), limit);
    return BARY_OK;
}

static bary_status apply_sparse(gltf_object sparse, strided_array *values) {
    strided_array indices, substitutions = *values;
    TRY(read_sparse_arrays(sparse, values->count, &indices, &substitutions));
    TRY(bary_pack_rows(&sparse.reader->contents, NULL, values->count, values));
    for (size_t i = 0; i < indices.count; i++)
        memcpy((unsigned char *)values->bytes + read_strided_index(&indices, i) * values->stride,
               substitutions.bytes + i * substitutions.stride, values->stride);
    return BARY_OK;
}

static bary_status read_accessor(gltf_object object, void *result) {
    static const unsigned char zeros[16 * sizeof(float)];
    strided_array *values = result;
    TRY(bary_gltf_read_layout(object, values));
    values->bytes = zeros;
    if (has_member(object, "bufferView"))
        TRY(locate_elements(object, values));
    else if (!has_member(object, "sparse")) /* the zeros are allocated on use */
        TRY(bary_scene_count_bytes(&object.reader->contents, values->count, get_row_size(values)));
    return has_member(object, "sparse") ? apply_sparse(get_member(object, "sparse"), values)
                                        : BARY_OK;
}

bary_status bary_gltf_read_accessor(gltf_object object, const char *key, int min_width,
                                    int max_width, strided_array *values) {
    gltf_object accessor;
    *values = (strided_array){0};
    if (!has_member(object, key))
        return BARY_OK;
    TRY(resolve_reference(object, key, ACCESSORS, &accessor));
    const strided_array *parsed;
    TRY(READ_ONCE(accessor, read_accessor, parsed));
    *values = *parsed;
    if (values->width < min_width || values->width > max_width)
        return FAIL_OBJECT(object, "\"%s\" requires %d components, but its accessor has %d", key,
                           min_width, values->width);
    return BARY_OK;
}

#endif
