#include "support/configurations.h"
#include "support/random.h"

#include <math.h>
#include <string.h>

__extension__ typedef __int128 int128;

static const double A[2] = {0, 0}, B[2] = {4, 0}, C[2] = {0, 2};

static void assert_triple(const double actual[3], double a, double b, double c, double tolerance) {
    assert_near(actual[0], a, tolerance);
    assert_near(actual[1], b, tolerance);
    assert_near(actual[2], c, tolerance);
}

static void areas_have_signs_in_2d_only(void **state) {
    (void)state;
    assert_near(bary_area_2d(A, B, C), 4, 0);
    assert_near(bary_area_2d(A, C, B), -4, 0);
    const double sizes[] = {1, 1e-100, 1e100};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        double s = sizes[i], a[3] = {s, 0, 0}, b[3] = {0, s, 0}, c[3] = {0, 0, s}, weights[3];
        assert_near(bary_area_3d(a, b, c) / (s * s), sqrt(3) / 2, 1e-15);
        bary_weights_3d(a, b, c, (double[]){s, s, s}, weights);
        assert_triple(weights, 1.0 / 3, 1.0 / 3, 1.0 / 3, 1e-15);
    }
}

static void each_location_has_its_name_and_weights(void **state) {
    (void)state;
    static const struct {
        double p[2], weights[3];
        const char *name;
    } cases[] = {{{1, 1}, {0.25, 0.25, 0.5}, "inside"}, {{4, 2}, {-1, 1, 1}, "outside"},
                 {{8, 0}, {-1, 2, 0}, "outside"},       {{2, 1}, {0, 0.5, 0.5}, "edge_bc"},
                 {{0, 1}, {0.5, 0, 0.5}, "edge_ca"},    {{1, 0}, {0.75, 0.25, 0}, "edge_ab"},
                 {{0, 0}, {1, 0, 0}, "vertex_a"},       {{4, 0}, {0, 1, 0}, "vertex_b"},
                 {{0, 2}, {0, 0, 1}, "vertex_c"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double weights[3], reconstructed[2];
        assert_string_equal(bary_location_name(bary_classify(A, B, C, cases[i].p)), cases[i].name);
        bary_weights_2d(A, B, C, cases[i].p, weights);
        assert_memory_equal(weights, cases[i].weights, sizeof weights);
        bary_blend(A, B, C, 2, weights, reconstructed);
        assert_memory_equal(reconstructed, cases[i].p, sizeof reconstructed);
    }
}

static void degenerate_and_non_finite_input_gives_nan(void **state) {
    (void)state;
    const double third_corners[][2] = {{4, 0}, {7, 0}, {NAN, 1}, {1, INFINITY}}, p[2] = {1, 0};
    double weights[3];
    for (size_t i = 0; i < COUNT_OF(third_corners); i++) {
        assert_int_equal(bary_classify(A, B, third_corners[i], p), BARY_DEGENERATE);
        bary_weights_2d(A, B, third_corners[i], p, weights);
        assert_true(isnan(weights[0]) && isnan(weights[1]) && isnan(weights[2]));
    }
    for (size_t i = 2; i < COUNT_OF(third_corners); i++) {
        assert_int_equal(bary_classify(A, B, C, third_corners[i]), BARY_OUTSIDE);
        bary_weights_2d(A, B, C, third_corners[i], weights);
        assert_true(isnan(weights[0]) && isnan(weights[1]) && isnan(weights[2]));
    }
}

static int128 compute_exact_area(const double *a, const double *b, const double *c) {
    int128 ax = (int64_t)a[0], ay = (int64_t)a[1];
    return ((int64_t)b[0] - ax) * ((int64_t)c[1] - ay) -
           ((int64_t)b[1] - ay) * ((int64_t)c[0] - ax);
}

/* Generates four points with integer coordinates of up to 61 bits, collinear except for their last
 * bits. */
static void make_sliver(uint64_t *seed, double points[4][2]) {
    double size = ldexp(1, 1 + random_below(seed, 56));
    double dx = floor(random_between(seed, -size, size)),
           dy = floor(random_between(seed, -size, size));
    for (int k = 0; k < 4; k++) {
        double multiple = random_below(seed, 17) - 8;
        points[k][0] = multiple * dx + random_below(seed, 3) - 1;
        points[k][1] = multiple * dy + random_below(seed, 3) - 1;
    }
}

static void check_sliver(double v[4][2], int exponent) {
    int128 total_area = compute_exact_area(v[0], v[1], v[2]), sub_areas[3];
    for (int k = 0; k < 3; k++)
        sub_areas[k] = compute_exact_area(v[(k + 1) % 3], v[(k + 2) % 3], v[3]);
    double weights[3], result_3d[3], points_3d[4][3];
    for (int k = 0; k < 4; k++) {
        points_3d[k][0] = points_3d[k][2] = v[k][0] = ldexp(v[k][0], exponent);
        points_3d[k][1] = v[k][1] = ldexp(v[k][1], exponent);
    }
    bary_location location = bary_classify(v[0], v[1], v[2], v[3]);
    assert_int_equal(location == BARY_DEGENERATE, total_area == 0);
    bary_weights_2d(v[0], v[1], v[2], v[3], weights);
    bary_weights_3d(points_3d[0], points_3d[1], points_3d[2], points_3d[3], result_3d);
    assert_int_equal(isnan(result_3d[0]) != 0, total_area == 0);
    double min_weight = INFINITY;
    for (int k = 0; k < 3 && total_area != 0; k++) {
        double expected = (double)sub_areas[k] / (double)total_area;
        assert_near(weights[k], expected, 1e-12 * fabs(expected));
        assert_near(result_3d[k], expected, 2e-12 * fabs(expected));
        min_weight = fmin(min_weight, expected);
    }
    assert_int_equal(location == BARY_OUTSIDE, min_weight < 0);
    assert_int_equal(location == BARY_INSIDE, min_weight > 0 && total_area != 0);
}

static void slivers_agree_with_integer_arithmetic(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int iteration = 0; iteration < 30000; iteration++) {
        double points[4][2];
        make_sliver(&seed, points);
        check_sliver(points, random_below(&seed, 600) - 330);
    }
}

static void vertex_weights_are_exact_far_from_the_origin(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int iteration = 0; iteration < 3000; iteration++) {
        double v[3][3], result_2d[3], result_3d[3], expected[3] = {0};
        for (int i = 0; i < 9; i++)
            v[i / 3][i % 3] = (iteration % 2 ? 5.4e6 : 0) + random_between(&seed, -1, 1);
        expected[iteration % 3] = 1;
        bary_weights_2d(v[0], v[1], v[2], v[iteration % 3], result_2d);
        bary_weights_3d(v[0], v[1], v[2], v[iteration % 3], result_3d);
        assert_memory_equal(result_2d, expected, sizeof expected);
        assert_memory_equal(result_3d, expected, sizeof expected);
    }
}

static void perspective_and_blending(void **state) {
    (void)state;
    double weights[3], value;
    bary_perspective_correct((double[]){0.25, 0.5, 0.25}, (double[]){1, 3, 1}, weights);
    assert_triple(weights, 0.375, 0.25, 0.375, 1e-15);
    bary_blend(&(double){10}, &(double){20}, &(double){NAN}, 1, (double[]){0.5, 0.5, 0}, &value);
    assert_near(value, 15, 0);
}

static void derivation_matches_the_weights(void **state) {
    (void)state;
    bary_working derivation = bary_show_working((double[]){0, 0, 5}, (double[]){4, 0, 5},
                                                (double[]){0, 3, 5}, (double[]){1, 1.5, 7}, 3);
    assert_int_equal(derivation.location, BARY_INSIDE);
    assert_int_equal(derivation.rounded_location, BARY_INSIDE);
    assert_triple(derivation.sub_areas, 1.5, 1.5, 3, 1e-15);
    assert_triple(derivation.corner_heights, 2.4, 4, 3, 1e-15);
    assert_triple(derivation.point_heights, 0.6, 1, 1.5, 1e-15);
    assert_triple(derivation.q, 2, 0, 5, 0);
    assert_triple(derivation.projection, 1, 1.5, 5, 0);
    assert_triple((double[]){derivation.along_ab, derivation.toward_c, derivation.plane_distance},
                  0.5, 0.5, 2, 0);
    assert_true(isnan(bary_show_working(A, B, C, (double[]){4, 2}, 2).along_ab));
    assert_near(bary_show_working(A, B, C, C, 2).along_ab, 0, 0);
}

static void rounded_location_tolerates_only_rounding_error(void **state) {
    (void)state;
    const double b[2] = {12, -4}, c[2] = {0, 1.0 / 128};
    bary_working derivation = bary_show_working(A, b, c, (double[]){0.3, -0.1}, 2);
    assert_int_equal(derivation.location, BARY_OUTSIDE);
    assert_int_equal(derivation.rounded_location, BARY_EDGE_AB);
    derivation = bary_show_working(A, b, c, (double[]){0.3, -0.1000000000001}, 2);
    assert_int_equal(derivation.rounded_location, BARY_OUTSIDE);
    derivation = bary_show_working(A, b, c, (double[]){15, -5}, 2);
    assert_int_equal(derivation.rounded_location, BARY_OUTSIDE);
    derivation = bary_show_working(A, b, c, (double[]){nextafter(12, 13), -4}, 2);
    assert_int_equal(derivation.rounded_location, BARY_VERTEX_B);
    derivation = bary_show_working(A, (double[]){0.1, 0.3}, (double[]){0.3, 0.9}, b, 2);
    assert_int_equal(derivation.location, BARY_OUTSIDE);
    assert_int_equal(derivation.rounded_location, BARY_DEGENERATE);
    derivation = bary_show_working(A, (double[]){1, 0}, (double[]){0, 1e-20}, b, 2);
    assert_int_equal(derivation.rounded_location, BARY_OUTSIDE);
}

enum { ROWS = 8192 + 21 };
static double rows_f64[ROWS][12], results[ROWS][3], expected_results[ROWS][3];
static float rows_f32[ROWS][12];
static uint8_t locations[ROWS];

/* Small integers often produce points on edges and degenerate triangles. */
static void make_rows(void) {
    uint64_t seed = 3;
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < 12; i++) {
            double value = row % 4 ? random_between(&seed, -9, 9) : random_below(&seed, 3);
            rows_f64[row][i] = rows_f32[row][i] = row % 97 == i + 1 ? -NAN : (float)value;
        }
}

static bary_array make_column_view(bool is_f64, int first, int width, size_t count) {
    if (is_f64)
        return (bary_array){rows_f64[0] + first, count, width, BARY_FLOAT64, sizeof rows_f64[0]};
    return (bary_array){rows_f32[0] + first, count, width, BARY_FLOAT32, sizeof rows_f32[0]};
}

typedef enum operation { WEIGHTS_2D, WEIGHTS_3D, BLEND, PERSPECTIVE } operation;

static void run_single(operation kind, const double *t, const double *p, double out[3]) {
    if (kind == WEIGHTS_2D)
        bary_weights_2d(t, t + 2, t + 4, p, out);
    else if (kind == WEIGHTS_3D)
        bary_weights_3d(t, t + 3, t + 6, p, out);
    else if (kind == BLEND)
        bary_blend(t, t + 3, t + 6, 3, p, out);
    else
        bary_perspective_correct(t, p, out);
}

static void check_batch(operation kind, size_t left_count, size_t right_count) {
    static bary_status (*const batch_functions[])(bary_context *, const bary_array *,
                                                  const bary_array *, double *) = {
        bary_weights_many, bary_weights_many, bary_blend_many, bary_perspective_correct_many};
    static const int widths[][2] = {{6, 2}, {9, 3}, {9, 3}, {3, 3}};
    for (size_t row = 0; row < ROWS; row++)
        run_single(kind, rows_f64[row % left_count], rows_f64[row % right_count] + 9,
                   expected_results[row]);
    FOR_EACH_CONFIGURATION(configuration) {
        bary_array left = make_column_view(configuration % 2, 0, widths[kind][0], left_count);
        bary_array right =
            make_column_view(configuration % 2 == 0, 9, widths[kind][1], right_count);
        memset(results, 1, sizeof results);
        assert_ok(batch_functions[kind](context, &left, &right, results[0]));
        assert_memory_equal(results, expected_results, sizeof results);
    }
}

static void batches_match_single_calls_and_broadcast(void **state) {
    (void)state;
    make_rows();
    for (operation kind = WEIGHTS_2D; kind <= PERSPECTIVE; kind++) {
        check_batch(kind, ROWS, ROWS);
        check_batch(kind, 1, ROWS);
        check_batch(kind, ROWS, 1);
    }
}

static void batch_areas_and_locations_match_single_calls(void **state) {
    (void)state;
    static double areas_2d[ROWS], areas[ROWS];
    make_rows();
    FOR_EACH_CONFIGURATION(configuration) {
        bary_array triangles_2d = make_column_view(configuration % 2, 0, 6, ROWS),
                   points = make_column_view(true, 9, 2, ROWS);
        bary_array triangles_3d = make_column_view(configuration % 2, 0, 9, ROWS);
        assert_ok(bary_area_many(context, &triangles_2d, configuration % 2, areas_2d));
        assert_ok(bary_area_many(context, &triangles_3d, false, areas));
        assert_ok(bary_classify_many(context, &triangles_2d, &points, locations));
        for (int row = 0; row < ROWS; row++) {
            const double *t = rows_f64[row];
            double area = bary_area_2d(t, t + 2, t + 4);
            assert_memory_equal(&areas_2d[row], &(double){configuration % 2 ? area : fabs(area)},
                                8);
            assert_memory_equal(&areas[row], &(double){bary_area_3d(t, t + 3, t + 6)}, 8);
            assert_int_equal(locations[row], bary_classify(t, t + 2, t + 4, t + 9));
        }
    }
}

static void invalid_shapes_are_reported(void **state) {
    (void)state;
    bary_array triangles_2d = make_column_view(true, 0, 6, 4),
               triangles_3d = make_column_view(true, 0, 9, 4);
    bary_array points = make_column_view(true, 0, 2, 5),
               seven_columns = make_column_view(true, 0, 7, 4), empty = {0};
    assert_fails(bary_weights_many(context, &triangles_2d, &points, results[0]),
                 BARY_INVALID_ARGUMENT, "triangles has 4 rows and points has 5");
    assert_fails(bary_weights_many(context, &triangles_3d, &points, results[0]),
                 BARY_INVALID_ARGUMENT, "triangles are 3D, but points are 2D");
    assert_fails(bary_area_many(context, &seven_columns, false, results[0]), BARY_INVALID_ARGUMENT,
                 "7 columns");
    assert_fails(bary_area_many(context, &triangles_3d, true, results[0]), BARY_INVALID_ARGUMENT,
                 "only a 2D area has a sign");
    triangles_2d.count = 1;
    assert_ok(bary_weights_many(context, &triangles_2d, &empty, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(areas_have_signs_in_2d_only),
        cmocka_unit_test(each_location_has_its_name_and_weights),
        cmocka_unit_test(degenerate_and_non_finite_input_gives_nan),
        cmocka_unit_test(slivers_agree_with_integer_arithmetic),
        cmocka_unit_test(vertex_weights_are_exact_far_from_the_origin),
        cmocka_unit_test(perspective_and_blending),
        cmocka_unit_test(derivation_matches_the_weights),
        cmocka_unit_test(rounded_location_tolerates_only_rounding_error),
        cmocka_unit_test(batches_match_single_calls_and_broadcast),
        cmocka_unit_test(batch_areas_and_locations_match_single_calls),
        cmocka_unit_test(invalid_shapes_are_reported),
    };
    return RUN_TESTS(tests);
}
