/* Small scenes with analytically derived results, from problems that users of other tools reported.
 * The cameras follow OpenCV, so pixel centers are at integers. */
#include "support/reference.h"
#include "support/testing.h"

#include <string.h>

static test_scene create_calibrated_scene(int width, int height, double focal, double center) {
    test_scene scene = create_test_scene(VIEW_PIXELS, width, height, 0);
    scene.camera.K[0][0] = scene.camera.K[1][1] = focal;
    scene.camera.K[0][2] = scene.camera.K[1][2] = center;
    scene.camera.near_plane = scene.camera.far_plane = 0;
    scene.camera.orthographic = false;
    return scene;
}

/* At z = 1, x and y are pixel coordinates. */
static test_scene create_screen_scene(int width, int height) {
    return create_calibrated_scene(width, height, 1, 0);
}

static test_scene create_orthographic_scene(double near_plane, double far_plane) {
    test_scene scene = create_screen_scene(4, 4);
    scene.camera.orthographic = true;
    scene.camera.near_plane = near_plane;
    scene.camera.far_plane = far_plane;
    return scene;
}

/* At the depth z + slope * x. */
static void add_square(test_scene *scene, double low, double high, double z, double slope) {
    for (int i = 0; i < 4; i++) {
        double x = i % 2 ? high : low;
        add_vertex(scene, x, i / 2 ? high : low, z + slope * x);
    }
    add_grid_faces(scene, 1, 1);
}

static void add_triangle(test_scene *scene, const double corners[3][3]) {
    for (int i = 0; i < 3; i++)
        add_vertex(scene, corners[i][0], corners[i][1], corners[i][2]);
    add_face(scene, 0, 1, 2);
}

/* `expected` is rows of face indices, with dots for empty samples. `depths` is NULL, or has one
 * value per column. Frees `scene`. */
static void assert_face_map(test_scene *scene, const char *expected, const double *depths) {
    char actual[128] = "";
    size_t length = 0;
    bary_hits hits = draw_scene(scene);
    for (size_t i = 0; i < count_hits(&hits); i++) {
        if (i > 0 && i % hits.width == 0)
            actual[length++] = ' ';
        actual[length++] = (char)(hits.face[i] < 0 ? '.' : '0' + hits.face[i]);
        if (depths && hits.face[i] >= 0)
            assert_near(hits.depth[i], depths[i % hits.width], 0);
    }
    assert_string_equal(actual, expected);
    assert_draws_correctly(scene);
    free_hits(&hits);
    free_test_scene(scene);
}

static void assert_weights(const bary_hits *hits, size_t sample, const double expected[3],
                           double tolerance) {
    for (size_t i = 0; i < 3; i++)
        assert_near(((const float *)hits->weights)[3 * sample + i], expected[i], tolerance);
}

static void a_squares_diagonal_has_no_crack(void **state) {
    (void)state;
    test_scene scene = create_screen_scene(4, 4);
    add_square(&scene, -0.5, 3.5, 1, 0);
    assert_face_map(&scene, "0000 1000 1100 1110", NULL);
}

static void a_square_on_pixel_centers_keeps_its_top_and_left(void **state) {
    (void)state;
    test_scene scene = create_screen_scene(6, 6);
    add_square(&scene, 1, 4, 1, 0);
    assert_face_map(&scene, "...... .000.. .100.. .110.. ...... ......", NULL);
}

static void tiny_faces_and_slivers_cover_only_their_samples(void **state) {
    (void)state;
    static const double faces[3][3][3] = {
        {{1.99, 1.99, 1}, {2.02, 1.99, 1}, {1.99, 2.02, 1}},
        {{2.24, 1.99, 1}, {2.27, 1.99, 1}, {2.24, 2.02, 1}},
        {{-0.5, 2 - 1 / 256.0, 1}, {7.5, 2, 1}, {-0.5, 2 + 1 / 256.0, 1}}};
    static const char *const face_maps[] = {"........ ........ ..0..... ........",
                                            "........ ........ ........ ........",
                                            "........ ........ 00000000 ........"};
    for (int i = 0; i < 3; i++) {
        test_scene scene = create_screen_scene(8, 4);
        add_triangle(&scene, faces[i]);
        assert_face_map(&scene, face_maps[i], NULL);
    }
}

static void weights_stay_inside_when_snapping_moves_an_edge(void **state) {
    (void)state;
    test_scene scene = create_screen_scene(5, 5);
    add_triangle(&scene, (const double[3][3]){{1.001, -0.5, 1}, {4.5, 2, 1}, {1.001, 4.5, 1}});
    bary_hits hits = draw_scene(&scene);
    assert_weights(&hits, 2 * 5 + 1, (const double[]){0.5, 0, 0.5}, 1e-3);
    free_hits(&hits);
    assert_face_map(&scene, ".0... .000. .0000 .000. .0...", NULL);
}

static void a_floor_that_reaches_behind_the_camera_is_drawn(void **state) {
    (void)state;
    static const double depths[8] = {0, 0, 0, 0, 8, 8 / 3.0, 1.6, 8 / 7.0};
    test_scene scene = create_calibrated_scene(8, 8, 4, 3.5);
    scene.camera.near_plane = 0.01;
    for (int i = 0; i < 4; i++)
        add_vertex(&scene, i % 2 ? 100 : -100, 1, i / 2 ? 100 : -10);
    add_grid_faces(&scene, 1, 1);
    bary_hits hits = draw_scene(&scene);
    for (int i = 0; i < 64; i++)
        assert_near(hits.depth[i], depths[i / 8], depths[i / 8] * 0x1p-22);
    assert_int_equal(assert_draws_correctly(&scene), 32);
    free_hits(&hits);
    free_test_scene(&scene);
}

static void opencv_pixel_centers_hold_at_georeferenced_coordinates(void **state) {
    (void)state;
    static const double origins[2][2] = {{0, 0}, {500000.25, 5400000.25}};
    for (int i = 0; i < 2; i++) {
        test_scene scene = create_calibrated_scene(8, 8, 100, 3.5);
        add_square(&scene, -0.025, 0.025, 2, 0);
        for (int axis = 0; axis < 2; axis++) {
            scene.camera.world_to_camera[axis][3] = -origins[i][axis];
            for (int corner = 0; corner < 4; corner++)
                scene.positions[corner][axis] += origins[i][axis];
        }
        assert_face_map(&scene,
                        "........ ........ ........ ...00... ...10... ........ ........ ........",
                        (const double[]){2, 2, 2, 2, 2, 2, 2, 2});
    }
}

static void orthographic_depth_is_independent_of_clip_planes(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        test_scene scene =
            i ? create_orthographic_scene(1, 1000) : create_orthographic_scene(0.1, 10);
        add_square(&scene, -0.5, 3.5, 2, 0.5);
        assert_face_map(&scene, "0000 1000 1100 1110", (const double[]){2, 2.5, 3, 3.5});
    }
}

static void an_orthographic_near_plane_may_be_negative(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        test_scene scene =
            i ? create_orthographic_scene(0.5, 0) : create_orthographic_scene(-5, 100);
        add_square(&scene, -0.5, 3.5, -1, 1);
        assert_face_map(&scene, i ? "..00 ..00 ..00 ..10" : "0000 1000 1100 1110",
                        (const double[]){-1, 0, 1, 2});
    }
}

static void intersecting_surfaces_keep_their_face_indices(void **state) {
    (void)state;
    test_scene scene = create_orthographic_scene(0, 0);
    add_square(&scene, -0.5, 3.5, 3.75, 1);
    add_square(&scene, -0.5, 3.5, 5, 0);
    assert_face_map(&scene, "0022 1022 1122 1132", (const double[]){3.75, 4.75, 5, 5});
}

static void depth_is_z_and_weights_are_perspective_correct(void **state) {
    (void)state;
    static const double weights[2][3] = {{0.375, 0.25, 0.375}, {0.25, 0.5, 0.25}};
    test_scene scene = create_screen_scene(5, 5);
    add_triangle(&scene, (const double[3][3]){{0, 0, 1}, {12, 0, 3}, {0, 4, 1}});
    for (int on_screen = 0; on_screen < 2; on_screen++) {
        scene.options.screen_weights = on_screen;
        bary_hits hits = draw_scene(&scene);
        assert_near(hits.depth[5 + 2], 1.5, 3e-7);
        assert_weights(&hits, 5 + 2, weights[on_screen], 2e-7);
        free_hits(&hits);
    }
    free_test_scene(&scene);
}

static void screen_weights_do_not_depend_on_depths(void **state) {
    (void)state;
    test_scene scene = create_screen_scene(5, 5);
    add_triangle(&scene, (const double[3][3]){{0, 0, 1}, {4e50, 0, 1e50}, {0, 4, 1}});
    scene.options.screen_weights = true;
    bary_hits hits = draw_scene(&scene);
    assert_weights(&hits, 5 + 2, (const double[]){0.25, 0.5, 0.25}, 2e-7);
    free_hits(&hits);
    free_test_scene(&scene);
}

/* With y down, the square's faces run clockwise. */
static void front_faces_run_counter_clockwise(void **state) {
    (void)state;
    for (bary_cull cull = BARY_CULL_BACK; cull <= BARY_CULL_FRONT; cull++) {
        test_scene scene = create_screen_scene(2, 2);
        scene.options.cull = cull;
        add_square(&scene, -0.5, 1.5, 1, 0);
        assert_face_map(&scene, cull == BARY_CULL_BACK ? ".. .." : "00 10", NULL);
    }
}

static void no_face_of_a_dense_far_mesh_is_dropped(void **state) {
    (void)state;
    test_scene scene = create_screen_scene(512, 512);
    for (int row = 0; row <= 300; row++)
        for (int column = 0; column <= 300; column++)
            add_vertex(&scene, 100.5 + column / 50.0, 100.5 + row / 50.0, 1);
    add_grid_faces(&scene, 300, 300);
    bary_hits hits = draw_scene(&scene);
    assert_int_equal(count_face_samples(&hits, -1), 512 * 512 - 36);
    for (int row = 101; row <= 106; row++)
        for (int column = 101; column <= 106; column++)
            assert_near(hits.depth[row * 512 + column], 1, 0);
    free_hits(&hits);
    free_test_scene(&scene);
}

static void a_large_image_is_covered_exactly(void **state) {
    (void)state;
    test_scene scene = create_screen_scene(4099, 4099);
    add_square(&scene, -0.5, 4098.5, 1, 0);
    bary_hits hits = {4099, 4099, .face = test_malloc(sizeof(int32_t[4099][4099]))};
    assert_ok(draw_scene_into(context, &scene, &hits));
    assert_int_equal(count_face_samples(&hits, 0), 8402950);
    assert_int_equal(count_face_samples(&hits, 1), 8398851);
    test_free(hits.face);
    free_test_scene(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_squares_diagonal_has_no_crack),
        cmocka_unit_test(a_square_on_pixel_centers_keeps_its_top_and_left),
        cmocka_unit_test(tiny_faces_and_slivers_cover_only_their_samples),
        cmocka_unit_test(weights_stay_inside_when_snapping_moves_an_edge),
        cmocka_unit_test(a_floor_that_reaches_behind_the_camera_is_drawn),
        cmocka_unit_test(opencv_pixel_centers_hold_at_georeferenced_coordinates),
        cmocka_unit_test(orthographic_depth_is_independent_of_clip_planes),
        cmocka_unit_test(an_orthographic_near_plane_may_be_negative),
        cmocka_unit_test(intersecting_surfaces_keep_their_face_indices),
        cmocka_unit_test(depth_is_z_and_weights_are_perspective_correct),
        cmocka_unit_test(screen_weights_do_not_depend_on_depths),
        cmocka_unit_test(front_faces_run_counter_clockwise),
        cmocka_unit_test(no_face_of_a_dense_far_mesh_is_dropped),
        cmocka_unit_test(a_large_image_is_covered_exactly),
    };
    return RUN_TESTS(tests);
}
