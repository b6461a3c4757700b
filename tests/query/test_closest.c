/* Tests that the BVH never culls the closest face: the result for a mesh is the minimum of the
 * results for its single faces, within rounding. Each is also checked against the definition of a
 * closest point. */
#include "support/configurations.h"
#include "support/faults.h"
#include "support/random.h"
#include "support/random_scene.h"

#include <math.h>
#include <string.h>

enum { POINT_COUNT = 150 };

typedef struct closest_results {
    int32_t face[POINT_COUNT];
    double weights[POINT_COUNT][3], distance[POINT_COUNT];
} closest_results;

static bary_status query_closest(bary_context *query_context, const bary_mesh *mesh,
                                 double points[][3], closest_results *results) {
    return bary_closest(query_context, mesh, &(bary_array){points, POINT_COUNT, 3, BARY_FLOAT64, 0},
                        &(bary_hits){POINT_COUNT, 1, results->face, results->weights,
                                     .weight_type = BARY_FLOAT64, .distance = results->distance});
}

/* Points on vertices, on edges, and from 2^-16 to 2^23 scene units off the surface. */
static void generate_points(test_scene *scene, double points[][3]) {
    for (int i = 0; i < POINT_COUNT; i++) {
        const int32_t *face = scene->faces[random_below(&scene->seed, (int)scene->face_count)];
        const double *a = scene->positions[face[0]], *b = scene->positions[face[1]];
        double distance = i < 20 ? 0 : scene->unit * ldexp(1, random_below(&scene->seed, 40) - 16);
        for (int axis = 0; axis < 3; axis++) {
            points[i][axis] = a[axis] + (b[axis] - a[axis]) * (i % 4) / 4 +
                              distance * random_between(&scene->seed, -1, 1);
            points[i][axis] = fabs(points[i][axis]) < 1e100 ? points[i][axis] : 0;
        }
    }
}

/* No corner is in front of the plane through the closest point, normal to the query direction. */
static void check_nearest(const test_scene *scene, const double point[3],
                          const closest_results *results, int i) {
    long double corners[3][3], offset[3] = {0}, magnitude = 0;
    for (int n = 0; n < 9; n++) {
        const double *corner = scene->positions[scene->faces[results->face[i]][n / 3]];
        corners[n / 3][n % 3] = (long double)corner[n % 3] - point[n % 3];
        offset[n % 3] += results->weights[i][n / 3] * corners[n / 3][n % 3];
        magnitude = fmaxl(magnitude, fabsl(corners[n / 3][n % 3]));
    }
    long double squared = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
    assert_near(results->distance[i], (double)sqrtl(squared), (double)magnitude * 1e-11);
    for (int k = 0; k < 3; k++) {
        assert_true(results->weights[i][k] >= 0);
        assert_true(corners[k][0] * offset[0] + corners[k][1] * offset[1] +
                        corners[k][2] * offset[2] >=
                    squared - magnitude * magnitude * 1e-11);
    }
}

static void check_against_each_face(const bary_mesh *mesh, double points[][3],
                                    const closest_results *results) {
    for (size_t face = 0; face < mesh->face_count; face++) {
        bary_mesh single_face = {
            .positions = mesh->positions, .faces = mesh->faces + 3 * face, .face_count = 1};
        closest_results face_results;
        assert_ok(query_closest(context, &single_face, points, &face_results));
        for (int i = 0; i < POINT_COUNT; i++) {
            assert_false(face_results.distance[i] < results->distance[i] * (1 - 0x1p-50));
            if (results->face[i] == (int32_t)face)
                assert_near(face_results.distance[i], results->distance[i],
                            results->distance[i] * 0x1p-50);
            else if (results->distance[i] == 0 && (int32_t)face < results->face[i])
                assert_false(face_results.distance[i] == 0);
        }
    }
}

static void check_mesh(test_scene *scene, const bary_mesh *mesh) {
    double points[POINT_COUNT][3];
    closest_results results = {0}, actual = {0};
    generate_points(scene, points);
    assert_ok(query_closest(context, mesh, points, &results));
    for (int i = 0; i < POINT_COUNT; i++) {
        assert_in_range(results.face[i], 0, mesh->face_count - 1);
        check_nearest(scene, points[i], &results, i);
    }
    check_against_each_face(mesh, points, &results);
    bary_prepared *prepared;
    assert_ok(bary_prepare(context, mesh, &prepared));
    FOR_EACH_CONFIGURATION(configuration) {
        assert_ok(query_closest(context, configuration % 2 ? mesh : bary_prepared_mesh(prepared),
                                points, &actual));
        assert_memory_equal(&results, &actual, sizeof results);
    }
    bary_prepared_destroy(prepared);
}

/* Checks the scene in float64, and then rounded to float32. Frees `scene`. */
static void check_scene(test_scene *scene) {
    bary_mesh mesh = get_test_scene_mesh(scene);
    check_mesh(scene, &mesh);
    volatile float(*positions_f32)[3] = test_malloc(scene->vertex_count * sizeof *positions_f32);
    for (size_t i = 0; i < 3 * scene->vertex_count; i++) {
        positions_f32[i / 3][i % 3] = (float)scene->positions[i / 3][i % 3];
        scene->positions[i / 3][i % 3] = positions_f32[i / 3][i % 3];
    }
    mesh.positions = (bary_array){(void *)positions_f32, scene->vertex_count, 3, BARY_FLOAT32, 0};
    check_mesh(scene, &mesh);
    test_free((void *)positions_f32);
    free_test_scene(scene);
}

static void matches_reference_for_all_face_kinds_and_scales(void **state) {
    (void)state;
    for (int iteration = 0; iteration < 2 * FACE_KIND_COUNT; iteration++) {
        test_scene scene =
            create_test_scene((view_kind)(iteration % VIEW_COUNT), 64, 64, (uint64_t)iteration);
        add_random_faces(&scene, (face_kind)(iteration / 2), 100);
        add_height_field(&scene, 10, 9, 3);
        check_scene(&scene);
    }
}

/* Four levels deep, with faces whose sizes differ by 10^4. */
static void matches_reference_on_graded_surface(void **state) {
    (void)state;
    test_scene scene = create_test_scene(VIEW_PIXELS, 1, 1, 7);
    for (int row = 0; row <= 46; row++)
        for (int column = 0; column <= 46; column++) {
            double x = pow(1.23, column - 46), y = pow(1.23, row - 46);
            add_vertex(&scene, x + y, x - y, sin(2 * x) + y * y);
        }
    add_grid_faces(&scene, 46, 46);
    shuffle_faces(&scene);
    check_scene(&scene);
}

/* More faces tie than MAX_CANDIDATES. */
static void fan_apex_returns_lowest_face_index(void **state) {
    (void)state;
    test_scene scene = create_test_scene(VIEW_PIXELS, 1, 1, 8);
    add_vertex(&scene, 0.1, 0.2, 0.3);
    for (int i = 0; i <= 1500; i++)
        add_vertex(&scene, cos(i / 239.0), sin(i / 239.0), -1);
    for (int i = 1; i <= 1500; i++)
        add_face(&scene, i, 0, i + 1);
    shuffle_faces(&scene);
    double points[POINT_COUNT][3];
    for (int i = 0; i < POINT_COUNT; i++)
        memcpy(points[i], (double[3]){0.1, 0.2, 0.3 + i * i * i / 100.0}, sizeof points[i]);
    bary_mesh mesh = get_test_scene_mesh(&scene);
    closest_results results;
    assert_ok(query_closest(context, &mesh, points, &results));
    for (int i = 0; i < POINT_COUNT; i++) {
        assert_int_equal(results.face[i], 0);
        assert_memory_equal(results.weights[i], ((double[3]){0, 1, 0}), sizeof(double[3]));
    }
    free_test_scene(&scene);
}

static void reports_allocation_failures_and_invalid_indices(void **state) {
    (void)state;
    int32_t faces[3] = {0, 1, 2};
    bary_mesh mesh = {.positions = {(float[6]){0, 0, 1, 0, 0, 1}, 3, 2, BARY_FLOAT32, 0},
                      .faces = faces,
                      .face_count = 1};
    double points[POINT_COUNT][3] = {{0}};
    closest_results results;
    bool failed = true;
    for (long allocation_limit = 0; failed; allocation_limit++) {
        bary_context *new_context = bary_context_create();
        bary_set_threads(new_context, 1);
        fail_allocation_after(allocation_limit);
        bary_status status = query_closest(new_context, &mesh, points, &results);
        failed = reset_faults();
        assert_int_equal(status, failed ? BARY_OUT_OF_MEMORY : BARY_OK);
        bary_context_destroy(new_context);
    }
    faces[1] = -1;
    assert_fails(query_closest(context, &mesh, points, &results), BARY_INVALID_ARGUMENT,
                 "faces[0][1] is -1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_reference_for_all_face_kinds_and_scales),
        cmocka_unit_test(matches_reference_on_graded_surface),
        cmocka_unit_test(fan_apex_returns_lowest_face_index),
        cmocka_unit_test(reports_allocation_failures_and_invalid_indices),
    };
    return RUN_TESTS(tests);
}
