#include "render_fixture.h"
#include "support/random.h"

static int32_t faces[MAX_IMAGE_SIZE][MAX_IMAGE_SIZE];
static float depth[MAX_IMAGE_SIZE][MAX_IMAGE_SIZE];

static bary_status try_rasterize(void) {
    bary_hits hits = {.width = (size_t)fixture.camera.width,
                      .height = (size_t)fixture.camera.height,
                      .face = (int32_t *)faces,
                      .depth = (float *)depth,
                      .pitch = MAX_IMAGE_SIZE};
    return bary_rasterize(context, &fixture.mesh, &fixture.camera, NULL, &hits);
}

/* Uses two sizes, because small and large faces are rasterized by different code. */
static void discarded_fragment_occludes_nothing_and_writes_no_depth(void **state) {
    (void)state;
    static const uint8_t red_and_transparent[8] = {255, 0, 0, 255, 0, 255, 0, 0};
    FOR_EACH_CONFIGURATION(configuration)
    for (int variant = 0; variant < 6; variant++) {
        int width = variant < 3 ? 2 : 140, height = width / 2;
        setup_fixture(width, height);
        bary_material *front = add_quad(0, 0, width, height, 1);
        front->color_map = (bary_sampler){add_texture(red_and_transparent, 2, 1, 4),
                                          .filter = BARY_FILTER_NEAREST};
        front->alpha_mode = (bary_alpha_mode)(variant % 3);
        set_blended_color(add_quad(0, 0, width, height, 3), 0, 0, 1, 1);
        assert_ok(try_rasterize());
        render_fixture(BARY_SHADING_UNLIT, 4);
        for (int i = 0; i < width * height; i++) {
            int x = i % width, y = i / width;
            bool is_transparent = x >= width / 2,
                 is_discarded = is_transparent && front->alpha_mode == BARY_ALPHA_MASK;
            bool ignores_alpha = front->alpha_mode == BARY_ALPHA_OPAQUE;
            assert_true(depth[y][x] == (is_discarded ? 3 : 1) && faces[y][x] / 2 == is_discarded);
            assert_pixel(x, y, 255 * !is_transparent, 255 * (is_transparent && ignores_alpha),
                         255 * (is_transparent && !ignores_alpha), 255);
        }
    }
}

static void alpha_test_uses_mip_level_0(void **state) {
    (void)state;
    static const uint8_t opaque_center_texels[6] = {255, 0, 255, 255, 255, 0};
    setup_fixture(1, 1);
    bary_material *quad = add_quad(0, 0, 1, 1, 1);
    quad->color_map.texture = add_texture(opaque_center_texels, 3, 1, 2);
    quad->alpha_mode = BARY_ALPHA_MASK;
    assert_ok(try_rasterize());
    render_fixture(BARY_SHADING_UNLIT, 1);
    assert_true(faces[0][0] >= 0);
    assert_pixel(0, 0, 255, 255, 255, 255);
}

/* The quads' edges lie between sample columns, and their depths may be equal. */
static void add_random_quads(uint64_t *seed) {
    for (int quad = 0; quad < MAX_QUADS; quad++) {
        float values[7];
        for (int k = 0; k < 7; k++)
            values[k] = (float)random_below(seed, 280) / 4;
        bary_material *material =
            add_quad(values[0], 0, values[0] + values[1], quad % 4 ? 70 : 3, floorf(values[2] / 8));
        set_blended_color(material, values[3] / 70, values[4] / 70, values[5] / 70,
                          quad % 5 ? values[6] / 70 : 1);
    }
}

/* Adds a quarter of one sample's color, composited back to front. At equal depths the lower face
 * index is in front. */
static void accumulate_sample(double x, int y, double sum[4]) {
    double composited[4] = {0};
    for (int z = 9; z >= 0; z--)
        for (int quad = MAX_QUADS - 1; quad >= 0; quad--) {
            const float *bottom_left = fixture.positions[4 * quad],
                        *color = fixture.materials[quad].color;
            bool covers = bottom_left[2] == (float)z && x > bottom_left[0] &&
                          x < fixture.positions[4 * quad + 1][0] && (float)y < bottom_left[1];
            for (int k = 0; covers && k < 4; k++)
                composited[k] += color[3] * ((k < 3 ? color[k] : 1) - composited[k]);
        }
    for (int k = 0; k < 4; k++)
        sum[k] += composited[k] / 4;
}

static void translucent_faces_blend_in_depth_order(void **state) {
    (void)state;
    uint64_t seed = 4;
    FOR_EACH_CONFIGURATION(configuration) {
        setup_fixture(100, 70);
        add_random_quads(&seed);
        render_fixture(BARY_SHADING_UNLIT, 4);
        for (int i = 0; i < 100 * 70; i++) {
            int x = i % 100, y = i / 100;
            double sum[4] = {0};
            for (int sample = 0; sample < 4; sample++)
                accumulate_sample(x + 0.125 + 0.25 * sample, y, sum);
            assert_near(fixture.pixels[y][x][3], 255 * sum[3], 0.51);
            for (int k = 0; k < 3 && sum[3] > 0; k++)
                assert_linear_channel(x, y, k, sum[k] / sum[3]);
        }
    }
}

static void vertex_alpha_applies_unless_all_zero(void **state) {
    (void)state;
    for (int alpha = 0; alpha < 256; alpha += 51) {
        uint8_t colors[4][4];
        for (int k = 0; k < 4; k++)
            memcpy(colors[k], (uint8_t[4]){10, 100, 200, (uint8_t)alpha}, 4);
        setup_fixture(3, 3);
        add_quad(0, 0, 3, 3, 1);
        fixture.mesh.material_count = 0;
        fixture.mesh.colors = (bary_array){colors, 4, 4, BARY_UINT8, 0};
        render_fixture(BARY_SHADING_UNLIT, 4);
        assert_pixel(1, 1, 10, 100, 200, alpha ? alpha : 255);
    }
}

static void single_sided_back_face_occludes_only_in_visibility_outputs(void **state) {
    (void)state;
    setup_fixture(3, 1);
    set_blended_color(add_quad(2, 0, 0, 1, 1), 1, 0, 0, 1)->single_sided = true;
    set_blended_color(add_quad(2, 0, 3, 1, 1), 0, 0, 1, 1)->single_sided = true;
    set_blended_color(add_quad(1, 0, 3, 1, 2), 0, 1, 0, 1)->single_sided = true;
    render_fixture(BARY_SHADING_UNLIT, 4);
    assert_pixel(0, 0, 255, 0, 0, 255);
    assert_pixel(1, 0, 0, 255, 0, 255);
    assert_pixel(2, 0, 0, 0, 255, 255);
    assert_ok(try_rasterize());
    assert_true(depth[0][0] == 1 && depth[0][1] == 1 && depth[0][2] == 1);
}

static void reports_invalid_materials(void **state) {
    (void)state;
    static const int32_t uv_faces[6] = {0, 1, 2, 0, 2, 4};
    const bary_render_options default_options = {0};
    setup_fixture(4, 4);
    bary_material *quad = add_quad(0, 0, 4, 4, 1);
    quad->color_map.texture = add_texture((uint8_t[2]){255, 200}, 1, 1, 2);
    quad->alpha_mode = BARY_ALPHA_MASK;
    fixture.face_material[1] = -1;
    assert_fails(try_render(default_options), BARY_INVALID_ARGUMENT, "face_material[1] is -1");
    fixture.face_material[1] = 0;
    fixture.mesh.uv_faces = uv_faces;
    assert_fails(try_render(default_options), BARY_INVALID_ARGUMENT, "uv_faces[1][2] is 4");
    assert_fails(try_rasterize(), BARY_INVALID_ARGUMENT, "uv_faces[1][2] is 4");
    fixture.mesh.emission_uv = (bary_array){fixture.uv, 3, 2, BARY_FLOAT32, 0};
    assert_fails(try_render(default_options), BARY_INVALID_ARGUMENT,
                 "emission_uv has 3 rows, but uv has 4");
    quad->color_map.filter = (bary_filter)3;
    assert_fails(try_render(default_options), BARY_INVALID_ARGUMENT,
                 "materials[0].color_map.filter is 3");
    quad->color[1] = NAN;
    assert_fails(try_render(default_options), BARY_INVALID_ARGUMENT,
                 "materials[0].color must be finite");
}

static void alpha_equal_to_cutoff_passes(void **state) {
    (void)state;
    static const uint8_t gray_and_alpha[4] = {9, 255, 9, 254};
    setup_fixture(2, 1);
    bary_material *quad = add_quad(0, 0, 2, 1, 1);
    quad->color_map =
        (bary_sampler){add_texture(gray_and_alpha, 2, 1, 2), .filter = BARY_FILTER_NEAREST};
    quad->alpha_mode = BARY_ALPHA_MASK;
    quad->alpha_cutoff = 1;
    assert_ok(try_rasterize());
    assert_true(faces[0][0] >= 0 && faces[0][1] == -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(discarded_fragment_occludes_nothing_and_writes_no_depth),
        fixture_test(alpha_test_uses_mip_level_0),
        fixture_test(translucent_faces_blend_in_depth_order),
        fixture_test(vertex_alpha_applies_unless_all_zero),
        fixture_test(single_sided_back_face_occludes_only_in_visibility_outputs),
        fixture_test(reports_invalid_materials),
        fixture_test(alpha_equal_to_cutoff_passes),
    };
    return RUN_TESTS(tests);
}
