/* Unaligned little-endian loads. Compilers emit one instruction for each. */
#ifndef BARY_IO_UTIL_LITTLE_ENDIAN_H
#define BARY_IO_UTIL_LITTLE_ENDIAN_H

#include <stdint.h>

static inline uint32_t load_little_endian_32(const void *bytes) {
    const unsigned char *b = bytes;
    return b[0] | (uint32_t)b[1] << 8 | (uint32_t)b[2] << 16 | (uint32_t)b[3] << 24;
}

static inline uint64_t load_little_endian_64(const void *bytes) {
    return load_little_endian_32(bytes) | (uint64_t)load_little_endian_32((const char *)bytes + 4)
                                              << 32;
}

#endif
