/* A depth map from arrays: a pyramid seen from above, saved as a 16-bit PGM in millimeters.
 *
 *     cc depth_map.c -o depth_map $(pkg-config --cflags --libs bary) */
#include <bary/bary.h>

#include <stdio.h>

enum { WIDTH = 321, HEIGHT = 241 };

static const float positions[5][3] = {{-1, 0, -1}, {1, 0, -1}, {1, 0, 1}, {-1, 0, 1}, {0, 1.5F, 0}};
static const int32_t faces[4][3] = {{1, 0, 4}, {2, 1, 4}, {3, 2, 4}, {0, 3, 4}};
static float depth[HEIGHT * WIDTH];

static bary_status rasterize_depth(bary_context *context) {
    bary_mesh mesh = {
        .positions = {.data = positions, .count = 5, .width = 3, .type = BARY_FLOAT32},
        .faces = (const int32_t *)faces,
        .face_count = 4};
    bary_look_at_options view = {.eye = {0, 4, 0}, .up = {0, 0, -1}, .fov = 40};
    bary_camera camera;
    bary_status status = bary_camera_look_at(context, &view, WIDTH, HEIGHT, &camera);
    bary_hits hits = {.width = WIDTH, .height = HEIGHT, .depth = depth};
    return status == BARY_OK ? bary_rasterize(context, &mesh, &camera, NULL, &hits) : status;
}

static bool write_pgm(const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    fprintf(file, "P5 %d %d 65535\n", WIDTH, HEIGHT);
    for (int k = 0; k < WIDTH * HEIGHT; k++) {
        unsigned millimeters = (unsigned)(depth[k] * 2000 + 1) / 2;
        fputc((int)(millimeters >> 8), file);
        fputc((int)(millimeters & 255), file);
    }
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

int main(void) {
    bary_context *context = bary_context_create();
    bool succeeded = context && rasterize_depth(context) == BARY_OK;
    if (!succeeded)
        fprintf(stderr, "%s\n", context ? bary_error(context) : "out of memory");
    bary_context_destroy(context);
    if (!succeeded)
        return 1;
    if (!write_pgm("depth.pgm")) {
        perror("depth.pgm");
        return 1;
    }
    printf("The tip is %.3f m away.\n", depth[HEIGHT / 2 * WIDTH + WIDTH / 2]);
    return 0;
}
