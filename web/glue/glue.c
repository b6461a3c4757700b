#include "glue.h"

#include <stdlib.h>

bary_context *demo_context;
uint8_t demo_palette[4][3];

bool EXPORT(create_context)(void) {
    demo_context = bary_context_create();
    return demo_context;
}

void EXPORT(set_color)(int corner, uint8_t red, uint8_t green, uint8_t blue) {
    demo_palette[corner][0] = red;
    demo_palette[corner][1] = green;
    demo_palette[corner][2] = blue;
}

void *EXPORT(allocate)(size_t size) {
    return bary_allocate(size, 1);
}

void EXPORT(release)(void *memory) {
    free(memory);
}

bool demo_check_status(bary_status status) {
    if (status != BARY_OK)
        emit_text("error", bary_error(demo_context));
    return status == BARY_OK;
}

void demo_emit_hit(const bary_hits *hits, size_t pixel) {
    const float *weights = (const float *)hits->weights + 3 * pixel;
    emit_number("face", hits->face[pixel]);
    emit_array("weights", (double[3]){weights[0], weights[1], weights[2]}, 3);
    if (hits->depth)
        emit_number("depth", hits->depth[pixel]);
}

bary_status demo_shade_hits(const bary_hits *hits, const bary_mesh *mesh, const bary_camera *camera,
                            float *linear, uint8_t *pixels) {
    bary_array colors = {linear, hits->width * hits->height, 4, BARY_FLOAT32, 0};
    bary_status status =
        bary_shade(demo_context, hits, mesh, BARY_SHADING_UNLIT, camera, linear, 0);
    return status == BARY_OK ? bary_to_srgb(demo_context, &colors, pixels) : status;
}
