/* Non-temporal copies, for outputs that are too large for the caches. */
#ifndef BARY_SIMD_STREAM_COPY_H
#define BARY_SIMD_STREAM_COPY_H

#include "base/scalar_math.h"
#include "simd/simd.h"

/* A smaller output can stay in the caches. */
enum { MIN_STREAMED_BYTES = 8 << 20 };

/* A non-temporal store avoids the read of each cache line that an ordinary store causes. The caller
 * must call stream_fence() before its task ends. */
INLINE void stream_copy(void *destination, const void *source, size_t bytes, bool non_temporal) {
    char *out = destination;
    const char *in = source;
    size_t offset = non_temporal ? min_size(-(uintptr_t)out % CACHE_LINE, bytes) : bytes;
    memcpy(out, in, offset);
    size_t end = offset + (bytes - offset) / CACHE_LINE * CACHE_LINE;
    for (; offset < end; offset += VECTOR_BYTES)
        stream_store(out + offset, load_i32(in + offset));
    memcpy(out + end, in + end, bytes - end);
}

#endif
