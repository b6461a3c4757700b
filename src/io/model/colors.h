/* Colors as exporters write them: with an undeclared scale, or as placeholders. glTF specifies its
 * colors exactly, so none of this applies to it. */
#ifndef BARY_IO_MODEL_COLORS_H
#define BARY_IO_MODEL_COLORS_H

#include "io/model/builder.h"

#include <float.h>

/* A float component that the file omits. Normalizing makes it 1. */
#define UNSET_COLOR FLT_MAX

/* Adds rows of UNSET_COLOR until the COLORS channel has `count`. */
bool bary_pad_colors(builder *model, size_t count);

/* Returns the value of white, 1, 255 or 65535, for one RGB color of undeclared scale. */
double bary_infer_color_scale(const double color[3]);

/* Normalizes one mesh's color layer in place: `count` packed rows of `width` (3 or 4) components
 * of `type` (uint8 or float32). Floats are scaled and clamped to [0, 1], and an alpha that is 0 in
 * every row becomes opaque. Returns false if the layer is a placeholder that the caller must drop:
 * all black where `has_material`, or all zero including alpha. */
bool bary_normalize_color_layer(void *colors, size_t count, int width, bary_type type,
                                bool has_material);

typedef struct color_format {
    bool has_alpha; /* if not, a fourth column is removed */
    bool is_16_bit; /* whether the file declares 16-bit components */
} color_format;

/* Does the same to the COLORS channel, once the materials are complete, and warns about components
 * that are out of range. */
bary_status bary_normalize_model_colors(builder *model, color_format format);

#endif
