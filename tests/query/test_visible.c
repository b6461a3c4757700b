/* bary_visible() against a brute-force reference, and on cases with known results. */
#include "support/configurations.h"
#include "support/faults.h"
#include "support/random.h"
#include "support/random_scene.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 64, HEIGHT = 48, POINT_COUNT = 1001 };

typedef enum expected_result { NOT_VISIBLE, VISIBLE, AMBIGUOUS } expected_result;

static void transform_to_camera(const bary_camera *camera, const double world[3],
                                long double result[3]) {
    for (int k = 0; k < 3; k++) {
        const double *row = camera->world_to_camera[k];
        result[k] = row[3];
        for (int axis = 0; axis < 3; axis++)
            result[k] += (long double)row[axis] * world[axis];
    }
}

static long double compute_triple_product(const long double *a, const long double *b,
                                          const long double *c) {
    return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/* Solves p - distance * ray = a + u * (b - a) + v * (c - a) by Cramer's rule, in camera space. */
static expected_result test_face_occlusion(const test_scene *scene, const int32_t face[3],
                                           const long double p[3]) {
    long double corners[3][3], ab[3], ac[3], ap[3], ray[3];
    for (int k = 0; k < 3; k++)
        transform_to_camera(&scene->camera, scene->positions[face[k]], corners[k]);
    for (int k = 0; k < 3; k++) {
        ab[k] = corners[1][k] - corners[0][k];
        ac[k] = corners[2][k] - corners[0][k];
        ap[k] = p[k] - corners[0][k];
        ray[k] = scene->camera.orthographic ? k == 2 : p[k] / p[2];
    }
    long double determinant = compute_triple_product(ab, ac, ray),
                distance = compute_triple_product(ab, ac, ap) / determinant;
    long double u = compute_triple_product(ap, ac, ray) / determinant,
                v = compute_triple_product(ab, ap, ray) / determinant;
    long double min_weight = fminl(fminl(u, v), 1 - u - v),
                relative_distance = distance / fabsl(p[2]);
    long double near_distance = (p[2] - distance - scene->camera.near_plane) / scene->unit;
    if (!isfinite(distance) || min_weight < -1e-5 || relative_distance < 1e-6 ||
        near_distance < -1e-5)
        return VISIBLE;
    return min_weight > 1e-5 && relative_distance >= 1e-5 && near_distance > 1e-5 ? NOT_VISIBLE
                                                                                  : AMBIGUOUS;
}

static expected_result compute_reference_visibility(const test_scene *scene,
                                                    const double point[3]) {
    const bary_camera *camera = &scene->camera;
    long double p[3];
    transform_to_camera(camera, point, p);
    long double w = camera->orthographic ? 1 : p[2];
    long double x = (camera->K[0][0] * p[0] + camera->K[0][1] * p[1]) / w + camera->K[0][2] + 0.5;
    long double y = camera->K[1][1] * p[1] / w + camera->K[1][2] + 0.5;
    if (!(x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT && p[2] >= camera->near_plane &&
          p[2] <= camera->far_plane))
        return NOT_VISIBLE;
    expected_result result = VISIBLE;
    for (size_t face = 0; face < scene->face_count && result != NOT_VISIBLE; face++) {
        expected_result face_result = test_face_occlusion(scene, scene->faces[face], p);
        result = face_result == VISIBLE ? result : face_result;
    }
    return result;
}

static void fill_scene(test_scene *scene, double points[POINT_COUNT][3]) {
    scene->camera.near_plane = scene->seed % 2 ? 2 * scene->unit : 0;
    scene->camera.far_plane = 8.5 * scene->unit;
    add_height_field(scene, 12, 11, 7);
    add_random_faces(scene, FACES_GENERIC, 6);
    add_random_faces(scene, FACES_FEW_PIXELS, 100);
    add_random_faces(scene, FACES_SLIVERS, 20);
    add_random_faces(scene, FACES_AROUND_CAMERA, 2);
    size_t vertex_count = scene->vertex_count;
    add_face(scene, 0, 1, add_vertex(scene, NAN, 0, 0));
    add_face(scene, 0, 20, 20);
    for (size_t i = 0; i < POINT_COUNT; i++) {
        double x = random_between(&scene->seed, -4, WIDTH + 4);
        double y = random_between(&scene->seed, -4, HEIGHT + 4);
        int32_t vertex = add_screen_vertex(scene, x, y, random_between(&scene->seed, -1, 9));
        memcpy(points[i], scene->positions[i < vertex_count ? i : (size_t)vertex],
               sizeof points[i]);
    }
}

static void matches_brute_force_in_every_configuration(void **state) {
    (void)state;
    static double points[POINT_COUNT][3];
    const bary_array queries = {points, POINT_COUNT, 3, BARY_FLOAT64, 0};
    int counts[3] = {0};
    for (int iteration = 0; iteration < 2 * VIEW_COUNT; iteration++) {
        test_scene scene = create_test_scene(iteration / 2, WIDTH, HEIGHT, 0);
        scene.seed = (uint64_t)iteration;
        fill_scene(&scene, points);
        bary_mesh mesh = get_test_scene_mesh(&scene);
        bool visible[POINT_COUNT], actual[POINT_COUNT];
        assert_ok(bary_visible(context, &mesh, &scene.camera, &queries, visible));
        for (size_t i = 0; i < POINT_COUNT; i++) {
            expected_result expected = compute_reference_visibility(&scene, points[i]);
            assert_true(expected == AMBIGUOUS || visible[i] == (expected == VISIBLE));
            counts[expected]++;
        }
        FOR_EACH_CONFIGURATION(configuration) {
            assert_ok(bary_visible(context, &mesh, &scene.camera, &queries, actual));
            assert_memory_equal(visible, actual, sizeof visible);
        }
        free_test_scene(&scene);
    }
    assert_true(counts[VISIBLE] > POINT_COUNT && counts[NOT_VISIBLE] > POINT_COUNT &&
                counts[AMBIGUOUS] < 20);
}

/* Each point is on the ray through a vertex or an edge of a grid mesh, within double rounding. */
static void occlusion_is_watertight(void **state) {
    (void)state;
    static double points[POINT_COUNT][3];
    for (view_kind view = 0; view < VIEW_COUNT; view++) {
        test_scene scene = create_test_scene(view, WIDTH, HEIGHT, 5);
        for (int k = 0; k < 33 * 25; k++)
            add_screen_vertex(&scene, k % 33 * 4 - 32, floor(k / 33.0) * 4 - 24, 2 + k % 7 * 0.1);
        add_grid_faces(&scene, 32, 24);
        for (int k = 0; k < POINT_COUNT; k++) {
            int32_t vertex = add_screen_vertex(&scene, k % 32 * 2, k / 32 % 24 * 2, 4);
            memcpy(points[k], scene.positions[vertex], sizeof points[k]);
        }
        bary_mesh mesh = get_test_scene_mesh(&scene);
        bool visible[POINT_COUNT], expected[POINT_COUNT] = {false};
        assert_ok(bary_visible(context, &mesh, &scene.camera,
                               &(bary_array){points, POINT_COUNT, 3, BARY_FLOAT64, 0}, visible));
        assert_memory_equal(visible, expected, sizeof visible);
        free_test_scene(&scene);
    }
}

static const float corners[3][3] = {{0, 0, 1}, {4, 0, 1}, {0, 4, 1}};
static const float query_points[5][4] = {
    {1, 1, 1}, {2, 2, 2}, {3, 3, 2}, {1, 1, 0}, {1, 1, -INFINITY}};
static const bary_array strided_points = {query_points, 5, 3, BARY_FLOAT32, sizeof query_points[0]};

static bary_mesh create_triangle_mesh(const int32_t faces[3]) {
    return (bary_mesh){
        .positions = {corners, 3, 3, BARY_FLOAT32, 0}, .faces = faces, .face_count = 1};
}

static void reports_each_allocation_failure(void **state) {
    (void)state;
    const int32_t faces[3] = {0, 1, 2};
    bary_mesh mesh = create_triangle_mesh(faces);
    bary_camera camera = bary_camera_pixels(4, 4);
    bool visible[5], failed = true;
    for (long allocation_limit = 0; failed; allocation_limit++) {
        bary_context *new_context = bary_context_create();
        fail_allocation_after(allocation_limit);
        bary_status status = bary_visible(new_context, &mesh, &camera, &strided_points, visible);
        failed = reset_faults();
        assert_int_equal(status, failed ? BARY_OUT_OF_MEMORY : BARY_OK);
        bary_context_destroy(new_context);
    }
    assert_memory_equal(visible, ((bool[]){true, false, true, true, false}), sizeof visible);
}

static void errors_name_invalid_arguments(void **state) {
    (void)state;
    const int32_t faces[3] = {0, 1, 3};
    bary_mesh mesh = create_triangle_mesh(faces);
    bary_camera camera = bary_camera_pixels(4, 4);
    bool visible[5];
    const bary_status expected_status = BARY_INVALID_ARGUMENT;
    assert_fails(bary_visible(context, &mesh, &camera, &strided_points, visible), expected_status,
                 "faces");
    assert_fails(bary_visible(context, &mesh, NULL, &strided_points, visible), expected_status,
                 "camera");
    assert_fails(bary_visible(context, &mesh, &camera, NULL, visible), expected_status, "points");
    assert_fails(bary_visible(context, &mesh, &camera, &strided_points, NULL), expected_status,
                 "visible");
}

static void rejects_an_invalid_material_index_that_no_ray_reaches(void **state) {
    (void)state;
    const int32_t faces[3] = {0, 1, 2}, face_material[1] = {7};
    const float point_behind_camera[3] = {1, 1, -INFINITY};
    const bary_material cutout = {.alpha_mode = BARY_ALPHA_MASK, .alpha_cutoff = 0.5F};
    bary_mesh mesh = create_triangle_mesh(faces);
    mesh.materials = &cutout;
    mesh.material_count = 1;
    mesh.face_material = face_material;
    bary_camera camera = bary_camera_pixels(4, 4);
    bary_array points = {point_behind_camera, 1, 3, BARY_FLOAT32, 0};
    bool visible;
    assert_fails(bary_visible(context, &mesh, &camera, &points, &visible), BARY_INVALID_ARGUMENT,
                 "face_material");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_brute_force_in_every_configuration),
        cmocka_unit_test(occlusion_is_watertight),
        cmocka_unit_test(reports_each_allocation_failure),
        cmocka_unit_test(errors_name_invalid_arguments),
        cmocka_unit_test(rejects_an_invalid_material_index_that_no_ray_reaches),
    };
    return RUN_TESTS(tests);
}
