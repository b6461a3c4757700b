/* A surface that is stored once for each side shows its front copy in color images. */
#include "render_fixture.h"

enum { IMAGE_SIZE = 70, CENTER = IMAGE_SIZE / 2 };

/* Adds a square at depth `z`. The back copy is blue and the front copy red. With `other_diagonal`
 * its two triangles share the second and fourth corners. */
static bary_material *add_copy(bool is_front, bool other_diagonal, float z, float alpha) {
    int first = 4 * fixture.quad_count;
    int32_t(*faces)[3] = fixture.faces + 2 * fixture.quad_count;
    bary_material *material =
        set_blended_color(add_quad(0, 0, IMAGE_SIZE, IMAGE_SIZE, z), is_front, 0, !is_front, alpha);
    for (int face = 0; face < 2; face++)
        for (int k = 0; k < 3; k++)
            faces[face][is_front ? k : 2 - k] = first + (2 * face + k + other_diagonal) % 4;
    return material;
}

/* Tilts all the quads, and selects a perspective or orthographic camera. */
static void tilt_quads(bool perspective) {
    for (int i = 0; i < 4 * fixture.quad_count; i++) {
        float *position = fixture.positions[i];
        position[2] += 90 + 0.75F * position[0] + 0.25F * position[1];
        position[0] = 0.9F * position[0] + 0.01F * position[1] + 1.2345F;
        position[1] = 0.9F * position[1] + 2.3456F;
    }
    const double K[9] = {110, 0, 3, 0, 110, 2, 0, 0, 1}, pose[12] = {[0] = 1, [5] = 1, [10] = 1};
    if (perspective)
        assert_ok(bary_camera_opencv(context, K, pose, 3, IMAGE_SIZE, IMAGE_SIZE, &fixture.camera));
}

static void assert_no_blue(int expected_alpha) {
    for (int i = 0; i < IMAGE_SIZE * IMAGE_SIZE; i++) {
        assert_int_equal(fixture.pixels[i / IMAGE_SIZE][i % IMAGE_SIZE][2], 0);
        assert_in_range(fixture.pixels[i / IMAGE_SIZE][i % IMAGE_SIZE][3], 0, expected_alpha);
    }
    assert_pixel(CENTER, CENTER, 255, 0, 0, expected_alpha);
}

static void front_copy_wins_in_every_alpha_mode(void **state) {
    (void)state;
    static const uint8_t white_texel[2] = {255, 204};
    FOR_EACH_CONFIGURATION(configuration)
    for (int variant = 0; variant < 3 * 16; variant++) {
        bool front_first = variant & 1, other_diagonal = variant & 2;
        bary_alpha_mode mode = (bary_alpha_mode)(variant / 16);
        setup_fixture(IMAGE_SIZE, IMAGE_SIZE);
        for (int copy = 0; copy < 2; copy++) {
            bary_material *material = add_copy(front_first != copy, other_diagonal && copy, 1, 1);
            material->color_map.texture = add_texture(white_texel, 1, 1, 2);
            material->alpha_mode = mode;
        }
        tilt_quads(variant & 4);
        render_fixture(BARY_SHADING_UNLIT, variant & 8 ? 1 : 4);
        assert_no_blue(mode == BARY_ALPHA_BLEND ? 204 : 255);
    }
}

static void visibility_outputs_and_diagnostic_shading_keep_lowest_face(void **state) {
    (void)state;
    static int32_t faces[IMAGE_SIZE][IMAGE_SIZE];
    setup_fixture(IMAGE_SIZE, IMAGE_SIZE);
    add_copy(false, false, 1, 1);
    render_fixture(BARY_SHADING_FACES, 1);
    uint8_t expected[4];
    memcpy(expected, fixture.pixels[CENTER][3], sizeof expected);
    add_copy(true, false, 1, 1);
    render_fixture(BARY_SHADING_FACES, 1);
    assert_memory_equal(fixture.pixels[CENTER][3], expected, sizeof expected);
    bary_hits hits = {.width = IMAGE_SIZE, .height = IMAGE_SIZE, .face = (int32_t *)faces};
    assert_ok(bary_rasterize(context, &fixture.mesh, &fixture.camera, NULL, &hits));
    assert_in_range(faces[CENTER][3], 0, 1);
    assert_ok(try_render((bary_render_options){BARY_SHADING_UNLIT, .cull = BARY_CULL_FRONT}));
    assert_pixel(CENTER, CENTER, 0, 0, 255, 255);
}

/* 2 parts in 10^5 is twice the guaranteed depth resolution. */
static void nearer_back_face_still_wins(void **state) {
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        float back_alpha = variant & 1 ? 0.75F : 1, front_alpha = variant & 2 ? 0.5F : 1;
        setup_fixture(IMAGE_SIZE, IMAGE_SIZE);
        add_copy(true, false, 1.00002F, front_alpha);
        add_copy(false, true, 1, back_alpha);
        render_fixture(BARY_SHADING_UNLIT, 4);
        double red = (1 - back_alpha) * front_alpha;
        assert_linear_channel(CENTER, CENTER, 0, red / (red + back_alpha));
        assert_linear_channel(CENTER, CENTER, 2, back_alpha / (red + back_alpha));
    }
}

static void opaque_and_translucent_copies_are_ordered_by_facing(void **state) {
    (void)state;
    for (int variant = 0; variant < 8; variant++) {
        bool front_first = variant & 1, is_front_opaque = variant & 2;
        setup_fixture(IMAGE_SIZE, IMAGE_SIZE);
        for (int copy = 0; copy < 2; copy++) {
            bool is_front = front_first != copy;
            add_copy(is_front, copy && (variant & 4), 1, is_front == is_front_opaque ? 1 : 0.25F);
        }
        tilt_quads(true);
        render_fixture(BARY_SHADING_UNLIT, 4);
        assert_linear_channel(CENTER, CENTER, 0, is_front_opaque ? 1 : 0.25);
        assert_linear_channel(CENTER, CENTER, 2, is_front_opaque ? 0 : 0.75);
    }
}

static void alpha_tested_fronts_keep_lowest_face_beside_a_back_face(void **state) {
    (void)state;
    static const uint8_t white_texel[2] = {255, 204};
    setup_fixture(IMAGE_SIZE, IMAGE_SIZE);
    for (int copy = 0; copy < 2; copy++) {
        bary_material *material = set_blended_color(add_copy(true, false, 2, 1), !copy, 0, copy, 1);
        material->color_map.texture = add_texture(white_texel, 1, 1, 2);
        material->alpha_mode = BARY_ALPHA_MASK;
    }
    set_blended_color(add_quad(4, 0, 0, 4, 1), 0, 1, 0, 1);
    render_fixture(BARY_SHADING_UNLIT, 4);
    assert_pixel(1, 1, 0, 255, 0, 255);
    assert_no_blue(255);
}

static void back_copy_shows_through_alpha_tested_front(void **state) {
    (void)state;
    setup_fixture(IMAGE_SIZE, IMAGE_SIZE);
    add_copy(false, false, 1, 1);
    add_copy(true, false, 1, 0.25F)->alpha_mode = BARY_ALPHA_MASK;
    render_fixture(BARY_SHADING_UNLIT, 4);
    assert_pixel(CENTER, CENTER, 0, 0, 255, 255);
}

/* 20 surfaces are 40 layers, which exceeds the depth peeling limit. */
static void deep_translucent_surfaces_blend_once_each(void **state) {
    (void)state;
    enum { SURFACE_COUNT = 20 };
    float positions[SURFACE_COUNT][3][3];
    int32_t faces[SURFACE_COUNT][2][3], face_material[SURFACE_COUNT][2];
    setup_fixture(IMAGE_SIZE, IMAGE_SIZE);
    add_copy(false, false, 1, 0.1F);
    add_copy(true, false, 1, 0.1F);
    for (int surface_index = 0; surface_index < SURFACE_COUNT; surface_index++) {
        float z = 1 + (float)surface_index;
        memcpy(positions[surface_index], (float[3][3]){{0, 0, z}, {0, 200, z}, {200, 0, z}},
               sizeof *positions);
        for (int k = 0; k < 3; k++)
            faces[surface_index][0][2 - k] = faces[surface_index][1][k] = 3 * surface_index + k;
        face_material[surface_index][0] = 0, face_material[surface_index][1] = 1;
    }
    fixture.mesh.positions = (bary_array){positions, 3 * SURFACE_COUNT, 3, BARY_FLOAT32, 0};
    fixture.mesh.faces = (int32_t *)faces, fixture.mesh.face_count = 2 * SURFACE_COUNT;
    fixture.mesh.face_material = (int32_t *)face_material;
    fixture.mesh.uv = (bary_array){0};
    render_fixture(BARY_SHADING_UNLIT, 4);
    assert_no_blue((int)round(255 * (1 - pow(0.9, SURFACE_COUNT))));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(front_copy_wins_in_every_alpha_mode),
        fixture_test(visibility_outputs_and_diagnostic_shading_keep_lowest_face),
        fixture_test(nearer_back_face_still_wins),
        fixture_test(opaque_and_translucent_copies_are_ordered_by_facing),
        fixture_test(alpha_tested_fronts_keep_lowest_face_beside_a_back_face),
        fixture_test(back_copy_shows_through_alpha_tested_front),
        fixture_test(deep_translucent_surfaces_blend_once_each),
    };
    return RUN_TESTS(tests);
}
