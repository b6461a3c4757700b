/* From linear colors to RGBA8 pixels, which have red in their lowest byte. */
#ifndef BARY_RENDER_COMPOSITE_LANES_H
#define BARY_RENDER_COMPOSITE_LANES_H

#include "material/texel_lanes.h"
#include "math/srgb_lanes.h"

#define OPAQUE_ALPHA_BITS (-(1 << 24))

/* Returns the sRGB bytes of `color`, with an alpha byte of 0. */
INLINE vi32 encode_rgb(vcolor color) {
    return encode_srgb_byte(color.channel[0]) | encode_srgb_byte(color.channel[1]) << 8 |
           encode_srgb_byte(color.channel[2]) << 16;
}

/* Composites premultiplied `front` over `background`. Where its alpha is 0, the background's bytes
 * are unchanged. */
INLINE vi32 composite_over(vcolor front, vi32 background) {
    vf32 alpha = front.channel[ALPHA];
    if (movemask(equal(alpha, splat_f32(1))) == ALL_LANES)
        return encode_rgb(front) | OPAQUE_ALPHA_BITS;
    vmask is_drawn = less(splat_f32(0), alpha);
    if (movemask(equal(background >> 8 * ALPHA, splat_i32(0))) != ALL_LANES) {
        vf32 weight = saturate(1 - alpha) * unpack_unorm8(background, ALPHA);
        UNROLL for (int k = 0; k < 3; k++) {
            front.channel[k] += weight * decode_srgb(unpack_unorm8(background, k));
        }
        alpha += weight;
    }
    vf32 scale = 1 / alpha;
    UNROLL for (int k = 0; k < 3; k++) {
        front.channel[k] *= scale;
    }
    vi32 alpha_bits = (vi32)((vu32)float_to_unorm8(saturate(alpha)) << 8 * ALPHA);
    return simd_select(is_drawn, encode_rgb(front) | alpha_bits, background);
}

#endif
