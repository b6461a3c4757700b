/* Small scalar helpers. */
#ifndef BARY_BASE_SCALAR_MATH_H
#define BARY_BASE_SCALAR_MATH_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline int min_int(int a, int b) {
    return a < b ? a : b;
}

static inline int max_int(int a, int b) {
    return a > b ? a : b;
}

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Returns ceil(count / size), without overflow. */
static inline size_t divide_round_up(size_t count, size_t size) {
    return count / size + (count % size != 0);
}

#endif
