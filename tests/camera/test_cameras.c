#include "support/configurations.h"
#include "support/random.h"

#include <math.h>
#include <string.h>

static const double identity[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

static void project_point(const bary_camera *camera, const double point[3], double projected[3]) {
    assert_ok(bary_camera_project(context, camera, &(bary_array){point, 1, 3, BARY_FLOAT64, 0},
                                  projected));
}

static void assert_projects_to(const bary_camera *camera, const double point[3], double x, double y,
                               double depth) {
    double projected[3];
    project_point(camera, point, projected);
    assert_near(projected[0], x, 1e-9);
    assert_near(projected[1], y, 1e-9);
    assert_near(projected[2], depth, 1e-9);
}

static void opencv_adds_half_a_pixel(void **state) {
    (void)state;
    const double K[9] = {100, 0, 3.5, 0, 50, 2.5, 0, 0, 1},
                 transposed[9] = {100, 0, 0, 0, 50, 0, 3.5, 2.5, 1};
    const double pose[12] = {0, -2, 0, 4, 2, 0, 0, -2, 0, 0, 2, -6};
    bary_camera camera;
    double projected[3];
    assert_ok(bary_camera_opencv(context, K, pose, 3, 8, 6, &camera));
    assert_projects_to(&camera, (double[]){2, 1, 13}, 14, 8, 20);
    bary_camera_position(&camera, projected);
    assert_memory_equal(projected, ((double[]){1, 2, 3}), sizeof projected);
    project_point(&camera, (double[]){0, 0, 0}, projected);
    assert_true(isnan(projected[0]) && isnan(projected[1]) && projected[2] == -6);
    assert_fails(bary_camera_opencv(context, transposed, pose, 3, 8, 6, &camera),
                 BARY_INVALID_ARGUMENT, "transposed");
}

/* glFrustum and glOrtho of left -1, right 3, bottom -2, top 1, near 2 and far 10. */
static void opengl_maps_its_volume_to_the_image(void **state) {
    (void)state;
    double frustum[16] = {1, 0, 0.5, 0, 0, 4.0 / 3, -1.0 / 3, 0, 0, 0, -1.5, -5, 0, 0, -1, 0};
    const double box[16] = {0.5, 0, 0, -0.5, 0, 2.0 / 3, 0, 1.0 / 3, 0, 0, -0.25, -1.5, 0, 0, 0, 1};
    bary_camera camera;
    for (int orthographic = 0; orthographic < 2; orthographic++) {
        assert_ok(
            bary_camera_opengl(context, orthographic ? box : frustum, identity, 40, 30, &camera));
        assert_int_equal(camera.orthographic, orthographic);
        assert_projects_to(&camera, (double[]){-1, 1, -2}, 0, 0, 2);
        assert_projects_to(&camera, (double[]){3, -2, -2}, 40, 30, 2);
        assert_near(camera.near_plane, 2, 1e-12);
        assert_near(camera.far_plane, 10, 1e-12);
    }
    frustum[10] = -1;
    frustum[11] = -4;
    assert_ok(bary_camera_opengl(context, frustum, identity, 40, 30, &camera));
    assert_true(camera.near_plane == 2 && camera.far_plane == INFINITY);
    frustum[8] = 0.5;
    assert_fails(bary_camera_opengl(context, frustum, identity, 40, 30, &camera),
                 BARY_INVALID_ARGUMENT, "projection[2][0] is 0.5");
}

static void a_transposed_frustum_is_rejected(void **state) {
    (void)state;
    const double column_major[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1.5, -1, 0, 0, -5, 0};
    bary_camera camera;
    assert_fails(bary_camera_opengl(context, column_major, identity, 40, 30, &camera),
                 BARY_INVALID_ARGUMENT, "is it transposed?");
}

static bary_camera make_opengl_camera(double n, double f, bool orthographic, bool is_float32) {
    double P[16] = {[0] = 1, [5] = 1, [14] = orthographic ? 0 : -1, [15] = orthographic};
    P[10] = (orthographic ? 2 : f + n) / (n - f);
    P[11] = (orthographic ? f + n : 2 * f * n) / (n - f);
    for (int i = 0; is_float32 && i < 16; i++)
        P[i] = (float)P[i];
    bary_camera camera;
    assert_ok(bary_camera_opengl(context, P, identity, 4, 4, &camera));
    return camera;
}

static void opengl_planes_stay_inclusive_despite_rounding(void **state) {
    (void)state;
    static const double planes[][2] = {{0.1, 10}, {1, 100}, {0.05, 50}, {2, 5}, {0.1, 100}};
    for (size_t i = 0; i < 4 * sizeof planes / sizeof *planes; i++) {
        double n = planes[i / 4][0], f = planes[i / 4][1];
        bary_camera camera = make_opengl_camera(n, f, i & 1, i & 2);
        assert_true(camera.near_plane == n && camera.far_plane == f);
        n *= sqrt(2), f *= sqrt(3);
        camera = make_opengl_camera(n, f, i & 1, i & 2);
        assert_true(camera.near_plane <= n && camera.far_plane >= f);
        assert_near(camera.near_plane / n, 1, i & 2 ? 1e-3 : 1e-11);
        assert_near(camera.far_plane / f, 1, i & 2 ? 1e-3 : 1e-11);
    }
}

static void look_at_orients_the_up_vector(void **state) {
    (void)state;
    bary_look_at_options options = {.eye = {0, 0, 5}, .fov = 90};
    bary_camera camera;
    assert_ok(bary_camera_look_at(context, &options, 200, 100, &camera));
    assert_projects_to(&camera, (double[]){5, 5, 0}, 150, 0, 5);
    options.up[2] = 1;
    assert_ok(bary_camera_look_at(context, &options, 200, 100, &camera));
    assert_projects_to(&camera, (double[]){5, 5, 0}, 150, 0, 5);
    options.fov = 180;
    assert_fails(bary_camera_look_at(context, &options, 8, 8, &camera), BARY_INVALID_ARGUMENT,
                 "fov is 180");
    options.target[2] = 5;
    assert_fails(bary_camera_look_at(context, &options, 8, 8, &camera), BARY_INVALID_ARGUMENT,
                 "eye and target are both (0, 0, 5)");
}

enum { POINT_COUNT = 3 * 19 };
static double points[POINT_COUNT][3];
static int32_t faces[POINT_COUNT];
static const bary_mesh random_mesh = {.positions = {points, POINT_COUNT, 3, BARY_FLOAT64, 0},
                                      .faces = faces,
                                      .face_count = POINT_COUNT / 3};

static void randomize_points(uint64_t *seed, const double sides[3], double offset) {
    for (int i = 0; i < POINT_COUNT; i++) {
        faces[i] = i;
        for (int k = 0; k < 3; k++)
            points[i][k] = offset + sides[k] * random_between(seed, 0, 1);
    }
}

/* Left, right, top and bottom, as fractions of the image size. */
static void measure_margins(const bary_camera *camera, double margins[4]) {
    double projected[POINT_COUNT][3];
    assert_ok(bary_camera_project(context, camera, &random_mesh.positions, projected[0]));
    margins[0] = margins[1] = margins[2] = margins[3] = 1;
    for (int i = 0; i < POINT_COUNT; i++) {
        assert_true(projected[i][2] > 0);
        const double x = projected[i][0] / camera->width, y = projected[i][1] / camera->height;
        const double distances[4] = {x, 1 - x, y, 1 - y};
        for (int k = 0; k < 4; k++)
            margins[k] = fmin(margins[k], distances[k]);
    }
}

static double get_min_margin(const double margins[4]) {
    return fmin(fmin(margins[0], margins[1]), fmin(margins[2], margins[3]));
}

/* Returns the minimum depth, as a fraction of the points' depth range. */
static double compute_clearance(const bary_camera *camera) {
    double min_depth = INFINITY, max_depth = 0, projected[3];
    for (int i = 0; i < POINT_COUNT; i++) {
        project_point(camera, points[i], projected);
        min_depth = fmin(min_depth, projected[2]);
        max_depth = fmax(max_depth, projected[2]);
    }
    return min_depth / (max_depth - min_depth);
}

static void fit_is_tight_and_centered(void **state) {
    (void)state;
    static const double shapes[][4] = {{1, 1, 1, 0},          {9, 0, 2, 5.4e6},   {0, 3, 1, -4},
                                       {1e-30, 2e-30, 1e-30}, {1e30, 1e29, 1e30}, {1, 0.2, 0.2}};
    uint64_t seed = 1;
    for (int iteration = 0; iteration < 1200; iteration++) {
        randomize_points(&seed, shapes[iteration % 6], shapes[iteration % 6][3]);
        bary_fit_options options = {.azimuth = 15 * random_below(&seed, 24),
                                    .elevation = 30 * random_below(&seed, 7) - 90,
                                    .up = (bary_up)random_below(&seed, 2),
                                    .orthographic = random_below(&seed, 3) == 0};
        bary_camera camera;
        double margins[4];
        assert_ok(bary_camera_fit(context, &random_mesh, 100 + random_below(&seed, 900),
                                  100 + random_below(&seed, 900), &options, &camera));
        measure_margins(&camera, margins);
        /* Both limits hold, and one of them is reached. */
        assert_near(fmin(get_min_margin(margins) - 0.04, compute_clearance(&camera) - 0.05), 0,
                    1e-5);
        assert_near(margins[0], margins[1], 0.005);
        assert_near(margins[2], margins[3], 0.005);
    }
}

static void points_and_needles_are_in_view(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int iteration = 0; iteration < 4; iteration++) {
        randomize_points(&seed, (double[]){0, 0, iteration % 2}, 7);
        bary_camera camera;
        double margins[4];
        assert_ok(bary_camera_fit(context, &random_mesh, 64, 32,
                                  &(bary_fit_options){.orthographic = iteration / 2}, &camera));
        measure_margins(&camera, margins);
        assert_near(get_min_margin(margins), 0.5, 1e-9);
    }
}

static void named_views_lie_on_their_axes(void **state) {
    (void)state;
    static const struct {
        const char *name;
        double eye[2][3];
    } views[] = {{"front", {{0, 0, 9}, {0, -9, 0}}}, {"back", {{0, 0, -9}, {0, 9, 0}}},
                 {"left", {{-9, 0, 0}, {-9, 0, 0}}}, {"right", {{9, 0, 0}, {9, 0, 0}}},
                 {"top", {{0, 9, 0}, {0, 0, 9}}},    {"bottom", {{0, -9, 0}, {0, 0, -9}}}};
    uint64_t seed = 3;
    randomize_points(&seed, (double[]){0, 0, 0}, 0);
    bary_fit_options options = {.distance = 9};
    for (size_t i = 0; i < 2 * COUNT_OF(views); i++) {
        bary_camera camera;
        double eye[3];
        options.up = (bary_up)(i % 2);
        assert_ok(bary_named_view(context, views[i / 2].name, &options));
        assert_ok(bary_camera_fit(context, &random_mesh, 8, 8, &options, &camera));
        bary_camera_position(&camera, eye);
        assert_memory_equal(eye, views[i / 2].eye[i % 2], sizeof eye);
        assert_true(i >= 8 || camera.world_to_camera[1][1 + i % 2] == -1);
    }
    assert_fails(bary_named_view(context, "side", &options), BARY_INVALID_ARGUMENT, "\"side\"");
}

static void turntable_distance_is_tight(void **state) {
    (void)state;
    uint64_t seed = 4;
    for (int iteration = 0; iteration < 8; iteration++) {
        randomize_points(&seed, (double[]){3, 1, 2}, 10);
        bary_fit_options options = {.elevation = 25 * iteration - 90,
                                    .up = (bary_up)(iteration % 2),
                                    .orthographic = iteration % 3 == 0};
        int width = iteration % 4 < 2 ? 300 : 100;
        assert_ok(bary_turntable_distance(context, &random_mesh, width, 200, &options,
                                          &options.distance));
        double min_margin = 1, margins[4];
        for (int azimuth = 0; azimuth < 360; azimuth++) {
            bary_camera camera;
            options.azimuth = azimuth;
            assert_ok(bary_camera_fit(context, &random_mesh, width, 200, &options, &camera));
            measure_margins(&camera, margins);
            min_margin = fmin(min_margin, get_min_margin(margins));
        }
        assert_near(min_margin, 0.04, 1e-4);
    }
}

static void bounds_count_only_corners_of_finite_faces(void **state) {
    (void)state;
    enum { FACE_COUNT = 40001 };
    static int32_t indices[FACE_COUNT][3];
    const float positions[][3] = {{1, 1, 1},   {-1, 2, 0},  {4, -5, 6},      {99, 9, 9},
                                  {0, NAN, 0}, {-50, 0, 0}, {0, 0, INFINITY}};
    memcpy(indices[7], (int32_t[]){0, 3, 4}, sizeof indices[0]);
    memcpy(indices[8], (int32_t[]){6, 3, 0}, sizeof indices[0]);
    indices[20000][1] = 1;
    indices[FACE_COUNT - 1][2] = 2;
    bary_mesh mesh = {.positions = {positions, 7, 3, BARY_FLOAT32, 0},
                      .faces = indices[0],
                      .face_count = FACE_COUNT};
    double bounds[2][3];
    FOR_EACH_CONFIGURATION(configuration) {
        assert_ok(bary_mesh_bounds(context, &mesh, bounds));
        assert_memory_equal(bounds, ((double[]){-1, -5, 0, 4, 2, 6}), sizeof bounds);
    }
    indices[9][1] = 7;
    assert_fails(bary_mesh_bounds(context, &mesh, bounds), BARY_INVALID_ARGUMENT,
                 "faces[9][1] is 7");
    mesh.face_count = 0;
    assert_ok(bary_mesh_bounds(context, &mesh, bounds));
    assert_true(bounds[0][0] == INFINITY && bounds[1][2] == -INFINITY);
    assert_fails(bary_camera_fit(context, &mesh, 8, 8, NULL, &(bary_camera){0}),
                 BARY_INVALID_ARGUMENT, "no faces");
}

static void normalizer_applies_to_points_or_camera(void **state) {
    (void)state;
    uint64_t seed = 5;
    randomize_points(&seed, (double[]){2, 8, 3}, 100);
    double matrix[16], transformed[POINT_COUNT][3], bounds[2][3], projected[3];
    assert_ok(bary_mesh_normalizer(context, &random_mesh, matrix));
    bary_mesh normalized = random_mesh;
    normalized.positions.data = transformed;
    bary_camera camera;
    assert_ok(
        bary_camera_look_at(context, &(bary_look_at_options){.eye = {1, 2, 3}}, 9, 9, &camera));
    bary_camera composed = bary_camera_compose(&camera, matrix);
    FOR_EACH_CONFIGURATION(configuration) {
        memset(transformed, 0, sizeof transformed);
        assert_ok(bary_transform_points(context, matrix, &random_mesh.positions, transformed[0]));
        assert_ok(bary_mesh_bounds(context, &normalized, bounds));
        for (int k = 0; k < 3; k++)
            assert_near(bounds[0][k], -bounds[1][k], 1e-13);
        assert_near(bounds[1][1], 0.5, 1e-13);
        for (int i = 0; i < POINT_COUNT; i++) {
            project_point(&camera, transformed[i], projected);
            assert_projects_to(&composed, points[i], projected[0], projected[1], projected[2]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opencv_adds_half_a_pixel),
        cmocka_unit_test(opengl_maps_its_volume_to_the_image),
        cmocka_unit_test(a_transposed_frustum_is_rejected),
        cmocka_unit_test(opengl_planes_stay_inclusive_despite_rounding),
        cmocka_unit_test(look_at_orients_the_up_vector),
        cmocka_unit_test(fit_is_tight_and_centered),
        cmocka_unit_test(points_and_needles_are_in_view),
        cmocka_unit_test(named_views_lie_on_their_axes),
        cmocka_unit_test(turntable_distance_is_tight),
        cmocka_unit_test(bounds_count_only_corners_of_finite_faces),
        cmocka_unit_test(normalizer_applies_to_points_or_camera),
    };
    return RUN_TESTS(tests);
}
