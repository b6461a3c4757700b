/* The primitives for vector_masks.h in plain C, with NEON or WebAssembly intrinsics where compilers
 * do not generate those instructions themselves. */
#ifndef BARY_SIMD_PORTABLE_H
#define BARY_SIMD_PORTABLE_H

#if defined(KERNEL_NEON)
#include <arm_neon.h>
#elif defined(__wasm_simd128__)
#include <wasm_simd128.h>
#endif

#define DEFINE_SELECT(type, mask_type)                                                             \
    INLINE v##type select_##type(mask_type mask, v##type a, v##type b) {                           \
        return (v##type)((mask & (mask_type)a) | (~mask & (mask_type)b));                          \
    }
DEFINE_SELECT(f32, vmask)
DEFINE_SELECT(i32, vmask)
DEFINE_SELECT(f64, vmask64)

#define DEFINE_MIN_AND_MAX(type)                                                                   \
    INLINE v##type min_##type(v##type a, v##type b) {                                              \
        return select_##type(less_##type(a, b), a, b);                                             \
    }                                                                                              \
    INLINE v##type max_##type(v##type a, v##type b) {                                              \
        return select_##type(less_##type(b, a), a, b);                                             \
    }
DEFINE_MIN_AND_MAX(f32)
DEFINE_MIN_AND_MAX(f64)

#if defined(KERNEL_NEON)

INLINE vi32 min_i32(vi32 a, vi32 b) {
    return (vi32)vminq_s32((int32x4_t)a, (int32x4_t)b);
}

INLINE vi32 max_i32(vi32 a, vi32 b) {
    return (vi32)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

#else
DEFINE_MIN_AND_MAX(i32)
#endif

INLINE lane_bits movemask(vmask mask) {
#if defined(KERNEL_NEON)
    return vaddvq_u32((uint32x4_t)(mask & (vi32){1, 2, 4, 8}));
#elif defined(__wasm_simd128__)
    return (lane_bits)wasm_i32x4_bitmask((v128_t)mask);
#else
    return (lane_bits)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
#endif
}

INLINE lane_bits get_sign_bits(vi32 v) {
    return movemask(v >> 31);
}

INLINE vi32 select_by_sign(vi32 v, vi32 a, vi32 b) {
    return select_i32(v >> 31, a, b);
}

INLINE lane_bits movemask_f64(vmask64 mask) {
#if defined(__wasm_simd128__)
    return (lane_bits)wasm_i64x2_bitmask((v128_t)mask);
#else
    return (lane_bits)((mask[0] & 1) | (mask[1] & 2));
#endif
}

/* `bytes` holds the source index of each byte, and must move entire lanes. */
INLINE vi32 permute_bytes(vi32 v, vi32 bytes) {
#if defined(KERNEL_NEON)
    return (vi32)vqtbl1q_u8((uint8x16_t)v, (uint8x16_t)bytes);
#elif defined(__wasm_simd128__)
    return (vi32)wasm_i8x16_swizzle((v128_t)v, (v128_t)bytes);
#else
    vi32 lane = (bytes >> 2) & 3;
    return (vi32){v[lane[0]], v[lane[1]], v[lane[2]], v[lane[3]]};
#endif
}

#define FLOAT_SQRT(i, v) __builtin_sqrtf((v)[i])
#define DOUBLE_SQRT(i, v) __builtin_sqrt((v)[i])

INLINE vf32 sqrt_f32(vf32 v) {
    return (vf32){EACH_LANE(FLOAT_SQRT, v)};
}

#define FLOAT_FLOOR(i, v) __builtin_floorf((v)[i])

INLINE vf32 floor_f32(vf32 v) {
    return (vf32){EACH_LANE(FLOAT_FLOOR, v)};
}

INLINE vf64 sqrt_f64(vf64 v) {
    return (vf64){EACH_F64_LANE(DOUBLE_SQRT, v)};
}

INLINE vf64 widen_f32(vf32 v, int half) {
    return half ? (vf64){v[2], v[3]} : (vf64){v[0], v[1]};
}

INLINE vf64 widen_i32(vi32 v, int half) {
    return half ? (vf64){v[2], v[3]} : (vf64){v[0], v[1]};
}

INLINE vf64 load_f32_as_f64(const float *source) {
    return (vf64){source[0], source[1]};
}

INLINE vi32 load_bytes(const uint8_t *source) {
    return (vi32){source[0], source[1], source[2], source[3]};
}

INLINE vf32 narrow(vf64 low, vf64 high) {
#if defined(__wasm_simd128__)
    return (vf32)wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero((v128_t)low),
                                    wasm_f32x4_demote_f64x2_zero((v128_t)high), 0, 2);
#else
    return (vf32){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
#endif
}

INLINE void stream_store(void *destination, vi32 v) {
    store_i32(destination, v);
}

INLINE void stream_fence(void) {}

#endif
