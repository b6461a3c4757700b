/* Builds small glTF files in memory. The JSON is written with single quotes. */
#ifndef TESTS_IO_GLTF_BUILDER_H
#define TESTS_IO_GLTF_BUILDER_H

#include "io/loading.h"

enum { BYTE = 5120, UBYTE, SHORT, USHORT, UINT = 5125, FLOAT };

/* Accessor k reads buffer view k. */
static struct {
    char views[2048], accessors[2048];
    unsigned char bytes[2048];
    size_t size;
    int count;
} gltf_data;

/* The most recently built GLB. */
static char glb[8192];
static size_t glb_size;

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static inline void add_data(const void *bytes, size_t size, const char *view,
                            const char *accessor) {
    const char *comma = gltf_data.count ? "," : "";
    memcpy(gltf_data.bytes + gltf_data.size, bytes, size);
    APPEND(gltf_data.views, "%s{'buffer':0,'byteOffset':%zu,'byteLength':%zu%s}", comma,
           gltf_data.size, size, view);
    APPEND(gltf_data.accessors, "%s{%s}", comma, accessor);
    gltf_data.size += size;
    gltf_data.count++;
}

static inline void add_accessor(int component_type, int width, const char *extra_members,
                                const void *bytes, size_t size) {
    static const char *const types[] = {"", "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};
    size_t element_size = (size_t)width * (component_type >= UINT    ? 4
                                           : component_type >= SHORT ? 2
                                                                     : 1);
    char accessor[512] = "";
    APPEND(accessor, "'bufferView':%d,'componentType':%d,'type':'%s','count':%zu%s",
           gltf_data.count, component_type, types[width], size / element_size, extra_members);
    add_data(bytes, size, "", accessor);
}

#define ADD_ACCESSOR(component_type, type, width, extra_members, ...)                              \
    add_accessor(component_type, width, extra_members, (const type[]){__VA_ARGS__},                \
                 sizeof((const type[]){__VA_ARGS__}))
#define ADD_FLOATS(width, ...) ADD_ACCESSOR(FLOAT, float, width, "", __VA_ARGS__)
#define ADD_INDICES(...) ADD_ACCESSOR(UBYTE, uint8_t, 1, "", __VA_ARGS__)
#define NORMALIZED ",'normalized':true"

static inline void start_empty(void) {
    memset(&gltf_data, 0, sizeof gltf_data);
}

/* Starts a file whose accessor 0 is a triangle that faces +z. */
static inline void start_triangle(void) {
    start_empty();
    ADD_FLOATS(3, 0, 0, 0, 1, 0, 0, 0, 1, 0);
}

static inline const char *convert_quotes(const char *json) {
    static char text[6000];
    snprintf(text, sizeof text, "%s", json);
    for (char *cursor = text; (cursor = strchr(cursor, '\''));)
        *cursor = '"';
    return text;
}

/* Loads a GLB of the added data and the additional top-level `members`. */
static inline bary_status load_glb(const char *members) {
    char json[6000] = "";
    APPEND(json,
           "{'asset':{'version':'2.0'},'buffers':[{'byteLength':%zu},{'byteLength':1}],"
           "'bufferViews':[%s],'accessors':[%s],%s}",
           gltf_data.size, gltf_data.views, gltf_data.accessors, members);
    uint32_t length = (uint32_t)strlen(json);
    glb_size = 28 + length + gltf_data.size;
    memcpy(glb, (uint32_t[]){0x46546C67, 2, (uint32_t)glb_size, length, 0x4E4F534A}, 20);
    memcpy(glb + 20, convert_quotes(json), length);
    memcpy(glb + 20 + length, (uint32_t[]){(uint32_t)gltf_data.size, 0x004E4942}, 8);
    memcpy(glb + 28 + length, gltf_data.bytes, gltf_data.size);
    return load_bytes("a.glb", glb, glb_size);
}

#define MESH(primitive) "'meshes':[{'primitives':[{" primitive "}]}]"
#define ATTRIBUTES(attributes) "'attributes':{'POSITION':0" attributes "}"
#define TRIANGLE MESH(ATTRIBUTES(""))

#define assert_glb_rejected(members, fragment)                                                     \
    assert_fails(load_glb(members), BARY_FORMAT_ERROR, fragment)

/* Asserts the components of the leading corners' values, in order. */
#define assert_corners(VALUE, width, tolerance, ...)                                               \
    do {                                                                                           \
        const double expected_values[] = {__VA_ARGS__};                                            \
        for (size_t component_index = 0; component_index < COUNT_OF(expected_values);              \
             component_index++)                                                                    \
            assert_near(VALUE(component_index / (width), (int)(component_index % (width))),        \
                        expected_values[component_index], tolerance);                              \
    } while (0)
#define assert_positions(...) assert_corners(POSITION, 3, 1e-12, __VA_ARGS__)

#endif
