/* The primitives that simd.h lists, for AVX-512, which has dedicated mask registers. */
#ifndef BARY_SIMD_AVX512_H
#define BARY_SIMD_AVX512_H

#include <immintrin.h>

typedef __mmask16 vmask;
typedef __mmask8 vmask64;

#define DEFINE_COMPARISON(name, float_test, integer_test)                                          \
    INLINE vmask name##_f32(vf32 a, vf32 b) {                                                      \
        return _mm512_cmp_ps_mask(a, b, float_test);                                               \
    }                                                                                              \
    INLINE vmask name##_i32(vi32 a, vi32 b) {                                                      \
        return _mm512_cmp_epi32_mask((__m512i)a, (__m512i)b, integer_test);                        \
    }                                                                                              \
    INLINE vmask64 name##_f64(vf64 a, vf64 b) {                                                    \
        return _mm512_cmp_pd_mask(a, b, float_test);                                               \
    }
DEFINE_COMPARISON(less, _CMP_LT_OQ, _MM_CMPINT_LT)
DEFINE_COMPARISON(less_equal, _CMP_LE_OQ, _MM_CMPINT_LE)
DEFINE_COMPARISON(equal, _CMP_EQ_OQ, _MM_CMPINT_EQ)

#define DEFINE_LANEWISE(type, mask_type, native, suffix)                                           \
    INLINE v##type select_##type(mask_type mask, v##type a, v##type b) {                           \
        return (v##type)_mm512_mask_blend_##suffix(mask, (native)b, (native)a);                    \
    }                                                                                              \
    INLINE v##type min_##type(v##type a, v##type b) {                                              \
        return (v##type)_mm512_min_##suffix((native)a, (native)b);                                 \
    }                                                                                              \
    INLINE v##type max_##type(v##type a, v##type b) {                                              \
        return (v##type)_mm512_max_##suffix((native)a, (native)b);                                 \
    }
DEFINE_LANEWISE(f32, vmask, __m512, ps)
DEFINE_LANEWISE(i32, vmask, __m512i, epi32)
DEFINE_LANEWISE(f64, vmask64, __m512d, pd)

INLINE vf32 sqrt_f32(vf32 v) {
    return _mm512_sqrt_ps(v);
}

INLINE vf32 floor_f32(vf32 v) {
    return _mm512_floor_ps(v);
}

INLINE vf64 sqrt_f64(vf64 v) {
    return _mm512_sqrt_pd(v);
}

/* GCC 12 can fuse a comparison with the widening of its mask, spill 16 bits of the result and
 * reload 32. Forcing the mask into a mask register first prevents the fusion. */
INLINE lane_bits movemask(vmask mask) {
    __asm__("" : "+k"(mask));
    return mask;
}

INLINE lane_bits movemask_f64(vmask64 mask) {
    __asm__("" : "+k"(mask));
    return mask;
}

INLINE lane_bits get_sign_bits(vi32 v) {
    return movemask(_mm512_movepi32_mask((__m512i)v));
}

INLINE vi32 select_by_sign(vi32 v, vi32 a, vi32 b) {
    return select_i32(_mm512_movepi32_mask((__m512i)v), a, b);
}

INLINE vmask bits_to_mask(lane_bits bits) {
    return (vmask)bits;
}

INLINE vmask join_masks(vmask64 low, vmask64 high) {
    return _mm512_kunpackb(high, low);
}

INLINE vi32 permute(vi32 v, vi32 index) {
    return (vi32)_mm512_permutexvar_epi32((__m512i)index, (__m512i)v);
}

/* Merging into `v` itself avoids the zeroing form's false dependency on AMD processors. */
INLINE vi32 compress(vi32 v, lane_bits bits) {
    return (vi32)_mm512_mask_compress_epi32((__m512i)v, (vmask)bits, (__m512i)v);
}

INLINE vf64 compress_f64(vf64 v, vmask64 mask) {
    return _mm512_mask_compress_pd(v, mask, v);
}

INLINE vi32 load_quads(const void *const source[QUADS]) {
    __m512i v = _mm512_castsi128_si512(_mm_loadu_si128(source[0]));
    v = _mm512_inserti32x4(v, _mm_loadu_si128(source[1]), 1);
    v = _mm512_inserti32x4(v, _mm_loadu_si128(source[2]), 2);
    return (vi32)_mm512_inserti32x4(v, _mm_loadu_si128(source[3]), 3);
}

INLINE __m256 extract_half(vf32 v, int half) {
    return half ? _mm512_extractf32x8_ps(v, 1) : _mm512_castps512_ps256(v);
}

INLINE vf64 widen_f32(vf32 v, int half) {
    return _mm512_cvtps_pd(extract_half(v, half));
}

INLINE vf64 widen_i32(vi32 v, int half) {
    return _mm512_cvtepi32_pd((__m256i)extract_half((vf32)v, half));
}

INLINE vf64 load_f32_as_f64(const float *source) {
    return _mm512_cvtps_pd(_mm256_loadu_ps(source));
}

INLINE vi32 load_bytes(const uint8_t *source) {
    return (vi32)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)source));
}

INLINE vf32 narrow(vf64 low, vf64 high) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high),
                              1);
}

INLINE void stream_store(void *destination, vi32 v) {
    _mm512_stream_si512(destination, (__m512i)v);
}

INLINE void stream_fence(void) {
    _mm_sfence();
}

#endif
