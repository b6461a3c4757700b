/* The normals, UVs and texture of a lit, textured scene. */
#ifndef BENCH_SHADING_ATTRIBUTES_H
#define BENCH_SHADING_ATTRIBUTES_H

#include "scenes.h"

enum { TEXTURE_SIDE = 1024 };

typedef struct shading_attributes {
    float (*normals)[3];
    float (*uv)[2];
    bary_image image; /* sRGB, of four channels */
} shading_attributes;

shading_attributes create_shading_attributes(const scene *test_scene);
void free_shading_attributes(const shading_attributes *result);

bary_image create_color_image(const bary_camera *camera);

/* The fraction of covered pixels on which two color images agree. */
double compute_image_agreement(const bary_image *actual, const bary_image *reference);

#endif
