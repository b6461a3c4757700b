/* A fixture of screen-aligned quads, each with its own material, and an output image. */
#ifndef TESTS_RENDER_RENDER_FIXTURE_H
#define TESTS_RENDER_RENDER_FIXTURE_H

#include "support/configurations.h"
#include "support/srgb.h"

#include <string.h>

enum { MAX_QUADS = 16, MAX_IMAGE_SIZE = 150 };

static struct {
    float positions[4 * MAX_QUADS][3], uv[4 * MAX_QUADS][2];
    int32_t faces[2 * MAX_QUADS][3], face_material[2 * MAX_QUADS];
    bary_material materials[MAX_QUADS];
    bary_texture *textures[MAX_QUADS];
    int quad_count, texture_count;
    bary_mesh mesh;
    bary_camera camera;
    uint8_t pixels[MAX_IMAGE_SIZE][MAX_IMAGE_SIZE][4];
} fixture;

static inline int teardown_fixture(void **state) {
    (void)state;
    while (fixture.texture_count > 0)
        bary_texture_destroy(fixture.textures[--fixture.texture_count]);
    return 0;
}

#define fixture_test(test) cmocka_unit_test_teardown(test, teardown_fixture)

static inline void setup_fixture(int width, int height) {
    teardown_fixture(NULL);
    memset(&fixture, 0, sizeof fixture);
    fixture.camera = bary_camera_pixels(width, height);
}

/* Adds a front-facing quad that shows its whole texture upright. Returns its material, initialized
 * to the default. */
static inline bary_material *add_quad(float left, float top, float right, float bottom, float z) {
    int quad = fixture.quad_count++, first = 4 * quad;
    const float corners[4][3] = {
        {left, bottom, z}, {right, bottom, z}, {right, top, z}, {left, top, z}};
    memcpy(fixture.positions + first, corners, sizeof corners);
    memcpy(fixture.uv + first, (float[4][2]){{0, 0}, {1, 0}, {1, 1}, {0, 1}}, sizeof(float[4][2]));
    const int32_t faces[2][3] = {{first, first + 1, first + 2}, {first, first + 2, first + 3}};
    memcpy(fixture.faces + 2 * quad, faces, sizeof faces);
    fixture.face_material[2 * quad] = fixture.face_material[2 * quad + 1] = quad;
    fixture.materials[quad] = bary_default_material();
    fixture.mesh =
        (bary_mesh){.positions = {fixture.positions, (size_t)first + 4, 3, BARY_FLOAT32, 0},
                    .faces = (const int32_t *)fixture.faces,
                    .face_count = 2 * (size_t)fixture.quad_count,
                    .uv = {fixture.uv, (size_t)first + 4, 2, BARY_FLOAT32, 0},
                    .materials = fixture.materials,
                    .material_count = (size_t)fixture.quad_count,
                    .face_material = fixture.face_material};
    return &fixture.materials[quad];
}

static inline bary_material *set_blended_color(bary_material *material, float red, float green,
                                               float blue, float alpha) {
    memcpy(material->color, (float[4]){red, green, blue, alpha}, sizeof material->color);
    material->alpha_mode = BARY_ALPHA_BLEND;
    return material;
}

static inline const bary_texture *add_texture(const void *bytes, int width, int height,
                                              int channels) {
    bary_image image = {(void *)bytes, width, height, channels, BARY_UINT8, 0};
    assert_ok(bary_texture_create(context, &image, NULL, &fixture.textures[fixture.texture_count]));
    return fixture.textures[fixture.texture_count++];
}

static inline bary_image get_fixture_image(void) {
    return (bary_image){fixture.pixels, fixture.camera.width,    fixture.camera.height, 4,
                        BARY_UINT8,     sizeof fixture.pixels[0]};
}

static inline bary_status try_render(bary_render_options options) {
    bary_image image = get_fixture_image();
    return bary_render(context, &fixture.mesh, &fixture.camera, &options, &image);
}

static inline void render_fixture(bary_shading shading, int sample_count) {
    assert_ok(try_render((bary_render_options){.shading = shading, .samples = sample_count}));
}

#define assert_pixel(x, y, ...)                                                                    \
    assert_memory_equal(fixture.pixels[y][x], ((uint8_t[4]){__VA_ARGS__}), 4)

/* Asserts that a pixel's channel is the nearest sRGB byte to `linear`. */
#define assert_linear_channel(x, y, channel, linear)                                               \
    assert_near(fixture.pixels[y][x][channel], linear_to_srgb_byte(linear), 0.51)

#endif
