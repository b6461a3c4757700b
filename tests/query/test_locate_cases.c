/* Known results, invalid arguments and allocation failures for the planar queries. */
#include "support/faults.h"
#include "support/plane.h"
#include "support/testing.h"

static const int32_t sequential_indices[] = {0, 1, 2, 3, 4, 5};
static const double right_triangle[] = {0, 0, 4, 0, 0, 4};
static planar_hits results;

static bary_mesh create_mesh(const double *positions, size_t face_count) {
    return (bary_mesh){.positions = make_double_array(positions, 3 * face_count, 2),
                       .faces = sequential_indices,
                       .face_count = face_count};
}

/* Returns the value at (x, y), on which locate and regrid must agree. Stores the hit in
 * `results`. */
static double interpolate_at(bary_mesh mesh, const double *values, double x, double y) {
    double point[2] = {x, y}, located, regridded;
    bary_array points = make_double_array(point, 1, 2), xs = make_double_array(&x, 1, 1),
               ys = make_double_array(&y, 1, 1);
    bary_field field = {make_double_array(values, mesh.positions.count, 1), mesh.faces,
                        mesh.face_count, 0, 0};
    bary_hits hits = get_planar_hits(&results, 1, 1);
    assert_ok(bary_locate(context, &mesh, &points, &hits));
    assert_ok(bary_interpolate(context, &hits, &field, NAN, &located, 0));
    assert_ok(bary_regrid(context, &mesh, &field, &xs, &ys, NAN, &regridded, 0));
    assert_memory_equal(&located, &regridded, sizeof located);
    return located;
}

static void locates_boundary_edge_of_sliver(void **state) {
    (void)state;
    const double positions[] = {0, 0, 12, -4, 0, 1.0 / 128}, values[] = {0, 12, 5};
    bary_mesh mesh = create_mesh(positions, 1);
    assert_near(interpolate_at(mesh, values, 9, -3), 9, 0);
    assert_memory_equal(results.weights[0], ((double[]){0.25, 0.75, 0}), sizeof(double[3]));
    assert_near(interpolate_at(mesh, values, 12, -4), 12, 0);
    assert_memory_equal(results.weights[0], ((double[]){0, 1, 0}), sizeof(double[3]));
    assert_near(interpolate_at(mesh, values, 0.3, -0.1), 0.3, 1e-15);
    assert_near(results.weights[0][2], 0, 0);
}

static void shared_edge_returns_lower_face_index(void **state) {
    (void)state;
    const double positions[] = {0, 0, 1, 0, 1, 1, 0, 0, 1, 1, 0, 1}, values[] = {1, 1, 1, 2, 2, 2};
    bary_mesh mesh = create_mesh(positions, 2);
    assert_near(interpolate_at(mesh, values, 0.75, 0.25), 1, 0);
    assert_near(interpolate_at(mesh, values, 0.25, 0.75), 2, 0);
    assert_near(interpolate_at(mesh, values, 0.5, 0.5), 1, 0);
    /* A face that contains the point takes precedence over a lower one within tolerance. */
    assert_near(interpolate_at(mesh, values, 0.5, nextafter(0.5, 1)), 2, 0);
}

static void missing_values_propagate_as_nan(void **state) {
    (void)state;
    const double values[] = {10, 20, NAN};
    bary_mesh mesh = create_mesh(right_triangle, 1);
    assert_true(isnan(interpolate_at(mesh, values, 1, 1)) && results.face[0] == 0);
    assert_true(isnan(interpolate_at(mesh, values, 5, 5)) && results.face[0] == -1);
    assert_near(interpolate_at(mesh, values, 2, 0), 15, 0);
}

/* The largest coordinate is 4, whose ULP is 2^-50. */
static void tolerance_is_four_ulps(void **state) {
    (void)state;
    const double values[] = {10, 20, 30}, tolerance = 0x1p-48;
    bary_mesh mesh = create_mesh(right_triangle, 1);
    assert_near(interpolate_at(mesh, values, 1, -tolerance), 12.5, 0);
    assert_true(isnan(interpolate_at(mesh, values, 1, nextafter(-tolerance, -1))));
    assert_near(interpolate_at(mesh, values, 4 + tolerance, 0), 20, 0);
    assert_near(interpolate_at(mesh, values, -0.7 * tolerance, -0.7 * tolerance), 10, 0);
    assert_true(isnan(interpolate_at(mesh, values, -0.71 * tolerance, -0.71 * tolerance)));
    assert_near(interpolate_at(mesh, values, 2 + 1.375 * tolerance, 2), 25, 1e-13);
    assert_true(isnan(interpolate_at(mesh, values, 2 + 1.5 * tolerance, 2)));
}

static void skips_non_finite_faces_and_points(void **state) {
    (void)state;
    const float positions[] = {0, 0, 9, INFINITY, 0, 9, 0, NAN, 9, 0, 0, 9, 4, 0, 9, 0, 4, 9};
    const float points[] = {NAN, 1, 1, INFINITY, 1, 1, 3e38F, -3e38F};
    bary_mesh mesh = {.positions = {positions, 6, 3, BARY_FLOAT32, 0},
                      .faces = sequential_indices,
                      .face_count = 2};
    bary_hits hits = get_planar_hits(&results, 4, 1);
    assert_ok(bary_locate(context, &mesh, &(bary_array){points, 4, 2, BARY_FLOAT32, 0}, &hits));
    assert_memory_equal(results.face, ((int32_t[]){-1, -1, 1, -1}), sizeof(int32_t[4]));
    assert_memory_equal(results.weights, ((double[12]){[6] = 0.5, 0.25, 0.25}), sizeof(double[12]));
}

/* The areas overflow, as they do when a no-data sentinel is read as a coordinate. */
static void out_of_range_face_gives_no_invalid_weights(void **state) {
    (void)state;
    const double faces[][6] = {{-3, 0, 13, -1e204, 16, 10},
                               {-1e160, -1e160, 1e160, 0, 0, 1e160},
                               {-1e154, -1e154, 1e154, -1e153, 0, 1e154},
                               {-1e-170, -1e-170, 1e-170, 0, 0, 1e-170}};
    for (size_t i = 0; i < COUNT_OF(faces); i++) {
        double value = interpolate_at(create_mesh(faces[i], 1), (double[]){7, 7, 7}, 0, 0);
        assert_true(results.face[0] < 0 || fabs(value - 7) < 1e-9);
    }
}

static void accepts_empty_meshes_and_queries(void **state) {
    (void)state;
    bary_mesh empty_mesh = {0}, mesh = create_mesh(right_triangle, 1);
    bary_array empty_array = {0}, axis = make_double_array(right_triangle, 3, 1);
    bary_hits row = {.height = 1}, column = {.height = 3};
    assert_true(isnan(interpolate_at(empty_mesh, NULL, 0, 0)) && results.face[0] == -1);
    assert_ok(bary_locate(context, &mesh, &empty_array, &row));
    assert_ok(bary_locate_grid(context, &mesh, &empty_array, &axis, &column));
}

static void preserves_row_padding(void **state) {
    (void)state;
    int32_t faces[] = {7, 7, 7, 7, 7, 7};
    bary_mesh mesh = create_mesh(right_triangle, 1);
    bary_array axis = {(const float[]){3, 1}, 2, 1, BARY_FLOAT32, 0};
    bary_hits hits = {.width = 2, .height = 2, .face = faces, .pitch = 3};
    assert_ok(bary_locate_grid(context, &mesh, &axis, &axis, &hits));
    assert_memory_equal(faces, ((int32_t[]){-1, 0, 7, 0, 0, 7}), sizeof faces);
}

#define assert_rejected(call, fragment) assert_fails(call, BARY_INVALID_ARGUMENT, fragment)

static void errors_name_invalid_arguments(void **state) {
    (void)state;
    bary_mesh mesh = create_mesh(right_triangle, 1), invalid_mesh = mesh;
    invalid_mesh.faces = sequential_indices + 1;
    bary_array valid_axis = make_double_array((const double[]){0, 1, 2}, 3, 1),
               points = make_double_array(right_triangle, 3, 2);
    bary_array non_monotonic = make_double_array((const double[]){0, 2, 1}, 3, 1);
    bary_array nan_axis = make_double_array((const double[]){0, NAN, 1}, 3, 1);
    bary_hits grid = get_planar_hits(&results, 3, 3), row = get_planar_hits(&results, 3, 1),
              hits_f32 = row;
    hits_f32.weight_type = BARY_FLOAT32;
    assert_rejected(bary_locate_grid(context, &mesh, &valid_axis, &non_monotonic, &grid),
                    "y is not monotonic");
    assert_rejected(bary_locate_grid(context, &mesh, &nan_axis, &valid_axis, &grid), "x[1] is nan");
    assert_rejected(bary_locate_grid(context, &mesh, NULL, &valid_axis, &grid), "x is NULL");
    assert_rejected(bary_locate_grid(context, &mesh, &valid_axis, &valid_axis, &row),
                    "requires 3x3");
    assert_rejected(bary_locate_grid(context, &invalid_mesh, &valid_axis, &valid_axis, &grid),
                    "faces[0][2] is 3");
    assert_rejected(bary_locate(context, &invalid_mesh, &points, &row), "faces[0][2] is 3");
    assert_rejected(bary_locate(context, &mesh, &valid_axis, &row), "points must have");
    assert_rejected(bary_locate(context, &mesh, &points, &hits_f32), "must be float64");
    double out[9];
    bary_field field = {make_double_array(right_triangle, 4, 1), mesh.faces, 1, 0, 0};
    assert_rejected(bary_regrid(context, &mesh, &field, &valid_axis, &valid_axis, 0, out, 0),
                    "values has 4 rows, but the mesh has 3 vertices");
    field.faces = sequential_indices + 2;
    assert_rejected(bary_regrid(context, &mesh, &field, &valid_axis, &valid_axis, 0, out, 0),
                    "[0][2] is 4");
    assert_rejected(bary_regrid(context, &mesh, &field, &valid_axis, &valid_axis, 0, NULL, 0),
                    "out is NULL");
    field.face_count = 2;
    assert_rejected(bary_regrid(context, &mesh, &field, &valid_axis, &valid_axis, 0, out, 0),
                    "has 2 faces");
}

static void reports_each_allocation_failure(void **state) {
    (void)state;
    static planar_scene scene;
    fill_planar_scene(&scene, PLANE_GRADED, 1);
    for (int as_grid = 0; as_grid < 2; as_grid++)
        for (long allocation_limit = 0, failed = 1; failed; allocation_limit++) {
            bary_context *new_context = bary_context_create();
            bary_set_threads(new_context, 1);
            fail_allocation_after(allocation_limit);
            bary_status status = locate_planar_points(new_context, &scene, as_grid, &results);
            failed = reset_faults();
            assert_int_equal(status, failed ? BARY_OUT_OF_MEMORY : BARY_OK);
            bary_context_destroy(new_context);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(locates_boundary_edge_of_sliver),
        cmocka_unit_test(shared_edge_returns_lower_face_index),
        cmocka_unit_test(missing_values_propagate_as_nan),
        cmocka_unit_test(tolerance_is_four_ulps),
        cmocka_unit_test(skips_non_finite_faces_and_points),
        cmocka_unit_test(out_of_range_face_gives_no_invalid_weights),
        cmocka_unit_test(accepts_empty_meshes_and_queries),
        cmocka_unit_test(preserves_row_padding),
        cmocka_unit_test(errors_name_invalid_arguments),
        cmocka_unit_test(reports_each_allocation_failure),
    };
    return RUN_TESTS(tests);
}
