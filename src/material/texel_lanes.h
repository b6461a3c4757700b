/* Texel decoding, with one texel per lane. */
#ifndef BARY_MATERIAL_TEXEL_LANES_H
#define BARY_MATERIAL_TEXEL_LANES_H

#include "material/texture.h"
#include "simd/gather.h"

enum { ALPHA = 3 };

/* Linear red, green and blue, and alpha. */
typedef struct vcolor {
    vf32 channel[4];
} vcolor;

/* Added to the alpha that weights a color, so that fully transparent texels keep their color. */
#define MIN_ALPHA_WEIGHT 0x1p-30F

/* Returns color channel k of packed texels, divided by get_channel_scale(k): the bit field is
 * squared without being shifted. */
INLINE vf32 decode_unscaled_channel(vi32 texels, int k) {
    vf32 encoded = to_f32(texels & (SQRT_MASK << k * SQRT_BITS));
    return encoded * encoded;
}

INLINE float get_channel_scale(int k) {
    float one = (float)(SQRT_SCALE << k * SQRT_BITS);
    return 1 / (one * one);
}

/* Gathers the channels of a float32 texture in storage order. Any others are unspecified. */
INLINE vcolor gather_float_texels(const bary_texture *texture, vi32 texels) {
    vi32 columns[4];
    gather_quads(texture->float_texels, (size_t)texture->channels * sizeof(float), texels, columns);
    return (vcolor){{(vf32)columns[0], (vf32)columns[1], (vf32)columns[2], (vf32)columns[3]}};
}

#endif
