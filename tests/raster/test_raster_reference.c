/* Seeded random scenes, with every sample checked against the reference. */
#include "support/random.h"
#include "support/reference.h"
#include "support/testing.h"

#include <math.h>

/* Draws and frees the scene, and returns how many samples were covered. */
static size_t check_scene(test_scene *scene) {
    size_t covered = assert_draws_correctly(scene);
    free_test_scene(scene);
    return covered;
}

/* Cycles through every view kind, cull mode and weight kind, with random image sizes. */
static test_scene create_varied_scene(int iteration, int max_side) {
    uint64_t seed = (uint64_t)iteration;
    int width = 1 + random_below(&seed, max_side);
    int height = 1 + random_below(&seed, max_side);
    test_scene scene = create_test_scene((view_kind)(iteration % VIEW_COUNT), width, height, seed);
    int variant = iteration / VIEW_COUNT;
    scene.options.cull = variant % 4 < 3 ? (bary_cull)(variant % 4) : BARY_CULL_NONE;
    scene.options.screen_weights = variant % 5 == 3;
    return scene;
}

/* Every seventh image may be three times as large. Returns how many samples were covered. */
static size_t check_iteration(face_kind kind, int iteration, int face_count, int max_side,
                              bool with_planes) {
    test_scene scene = create_varied_scene(iteration + 60000 * (int)kind + 6000,
                                           max_side * (iteration % 7 ? 1 : 3));
    if (with_planes) {
        scene.camera.near_plane = random_between(&scene.seed, 0.01, 4) * scene.unit;
        scene.camera.far_plane = random_between(&scene.seed, 5, 8) * scene.unit;
    }
    add_random_faces(&scene, kind, 1 + random_below(&scene.seed, face_count));
    return check_scene(&scene);
}

static void check_kind(face_kind kind, int face_count, int max_side, bool with_planes) {
    size_t covered = 0;
    for (int iteration = 0; iteration < 10 * VIEW_COUNT; iteration++)
        covered += check_iteration(kind, iteration, face_count, max_side, with_planes);
    assert_true(covered > 500);
}

/* A corner 10^8 pixels away multiplies any absolute error in its small weight. */
static void weights_of_distant_corners_keep_relative_precision(void **state) {
    (void)state;
    check_iteration(FACES_HUGE, 452, 8, 90, false);
    check_iteration(FACES_HUGE, 840, 5, 60, true);
}

static void face_one_pixel_high_obeys_either_depth_rule(void **state) {
    (void)state;
    check_iteration(FACES_ON_TIES, 532, 100, 140, false);
}

/* The face is 0.9 pixel high at its front corners, but over a pixel wide at sample (58, 19), which
 * only snapping covers. */
static void face_across_the_eye_plane_has_plane_depth_where_it_is_wide(void **state) {
    (void)state;
    test_scene scene = create_test_scene(VIEW_PIXELS, 97, 65, 0);
    scene.camera.orthographic = false;
    scene.camera.near_plane = 0.001;
    add_screen_vertex(&scene, 29.5821046534, 33.9374108563, -0.02512174518);
    add_screen_vertex(&scene, 53.7818726585, 21.8573730491, 0.4857151812);
    add_screen_vertex(&scene, 53.8948938922, 22.8197930927, 0.4882580937);
    add_face(&scene, 0, 1, 2);
    assert_true(check_scene(&scene) > 0);
}

static void generic_faces(void **state) {
    (void)state;
    check_kind(FACES_GENERIC, 20, 150, false);
}

static void corners_on_samples(void **state) {
    (void)state;
    check_kind(FACES_ON_SAMPLES, 80, 140, false);
}

static void corners_on_snapping_ties(void **state) {
    (void)state;
    check_kind(FACES_ON_TIES, 100, 140, false);
}

static void slivers(void **state) {
    (void)state;
    check_kind(FACES_SLIVERS, 80, 200, false);
}

static void tiny_faces(void **state) {
    (void)state;
    check_kind(FACES_TINY, 600, 90, false);
}

static void faces_of_a_few_pixels(void **state) {
    (void)state;
    check_kind(FACES_FEW_PIXELS, 300, 140, false);
}

static void huge_faces(void **state) {
    (void)state;
    check_kind(FACES_HUGE, 8, 90, false);
}

static void faces_around_the_camera(void **state) {
    (void)state;
    check_kind(FACES_AROUND_CAMERA, 8, 90, false);
}

static void invalid_corners(void **state) {
    (void)state;
    check_kind(FACES_INVALID, 12, 70, false);
}

static void near_and_far_planes(void **state) {
    (void)state;
    check_kind(FACES_GENERIC, 12, 90, true);
    check_kind(FACES_SLIVERS, 60, 120, true);
    check_kind(FACES_FEW_PIXELS, 100, 70, true);
    check_kind(FACES_HUGE, 5, 60, true);
    check_kind(FACES_AROUND_CAMERA, 5, 60, true);
}

static void every_kind_in_one_packet(void **state) {
    (void)state;
    for (int iteration = 0; iteration < 2 * VIEW_COUNT; iteration++) {
        test_scene scene = create_varied_scene(iteration, 140);
        for (face_kind kind = 0; kind < FACE_KIND_COUNT; kind++)
            add_random_faces(&scene, kind, kind < FACES_HUGE ? 20 : 2);
        shuffle_faces(&scene);
        assert_true(check_scene(&scene) > 0);
    }
}

/* The height fields intersect, with faces from far under a pixel to many pixels across. */
static void dense_meshes(void **state) {
    (void)state;
    for (view_kind view = VIEW_PIXELS; view <= VIEW_GEOREFERENCED; view++) {
        test_scene scene = create_test_scene(view, 135, 70, view);
        add_height_field(&scene, 12, 9, 2.02);
        add_height_field(&scene, 160, 90, 2);
        add_height_field(&scene, 300, 3, 2.01);
        add_height_field(&scene, 50, 30, 1.99);
        if (view % 2)
            shuffle_faces(&scene);
        assert_int_equal(check_scene(&scene), 135 * 70);
    }
}

static void deep_overdraw(void **state) {
    (void)state;
    for (view_kind view = VIEW_PIXELS; view <= VIEW_ORTHOGRAPHIC; view++) {
        test_scene scene = create_test_scene(view, 131, 67, 7 + view);
        for (int layer = 12; layer > 0; layer--)
            add_height_field(&scene, 2 + layer, 3, 1.5 + 0.002 * layer);
        add_random_faces(&scene, FACES_GENERIC, 300);
        add_random_faces(&scene, FACES_FEW_PIXELS, 2000);
        assert_int_equal(check_scene(&scene), 131 * 67);
    }
}

static void faces_across_many_tiles(void **state) {
    (void)state;
    test_scene scene = create_test_scene(VIEW_PERSPECTIVE, 1100, 600, 3);
    add_random_faces(&scene, FACES_GENERIC, 6);
    add_random_faces(&scene, FACES_SLIVERS, 20);
    add_random_faces(&scene, FACES_HUGE, 2);
    add_random_faces(&scene, FACES_FEW_PIXELS, 500);
    assert_true(check_scene(&scene) > 10000);
}

static void maximum_image_sides(void **state) {
    (void)state;
    for (int iteration = 0; iteration < 4; iteration++) {
        int width = iteration % 2 ? 2 : BARY_MAX_IMAGE_SIDE;
        int height = iteration % 2 ? BARY_MAX_IMAGE_SIDE : 2;
        test_scene scene =
            create_test_scene((view_kind)(iteration / 2), width, height, (uint64_t)iteration);
        add_random_faces(&scene, FACES_GENERIC, 4);
        add_random_faces(&scene, FACES_SLIVERS, 10);
        add_random_faces(&scene, FACES_ON_TIES, 300);
        add_random_faces(&scene, FACES_HUGE, 2);
        assert_true(check_scene(&scene) > 1000);
    }
}

/* Edges as long as the guard band allows, through samples, where 32 bits are only just enough. */
static void corners_on_the_guard_band(void **state) {
    (void)state;
    size_t covered = 0;
    for (uint64_t iteration = 0; iteration < 16; iteration++) {
        test_scene scene = create_test_scene(VIEW_PIXELS, 70, 67, iteration);
        double x = iteration & 1 ? 32768 : -32768;
        double y = iteration & 2 ? 32768 : -32768;
        double shift = iteration & 4 ? 1 / 256.0 : 0;
        add_vertex(&scene, x, y - copysign(shift, y), 1);
        add_vertex(&scene, -x, -y, 2);
        add_vertex(&scene, iteration & 8 ? x : -x, iteration & 8 ? -y : y, 3);
        add_face(&scene, 0, 1, 2);
        covered += check_scene(&scene);
    }
    assert_true(covered >= (size_t)8 * 70 * 67);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_of_distant_corners_keep_relative_precision),
        cmocka_unit_test(face_one_pixel_high_obeys_either_depth_rule),
        cmocka_unit_test(face_across_the_eye_plane_has_plane_depth_where_it_is_wide),
        cmocka_unit_test(generic_faces),
        cmocka_unit_test(corners_on_samples),
        cmocka_unit_test(corners_on_snapping_ties),
        cmocka_unit_test(slivers),
        cmocka_unit_test(tiny_faces),
        cmocka_unit_test(faces_of_a_few_pixels),
        cmocka_unit_test(huge_faces),
        cmocka_unit_test(faces_around_the_camera),
        cmocka_unit_test(invalid_corners),
        cmocka_unit_test(near_and_far_planes),
        cmocka_unit_test(every_kind_in_one_packet),
        cmocka_unit_test(dense_meshes),
        cmocka_unit_test(deep_overdraw),
        cmocka_unit_test(faces_across_many_tiles),
        cmocka_unit_test(maximum_image_sides),
        cmocka_unit_test(corners_on_the_guard_band),
    };
    return RUN_TESTS(tests);
}
