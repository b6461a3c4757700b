/* locate, locate_grid and regrid against brute force in exact integers. */
#include "support/configurations.h"
#include "support/plane.h"

#include <string.h>

__extension__ typedef __int128 int128;

static planar_scene scene;
static planar_hits reference_hits, actual_hits;

static int128 compute_twice_area(const double *a, const double *b, const double *c) {
    int64_t x = (int64_t)a[0], y = (int64_t)a[1];
    return (int128)((int64_t)b[0] - x) * ((int64_t)c[1] - y) -
           (int128)((int64_t)b[1] - y) * ((int64_t)c[0] - x);
}

static const double *get_corner(int face, int k) {
    return scene.positions[scene.faces[face][k % 3]];
}

static bool contains_point(int face, const double *p, double weights[3]) {
    int128 total_area =
               compute_twice_area(get_corner(face, 0), get_corner(face, 1), get_corner(face, 2)),
           areas[3];
    for (int k = 0; k < 3; k++) {
        areas[k] = compute_twice_area(get_corner(face, k + 1), get_corner(face, k + 2), p);
        if (total_area == 0 || (total_area > 0 ? areas[k] < 0 : areas[k] > 0))
            return false;
    }
    for (int k = 0; k < 3; k++)
        weights[k] = (double)areas[k] / (double)total_area;
    return true;
}

static bool is_near_edge(const double *a, const double *b, const double *p, double tolerance) {
    int64_t dx = (int64_t)b[0] - (int64_t)a[0], dy = (int64_t)b[1] - (int64_t)a[1];
    int128 projected =
        (int128)dx * ((int64_t)p[0] - (int64_t)a[0]) + (int128)dy * ((int64_t)p[1] - (int64_t)a[1]);
    int128 squared_length = (int128)dx * dx + (int128)dy * dy;
    const double *end = projected <= 0 ? a : b;
    if (projected <= 0 || projected >= squared_length)
        return hypot(p[0] - end[0], p[1] - end[1]) <= tolerance;
    return fabs((double)compute_twice_area(a, b, p)) <= tolerance * sqrt((double)squared_length);
}

static bool is_within_tolerance(int face, const double *p) {
    double max_magnitude = 0;
    for (int k = 0; k < 6; k++)
        max_magnitude = fabs(get_corner(face, k)[k / 3]) > max_magnitude
                            ? fabs(get_corner(face, k)[k / 3])
                            : max_magnitude;
    double tolerance = 4 * (nextafter(max_magnitude, INFINITY) - max_magnitude);
    bool is_near = false;
    for (int k = 0; k < 3; k++)
        is_near |= is_near_edge(get_corner(face, k), get_corner(face, k + 1), p, tolerance);
    return is_near &&
           compute_twice_area(get_corner(face, 0), get_corner(face, 1), get_corner(face, 2)) != 0;
}

/* Culls most faces for the reference. Every tolerance in these scenes is below 4096. */
static int list_candidates(const double *p, int candidates[PLANE_FACES]) {
    int count = 0;
    for (int face = 0; face < PLANE_FACES; face++) {
        bool before = false, after = false;
        for (int k = 0; k < 3; k++) {
            before |= get_corner(face, k)[0] <= p[0] + 4096;
            after |= get_corner(face, k)[0] >= p[0] - 4096;
        }
        candidates[count] = face;
        count += before && after;
    }
    return count;
}

static void check_on_edge(int face, const double *p, const double *weights) {
    assert_true(weights[0] == 0 || weights[1] == 0 || weights[2] == 0);
    for (int axis = 0; axis < 2; axis++) {
        double interpolated = 0;
        for (int k = 0; k < 3; k++)
            interpolated += weights[k] * get_corner(face, k)[axis];
        assert_near(interpolated, p[axis], 2048);
    }
}

/* Returns whether the point is outside every face, but within the tolerance of one. */
static bool check_point(const double *p, int face, const double *weights) {
    int candidates[PLANE_FACES], count = list_candidates(p, candidates);
    double expected[3];
    for (int i = 0; i < count; i++)
        if (contains_point(candidates[i], p, expected)) {
            assert_int_equal(face, candidates[i]);
            for (int k = 0; k < 3; k++) {
                assert_near(weights[k], expected[k], 0x1p-46);
                assert_int_equal(weights[k] == 0, expected[k] == 0);
                assert_true(!signbit(weights[k]) && weights[k] <= 1);
            }
            return false;
        }
    for (int i = 0; i < count; i++)
        if (is_within_tolerance(candidates[i], p)) {
            assert_int_equal(face, candidates[i]);
            check_on_edge(face, p, weights);
            return true;
        }
    assert_int_equal(face, -1);
    assert_memory_equal(weights, (double[3]){0}, sizeof expected);
    return false;
}

static void matches_exact_brute_force(void **state) {
    (void)state;
    for (plane_kind kind = 0; kind < PLANE_KIND_COUNT; kind++) {
        fill_planar_scene(&scene, kind, 10 + kind);
        assert_ok(locate_planar_points(context, &scene, false, &reference_hits));
        int tolerance_hit_count = 0;
        for (int i = 0; i < PLANE_POINTS; i++)
            tolerance_hit_count +=
                check_point(scene.points[i], reference_hits.face[i], reference_hits.weights[i]);
        assert_true(kind != PLANE_ROUNDED || tolerance_hit_count > 0);
    }
}

static void points_and_grids_agree_in_every_configuration(void **state) {
    (void)state;
    for (int iteration = 0; iteration < 2 * PLANE_KIND_COUNT; iteration++) {
        fill_planar_scene(&scene, (plane_kind)(iteration / 2),
                          (uint64_t)iteration * 3 + iteration / 4);
        assert_ok(locate_planar_points(context, &scene, false, &reference_hits));
        FOR_EACH_CONFIGURATION(configuration) {
            memset(&actual_hits, 0x55, sizeof actual_hits);
            assert_ok(locate_planar_points(context, &scene, (configuration + iteration) % 2,
                                           &actual_hits));
            assert_memory_equal(reference_hits.face, actual_hits.face, sizeof reference_hits.face);
            assert_memory_equal(reference_hits.weights, actual_hits.weights,
                                sizeof reference_hits.weights);
        }
    }
}

static void results_are_invariant_under_power_of_two_scaling(void **state) {
    (void)state;
    for (int iteration = 0; iteration < 4; iteration++) {
        fill_planar_scene(&scene, PLANE_ROUNDED, 5);
        assert_ok(locate_planar_points(context, &scene, false, &reference_hits));
        double scale = iteration < 2 ? 0x1p-330 : 0x1p270;
        for (int i = 0; i < 2 * PLANE_POINTS; i++)
            scene.points[i / 2][i % 2] *= scale;
        for (int i = 0; i < 2 * PLANE_VERTICES; i++)
            scene.positions[i / 2][i % 2] *= scale;
        for (int i = 0; i < PLANE_COLUMNS + PLANE_ROWS; i++)
            *(i < PLANE_ROWS ? &scene.y[i] : &scene.x[i - PLANE_ROWS]) *= scale;
        assert_ok(locate_planar_points(context, &scene, iteration % 2, &actual_hits));
        assert_memory_equal(reference_hits.face, actual_hits.face, sizeof reference_hits.face);
        assert_memory_equal(reference_hits.weights, actual_hits.weights,
                            sizeof reference_hits.weights);
    }
}

/* A query of one point is small enough to use the BVH. */
static void prepared_mesh_gives_identical_results(void **state) {
    (void)state;
    for (plane_kind kind = 0; kind < PLANE_KIND_COUNT; kind++) {
        fill_planar_scene(&scene, kind, 10 + kind);
        assert_ok(locate_planar_points(context, &scene, false, &reference_hits));
        bary_mesh mesh = get_planar_mesh(&scene);
        bary_prepared *prepared;
        assert_ok(bary_prepare(context, &mesh, &prepared));
        bary_hits hit = get_planar_hits(&actual_hits, 1, 1);
        for (int i = 0; i < PLANE_POINTS; i += 1 + i % 3) {
            bary_array point = make_double_array(scene.points[i], 1, 2);
            assert_ok(bary_locate(context, bary_prepared_mesh(prepared), &point, &hit));
            assert_int_equal(actual_hits.face[0], reference_hits.face[i]);
            assert_memory_equal(actual_hits.weights[0], reference_hits.weights[i],
                                sizeof(double[3]));
        }
        bary_prepared_destroy(prepared);
    }
}

/* The two layers are the vertices' x and y coordinates. */
static void regrid_equals_interpolate_and_reproduces_linear_fields(void **state) {
    (void)state;
    static double values[2][PLANE_VERTICES], regridded[2][PLANE_POINTS],
        interpolated[2][PLANE_POINTS];
    for (plane_kind kind = 0; kind < PLANE_KIND_COUNT; kind++) {
        fill_planar_scene(&scene, kind, kind);
        for (int i = 0; i < 2 * PLANE_VERTICES; i++)
            values[i % 2][i / 2] = scene.positions[i / 2][i % 2];
        bary_mesh mesh = get_planar_mesh(&scene);
        bary_field field = {make_double_array(values, PLANE_VERTICES, 1), mesh.faces, PLANE_FACES,
                            2, 0};
        bary_array x = make_double_array(scene.x, PLANE_COLUMNS, 1),
                   y = make_double_array(scene.y, PLANE_ROWS, 1);
        bary_hits hits = get_planar_hits(&reference_hits, PLANE_COLUMNS, PLANE_ROWS);
        assert_ok(bary_regrid(context, &mesh, &field, &x, &y, NAN, regridded, 0));
        assert_ok(locate_planar_points(context, &scene, true, &reference_hits));
        assert_ok(bary_interpolate(context, &hits, &field, NAN, interpolated, 0));
        assert_memory_equal(regridded, interpolated, sizeof regridded);
        for (int i = 0; i < 2 * PLANE_POINTS; i++)
            if (reference_hits.face[i / 2] < 0)
                assert_true(isnan(regridded[i % 2][i / 2]));
            else
                assert_near(regridded[i % 2][i / 2], scene.points[i / 2][i % 2], 0x1p58 * 4e-15);
    }
}

enum { MAX_CHANNELS = 19 };

static void check_regrid_of_layout(bary_type type, int channel_count) {
    static double values[2 * PLANE_VERTICES * MAX_CHANNELS];
    static double actual[2 * PLANE_POINTS * MAX_CHANNELS],
        expected[2 * PLANE_POINTS * MAX_CHANNELS];
    const double special_values[] = {NAN, -NAN, INFINITY, -INFINITY, -0.0};
    uint64_t seed = (uint64_t)channel_count;
    for (int i = 0; i < 2 * PLANE_VERTICES * channel_count; i++) {
        int choice = random_below(&seed, 50);
        double value = choice < 5 ? special_values[choice] : random_below(&seed, 1000) / 7.0;
        float narrowed = (float)value;
        size_t size = bary_type_size(type);
        memcpy((char *)values + i * size, type == BARY_FLOAT32 ? (void *)&narrowed : &value, size);
    }
    bary_mesh mesh = get_planar_mesh(&scene);
    bary_field field = {
        {values, PLANE_VERTICES, channel_count, type, 0}, mesh.faces, PLANE_FACES, 2, 0};
    bary_array x = make_double_array(scene.x, PLANE_COLUMNS, 1),
               y = make_double_array(scene.y, PLANE_ROWS, 1);
    bary_hits hits = get_planar_hits(&reference_hits, PLANE_COLUMNS, PLANE_ROWS);
    size_t size = bary_type_size(type) * 2 * PLANE_POINTS * channel_count;
    assert_ok(bary_interpolate(context, &hits, &field, -3, expected, 0));
    FOR_EACH_CONFIGURATION(configuration) {
        memset(actual, 0x55, size);
        assert_ok(bary_regrid(context, &mesh, &field, &x, &y, -3, actual, 0));
        assert_int_equal(memcmp(actual, expected, size), 0);
    }
}

/* Many samples are on edges, where a weight of 0 must mask a non-finite value. */
static void regrid_equals_interpolate_for_any_type_and_channel_count(void **state) {
    (void)state;
    static const int channel_counts[] = {1, 2, 3, 4, 5, 8, MAX_CHANNELS};
    for (plane_kind kind = PLANE_STRUCTURED; kind <= PLANE_ROUNDED; kind++) {
        fill_planar_scene(&scene, kind, kind);
        assert_ok(locate_planar_points(context, &scene, false, &reference_hits));
        for (size_t i = 0; i < sizeof channel_counts / sizeof *channel_counts; i++) {
            check_regrid_of_layout(BARY_FLOAT32, channel_counts[i]);
            check_regrid_of_layout(BARY_FLOAT64, channel_counts[i]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_exact_brute_force),
        cmocka_unit_test(points_and_grids_agree_in_every_configuration),
        cmocka_unit_test(results_are_invariant_under_power_of_two_scaling),
        cmocka_unit_test(prepared_mesh_gives_identical_results),
        cmocka_unit_test(regrid_equals_interpolate_and_reproduces_linear_fields),
        cmocka_unit_test(regrid_equals_interpolate_for_any_type_and_channel_count),
    };
    return RUN_TESTS(tests);
}
