/* The primitives for vector_masks.h, for SSE4 and AVX2. */
#ifndef BARY_SIMD_X86_H
#define BARY_SIMD_X86_H

#include <immintrin.h>

#if LANES == 8
#define X86(name) _mm256_##name
typedef __m256i x86_int_vector;
#else
#define X86(name) _mm_##name
typedef __m128i x86_int_vector;
#endif

#define DEFINE_MIN_AND_MAX(type, native, suffix)                                                   \
    INLINE v##type min_##type(v##type a, v##type b) {                                              \
        return (v##type)X86(min_##suffix)((native)a, (native)b);                                   \
    }                                                                                              \
    INLINE v##type max_##type(v##type a, v##type b) {                                              \
        return (v##type)X86(max_##suffix)((native)a, (native)b);                                   \
    }
DEFINE_MIN_AND_MAX(f32, vf32, ps)
DEFINE_MIN_AND_MAX(i32, x86_int_vector, epi32)
DEFINE_MIN_AND_MAX(f64, vf64, pd)

INLINE vf32 select_f32(vmask mask, vf32 a, vf32 b) {
    return X86(blendv_ps)(b, a, (vf32)mask);
}

INLINE vi32 select_i32(vmask mask, vi32 a, vi32 b) {
    return (vi32)select_f32(mask, (vf32)a, (vf32)b);
}

/* GCC adds a comparison to the double form with SSE4, and to the float form with AVX2. */
INLINE vf64 select_f64(vmask64 mask, vf64 a, vf64 b) {
    if (LANES == 8)
        return X86(blendv_pd)(b, a, (vf64)mask);
    return (vf64)select_f32((vmask)mask, (vf32)a, (vf32)b);
}

INLINE vf32 sqrt_f32(vf32 v) {
    return X86(sqrt_ps)(v);
}

INLINE vf32 floor_f32(vf32 v) {
    return X86(floor_ps)(v);
}

INLINE vf64 sqrt_f64(vf64 v) {
    return X86(sqrt_pd)(v);
}

INLINE lane_bits movemask(vmask mask) {
    return (lane_bits)X86(movemask_ps)((vf32)mask);
}

INLINE lane_bits get_sign_bits(vi32 v) {
    return movemask(v);
}

/* Given the intrinsic, GCC 12 compares `v` with 0 first. */
INLINE vi32 select_by_sign(vi32 v, vi32 a, vi32 b) {
#if LANES == 8
    __asm__("vblendvps %3, %2, %1, %0" : "=x"(a) : "x"(b), "x"(a), "x"(v));
    return a;
#else
    return select_i32(v, a, b);
#endif
}

INLINE lane_bits movemask_f64(vmask64 mask) {
    return (lane_bits)X86(movemask_pd)((vf64)mask);
}

INLINE void stream_store(void *destination, vi32 v) {
    X86(stream_ps)(destination, (vf32)v);
}

INLINE void stream_fence(void) {
    _mm_sfence();
}

#if LANES == 8

INLINE vi32 permute(vi32 v, vi32 index) {
    return (vi32)_mm256_permutevar8x32_epi32((__m256i)v, (__m256i)index);
}

INLINE vi32 load_quads(const void *const source[QUADS]) {
    return (vi32)_mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128(source[0])),
                                         _mm_loadu_si128(source[1]), 1);
}

INLINE __m128 extract_half(vf32 v, int half) {
    return half ? _mm256_extractf128_ps(v, 1) : _mm256_castps256_ps128(v);
}

INLINE vf32 narrow(vf64 low, vf64 high) {
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

#else

INLINE vi32 permute_bytes(vi32 v, vi32 bytes) {
    return (vi32)_mm_shuffle_epi8((__m128i)v, (__m128i)bytes);
}

INLINE __m128 extract_half(vf32 v, int half) {
    return half ? _mm_movehl_ps(v, v) : (__m128)v;
}

INLINE vf32 narrow(vf64 low, vf64 high) {
    return _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high));
}

#endif

INLINE vf64 widen_f32(vf32 v, int half) {
    return X86(cvtps_pd)(extract_half(v, half));
}

INLINE vf64 load_f32_as_f64(const float *source) {
    return X86(cvtps_pd)(LANES == 8 ? _mm_loadu_ps(source)
                                    : (__m128)_mm_loadl_epi64((const void *)source));
}

INLINE vi32 load_bytes(const uint8_t *source) {
    long long bytes = 0;
    memcpy(&bytes, source, LANES);
    return (vi32)X86(cvtepu8_epi32)(_mm_cvtsi64_si128(bytes));
}

INLINE vf64 widen_i32(vi32 v, int half) {
    return X86(cvtepi32_pd)((__m128i)extract_half((vf32)v, half));
}

#endif
