/* The sRGB transfer function on vectors, from square roots and polynomials. It is exact at 1 and
 * within 2e-6 elsewhere, which is 1/2000 of an 8-bit step. Arguments are clamped to [0, 1]. */
#ifndef BARY_MATH_SRGB_LANES_H
#define BARY_MATH_SRGB_LANES_H

#include "simd/simd.h"

INLINE vf32 saturate(vf32 v) {
    return vclamp(v, splat_f32(0), splat_f32(1));
}

/* Returns 1 + c[0] d + c[1] d^2 + ... with d = t - 1, by Estrin's scheme, for lower latency. */
INLINE vf32 evaluate_polynomial(vf32 t, const float c[6]) {
    vf32 d = t - 1, square = d * d;
    return 1 + d * ((c[0] + c[1] * d) + square * ((c[2] + c[3] * d) + square * (c[4] + c[5] * d)));
}

INLINE vf32 encode_srgb(vf32 linear) {
    /* A polynomial in the fourth root of `linear`. */
    static const float coefficients[6] = {1.7584252F,   0.58826346F, -0.048637267F,
                                          0.077670525F, 0.07901464F, 0.063192442F};
    linear = saturate(linear);
    return simd_select(less(linear, splat_f32(0.0031308F)), linear * 12.92F,
                       evaluate_polynomial(vsqrt(vsqrt(linear)), coefficients));
}

/* Returns float_to_unorm8(encode_srgb(linear)) with an error under 0.005 before rounding, in about
 * half the time. The curve is a minimax rational function of the square root, which includes the
 * 0.5. */
INLINE vi32 encode_srgb_byte(vf32 linear) {
    linear = saturate(linear);
    vf32 x = vmax(linear, splat_f32(0.0031308F)), root = vsqrt(x);
    vf32 curve = ((446.62382F * x - 1.903388F) + root * (183.30273F * x + 57.419853F)) /
                 ((x + 0.16519786F) + root * 1.5175059F);
    return truncate_to_i32(vmin(linear * (12.92F * 255) + 0.5F, curve));
}

INLINE vf32 decode_srgb(vf32 encoded) {
    /* A polynomial for t^(4/5). */
    static const float coefficients[6] = {0.79990001F,   -0.082556883F, 0.010620592F,
                                          -0.096787176F, -0.12622211F,  -0.1042927F};
    encoded = saturate(encoded);
    vf32 base = 1 + (encoded - 1) * (1 / 1.055F);
    return simd_select(less(encoded, splat_f32(0.04045F)), encoded * (1 / 12.92F),
                       base * base * evaluate_polynomial(vsqrt(base), coefficients));
}

/* `v` must be in [0, 1]. */
INLINE vi32 float_to_unorm8(vf32 v) {
    return truncate_to_i32(v * 255 + 0.5F);
}

/* Returns byte `k` of each lane, scaled to [0, 1]. */
INLINE vf32 unpack_unorm8(vi32 bytes, int k) {
    return to_f32(bytes >> 8 * k & UINT8_MAX) / 255;
}

#endif
