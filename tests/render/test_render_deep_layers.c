/* Many nearly transparent layers, which use the A-buffer instead of depth peeling. */
#include "render/render_fixture.h"
#include "support/faults.h"
#include "support/random.h"

enum { LAYER_COUNT = 150, WIDTH = 70, HEIGHT = 12, DEPTH_COUNT = 40, OPAQUE_LAYER = 7 };

/* Each layer is a triangle that covers the image to the right of its vertical edge. */
static float corners[LAYER_COUNT][3][3];
static int32_t faces[LAYER_COUNT][3], face_material[LAYER_COUNT];
static bary_material materials[LAYER_COUNT];

static void setup_random_layers(uint64_t *seed) {
    setup_fixture(WIDTH, HEIGHT);
    for (int i = 0; i < LAYER_COUNT; i++) {
        float left = (float)random_below(seed, 4 * WIDTH) / 4;
        float z = i == OPAQUE_LAYER ? DEPTH_COUNT - 5 : (float)random_below(seed, DEPTH_COUNT);
        memcpy(corners[i], (float[3][3]){{left, -99, z}, {left, 99, z}, {999, 0, z}},
               sizeof corners[i]);
        materials[i] = bary_default_material();
        set_blended_color(&materials[i], (float)(i % 2), (float)(i % 3) / 2, z / DEPTH_COUNT,
                          i == OPAQUE_LAYER ? 1 : 0.03F);
        face_material[i] = i;
        for (int k = 0; k < 3; k++)
            faces[i][k] = 3 * i + k;
    }
    fixture.mesh = (bary_mesh){.positions = {corners, (size_t)3 * LAYER_COUNT, 3, BARY_FLOAT32, 0},
                               .faces = (const int32_t *)faces,
                               .face_count = LAYER_COUNT,
                               .materials = materials,
                               .material_count = LAYER_COUNT,
                               .face_material = face_material};
}

/* Composites front to back. At equal depths the lower face index is in front. */
static void accumulate_sample(double x, double transmittance, double sum[4]) {
    for (int z = 0; z < DEPTH_COUNT; z++)
        for (int i = 0; i < LAYER_COUNT; i++) {
            if (corners[i][0][2] != (float)z || x < corners[i][0][0])
                continue;
            const float *color = materials[i].color;
            for (int k = 0; k < 4; k++)
                sum[k] += transmittance * color[3] * (k < 3 ? color[k] : 1);
            transmittance *= 1 - color[3];
        }
}

static void check_column(int x, int sample_count) {
    double sum[4] = {0};
    for (int sample = 0; sample < sample_count; sample++)
        accumulate_sample(x + (sample + 0.5) / sample_count, 1.0 / sample_count, sum);
    for (int y = 0; y < HEIGHT; y++) {
        assert_near(fixture.pixels[y][x][3], 255 * sum[3], 0.51);
        for (int k = 0; k < 3 && sum[3] > 0; k++)
            assert_linear_channel(x, y, k, sum[k] / sum[3]);
    }
}

static void all_layers_blend_in_depth_order(void **state) {
    (void)state;
    uint64_t seed = 9;
    FOR_EACH_CONFIGURATION(configuration)
    for (int sample_count = 1; sample_count <= 4; sample_count += 3) {
        setup_random_layers(&seed);
        render_fixture(BARY_SHADING_UNLIT, sample_count);
        for (int x = 0; x < WIDTH; x++)
            check_column(x, sample_count);
    }
}

static void handles_each_allocation_failure(void **state) {
    (void)state;
    uint64_t seed = 1;
    setup_random_layers(&seed);
    render_fixture(BARY_SHADING_UNLIT, 1);
    for (long allocation_count = 0, allocation_failed = true; allocation_failed;
         allocation_count++) {
        fail_allocation_after(allocation_count);
        bary_status status =
            try_render((bary_render_options){.shading = BARY_SHADING_UNLIT, .samples = 1});
        allocation_failed = reset_faults();
        assert_true(status == BARY_OK || (allocation_failed && status == BARY_OUT_OF_MEMORY));
        if (status == BARY_OK)
            check_column(WIDTH - 1, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(all_layers_blend_in_depth_order),
        fixture_test(handles_each_allocation_failure),
    };
    return RUN_TESTS(tests);
}
