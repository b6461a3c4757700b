/* Primitives in KHR_draco_mesh_compression. */
#include "io/formats/gltf/draco.h"
#include "io/formats/gltf/gltf.h"

#if defined(BARY_HAVE_CJSON) && defined(BARY_HAVE_DRACO)

enum { TABLE_BYTES_PER_FACE = 24 };

/* Stores the decoded values in the primitive's accessor for `key`. `rows` is scratch. */
static bary_status store_attribute(gltf_object object, const char *key, const draco_mesh *mesh,
                                   uint32_t *rows) {
    gltf_object ids = get_member(get_extension(object, DRACO_EXTENSION), "attributes"), accessor;
    size_t id = REQUIRED;
    bary_array stored;
    strided_array *values;
    TRY(bary_gltf_read_size(ids, key, &id));
    TRY(resolve_reference(get_member(object, "attributes"), key, ACCESSORS, &accessor));
    TRY(ALLOCATE_ITEMS(object, values, 1));
    TRY(bary_gltf_read_layout(accessor, values));
    if (!bary_draco_get_attribute(mesh, id, &stored, rows) || stored.width < values->width)
        return FAIL_OBJECT(object, "its Draco data has no usable \"%s\"", key);
    values->bytes = stored.data;
    values->stride = stored.stride;
    values->type = stored.type;
    accessor.entry->parsed = values;
    return bary_pack_rows(&object.reader->contents, rows, mesh->point_count, values);
}

static bool is_used_attribute(const char *key) {
    string_view name = make_string_view(key);
    return equals_ignore_case(name, "position") || equals_ignore_case(name, "normal") ||
           equals_ignore_case(name, "color_0") || consume_prefix(&name, "texcoord_") ||
           consume_prefix(&name, "joints_") || consume_prefix(&name, "weights_");
}

static bary_status store_decoded_mesh(gltf_object object, const draco_mesh *mesh,
                                      strided_array *indices) {
    uint32_t *corners, *rows;
    TRY(ALLOCATE_ITEMS(object, corners, 3 * mesh->face_count));
    TRY(ALLOCATE_ITEMS(object, rows, mesh->point_count));
    bary_draco_copy_faces(mesh, corners);
    *indices = make_packed_array(corners, 3 * mesh->face_count, 1, BARY_UINT32);
    gltf_object ids = get_member(get_extension(object, DRACO_EXTENSION), "attributes");
    if (!has_member(ids, "POSITION"))
        return FAIL_OBJECT(object, "its Draco data has no \"POSITION\"");
    const cJSON *item;
    cJSON_ArrayForEach(item, ids.json) {
        if (is_used_attribute(item->string) &&
            has_member(get_member(object, "attributes"), item->string))
            TRY(store_attribute(object, item->string, mesh, rows));
    }
    return BARY_OK;
}

bary_status bary_gltf_decode_draco(gltf_object object, strided_array *indices) {
    byte_span compressed;
    size_t stride;
    draco_mesh mesh;
    TRY(bary_gltf_get_view(get_extension(object, DRACO_EXTENSION), &compressed, &stride));
    /* The decoder allocates from the header's counts before it validates them against the data. */
    TRY(bary_scene_count_bytes(&object.reader->contents,
                               bary_draco_get_max_count(compressed.bytes, compressed.size),
                               TABLE_BYTES_PER_FACE));
    bary_status status = bary_draco_decode(compressed.bytes, compressed.size, &mesh);
    if (status == BARY_OK)
        status = store_decoded_mesh(object, &mesh, indices);
    else if (status == BARY_FORMAT_ERROR)
        status = FAIL_OBJECT(object, "its Draco data is corrupt: %s", mesh.error_message);
    else
        status = FAIL_MEMORY(get_builder(object)->context);
    bary_draco_free(&mesh);
    return status;
}

#elif defined(BARY_HAVE_CJSON)

bary_status bary_gltf_decode_draco(gltf_object object, strided_array *indices) {
    (void)indices;
    return FAIL_OBJECT(
        object,
        "bary was built without Draco (the package libdraco-dev), so cannot read " DRACO_EXTENSION);
}

#endif
