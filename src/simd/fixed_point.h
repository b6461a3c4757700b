/* Fixed-point arithmetic on pairs of 16-bit integers, one pair in each 32-bit lane. */
#ifndef BARY_SIMD_FIXED_POINT_H
#define BARY_SIMD_FIXED_POINT_H

#include "simd/simd.h"

typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));

#if defined(KERNEL_AVX512)
#define X86_I16(name, a, b) _mm512_##name##_epi16((__m512i)(a), (__m512i)(b))
#elif defined(KERNEL_AVX2) || defined(KERNEL_SSE)
#define X86_I16(name, a, b) X86(name##_epi16)((x86_int_vector)(a), (x86_int_vector)(b))
#endif

INLINE vu32 get_low_halves(vu16 pairs) {
    return (vu32)pairs & UINT16_MAX;
}

INLINE vu32 get_high_halves(vu16 pairs) {
    return (vu32)pairs >> 16;
}

/* `low` and `high` are from 0 to UINT16_MAX. */
INLINE vu16 join_halves(vu32 low, vu32 high) {
    return (vu16)(low | high << 16);
}

/* Returns a * b / 2^15, rounded half up. Both are from 0 to INT16_MAX. */
INLINE vu16 multiply_q15(vu16 a, vu16 b) {
#if defined(X86_I16)
    return (vu16)X86_I16(mulhrs, a, b);
#elif defined(KERNEL_NEON)
    return (vu16)vqrdmulhq_s16((int16x8_t)a, (int16x8_t)b);
#elif defined(__wasm_simd128__)
    return (vu16)wasm_i16x8_q15mulr_sat((v128_t)a, (v128_t)b);
#else
    return join_halves((get_low_halves(a) * get_low_halves(b) + (1 << 14)) >> 15,
                       (get_high_halves(a) * get_high_halves(b) + (1 << 14)) >> 15);
#endif
}

/* Returns the dot product of each lane's two pairs, whose elements are from 0 to INT16_MAX. */
INLINE vi32 dot_pairs(vu16 a, vu16 b) {
#if defined(X86_I16)
    return (vi32)X86_I16(madd, a, b);
#elif defined(KERNEL_NEON)
    uint16x8_t x = (uint16x8_t)a, y = (uint16x8_t)b;
    return (vi32)vpaddq_u32(vmull_u16(vget_low_u16(x), vget_low_u16(y)), vmull_high_u16(x, y));
#elif defined(__wasm_simd128__)
    return (vi32)wasm_i32x4_dot_i16x8((v128_t)a, (v128_t)b);
#else
    return (vi32)(get_low_halves(a) * get_low_halves(b) + get_high_halves(a) * get_high_halves(b));
#endif
}

#define ZIP_HALVES(i, k) (i) / 4 * 8 + (i) % 4, (i) / 4 * 8 + (i) % 4 + 2 * LANES

/* Within each 16 bytes, pairs each of the first four 16-bit elements of `a` with that of `b`. */
INLINE vi32 zip_low_halves(vi32 a, vi32 b) {
#ifdef __clang__
    return (vi32)__builtin_shufflevector((vu16)a, (vu16)b, EACH_LANE(ZIP_HALVES, 0));
#else
    return (vi32)__builtin_shuffle((vu16)a, (vu16)b, (vu16){EACH_LANE(ZIP_HALVES, 0)});
#endif
}

#endif
