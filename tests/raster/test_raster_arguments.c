/* Results are independent of input and output memory layout, and invalid arguments are rejected. */
#include "support/reference.h"
#include "support/testing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static test_scene create_mixed_scene(view_kind view, int width, int height) {
    test_scene scene = create_test_scene(view, width, height, (uint64_t)width);
    for (face_kind kind = 0; kind <= FACES_FEW_PIXELS; kind++)
        add_random_faces(&scene, kind, 13);
    add_random_faces(&scene, FACES_AROUND_CAMERA, 1);
    return scene;
}

/* Copies the positions to an allocation that ends at their last element, so that sanitizers detect
 * any read past it. Padding between rows is NaN. */
static bary_array copy_positions(const test_scene *scene, bary_type type, int width, int padding) {
    size_t size = bary_type_size(type);
    size_t stride = (size_t)(width + padding) * size;
    size_t total = scene->vertex_count * stride - (size_t)padding * size;
    unsigned char *bytes = total > 0 ? malloc(total) : NULL;
    if (!bytes)
        abort();
    memset(bytes, 0xff, total);
    for (size_t row = 0; row < scene->vertex_count; row++)
        for (int i = 0; i < width; i++) {
            float narrow = (float)scene->positions[row][i];
            memcpy(bytes + row * stride + (size_t)i * size,
                   type == BARY_FLOAT32 ? (void *)&narrow : &scene->positions[row][i], size);
        }
    return (bary_array){bytes, scene->vertex_count, width, type, padding ? stride : 0};
}

static void assert_layout_draws(const test_scene *scene, bary_array positions,
                                const bary_hits *expected) {
    bary_mesh mesh = get_test_scene_mesh(scene);
    mesh.positions = positions;
    for (bary_isa isa = BARY_ISA_PORTABLE; isa <= BARY_ISA_AVX512; isa++) {
        bary_set_isa(context, isa);
        bary_hits hits = create_hits(scene->camera.width, scene->camera.height);
        assert_ok(bary_rasterize(context, &mesh, &scene->camera, NULL, &hits));
        if (!are_hits_equal(&hits, expected))
            fail_msg("%s differs on rows of %d elements of %zu bytes, with a stride of %zu",
                     bary_isa_name(isa), positions.width, bary_type_size(positions.type),
                     positions.stride);
        free_hits(&hits);
    }
    free((void *)positions.data);
}

static void position_layouts_give_identical_results(void **state) {
    (void)state;
    for (int iteration = 0; iteration < 6; iteration++) {
        int width = 3 - iteration % 2;
        test_scene scene = create_mixed_scene((view_kind)(iteration / 2), 71 + iteration, 66);
        for (size_t row = 0; row < scene.vertex_count; row++)
            for (int i = 0; i < 3; i++) {
                /* Unless it is volatile, GCC 12's vectorizer drops the rounding. */
                volatile float rounded = (float)scene.positions[row][i];
                scene.positions[row][i] = i < width ? rounded : 0;
            }
        bary_hits expected = draw_scene(&scene);
        assert_obeys_contract(&scene, &expected);
        for (int padding = 0; padding < 3; padding++) {
            assert_layout_draws(&scene, copy_positions(&scene, BARY_FLOAT32, width, padding),
                                &expected);
            assert_layout_draws(&scene, copy_positions(&scene, BARY_FLOAT64, width, padding),
                                &expected);
        }
        free_hits(&expected);
        free_test_scene(&scene);
    }
}

/* An output array of 32-bit elements, `offset` elements past a 64-byte boundary, surrounded by
 * UNWRITTEN bytes. */
typedef struct padded_output {
    uint32_t *memory, *start;
    size_t size, row, pitch;
} padded_output;

static padded_output allocate_padded(const bary_hits *shape, size_t channels, size_t offset) {
    padded_output output = {.row = shape->width * channels, .pitch = shape->pitch * channels};
    output.size = (shape->height * output.pitch + 64) / 16 * 16;
    output.memory = aligned_alloc(64, output.size * sizeof(uint32_t));
    if (!output.memory)
        abort();
    memset(output.memory, UNWRITTEN, output.size * sizeof(uint32_t));
    output.start = output.memory + 16 + offset;
    return output;
}

/* Asserts that the first `rows` rows equal `expected`, and that nothing else was written. Frees
 * `output`. */
static void assert_output_equal(padded_output *output, const void *expected, size_t rows) {
    size_t bytes = output->row * sizeof(uint32_t);
    for (size_t row = 0; row < rows; row++) {
        uint32_t *written = output->start + row * output->pitch;
        assert_int_equal(memcmp(written, (const char *)expected + row * bytes, bytes), 0);
        memset(written, UNWRITTEN, bytes);
    }
    size_t stray_count = 0;
    for (size_t i = 0; i < output->size; i++)
        stray_count += output->memory[i] != UNWRITTEN * 0x01010101U;
    assert_int_equal(stray_count, 0);
    free(output->memory);
}

/* Bits 0, 1 and 2 of `requested` select faces, weights and depth. */
static void assert_outputs(const test_scene *scene, const bary_hits *expected, size_t pitch,
                           size_t offset, int requested) {
    bary_hits hits = {.width = expected->width, .height = expected->height, .pitch = pitch};
    padded_output face = allocate_padded(&hits, 1, offset);
    padded_output weights = allocate_padded(&hits, 3, offset * 2 % 16);
    padded_output depth = allocate_padded(&hits, 1, offset * 4 % 16);
    hits.face = requested & 1 ? (int32_t *)face.start : NULL;
    hits.weights = requested & 2 ? weights.start : NULL;
    hits.depth = requested & 4 ? (float *)depth.start : NULL;
    assert_ok(draw_scene_into(context, scene, &hits));
    assert_output_equal(&face, expected->face, hits.face ? hits.height : 0);
    assert_output_equal(&weights, expected->weights, hits.weights ? hits.height : 0);
    assert_output_equal(&depth, expected->depth, hits.depth ? hits.height : 0);
}

static void output_layouts_and_subsets_give_identical_results(void **state) {
    (void)state;
    static const int sizes[][2] = {{1, 1}, {3, 70}, {17, 5}, {64, 64}, {131, 67}, {1040, 600}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        test_scene scene = create_mixed_scene((view_kind)(i % 3), sizes[i][0], sizes[i][1]);
        bary_hits expected = draw_scene(&scene);
        size_t pitches[] = {expected.width, expected.width + 3, (expected.width + 31) / 16 * 16};
        int iteration_count = count_hits(&expected) > 100000 ? 15 : 5 * 8 * 3;
        for (int iteration = 0; iteration < iteration_count; iteration++) {
            bary_set_isa(context, (bary_isa)(BARY_ISA_PORTABLE + iteration % 5));
            size_t offset = iteration % 7 < 3 ? 0 : (size_t)iteration % 16;
            assert_outputs(&scene, &expected, pitches[iteration % 3], offset, 7 - iteration % 8);
        }
        free_hits(&expected);
        free_test_scene(&scene);
    }
}

static void a_mesh_without_faces_leaves_every_sample_empty(void **state) {
    (void)state;
    test_scene scene = create_test_scene(VIEW_PERSPECTIVE, 70, 9, 0);
    assert_int_equal(assert_draws_correctly(&scene), 0);
    add_screen_vertex(&scene, 3.5, 3.5, 1);
    assert_int_equal(assert_draws_correctly(&scene), 0);
    add_face(&scene, 0, 0, 0);
    assert_int_equal(assert_draws_correctly(&scene), 0);
    free_test_scene(&scene);
}

static void errors_name_any_out_of_range_index(void **state) {
    (void)state;
    test_scene scene = create_test_scene(VIEW_PIXELS, 200, 100, 0);
    add_height_field(&scene, 99, 199, 1);
    bary_hits hits = create_hits(200, 100);
    static const struct {
        int face, corner;
        int32_t index;
        const char *fragment;
    } cases[] = {{0, 0, -1, "faces[0][0] is -1"},
                 {17, 1, 20000, "faces[17][1] is 20000"},
                 {20001, 0, INT32_MIN, "faces[20001][0] is -2147483648"},
                 {39401, 2, INT32_MAX, "faces[39401][2] is 2147483647"}};
    for (size_t iteration = 0; iteration < 5 * COUNT_OF(cases); iteration++) {
        size_t i = iteration % COUNT_OF(cases);
        int32_t *index = &scene.faces[cases[i].face][cases[i].corner];
        int32_t original = *index;
        *index = cases[i].index;
        bary_set_isa(context, (bary_isa)(BARY_ISA_PORTABLE + iteration % 5));
        assert_fails(draw_scene_into(context, &scene, &hits), BARY_INVALID_ARGUMENT,
                     cases[i].fragment);
        *index = original;
    }
    assert_true(is_unwritten(&hits));
    assert_ok(draw_scene_into(context, &scene, &hits));
    free_hits(&hits);
    free_test_scene(&scene);
}

/* Valid arguments, of which a test invalidates one. */
typedef struct arguments {
    bary_mesh mesh;
    bary_camera camera;
    bary_rasterize_options options;
    bary_hits hits;
} arguments;

static bary_status rasterize(const arguments *call) {
    return bary_rasterize(context, &call->mesh, &call->camera, &call->options, &call->hits);
}

#define assert_rejected(valid, change, status, fragment)                                           \
    do {                                                                                           \
        arguments invalid_call = (valid);                                                          \
        invalid_call.change; /* NOLINT(bugprone-macro-parentheses) */                              \
        assert_fails(rasterize(&invalid_call), status, fragment);                                  \
    } while (0)

static void invalid_arguments_are_rejected_without_writing(void **state) {
    (void)state;
    const bary_status invalid = BARY_INVALID_ARGUMENT;
    test_scene scene = create_mixed_scene(VIEW_PERSPECTIVE, 20, 10);
    arguments valid = {get_test_scene_mesh(&scene), scene.camera, scene.options,
                       create_hits(20, 10)};
    assert_fails(bary_rasterize(context, NULL, &valid.camera, NULL, &valid.hits), invalid, "mesh");
    assert_fails(bary_rasterize(context, &valid.mesh, NULL, NULL, &valid.hits), invalid, "camera");
    assert_fails(bary_rasterize(context, &valid.mesh, &valid.camera, NULL, NULL), invalid, "hits");
    assert_rejected(valid, mesh.positions.data = NULL, invalid, "positions");
    assert_rejected(valid, mesh.positions.width = 4, invalid, "positions");
    assert_rejected(valid, mesh.positions.type = BARY_INT32, invalid, "int32");
    assert_rejected(valid, mesh.positions.stride = 16, invalid, "positions");
    assert_rejected(valid, mesh.positions.count = 0, invalid, "faces[0][0]");
    assert_rejected(valid, mesh.faces = NULL, invalid, "faces");
    assert_rejected(valid, mesh.face_count = 1U << 31, BARY_LIMIT_EXCEEDED, "2147483647");
    assert_rejected(valid, camera.K[0][0] = 0, invalid, "singular");
    assert_rejected(valid, camera.world_to_camera[1][3] = NAN, invalid, "world_to_camera");
    arguments singular = valid;
    memcpy(singular.camera.world_to_camera[1], singular.camera.world_to_camera[0],
           sizeof(double[4]));
    assert_fails(rasterize(&singular), invalid, "world_to_camera is singular");
    assert_rejected(valid, camera.near_plane = -1, invalid, "near");
    assert_rejected(valid, camera.width = 0, invalid, "0x10");
    assert_rejected(valid, camera.width = 32769, BARY_LIMIT_EXCEEDED, "32768");
    assert_rejected(valid, options.cull = (bary_cull)3, invalid, "cull");
    assert_rejected(valid, hits.width = 19, invalid, "19");
    assert_rejected(valid, hits.height = 11, invalid, "11");
    assert_rejected(valid, hits.pitch = 19, invalid, "pitch");
    assert_rejected(valid, hits.weight_type = BARY_FLOAT64, invalid, "float64");
    assert_rejected(valid, hits.weights = (char *)valid.hits.weights + 1, invalid, "weights");
    assert_true(is_unwritten(&valid.hits));
    assert_ok(rasterize(&valid));
    free_hits(&valid.hits);
    free_test_scene(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(position_layouts_give_identical_results),
        cmocka_unit_test(output_layouts_and_subsets_give_identical_results),
        cmocka_unit_test(a_mesh_without_faces_leaves_every_sample_empty),
        cmocka_unit_test(errors_name_any_out_of_range_index),
        cmocka_unit_test(invalid_arguments_are_rejected_without_writing),
    };
    return RUN_TESTS(tests);
}
