/* Kernels: files named *.kernel.c, which the build compiles once for each instruction set.
 *
 *     DECLARE_KERNEL(range_task, bary_blur);     in a header, given a function type
 *     void KERNEL(bary_blur)(...) { ... }        in blur.kernel.c
 *     SELECT_KERNEL(context, bary_blur)          the version for this context
 *
 * Kernels call each other directly, as KERNEL(name)(...). */
#ifndef BARY_BASE_DISPATCH_H
#define BARY_BASE_DISPATCH_H

#include "base/context.h"

#ifndef KERNEL_ISA
#define KERNEL_ISA portable
#endif

#define KERNEL_JOIN(name, isa) name##_##isa
#define KERNEL_NAME(name, isa) KERNEL_JOIN(name, isa)
#define KERNEL(name) KERNEL_NAME(name, KERNEL_ISA)

/* The maximum number of 32-bit lanes of any instruction set, for sizing buffers outside kernels. */
enum { MAX_LANES = 16 };

#if defined(__x86_64__)
#define DECLARE_KERNEL(type, name)                                                                 \
    extern type name##_portable, name##_sse, name##_avx2, name##_avx512
/* The build defines each BUILT_ as 0 or 1. */
#define USES_ISA(context, ISA) (BUILT_##ISA && (context)->isa == BARY_ISA_##ISA)
#define SELECT_KERNEL(context, name)                                                               \
    (USES_ISA(context, AVX512) ? name##_avx512                                                     \
     : USES_ISA(context, AVX2) ? name##_avx2                                                       \
     : USES_ISA(context, SSE)  ? name##_sse                                                        \
                               : name##_portable)
#elif defined(__aarch64__)
#define DECLARE_KERNEL(type, name) extern type name##_portable, name##_neon
#define SELECT_KERNEL(context, name)                                                               \
    ((context)->isa == BARY_ISA_NEON ? name##_neon : name##_portable)
#else
#define DECLARE_KERNEL(type, name) extern type name##_portable
#define SELECT_KERNEL(context, name) ((void)(context), name##_portable)
#endif

#endif
