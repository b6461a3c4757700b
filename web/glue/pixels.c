/* Part 2: the triangles ABC and BCD on a coarse screen. */
#include "glue.h"

enum { WIDTH = 12, HEIGHT = 9, PIXELS = WIDTH * HEIGHT };

static double corners[4][3];
static int32_t face_indices[PIXELS];
static float weights[PIXELS][3];
static const bary_hits hits = {
    .width = WIDTH, .height = HEIGHT, .face = face_indices, .weights = weights};

void EXPORT(set_corner)(int corner, double x, double y) {
    corners[corner][0] = x;
    corners[corner][1] = y;
}

/* Emits the "image" and each pixel's face in "faceIndices". */
void EXPORT(draw_pixels)(void) {
    static uint8_t image[PIXELS][4];
    float linear[PIXELS][4];
    bary_camera camera = bary_camera_pixels(WIDTH, HEIGHT);
    bary_mesh mesh = {.positions = {corners, 4, 3, BARY_FLOAT64, 0},
                      .faces = (int32_t[6]){0, 1, 2, 1, 2, 3},
                      .face_count = 2,
                      .colors = {demo_palette, 4, 3, BARY_UINT8, 0}};
    CHECK(bary_rasterize(demo_context, &mesh, &camera, NULL, &hits));
    CHECK(demo_shade_hits(&hits, &mesh, NULL, linear[0], image[0]));
    emit_image("image", image[0], WIDTH, HEIGHT);
    for (int pixel = 0; pixel < PIXELS; pixel++)
        emit_array("faceIndices", &(double){face_indices[pixel]}, 1);
}

void EXPORT(get_pixel_hit)(int column, int row) {
    demo_emit_hit(&hits, row * WIDTH + column);
}

void EXPORT(get_coverage)(int face, int column, int row) {
    bary_camera camera = bary_camera_pixels(WIDTH, HEIGHT);
    const double *face_corners = (const double *)corners + 3 * face;
    bary_coverage coverage;
    CHECK(bary_show_coverage(demo_context, &camera, face_corners, column, row, &coverage));
    emit_array("box", (double[4]){coverage.left, coverage.top, coverage.right, coverage.bottom}, 4);
    emit_number("twiceArea", coverage.twice_area);
    emit_number("covered", coverage.covered);
    emit_array("edges", coverage.edges, 3);
    for (int k = 0; k < 3; k++) {
        emit_array("snapped", coverage.snapped[k], 2);
        emit_array("topLeft", &(double){coverage.top_left[k]}, 1);
        emit_array("passes", &(double){coverage.passes[k]}, 1);
    }
}
