/* Operations on one sample's row of at least QUAD_BYTES, with one channel per lane. */
#ifndef BARY_FIELD_CHANNEL_LANES_H
#define BARY_FIELD_CHANNEL_LANES_H

#include "field/field.h"
#include "math/barycentric.h"

enum { QUAD_BYTES = 16 };

/* A row shorter than a vector is loaded and stored in 16-byte quads, of which the last ones
 * overlap. */
INLINE size_t get_quad_offset(size_t quad, size_t bytes) {
    return min_size(quad * QUAD_BYTES, bytes - QUAD_BYTES);
}

INLINE vi32 load_short_row(const char *row, size_t bytes) {
    const void *sources[QUADS];
    UNROLL for (size_t quad = 0; quad < QUADS; quad++) {
        sources[quad] = row + get_quad_offset(quad, bytes);
    }
    return load_quads(sources);
}

INLINE void store_short_row(char *row, size_t bytes, vi32 v) {
    UNROLL for (size_t quad = 0; quad < QUADS; quad++) {
        memcpy(row + get_quad_offset(quad, bytes), (const char *)&v + quad * QUAD_BYTES,
               QUAD_BYTES);
    }
}

/* Fills `out` with plan->fill. `bytes` must be at least QUAD_BYTES. */
INLINE void fill_bytes(const field_plan *plan, bool is_f64, char *out, size_t bytes) {
    vi32 fill = is_f64 ? (vi32)splat_f64(plan->fill.f64) : (vi32)splat_f32(plan->fill.f32);
    if (bytes < VECTOR_BYTES) {
        store_short_row(out, bytes, fill);
        return;
    }
    for (size_t offset = 0; offset < bytes; offset += VECTOR_BYTES)
        store_i32(out + min_size(offset, bytes - VECTOR_BYTES), fill);
}

INLINE vi32 blend_channels(const vi32 weights[3], bool is_f64, vi32 a, vi32 b, vi32 c) {
    if (is_f64)
        return (vi32)barycentric_blend_f64(
            (const vf64[3]){(vf64)weights[0], (vf64)weights[1], (vf64)weights[2]}, (vf64)a, (vf64)b,
            (vf64)c);
    return (vi32)barycentric_blend_f32(
        (const vf32[3]){(vf32)weights[0], (vf32)weights[1], (vf32)weights[2]}, (vf32)a, (vf32)b,
        (vf32)c);
}

/* Each of `weights` has the bits of one weight, of the values' type, in every lane. */
INLINE void blend_row(const char *const corners[3], const vi32 weights[3], bool is_f64, char *out,
                      size_t bytes) {
    const char *a = corners[0], *b = corners[1], *c = corners[2];
    if (bytes < VECTOR_BYTES) {
        store_short_row(out, bytes,
                        blend_channels(weights, is_f64, load_short_row(a, bytes),
                                       load_short_row(b, bytes), load_short_row(c, bytes)));
        return;
    }
    /* The last vector may overlap the one before it. */
    const size_t last = bytes - VECTOR_BYTES;
    for (size_t offset = 0; offset < last; offset += VECTOR_BYTES)
        store_i32(out + offset, blend_channels(weights, is_f64, load_i32(a + offset),
                                               load_i32(b + offset), load_i32(c + offset)));
    store_i32(out + last, blend_channels(weights, is_f64, load_i32(a + last), load_i32(b + last),
                                         load_i32(c + last)));
}

#endif
