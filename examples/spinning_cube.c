/* Spins a textured cube in the program's own framebuffer, and shows each frame in the terminal.
 *
 *     cc -Iinclude examples/spinning_cube.c build/libbary.a -lm -pthread && ./a.out [FRAMES]
 */
#define _POSIX_C_SOURCE 200809L /* NOLINT: the standard way to ask for nanosleep() */

#include <bary/bary.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { WIDTH = 64, HEIGHT = 44, TEXTURE_SIZE = 32, FRAMES_PER_SECOND = 30 };

static const float positions[8][3] = {{-1, -1, -1}, {1, -1, -1}, {-1, 1, -1}, {1, 1, -1},
                                      {-1, -1, 1},  {1, -1, 1},  {-1, 1, 1},  {1, 1, 1}};
static const int32_t faces[6][6] = {{0, 4, 6, 0, 6, 2}, {5, 1, 3, 5, 3, 7}, {0, 1, 5, 0, 5, 4},
                                    {6, 7, 3, 6, 3, 2}, {1, 0, 2, 1, 2, 3}, {4, 5, 7, 4, 7, 6}};

/* UVs have indices of their own, so every side shows the whole texture. */
static const float uv[4][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};
static const int32_t uv_faces[6][6] = {{0, 1, 2, 0, 2, 3}, {0, 1, 2, 0, 2, 3}, {0, 1, 2, 0, 2, 3},
                                       {0, 1, 2, 0, 2, 3}, {0, 1, 2, 0, 2, 3}, {0, 1, 2, 0, 2, 3}};

static uint8_t frame[HEIGHT][WIDTH][4];

static bary_status create_checker_texture(bary_context *context, bary_texture **texture) {
    static const uint8_t colors[2][3] = {{255, 240, 210}, {230, 70, 40}};
    uint8_t texels[TEXTURE_SIZE][TEXTURE_SIZE][3];
    for (int y = 0; y < TEXTURE_SIZE; y++)
        for (int x = 0; x < TEXTURE_SIZE; x++)
            for (int k = 0; k < 3; k++)
                texels[y][x][k] = colors[(x / 8 + y / 8) % 2][k];
    return bary_texture_create(context,
                               &(bary_image){texels, TEXTURE_SIZE, TEXTURE_SIZE, 3, BARY_UINT8, 0},
                               NULL, texture);
}

/* The rotation is composed into the camera, so the mesh is unchanged. */
static bary_status render_frame(bary_context *context, const bary_mesh *cube, double angle) {
    double c = cos(angle), s = sin(angle);
    const double rotation[16] = {c, 0, s, 0, 0, 1, 0, 0, -s, 0, c, 0, 0, 0, 0, 1};
    bary_camera camera;
    bary_status status = bary_camera_look_at(context, &(bary_look_at_options){.eye = {0, 3, 6.5}},
                                             WIDTH, HEIGHT, &camera);
    if (status != BARY_OK)
        return status;
    camera = bary_camera_compose(&camera, rotation);
    bary_render_options options = {.cull = BARY_CULL_BACK, .background = {20, 24, 36, 255}};
    return bary_render(context, cube, &camera, &options,
                       &(bary_image){frame, WIDTH, HEIGHT, 4, BARY_UINT8, 0});
}

/* Prints two pixels per character, as a half block's foreground and background colors. */
static void print_frame(bool overwrite_previous) {
    if (overwrite_previous)
        printf("\033[%dA", HEIGHT / 2);
    for (int y = 0; y < HEIGHT; y += 2) {
        for (int x = 0; x < WIDTH; x++) {
            const uint8_t *top = frame[y][x], *bottom = frame[y + 1][x];
            printf("\033[38;2;%d;%d;%d;48;2;%d;%d;%dm\u2580", top[0], top[1], top[2], bottom[0],
                   bottom[1], bottom[2]);
        }
        printf("\033[0m\n");
    }
}

static bary_status animate_cube(bary_context *context, const bary_texture *texture,
                                long frame_count) {
    bary_material material = bary_default_material();
    material.color_map.texture = texture;
    const bary_mesh cube = {.positions = {positions, 8, 3, BARY_FLOAT32, 0},
                            .faces = (const int32_t *)faces,
                            .face_count = 12,
                            .uv = {uv, 4, 2, BARY_FLOAT32, 0},
                            .uv_faces = (const int32_t *)uv_faces,
                            .materials = &material,
                            .material_count = 1};
    for (long frame_index = 0; frame_index < frame_count; frame_index++) {
        bary_status status =
            render_frame(context, &cube, 0.6 + (double)frame_index / FRAMES_PER_SECOND);
        if (status != BARY_OK)
            return status;
        print_frame(frame_index > 0);
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / FRAMES_PER_SECOND}, NULL);
    }
    return BARY_OK;
}

int main(int argc, char **argv) {
    bary_context *context = bary_context_create();
    if (!context)
        return EXIT_FAILURE;
    bary_texture *texture = NULL;
    bary_status status = create_checker_texture(context, &texture);
    if (status == BARY_OK)
        status = animate_cube(context, texture,
                              argc > 1 ? strtol(argv[1], NULL, 10) : 6 * FRAMES_PER_SECOND);
    if (status != BARY_OK)
        fprintf(stderr, "%s\n", bary_error(context));
    bary_texture_destroy(texture);
    bary_context_destroy(context);
    return status == BARY_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
