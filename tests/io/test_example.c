#include "support/testing.h"

#include <bary/io.h>

/* Fails if a face is wound inward, or a normal is not the tube's. */
static void test_normals_match_computed_vertex_normals(void **state) {
    (void)state;
    bary_model *model;
    assert_ok(bary_example(context, &model));
    const bary_mesh *mesh = &model->mesh;
    assert_true(mesh->uv.count && mesh->colors.count && !mesh->normal_faces);
    assert_non_null(mesh->materials[0].color_map.texture);
    /* Euler's formula for a closed surface with one hole. */
    assert_int_equal(mesh->face_count, 2 * mesh->positions.count);

    float(*expected)[3] = test_calloc(mesh->positions.count, sizeof *expected);
    assert_ok(bary_vertex_normals(context, mesh, (float *)expected));
    const float *actual = mesh->normals.data;
    for (size_t row = 0; row < mesh->positions.count; row++)
        for (int k = 0; k < 3; k++)
            assert_near(actual[3 * row + k], expected[row][k], 0.05);
    test_free(expected);
    bary_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_normals_match_computed_vertex_normals)};
    return RUN_TESTS(tests);
}
