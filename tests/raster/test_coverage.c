#include "support/random.h"
#include "support/testing.h"

#include <math.h>

enum { WIDTH = 12, HEIGHT = 9 };

static bary_coverage get_coverage(const double corners[9], int column, int row) {
    bary_camera camera = bary_camera_pixels(WIDTH, HEIGHT);
    bary_coverage coverage;
    assert_ok(bary_show_coverage(context, &camera, corners, column, row, &coverage));
    return coverage;
}

/* Legs of 4 and 2 pixels: AB is the top edge, CA the left one, and BC is neither. */
static void edge_values_are_twice_the_areas(void **state) {
    (void)state;
    const double corners[9] = {1.5, 1.5, 0, 5.501, 1.5, 0, 1.5, 3.5, 0};
    bary_coverage on_top = get_coverage(corners, 2, 1), on_slope = get_coverage(corners, 3, 2);
    assert_near(on_top.snapped[1][0], 5.5, 0);
    assert_near(on_top.twice_area, 8, 0);
    assert_memory_equal(on_top.edges, ((double[3]){6, 2, 0}), sizeof on_top.edges);
    assert_memory_equal(on_top.top_left, ((bool[3]){false, true, true}), sizeof on_top.top_left);
    assert_true(on_top.covered);
    assert_memory_equal(on_slope.edges, ((double[3]){0, 4, 4}), sizeof on_slope.edges);
    assert_memory_equal(on_slope.passes, ((bool[3]){false, true, true}), sizeof on_slope.passes);
    assert_false(on_slope.covered);
}

static void bounding_box_is_clamped(void **state) {
    (void)state;
    bary_coverage coverage = get_coverage((double[9]){-5, 2.2, 0, 6.4, 2.6, 0, 3, 40, 0}, 0, 0);
    assert_memory_equal(((int[4]){coverage.left, coverage.top, coverage.right, coverage.bottom}),
                        ((int[4]){0, 2, 5, HEIGHT - 1}), sizeof(int[4]));
}

static void check_against_rasterize(const double corners[9]) {
    int32_t face[HEIGHT][WIDTH];
    bary_camera camera = bary_camera_pixels(WIDTH, HEIGHT);
    bary_mesh mesh = {.positions = {corners, 3, 3, BARY_FLOAT64, 0},
                      .faces = (int32_t[3]){0, 1, 2},
                      .face_count = 1};
    bary_hits hits = {.width = WIDTH, .height = HEIGHT, .face = face[0]};
    assert_ok(bary_rasterize(context, &mesh, &camera, NULL, &hits));
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++) {
            bary_coverage c = get_coverage(corners, column, row);
            assert_int_equal(c.covered, face[row][column] == 0);
            assert_near(c.edges[0] + c.edges[1] + c.edges[2], c.twice_area, 0);
            assert_true(!c.covered ||
                        (c.left <= column && column <= c.right && c.top <= row && row <= c.bottom));
        }
}

/* Corners on a grid of half pixels give many ties, and some triangles with no area. */
static void coverage_matches_the_rasterizer(void **state) {
    (void)state;
    uint64_t seed = 7;
    for (int case_index = 0; case_index < 600; case_index++) {
        double corners[9];
        for (int i = 0; i < 9; i++)
            corners[i] = case_index % 3
                             ? random_below(&seed, case_index % 3 == 1 ? 28 : 7) / 2.0 - 1
                             : random_between(&seed, -3, 15);
        check_against_rasterize(corners);
    }
}

static void errors_name_the_invalid_argument(void **state) {
    (void)state;
    bary_camera camera = bary_camera_pixels(WIDTH, HEIGHT);
    bary_coverage coverage;
    double corners[9] = {0};
    assert_fails(bary_show_coverage(context, &camera, corners, WIDTH, 0, &coverage),
                 BARY_INVALID_ARGUMENT, "pixel (12, 0)");
    assert_fails(bary_show_coverage(context, &camera, NULL, 0, 0, &coverage), BARY_INVALID_ARGUMENT,
                 "corners is NULL");
    corners[6] = 1e9;
    assert_fails(bary_show_coverage(context, &camera, corners, 0, 0, &coverage),
                 BARY_INVALID_ARGUMENT, "corner C");
    corners[4] = NAN;
    assert_fails(bary_show_coverage(context, &camera, corners, 0, 0, &coverage),
                 BARY_INVALID_ARGUMENT, "corner B");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edge_values_are_twice_the_areas),
        cmocka_unit_test(bounding_box_is_clamped),
        cmocka_unit_test(coverage_matches_the_rasterizer),
        cmocka_unit_test(errors_name_the_invalid_argument),
    };
    return RUN_TESTS(tests);
}
