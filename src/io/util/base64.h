/* Base64, in the standard alphabet or the one for URLs. */
#ifndef BARY_IO_UTIL_BASE64_H
#define BARY_IO_UTIL_BASE64_H

#include "io/util/strided_array.h"

static inline size_t get_base64_capacity(size_t text_size) {
    return text_size / 4 * 3 + 3;
}

/* Appends to `bytes`, and adds the count to `*size`. Padding and white space are ignored. Returns
 * the offset of the first invalid character, or `text.size` if there is none. */
size_t bary_decode_base64(byte_span text, unsigned char *bytes, size_t *size);

#endif
