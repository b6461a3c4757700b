#include "support/configurations.h"
#include "support/random.h"

#include <math.h>
#include <string.h>

static const int32_t one_face[3] = {0, 1, 2};
static const double corners[3][3] = {{-1, -1, 2}, {1, -1, 2}, {0, 1, 2}};

static void assert_direction(const float actual[3], double x, double y, double z) {
    double length = fmax(sqrt(x * x + y * y + z * z), 1e-300);
    assert_near(actual[0], x / length, 1e-6);
    assert_near(actual[1], y / length, 1e-6);
    assert_near(actual[2], z / length, 1e-6);
}

static bary_mesh make_triangle(const float *normals) {
    return (bary_mesh){.positions = {corners, 3, 3, BARY_FLOAT64, 0},
                       .faces = one_face,
                       .face_count = 1,
                       .normals = {normals, normals ? 3 : 0, 3, BARY_FLOAT32, 0}};
}

/* Checks the normal at the point (0, 0, 2) of `corners`, and at an empty sample beside it. */
static void assert_normal(bary_mesh mesh, const bary_camera *camera, double x, double y, double z) {
    bary_hits hits = {2, 1, (int32_t[]){-1, 0}, (float[]){0, 0, 0, 0.25F, 0.25F, 0.5F},
                      .weight_type = BARY_FLOAT32};
    float out[2][2][3];
    FOR_EACH_CONFIGURATION(configuration) {
        assert_ok(bary_normals(context, &hits, &mesh, camera, out[configuration > 0][0], 0));
        assert_memory_equal(out[configuration > 0], out[0], sizeof out[0]);
    }
    assert_direction(out[0][0], 0, 0, 0);
    assert_direction(out[0][1], x, y, z);
}

static void faces_are_flat_unless_every_corner_has_a_normal(void **state) {
    (void)state;
    assert_normal(make_triangle(NULL), NULL, 0, 0, 1);
    assert_normal(make_triangle((float[]){1, 0, 0, 0, 1, 0, 0, 0, 1}), NULL, 1, 1, 2);
    assert_normal(make_triangle((float[]){1, 0, 0, 0, 0, 0, 0, 1, 0}), NULL, 0, 0, 1);
    assert_normal(make_triangle((float[]){1, 0, 0, NAN, 0, 0, 0, 1, 0}), NULL, 0, 0, 1);
    assert_normal(make_triangle((float[]){1, 0, 0, 1, 0, 0, -1, 0, 0}), NULL, 0, 0, 1);
    bary_mesh tiny = make_triangle(NULL);
    tiny.positions.data = (double[]){1e-60, 0, 0, 0, 1e-60, 0, 0, 0, 1e-60};
    assert_normal(tiny, NULL, 1, 1, 1);
}

static void camera_space_normals_face_the_camera(void **state) {
    (void)state;
    bary_camera camera;
    bary_look_at_options look_at = {.eye = {0, 0, 9}, .target = {0, 0, 2}};
    assert_ok(bary_camera_look_at(context, &look_at, 8, 8, &camera));
    assert_normal(make_triangle((float[]){1, 0, 0, 0, 1, 0, 0, 0, 1}), &camera, 1, -1, -2);
    look_at.eye[2] = -9;
    assert_ok(bary_camera_look_at(context, &look_at, 8, 8, &camera));
    assert_normal(make_triangle(NULL), &camera, 0, 0, -1);
    assert_normal(make_triangle((float[]){1, 0, 0, 0, 1, 0, 0, 0, 1}), &camera, 1, 1, -2);

    /* Seen from +x, the normal (-1, 0, 1) points away from the camera, and must keep pointing out
     * of the face. */
    look_at = (bary_look_at_options){.eye = {4, 0, 5}, .target = {0, 0, 2}};
    assert_ok(bary_camera_look_at(context, &look_at, 8, 8, &camera));
    assert_normal(make_triangle((float[]){-1, 0, 1, -1, 0, 1, -1, 0, 1}), &camera, -7, 0, -1);

    /* Doubling z takes the plane x + z = 0 to 2x + z = 0. */
    camera = bary_camera_pixels(8, 8);
    camera.world_to_camera[2][2] = 2;
    assert_normal(make_triangle((float[]){1, 0, 1, 1, 0, 1, 1, 0, 1}), &camera, -2, 0, -1);
}

static void reports_out_of_range_indices(void **state) {
    (void)state;
    const float normals[9] = {0};
    float out[9];
    int32_t face = 0;
    bary_hits hits = {1, 1, &face, (float[]){1, 0, 0}, .weight_type = BARY_FLOAT32};
    bary_mesh mesh = make_triangle(normals);
    const bary_status invalid = BARY_INVALID_ARGUMENT;
    mesh.normal_faces = (int32_t[]){0, -3, 0};
    assert_fails(bary_normals(context, &hits, &mesh, NULL, out, 0), invalid,
                 "normal_faces[0][1] is -3");
    mesh.normal_faces = one_face;
    mesh.faces = (int32_t[]){0, 1, 3};
    assert_fails(bary_normals(context, &hits, &mesh, NULL, out, 0), invalid, "faces[0][2] is 3");
    assert_fails(bary_vertex_normals(context, &mesh, out), invalid, "faces[0][2] is 3");
    face = 4;
    assert_fails(bary_normals(context, &hits, &mesh, NULL, out, 0), invalid,
                 "hits.face[0][0] is 4");
}

enum { VERTEX_COUNT = 20003, FACE_COUNT = 30001 };
static float positions[VERTEX_COUNT][3], vertex_normals[2][VERTEX_COUNT][3];
static int32_t faces[FACE_COUNT][3];
static double sums[VERTEX_COUNT][3];

static void accumulate_face_area(const int32_t face[3]) {
    double area[3] = {0};
    for (int k = 0; k < 3; k++) {
        const float *p = positions[face[k]], *q = positions[face[(k + 1) % 3]];
        for (int i = 0; i < 3; i++)
            area[i] +=
                (double)p[(i + 1) % 3] * q[(i + 2) % 3] - (double)p[(i + 2) % 3] * q[(i + 1) % 3];
    }
    for (int i = 0; i < 9 && !isnan(area[0] + area[1]); i++)
        sums[face[i / 3]][i % 3] += area[i % 3];
}

static void vertex_normals_are_area_weighted(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 3 * VERTEX_COUNT; i++)
        positions[i / 3][i % 3] = i % 1000 ? (float)random_between(&seed, -1, 1) : NAN;
    for (int face = 0; face < FACE_COUNT; face++) {
        for (int k = 0; k < 3; k++)
            faces[face][k] = random_below(&seed, VERTEX_COUNT / 3) * 3 + k;
        accumulate_face_area(faces[face]);
    }
    const bary_mesh mesh = {.positions = {positions, VERTEX_COUNT, 3, BARY_FLOAT32, 0},
                            .faces = faces[0],
                            .face_count = FACE_COUNT};
    FOR_EACH_CONFIGURATION(configuration) {
        memset(vertex_normals[configuration > 0], 1, sizeof vertex_normals[0]);
        assert_ok(bary_vertex_normals(context, &mesh, vertex_normals[configuration > 0][0]));
        assert_memory_equal(vertex_normals[configuration > 0], vertex_normals[0],
                            sizeof vertex_normals[0]);
    }
    for (int i = 0; i < VERTEX_COUNT; i++)
        assert_direction(vertex_normals[0][i], sums[i][0], sums[i][1], sums[i][2]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faces_are_flat_unless_every_corner_has_a_normal),
        cmocka_unit_test(camera_space_normals_face_the_camera),
        cmocka_unit_test(reports_out_of_range_indices),
        cmocka_unit_test(vertex_normals_are_area_weighted),
    };
    return RUN_TESTS(tests);
}
