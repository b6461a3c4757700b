/* The sRGB transfer functions, as the standard defines them. */
#ifndef TESTS_SRGB_H
#define TESTS_SRGB_H

#include <math.h>

static inline double srgb_byte_to_linear(double byte) {
    double encoded = byte / 255;
    return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}

/* Not rounded. */
static inline double linear_to_srgb_byte(double linear) {
    return 255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055);
}

#endif
