#include "render_fixture.h"
#include "support/faults.h"
#include "support/frames.h"
#include "support/random.h"

static void edge_has_partial_alpha_and_no_dark_fringe(void **state) {
    (void)state;
    setup_fixture(4, 1);
    add_quad(0, 0, 2.5F, 1, 1);
    for (int sample_count = 1; sample_count <= 4; sample_count += 3) {
        render_fixture(BARY_SHADING_UNLIT, sample_count);
        int edge = sample_count == 4 ? 255 : 0;
        assert_pixel(1, 0, 255, 255, 255, 255);
        assert_pixel(2, 0, edge, edge, edge, edge ? 128 : 0);
        assert_pixel(3, 0, 0, 0, 0, 0);
        assert_pixel(4, 0, 0, 0, 0, 0); /* beyond the image width */
    }
}

static void samples_are_at_the_standard_positions(void **state) {
    (void)state;
    static const int columns[4] = {1, 3, 0, 2}; /* of each row of a pixel's 4 x 4 cells */
    for (int cell = 0; cell < 16; cell++) {
        int column = cell % 4, row = cell / 4;
        setup_fixture(66, 66);
        float left = 64 + (float)column / 4, top = 63 + (float)row / 4;
        add_quad(left + 0.1F, top + 0.1F, left + 0.15F, top + 0.15F, 1);
        render_fixture(BARY_SHADING_UNLIT, 0);
        assert_int_equal(fixture.pixels[63][64][3], columns[row] == column ? 64 : 0);
    }
}

static void coverage_sums_to_disc_area_without_seams(void **state) {
    (void)state;
    enum { SEGMENT_COUNT = 700, RADIUS = 61 };
    test_scene disc = create_test_scene(VIEW_PIXELS, MAX_IMAGE_SIZE, MAX_IMAGE_SIZE, 0);
    add_vertex(&disc, 70.3, 75.8, 1);
    for (int k = 0; k < SEGMENT_COUNT; k++) {
        add_vertex(&disc, 70.3 + RADIUS * cos(2 * M_PI * k / SEGMENT_COUNT),
                   75.8 + RADIUS * sin(2 * M_PI * k / SEGMENT_COUNT), 1);
        add_face(&disc, 0, 1 + k, 1 + (k + 1) % SEGMENT_COUNT);
    }
    setup_fixture(MAX_IMAGE_SIZE, MAX_IMAGE_SIZE);
    fixture.mesh = get_test_scene_mesh(&disc);
    render_fixture(BARY_SHADING_UNLIT, 4);
    double area = 0;
    for (int y = 0; y < MAX_IMAGE_SIZE; y++)
        for (int x = 0; x < MAX_IMAGE_SIZE; x++) {
            area += round(fixture.pixels[y][x][3] / 63.75) / 4;
            if (hypot(x + 0.5 - 70.3, y + 0.5 - 75.8) < RADIUS - 0.5)
                assert_pixel(x, y, 255, 255, 255, 255);
        }
    assert_near(area, M_PI * RADIUS * RADIUS, 8); /* 1 part in 1500 */
    free_test_scene(&disc);
}

static void composites_over_color_image_or_output(void **state) {
    (void)state;
    static uint8_t background_pixels[70][70][3];
    memset(background_pixels, 90, sizeof background_pixels);
    background_pixels[69][69][2] = 7;
    setup_fixture(70, 70);
    set_blended_color(add_quad(0, 0, 1.5F, 1, 1), 1, 0, 0, 1);
    bary_render_options options = {.shading = BARY_SHADING_UNLIT, .background = {0, 0, 255, 51}};
    assert_ok(try_render(options));
    assert_pixel(69, 69, 0, 0, 255, 51);
    assert_int_equal(fixture.pixels[0][1][3], 153);
    assert_linear_channel(1, 0, 0, 0.5 / 0.6);
    assert_linear_channel(1, 0, 2, 0.1 / 0.6);

    options.background_image = (bary_image){background_pixels, 70, 70, 3, BARY_UINT8, 0};
    assert_ok(try_render(options));
    assert_pixel(69, 69, 90, 90, 7, 255);
    assert_linear_channel(1, 0, 1, srgb_byte_to_linear(90) / 2);

    int green = fixture.pixels[0][1][1];
    options.background_image = get_fixture_image();
    assert_ok(try_render(options));
    assert_pixel(69, 69, 90, 90, 7, 255);
    assert_linear_channel(1, 0, 1, srgb_byte_to_linear(green) / 2);
}

static void lighting_is_two_sided_for_any_normal_direction(void **state) {
    (void)state;
    int gray = 0;
    for (int variant = 0; variant < 6; variant++) {
        float z = (float)(variant % 3 - 1),
              normals[4][3] = {{0, 0, z}, {0, 0, z}, {0, 0, z}, {0, 0, z}};
        setup_fixture(2, 2);
        add_quad(variant < 3 ? 0 : 2, 0, variant < 3 ? 2 : 0, 2, 1);
        fixture.mesh.normals = (bary_array){normals, 4, 3, BARY_FLOAT32, 0};
        render_fixture(BARY_SHADING_LIT, 4);
        gray = variant ? gray : fixture.pixels[0][0][0];
        assert_pixel(1, 1, gray, gray, gray, 255);
    }
    assert_in_range(gray, 190, 240);
    assert_ok(try_render((bary_render_options){.cull = BARY_CULL_BACK}));
    assert_pixel(1, 1, 0, 0, 0, 0);
}

/* The first pixel's weights are 5/8, 1/8 and 1/4. */
static void interpolates_colors_in_linear_space(void **state) {
    (void)state;
    static const float corners[3][2] = {{0, 0}, {4, 0}, {0, 2}};
    static const uint8_t bytes[3][3] = {{255, 0, 255}, {255, 255, 0}, {255, 128, 0}};
    static const float floats[3][4] = {{1, 0, 1, 1}, {1, 1, 0, 1}, {1, 128 / 255.0F, 0, 1}};
    const bary_array color_arrays[] = {{bytes, 3, 3, BARY_UINT8, 0},
                                       {floats, 3, 4, BARY_FLOAT32, 0}};
    const int32_t face[3] = {0, 1, 2};
    setup_fixture(4, 2);
    for (size_t k = 0; k < COUNT_OF(color_arrays); k++) {
        fixture.mesh = (bary_mesh){.positions = {corners, 3, 2, BARY_FLOAT32, 0},
                                   .faces = face,
                                   .face_count = 1,
                                   .colors = color_arrays[k]};
        render_fixture(BARY_SHADING_UNLIT, 4);
        assert_linear_channel(0, 0, 1, 0.125 + srgb_byte_to_linear(128) / 4);
        assert_linear_channel(0, 0, 2, 0.625);
    }
    render_fixture(BARY_SHADING_WEIGHTS, 4);
    assert_pixel(0, 0, 159, 32, 64, 255);
}

static void colors_round_to_nearest_srgb_byte(void **state) {
    (void)state;
    for (int byte = 0; byte < 256; byte++) {
        setup_fixture(1, 1);
        set_blended_color(add_quad(0, 0, 1, 1, 1), (float)srgb_byte_to_linear(byte - 0.49),
                          (float)srgb_byte_to_linear(byte), (float)srgb_byte_to_linear(byte + 0.49),
                          1);
        render_fixture(BARY_SHADING_UNLIT, 1);
        assert_pixel(0, 0, byte, byte, byte, 255);
    }
}

/* Each sample has its own triangle, so the tile's face count exceeds the face table's capacity. */
static void pixel_averages_four_different_faces(void **state) {
    (void)state;
    enum { IMAGE_SIZE = 40, FACE_COUNT = 4 * IMAGE_SIZE * IMAGE_SIZE };
    static const float offsets[4][2] = {{3, 1}, {7, 3}, {1, 5}, {5, 7}}; /* in eighths of a pixel */
    static float positions[FACE_COUNT][3][2];
    static int32_t faces[FACE_COUNT][3];
    static uint8_t colors[FACE_COUNT][3][3];
    uint64_t seed = 6;
    for (int face = 0; face < FACE_COUNT; face++) {
        int column = face / 4 % IMAGE_SIZE, row = face / 4 / IMAGE_SIZE,
            gray = random_below(&seed, 256);
        for (int k = 0; k < 3; k++) {
            positions[face][k][0] =
                (float)column + (offsets[face % 4][0] + (k == 2 ? 1 : -0.5F)) / 8;
            positions[face][k][1] = (float)row + (offsets[face % 4][1] + (k == 1 ? 1 : -0.4F)) / 8;
            faces[face][k] = 3 * face + k;
        }
        memset(colors[face], gray, sizeof colors[face]);
    }
    FOR_EACH_CONFIGURATION(configuration) {
        setup_fixture(IMAGE_SIZE, IMAGE_SIZE);
        fixture.mesh = (bary_mesh){.positions = {positions, 3 * FACE_COUNT, 2, BARY_FLOAT32, 0},
                                   .faces = (int32_t *)faces,
                                   .face_count = FACE_COUNT,
                                   .colors = {colors, 3 * FACE_COUNT, 3, BARY_UINT8, 0}};
        render_fixture(BARY_SHADING_UNLIT, 4);
        for (int pixel = 0; pixel < IMAGE_SIZE * IMAGE_SIZE; pixel++) {
            double sum = 0;
            for (int sample = 0; sample < 4; sample++)
                sum += srgb_byte_to_linear(colors[4 * pixel + sample][0][0]);
            int row = pixel / IMAGE_SIZE;
            assert_linear_channel(pixel % IMAGE_SIZE, row, 0, sum / 4);
        }
    }
}

static void wire_width_is_independent_of_face_size(void **state) {
    (void)state;
    for (int width = 20; width < MAX_IMAGE_SIZE; width *= 7) {
        setup_fixture(width, 60);
        add_quad(0, 0, width, 60, 1);
        render_fixture(BARY_SHADING_WIRE, 1);
        double interior = srgb_byte_to_linear(fixture.pixels[10][5][0]);
        assert_near(srgb_byte_to_linear(fixture.pixels[10][0][0]) / interior, 1 - 0.75, 0.05);
        assert_memory_equal(fixture.pixels[10][1], fixture.pixels[10][5], 4);
    }
}

static test_scene setup_random_scene(view_kind view) {
    test_scene scene = create_test_scene(view, 90, 70, view);
    add_height_field(&scene, 12, 9, 6);
    add_random_faces(&scene, FACES_GENERIC, 4);
    add_random_faces(&scene, FACES_FEW_PIXELS, 90);
    setup_fixture(90, 70);
    fixture.mesh = get_test_scene_mesh(&scene);
    fixture.camera = scene.camera;
    return scene;
}

static void normals_shading_matches_bary_normals(void **state) {
    (void)state;
    static float normals[70][90][3];
    for (view_kind view = 0; view < VIEW_COUNT; view++) {
        test_scene scene = setup_random_scene(view);
        bary_hits hits = draw_scene(&scene);
        assert_ok(
            bary_normals(context, &hits, &fixture.mesh, &fixture.camera, (float *)normals, 0));
        render_fixture(BARY_SHADING_NORMALS, 1);
        for (int i = 0; i < 70 * 90 * 3; i++) {
            int k = i % 3, x = i / 3 % 90, y = i / 3 / 90;
            if (hits.face[i / 3] >= 0)
                assert_near(fixture.pixels[y][x][k],
                            127.5 + (k ? -127.5 : 127.5) * normals[y][x][k], 0.6);
        }
        free_hits(&hits);
        free_test_scene(&scene);
    }
}

static void shading_hits_matches_rendered_image(void **state) {
    (void)state;
    static float linear[70][90][4], uv[1000][2];
    static uint8_t texels[16 * 16 * 3], encoded[70][90][4];
    uint64_t seed = 5;
    for (size_t i = 0; i < 2 * COUNT_OF(uv); i++) {
        uv[i / 2][i % 2] = (float)random_between(&seed, 0, 1);
        texels[i % sizeof texels] = (uint8_t)(60 + random_below(&seed, 190));
    }
    FOR_EACH_CONFIGURATION(configuration)
    for (bary_shading shading = 0; shading <= BARY_SHADING_WIRE; shading++) {
        test_scene scene = setup_random_scene((view_kind)(configuration % VIEW_COUNT));
        bary_material material = bary_default_material();
        material.color_map.texture = add_texture(texels, 16, 16, 3);
        fixture.mesh.uv = (bary_array){uv, scene.vertex_count, 2, BARY_FLOAT32, 0};
        fixture.mesh.materials = &material, fixture.mesh.material_count = 1;
        bary_hits hits = draw_scene(&scene);
        assert_ok(bary_shade(context, &hits, &fixture.mesh, shading, &fixture.camera,
                             (float *)linear, 0));
        assert_ok(bary_to_srgb(context, &(bary_array){linear, 70 * 90, 4, BARY_FLOAT32, 0},
                               (uint8_t *)encoded));
        render_fixture(shading, 1);
        for (int i = 0; i < 70 * 90 * 4; i++) {
            int k = i % 4, x = i / 4 % 90, y = i / 4 / 90;
            assert_near(encoded[y][x][k], fixture.pixels[y][x][k], 2);
        }
        free_hits(&hits);
        free_test_scene(&scene);
    }
}

static void shades_arbitrary_hits_without_a_camera(void **state) {
    (void)state;
    static const uint8_t two_texels[2][4] = {{200, 100, 50, 51}, {1, 2, 3, 255}};
    int32_t faces[3] = {0, -1, 0};
    double weights[3][3] = {{0.75, 0.25, 0}, {0}, {0.25, 0.5, 0.25}};
    bary_hits hits = {
        .width = 3, .height = 1, .face = faces, .weights = weights, .weight_type = BARY_FLOAT64};
    float actual[3][4];
    setup_fixture(1, 1);
    set_blended_color(add_quad(0, 0, 1, 1, 1), 1, 0.5F, 1, 1)->color_map.texture =
        add_texture(two_texels, 2, 1, 4);
    assert_ok(
        bary_shade(context, &hits, &fixture.mesh, BARY_SHADING_UNLIT, NULL, (float *)actual, 0));
    for (int k = 0; k < 4; k++) {
        double factor = fixture.materials[0].color[k];
        assert_near(actual[0][k], k < 3 ? factor * srgb_byte_to_linear(two_texels[0][k]) : 0.2,
                    1e-6);
        assert_true(actual[1][k] == 0);
        assert_near(actual[2][k], k < 3 ? factor * srgb_byte_to_linear(two_texels[1][k]) : 1, 1e-6);
    }
    assert_fails(
        bary_shade(context, &hits, &fixture.mesh, BARY_SHADING_LIT, NULL, (float *)actual, 0),
        BARY_INVALID_ARGUMENT, "need a camera");
    faces[2] = 2;
    assert_fails(
        bary_shade(context, &hits, &fixture.mesh, BARY_SHADING_UNLIT, NULL, (float *)actual, 0),
        BARY_INVALID_ARGUMENT, "hits.face[0][2] is 2");
}

static void reports_invalid_arguments(void **state) {
    (void)state;
    setup_fixture(4, 3);
    bary_image small_image = {fixture.pixels, 4, 2, 4, BARY_UINT8, 0};
    assert_fails(bary_render(context, &fixture.mesh, &fixture.camera, NULL, &small_image),
                 BARY_INVALID_ARGUMENT, "image is 4x2, but the camera's image is 4x3");
    assert_fails(try_render((bary_render_options){.background_image = small_image}),
                 BARY_INVALID_ARGUMENT, "background is 4x2");
    assert_fails(try_render((bary_render_options){.samples = 2}), BARY_INVALID_ARGUMENT,
                 "samples is 2");
    assert_fails(try_render((bary_render_options){.shading = (bary_shading)6}),
                 BARY_INVALID_ARGUMENT, "shading is 6");
}

static void handles_each_allocation_failure(void **state) {
    (void)state;
    setup_fixture(100, 100);
    add_quad(0, 0, 100, 100, 1);
    bary_image image = get_fixture_image();
    for (long allocation_count = 0, allocation_failed = true; allocation_failed;
         allocation_count++) {
        bary_context *new_context = bary_context_create();
        bary_set_threads(new_context, 2);
        fail_allocation_after(allocation_count);
        bary_status status = bary_render(new_context, &fixture.mesh, &fixture.camera, NULL, &image);
        allocation_failed = reset_faults();
        assert_true(status == BARY_OK ? fixture.pixels[99][99][3] == 255
                                      : allocation_failed && status == BARY_OUT_OF_MEMORY);
        bary_context_destroy(new_context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(edge_has_partial_alpha_and_no_dark_fringe),
        fixture_test(samples_are_at_the_standard_positions),
        fixture_test(coverage_sums_to_disc_area_without_seams),
        fixture_test(composites_over_color_image_or_output),
        fixture_test(lighting_is_two_sided_for_any_normal_direction),
        fixture_test(interpolates_colors_in_linear_space),
        fixture_test(colors_round_to_nearest_srgb_byte),
        fixture_test(pixel_averages_four_different_faces),
        fixture_test(wire_width_is_independent_of_face_size),
        fixture_test(normals_shading_matches_bary_normals),
        fixture_test(shading_hits_matches_rendered_image),
        fixture_test(shades_arbitrary_hits_without_a_camera),
        fixture_test(reports_invalid_arguments),
        fixture_test(handles_each_allocation_failure),
    };
    return RUN_TESTS(tests);
}
