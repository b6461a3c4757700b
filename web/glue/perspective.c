/* Part 3: a textured square, made of ABC and BCD, drawn with each kind of weights. */
#include "glue.h"

enum { WIDTH = 640, HEIGHT = 480, PIXELS = WIDTH * HEIGHT };

static const float corners[4][2] = {{-1, -1}, {1, -1}, {-1, 1}, {1, 1}};
static const int32_t faces[6] = {0, 1, 2, 1, 2, 3};
static float uv[4][2];
static bary_texture *texture;
static bary_camera camera;
static const bary_mesh square = {.positions = {corners, 4, 2, BARY_FLOAT32, 0},
                                 .faces = faces,
                                 .face_count = 2,
                                 .uv = {uv, 4, 2, BARY_FLOAT32, 0}};

/* The first has screen-space weights, and the second perspective-correct ones. */
static struct side {
    int32_t face[PIXELS];
    float weights[PIXELS][3];
} sides[2];

static bary_hits get_side_hits(int side, size_t first, size_t width, size_t height) {
    return (bary_hits){.width = width,
                       .height = height,
                       .face = sides[side].face + first,
                       .weights = sides[side].weights + first};
}

void EXPORT(set_texture)(uint8_t *pixels, int side) {
    bary_image image = {pixels, side, side, 4, BARY_UINT8, 0};
    CHECK(bary_texture_create(demo_context, &image, NULL, &texture));
}

/* Emits each corner's screen x, y and depth in "corners". UVs run from -margin to 1 + margin. */
void EXPORT(set_square_view)(double tilt, double turn, float margin) {
    bary_fit_options view = {.azimuth = turn, .elevation = -tilt, .fov = 50};
    double projected[12];
    for (int i = 0; i < 8; i++)
        uv[i / 2][i % 2] = corners[i / 2][i % 2] < 0 ? -margin : 1 + margin;
    CHECK(bary_camera_fit(demo_context, &square, WIDTH, HEIGHT, &view, &camera));
    camera.K[0][0] = camera.K[1][1] *= 0.88; /* margin for the corner labels */
    CHECK(bary_camera_project(demo_context, &camera, &square.positions, projected));
    emit_array("corners", projected, 12);
}

void EXPORT(draw_square)(int side, bary_wrap wrap) {
    static float linear[PIXELS][4];
    static uint8_t image[PIXELS][4];
    bary_material material = bary_default_material();
    material.color_map = (bary_sampler){texture, wrap, wrap, BARY_FILTER_LINEAR};
    bary_mesh mesh = square;
    mesh.materials = &material;
    mesh.material_count = 1;
    bary_hits hits = get_side_hits(side, 0, WIDTH, HEIGHT);
    bary_rasterize_options options = {.screen_weights = side == 0};
    CHECK(bary_rasterize(demo_context, &mesh, &camera, &options, &hits));
    CHECK(demo_shade_hits(&hits, &mesh, NULL, linear[0], image[0]));
    emit_image("image", image[0], WIDTH, HEIGHT);
}

void EXPORT(get_square_hit)(int side, int column, int row) {
    bary_hits hit = get_side_hits(side, row * WIDTH + column, 1, 1);
    bary_field field = {.values = square.uv, .faces = faces, .face_count = 2};
    float hit_uv[2];
    CHECK(bary_interpolate(demo_context, &hit, &field, 0, hit_uv, 0));
    demo_emit_hit(&hit, 0);
    emit_array("uv", (double[2]){hit_uv[0], hit_uv[1]}, 2);
}
