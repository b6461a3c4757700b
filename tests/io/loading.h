/* Helpers that load models from memory, and assertions on the result. */
#ifndef TESTS_IO_LOADING_H
#define TESTS_IO_LOADING_H

#include "support/testing.h"

#include <bary/io.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The most recently loaded model. */
static bary_model *model;

static inline bary_status load_bytes(const char *name, const void *bytes, size_t size) {
    bary_model_destroy(model);
    return bary_load_source(context, &(bary_source){.name = name, .size = size, .bytes = bytes},
                            NULL, &model);
}

static inline bary_status load_text(const char *name, const char *text) {
    return load_bytes(name, text, strlen(text));
}

#define assert_rejected(name, text, fragment)                                                      \
    assert_fails(load_text(name, text), BARY_FORMAT_ERROR, fragment)

/* An in-memory file. `bytes` and `size` are valid after `stream` is closed. */
typedef struct memory_file {
    FILE *stream;
    char *bytes;
    size_t size;
} memory_file;

static inline FILE *open_memory_stream(memory_file *file) {
    file->stream = open_memstream(&file->bytes, &file->size);
    assert_non_null(file->stream);
    return file->stream;
}

static inline bary_status load_memory_file(const char *name, memory_file *file) {
    assert_int_equal(fclose(file->stream), 0);
    bary_status status = load_bytes(name, file->bytes, file->size);
    free(file->bytes);
    return status;
}

static inline double get_array_value(const bary_array *array, size_t index, int component) {
    assert_true(index < array->count && component < array->width);
    size_t offset = index * (size_t)array->width + (size_t)component;
    return array->type == BARY_FLOAT64   ? ((const double *)array->data)[offset]
           : array->type == BARY_FLOAT32 ? ((const float *)array->data)[offset]
                                         : ((const uint8_t *)array->data)[offset];
}

/* Returns one component of the attribute at `corner` (3 * face + corner in the face). */
static inline double get_corner_value(const bary_array *array, const int32_t *faces, size_t corner,
                                      int component) {
    return get_array_value(array, (size_t)(faces ? faces : model->mesh.faces)[corner], component);
}

#define POSITION(corner, k) get_corner_value(&model->mesh.positions, NULL, corner, k)
#define UV(corner, k) get_corner_value(&model->mesh.uv, model->mesh.uv_faces, corner, k)
#define NORMAL(corner, k)                                                                          \
    get_corner_value(&model->mesh.normals, model->mesh.normal_faces, corner, k)
#define COLOR(corner, k) get_corner_value(&model->mesh.colors, model->mesh.color_faces, corner, k)

static inline const bary_material *get_face_material(size_t face) {
    const int32_t *face_materials = model->mesh.face_material;
    size_t index = face_materials ? (size_t)face_materials[face] : 0;
    assert_true(index < model->mesh.material_count);
    return &model->mesh.materials[index];
}

#define assert_exactly_equal(value, expected) assert_near(value, expected, 0)
#define assert_ints_equal(actual, ...)                                                             \
    assert_memory_equal(actual, ((const int32_t[]){__VA_ARGS__}),                                  \
                        sizeof((const int32_t[]){__VA_ARGS__}))

static inline void assert_warned(const char *fragment) {
    for (size_t i = 0; i < model->warning_count; i++)
        if (strstr(model->warnings[i], fragment))
            return;
    fail_msg("no warning contains \"%s\"", fragment);
}

/* Returns the signed area of `face` in the xy plane. */
static inline double compute_face_area(size_t face) {
    size_t a = 3 * face;
    return ((POSITION(a + 1, 0) - POSITION(a, 0)) * (POSITION(a + 2, 1) - POSITION(a, 1)) -
            (POSITION(a + 1, 1) - POSITION(a, 1)) * (POSITION(a + 2, 0) - POSITION(a, 0))) /
           2;
}

static inline double compute_total_area(void) {
    double area = 0;
    for (size_t face = 0; face < model->mesh.face_count; face++)
        area += fabs(compute_face_area(face));
    return area;
}

/* Asserts that every index is in range. */
static inline void assert_valid_model(void) {
    const bary_mesh *mesh = &model->mesh;
    assert_true(mesh->face_count > 0);
    for (size_t corner = 0; corner < 3 * mesh->face_count; corner++) {
        (void)POSITION(corner, 2);
        (void)(mesh->uv.count ? UV(corner, 1) : 0);
        (void)(mesh->normals.count ? NORMAL(corner, 2) : 0);
        (void)(mesh->colors.count ? COLOR(corner, 2) : 0);
        assert_in_range(model->face_part[corner / 3], 0, model->part_count - 1);
    }
}

static inline bool try_load_bytes(const char *name, const void *bytes, size_t size) {
    bary_status status = load_bytes(name, bytes, size);
    if (status == BARY_OK)
        assert_valid_model();
    else
        assert_fails(status, BARY_FORMAT_ERROR, name);
    return status == BARY_OK;
}

/* Asserts that every truncation and every corrupted byte gives a valid model or an error that names
 * the file. Returns the length of the shortest truncation that loads. */
static inline size_t check_corrupt_inputs(const char *name, const void *bytes, size_t size) {
    static const char replacements[] = "\0\n\\-9/\xff ";
    char copy[1024];
    size_t shortest = size;
    assert_true(size <= sizeof copy);
    for (size_t offset = size; offset-- > 0;) {
        shortest = try_load_bytes(name, bytes, offset) ? offset : shortest;
        memcpy(copy, bytes, size);
        for (size_t i = 0; i + 1 < sizeof replacements; i++) {
            copy[offset] = replacements[i];
            (void)try_load_bytes(name, copy, size);
        }
    }
    assert_ok(load_bytes(name, bytes, size));
    return shortest;
}

#endif
