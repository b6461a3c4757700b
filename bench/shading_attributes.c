#include "shading_attributes.h"

#include "common.h"

#include <math.h>
#include <stdlib.h>

static bary_image create_rgba_image(int width, int height) {
    return (bary_image){allocate((size_t)width * height, 4), width, height, 4, BARY_UINT8, 0};
}

/* Waves of color, under a checker that only the right mip level turns gray. */
static bary_image create_texture_image(void) {
    bary_image image = create_rgba_image(TEXTURE_SIDE, TEXTURE_SIDE);
    uint8_t *byte = image.pixels;
    for (int y = 0; y < TEXTURE_SIDE; y++)
        for (int x = 0; x < TEXTURE_SIDE; x++) {
            for (int k = 0; k < 3; k++) {
                double wave = sin(2 * M_PI * ((k + 1) * x + (3 - k) * y) / TEXTURE_SIDE);
                *byte++ = (uint8_t)(140 + 70 * wave + 40 * ((x ^ y) >> 3 & 1));
            }
            *byte++ = 255;
        }
    return image;
}

/* The texture is projected at a slant, four times across the model, so that it is seen shrunk and
 * most pixels blend two levels. */
shading_attributes create_shading_attributes(const scene *test_scene) {
    shading_attributes result = {allocate(test_scene->vertex_count, sizeof *result.normals),
                                 allocate(test_scene->vertex_count, sizeof *result.uv),
                                 create_texture_image()};
    bary_context *context = create_context();
    bary_mesh mesh = get_scene_mesh(test_scene);
    double unit[4][4];
    require_ok(context, bary_vertex_normals(context, &mesh, (float *)result.normals));
    require_ok(context, bary_mesh_normalizer(context, &mesh, (double *)unit));
    bary_context_destroy(context);
    for (size_t i = 0; i < test_scene->vertex_count; i++) {
        double position[3];
        for (int k = 0; k < 3; k++)
            position[k] = 4 * (unit[k][k] * test_scene->positions[i][k] + unit[k][3]);
        result.uv[i][0] = (float)(0.8 * position[0] - 0.6 * position[1]);
        result.uv[i][1] = (float)(0.8 * position[2] + 0.48 * position[1] + 0.36 * position[0]);
    }
    return result;
}

void free_shading_attributes(const shading_attributes *result) {
    free(result->normals);
    free(result->uv);
    free(result->image.pixels);
}

bary_image create_color_image(const bary_camera *camera) {
    return create_rgba_image(camera->width, camera->height);
}

/* Alpha is compared everywhere, and color where it is opaque, since OpenGL's is not straight. */
double compute_image_agreement(const bary_image *actual, const bary_image *reference) {
    enum { TOLERANCE = 10 };
    const uint8_t(*a)[4] = actual->pixels;
    const uint8_t(*b)[4] = reference->pixels;
    size_t covered = 0, agreed = 0;
    for (size_t i = 0; i < (size_t)actual->width * actual->height; i++) {
        bool same = a[i][3] > 0;
        for (int k = a[i][3] == 255 ? 0 : 3; k < 4; k++)
            same &= abs(a[i][k] - b[i][k]) <= TOLERANCE;
        covered += a[i][3] > 0 || b[i][3] > 0;
        agreed += same;
    }
    return covered > 0 ? (double)agreed / (double)covered : 0;
}
