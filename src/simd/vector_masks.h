/* The primitives that simd.h lists, for instruction sets whose masks are ordinary vectors. */
#ifndef BARY_SIMD_VECTOR_MASKS_H
#define BARY_SIMD_VECTOR_MASKS_H

typedef vi32 vmask;
typedef vi64 vmask64;

#define DEFINE_COMPARISONS(type, mask)                                                             \
    INLINE mask less_##type(v##type a, v##type b) {                                                \
        return (mask)(a < b);                                                                      \
    }                                                                                              \
    INLINE mask less_equal_##type(v##type a, v##type b) {                                          \
        return (mask)(a <= b);                                                                     \
    }                                                                                              \
    INLINE mask equal_##type(v##type a, v##type b) {                                               \
        return (mask)(a == b);                                                                     \
    }
DEFINE_COMPARISONS(f32, vmask)
DEFINE_COMPARISONS(i32, vmask)
DEFINE_COMPARISONS(f64, vmask64)

#if defined(KERNEL_AVX2) || defined(KERNEL_SSE)
#include "simd/x86.h"
#else
#include "simd/portable.h"
#endif

#define LANE_BIT(i, k) (1 << (i))

INLINE vmask bits_to_mask(lane_bits bits) {
    const vi32 lane_bit = {EACH_LANE(LANE_BIT, 0)};
    return equal_i32(lane_bit & (int32_t)bits, lane_bit);
}

#define LOW_HALVES(i, k) (2 * (i))

INLINE vmask join_masks(vmask64 low, vmask64 high) {
    return SHUFFLE((vi32)low, (vi32)high, LOW_HALVES, 0);
}

/* For a mask of up to eight lanes: the indices of its set lanes, in order, four bits each. */
#define PACK_LANE_INDEX(i, bits)                                                                   \
    ((((bits) >> (i)) & 1U) * (i) << 4 * __builtin_popcount((bits) & ((1U << (i)) - 1)))
#define LANE_LIST(b)                                                                               \
    (PACK_LANE_INDEX(1, b) | PACK_LANE_INDEX(2, b) | PACK_LANE_INDEX(3, b) |                       \
     PACK_LANE_INDEX(4, b) | PACK_LANE_INDEX(5, b) | PACK_LANE_INDEX(6, b) |                       \
     PACK_LANE_INDEX(7, b))

#if LANES == 8

#define LANE_LIST_PLUS(i, first) LANE_LIST((i) + (first))
#define LANE_LISTS_32(i, k)                                                                        \
    LANES_16(LANE_LIST_PLUS, 32 * (i)), LANES_16(LANE_LIST_PLUS, 32 * (i) + 16)

INLINE vi32 compress(vi32 v, lane_bits bits) {
    static const int32_t lists[256] = {
        LANE_LISTS_32(0, 0), LANE_LISTS_32(1, 0), LANE_LISTS_32(2, 0), LANE_LISTS_32(3, 0),
        LANE_LISTS_32(4, 0), LANE_LISTS_32(5, 0), LANE_LISTS_32(6, 0), LANE_LISTS_32(7, 0)};
    return permute(v, splat_i32(lists[bits]) >> (4 * get_lane_indices()));
}

#else

#define LANE_BYTES(b, i) (0x03020100 + 0x04040404 * ((LANE_LIST(b) >> 4 * (i)) & 3))
#define SHUFFLE_BYTES(b, k)                                                                        \
    { LANE_BYTES(b, 0), LANE_BYTES(b, 1), LANE_BYTES(b, 2), LANE_BYTES(b, 3) }

INLINE vi32 compress(vi32 v, lane_bits bits) {
    static const vi32 bytes[16] = {LANES_16(SHUFFLE_BYTES, 0)};
    return permute_bytes(v, bytes[bits]);
}

INLINE vi32 permute(vi32 v, vi32 index) {
    return permute_bytes(v, index * 0x04040404 + 0x03020100);
}

INLINE vi32 load_quads(const void *const source[QUADS]) {
    return load_i32(source[0]);
}

#endif

INLINE vf64 compress_f64(vf64 v, vmask64 mask) {
    return (vf64)compress((vi32)v, movemask((vmask)mask));
}

#endif
