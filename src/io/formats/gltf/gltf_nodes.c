/* Nodes, and their transforms. */
#include "io/formats/gltf/gltf.h"

#include "base/scalar_math.h"

#ifdef BARY_HAVE_CJSON

/* Scales, rotates by a quaternion (x, y, z, w), and translates. */
typedef struct trs_transform {
    double translation[3], rotation[4], scale[3];
} trs_transform;

static const trs_transform identity_trs = {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};

static affine compose_trs(const trs_transform *trs) {
    const double *q = trs->rotation;
    affine rotation = affine_from_quaternion(q[0], q[1], q[2], q[3]);
    return (affine){vec3_scale(rotation.x, trs->scale[0]), vec3_scale(rotation.y, trs->scale[1]),
                    vec3_scale(rotation.z, trs->scale[2]), vec3_load(trs->translation)};
}

static bary_status read_transform(gltf_object object, affine *transform) {
    if (has_member(object, "matrix")) {
        double matrix[16];
        TRY(bary_gltf_read_numbers(object, "matrix", 16, matrix));
        *transform = affine_from_columns(matrix);
        return BARY_OK;
    }
    trs_transform trs = identity_trs;
    TRY(bary_gltf_read_numbers(object, "translation", 3, trs.translation));
    TRY(bary_gltf_read_numbers(object, "rotation", 4, trs.rotation));
    TRY(bary_gltf_read_numbers(object, "scale", 3, trs.scale));
    *transform = compose_trs(&trs);
    return BARY_OK;
}

static bary_status read_node(gltf_object object, void *result) {
    gltf_node *node = result;
    TRY(read_transform(object, &node->local));
    node->world = node->local;
    node->is_hidden =
        cJSON_IsFalse(get_member(get_extension(object, "KHR_node_visibility"), "visible").json);
    TRY(bary_gltf_get_array(object, "children", &node->children));
    return has_member(object, "mesh") ? resolve_reference(object, "mesh", MESHES, &node->mesh)
                                      : BARY_OK;
}

bary_status bary_gltf_read_node(gltf_object object, gltf_node **node) {
    return READ_ONCE(object, read_node, *node);
}

bary_status bary_gltf_read_instances(gltf_object node, affine **transforms, size_t *count) {
    gltf_object attributes =
        get_member(get_extension(node, "EXT_mesh_gpu_instancing"), "attributes");
    strided_array columns[3];
    TRY(bary_gltf_read_accessor(attributes, "TRANSLATION", 3, 3, &columns[0]));
    TRY(bary_gltf_read_accessor(attributes, "ROTATION", 4, 4, &columns[1]));
    TRY(bary_gltf_read_accessor(attributes, "SCALE", 3, 3, &columns[2]));
    *count = max_size(columns[0].count, max_size(columns[1].count, columns[2].count));
    if (*count == 0)
        return BARY_OK;
    for (int k = 0; k < 3; k++)
        if (columns[k].count > 0 && columns[k].count != *count)
            return FAIL_OBJECT(node, "its instances' accessors have different counts");
    TRY(bary_check_instance_count(&node.reader->contents, *count));
    TRY(ALLOCATE_ITEMS(node, *transforms, *count));
    for (size_t i = 0; i < *count; i++) {
        trs_transform trs = identity_trs;
        double *components[3] = {trs.translation, trs.rotation, trs.scale};
        for (int k = 0; k < 3; k++)
            if (columns[k].count > 0)
                bary_read_rows(&columns[k], i, 1, components[k], 0);
        (*transforms)[i] = compose_trs(&trs);
    }
    return BARY_OK;
}

#endif
