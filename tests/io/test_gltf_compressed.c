/* glTF with meshopt and Draco compression, and under allocation failures. */
#include "io/gltf_builder.h"
#include "support/faults.h"

#include <meshoptimizer.h>

/* Adds an accessor and a compressed view of `bytes`, backed by a placeholder buffer. */
static void add_compressed_view(const unsigned char *bytes, size_t size, size_t stride,
                                const char *codec_members, const char *layout) {
    char accessor[128] = "";
    APPEND(gltf_data.views,
           "%s{'buffer':1,'byteLength':%zu,'byteStride':%zu,'extensions':{"
           "'EXT_meshopt_compression':{'buffer':0,'byteOffset':%zu,'byteLength':%zu,"
           "'byteStride':%zu,'count':3,%s}}}",
           gltf_data.count ? "," : "", 3 * stride, stride, gltf_data.size, size, stride,
           codec_members);
    APPEND(accessor, "{'bufferView':%d,'count':3,%s}", gltf_data.count, layout);
    APPEND(gltf_data.accessors, "%s%s", gltf_data.count++ ? "," : "", accessor);
    memcpy(gltf_data.bytes + gltf_data.size, bytes, size);
    gltf_data.size += size;
}

#define COMPRESSED_MESH(indices) MESH(ATTRIBUTES(",'NORMAL':1") ",'indices':" indices)

static void add_compressed_triangle(const char *normal_filter) {
    /* Mantissas with an exponent of -1, and octahedral x and y followed by the scale. */
    const uint32_t positions[9] = {0, 0, 0, 0xff000003, 0, 0, 0, 0xff000001, 0};
    const int8_t normals[12] = {127, 0, 127, 0, 0, 0, 127, 0, 0, -127, 127, 0};
    const unsigned indices[3] = {0, 1, 2}, reversed_indices[3] = {2, 1, 0};
    const char *index_layout = "'componentType':5123,'type':'SCALAR'";
    unsigned char encoded[512];
    start_empty();
    add_compressed_view(
        encoded, meshopt_encodeVertexBuffer(encoded, sizeof encoded, positions, 3, 12), 12,
        "'mode':'ATTRIBUTES','filter':'EXPONENTIAL'", "'componentType':5126,'type':'VEC3'");
    add_compressed_view(encoded, meshopt_encodeVertexBuffer(encoded, sizeof encoded, normals, 3, 4),
                        4, normal_filter, "'componentType':5120,'type':'VEC3'" NORMALIZED);
    add_compressed_view(encoded, meshopt_encodeIndexBuffer(encoded, sizeof encoded, indices, 3), 2,
                        "'mode':'TRIANGLES'", index_layout);
    add_compressed_view(encoded,
                        meshopt_encodeIndexSequence(encoded, sizeof encoded, reversed_indices, 3),
                        2, "'mode':'INDICES'", index_layout);
}

#define OCTAHEDRAL "'mode':'ATTRIBUTES','filter':'OCTAHEDRAL'"

static void meshopt_is_decoded_and_filtered(void **state) {
    (void)state;
    add_compressed_triangle(OCTAHEDRAL);
    assert_ok(load_glb(COMPRESSED_MESH("2") ",'extensionsRequired':['EXT_meshopt_compression']"));
    assert_positions(0, 0, 0, 1.5, 0, 0, 0, 0.5, 0);
    assert_corners(NORMAL, 3, 0, 1, 0, 0, 0, 0, 1, 0, -1, 0);
    assert_ok(load_glb(COMPRESSED_MESH("3")));
    assert_ints_equal(model->mesh.faces, 2, 1, 0);
    gltf_data.bytes[0] = 0;
    assert_glb_rejected(COMPRESSED_MESH("2"),
                        "bufferViews[0]: its EXT_meshopt_compression data is corrupt");
    add_compressed_triangle("'mode':'ATTRIBUTES','filter':'QUATERNION'");
    assert_glb_rejected(COMPRESSED_MESH("2"), "invalid for 3 elements of 4 bytes");
}

/* The first byte of the compressed data declares codec version 15. */
#define UNKNOWN_VERSION(members)                                                                   \
    "{'asset':{'version':'2.0'},'buffers':[{'uri':'data:,%AF'},{'uri':'data:,abcdefghijkl',"       \
    "'extensions':{'KHR_meshopt_compression':{'fallback':true}}}],'bufferViews':[{'buffer':1,"     \
    "'byteLength':12,'byteStride':4,'extensions':{'KHR_meshopt_compression':{'buffer':0,"          \
    "'byteLength':1,'byteStride':4,'count':3,'mode':'ATTRIBUTES'}}}],'accessors':[{"               \
    "'bufferView':0,'componentType':5121,'count':3,'type':'VEC3'}]," TRIANGLE members "}"

static void optional_compression_uses_its_fallback(void **state) {
    (void)state;
    assert_ok(load_text("a.gltf", convert_quotes(UNKNOWN_VERSION(""))));
    assert_positions('a', 'b', 'c', 'e', 'f', 'g', 'i', 'j', 'k');
    assert_rejected(
        "a.gltf",
        convert_quotes(UNKNOWN_VERSION(",'extensionsRequired':['KHR_meshopt_compression']")),
        "too new");
    start_triangle();
    assert_ok(
        load_glb(MESH(ATTRIBUTES("") ",'extensions':{'KHR_draco_mesh_compression':{'bufferView':0,"
                                     "'attributes':{'POSITION':0}}}")));
    assert_positions(0, 0, 0, 1, 0, 0, 0, 1, 0);
}

/* One triangle from Draco's encoder: (0, 0, 0), (1, 0, 0) and (0, 1, 0), whose UVs are x and y, in
 * red, green and a fifth of blue. */
#define DRACO(start, index_type)                                                                   \
    "{'asset':{'version':'2.0'},'extensionsRequired':['KHR_draco_mesh_compression'],"              \
    "'buffers':[{'byteLength':131,'uri':'data:;base64," start "CAgEAAAABAwEAAQIBAwICAwEAAwkCAQEA"  \
    "CQMAAgEAAgABAQAIA1UVVRUPWRUDKJCGMQACMwAAAAD/AAAAAAAAAAAAAAAAAIA/AAAAAAAAAAAAAIA/AAEBAAMDrSpV" \
    "FQOgeoGIAQAAAAD/PwAAAAAAAAAAAAAAAAAAAACAPw4='}],'bufferViews':[{'buffer':0,'byteLength':131}" \
    "],'accessors':[{'componentType':5126,'count':3,'type':'VEC3'},"                               \
    "{'componentType':5121,'count':3,'type':'VEC3','normalized':true},"                            \
    "{'componentType':5126,'count':3,'type':'VEC2'},"                                              \
    "{'componentType':" index_type ",'count':3,'type':'SCALAR'}],'materials':[{}],"                \
    "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'COLOR_0':1,'TEXCOORD_0':2},"            \
    "'indices':3,'material':0,'extensions':{'KHR_draco_mesh_compression':{'bufferView':0,"         \
    "'attributes':{'COLOR_0':0,'TEXCOORD_0':1,'POSITION':2}}}}]}],'nodes':[{'mesh':0}]}"

/* Tests 16-bit indices, and the 32-bit indices that large scans have. */
static void draco_triangle_is_decoded(void **state) {
    (void)state;
    const char *files[] = {DRACO("RFJBQ08", "5123"), DRACO("RFJBQ08", "5125")};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_ok(load_text("a.gltf", convert_quotes(files[i])));
        assert_int_equal(model->mesh.face_count, 1);
        assert_positions(0, 0, 0, 1, 0, 0, 0, 1, 0);
        assert_corners(UV, 2, 0, 0, 1, 1, 1, 0, 0);
        assert_corners(COLOR, 3, 1e-6, 1, 0, 0, 0, 1, 0, 0, 0, 0.484529);
    }
    assert_rejected("a.gltf", convert_quotes(DRACO("AAAAAAA", "5123")), "Draco data is corrupt");
}

static void fail_each_allocation(const char *name, const char *bytes, size_t size) {
    for (long count = 0;; count++) {
        fail_allocation_after(count);
        bary_status status = load_bytes(name, bytes, size);
        bool allocation_failed = reset_faults();
        assert_int_equal(status, allocation_failed ? BARY_OUT_OF_MEMORY : BARY_OK);
        if (!allocation_failed)
            return;
    }
}

static void every_failed_allocation_is_an_error(void **state) {
    (void)state;
    add_compressed_triangle(OCTAHEDRAL);
    assert_ok(
        load_glb(COMPRESSED_MESH("2") ",'nodes':[{'children':[1]},{'mesh':0,'scale':[2,2,2]}]"));
    fail_each_allocation("a.glb", glb, glb_size);
    const char *text = convert_quotes(DRACO("RFJBQ08", "5123"));
    fail_each_allocation("a.gltf", text, strlen(text));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(meshopt_is_decoded_and_filtered),
        cmocka_unit_test(optional_compression_uses_its_fallback),
        cmocka_unit_test(draco_triangle_is_decoded),
        cmocka_unit_test(every_failed_allocation_is_an_error),
    };
    return RUN_TESTS(tests);
}
