#include "io/util/base64.h"

enum { NOT_BASE64 = 64, IGNORED = 128 };

static void fill_base64_digits(unsigned char digits[256]) {
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    memset(digits, NOT_BASE64, 256);
    for (int i = 0; i < 64; i++)
        digits[(unsigned char)alphabet[i]] = (unsigned char)i;
    digits['-'] = 62;
    digits['_'] = 63;
    digits['='] = digits[' '] = digits['\t'] = digits['\r'] = digits['\n'] = IGNORED;
}

size_t bary_decode_base64(byte_span text, unsigned char *bytes, size_t *size) {
    unsigned char digits[256], *end = bytes + *size;
    fill_base64_digits(digits);
    for (size_t i = 0, bits = 0, bit_count = 0; i < text.size; i++) {
        unsigned digit = digits[text.bytes[i]];
        if (digit == NOT_BASE64)
            return i;
        if (digit == IGNORED)
            continue;
        bits = bits << 6 | digit;
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            *end++ = (unsigned char)(bits >> bit_count);
        }
    }
    *size = (size_t)(end - bytes);
    return text.size;
}
