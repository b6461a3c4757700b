/* Seeded random numbers that are identical on every platform. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdint.h>

/* Selects the stream. The test programs read it from the environment variable BARY_TEST_SEED; the
 * benchmarks, the fuzzer and tests/hash always use stream 0. */
#ifdef WITH_TEST_SEED
extern uint64_t test_seed;
#else
static const uint64_t test_seed = 0;
#endif

/* SplitMix64. */
static inline uint64_t random_bits(uint64_t *seed) {
    *seed += 0x9e3779b97f4a7c15U;
    uint64_t bits = *seed + test_seed * 0xd1342543de82ef95U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* From 0 to count - 1. */
static inline int random_below(uint64_t *seed, int count) {
    return (int)(random_bits(seed) % (uint64_t)count);
}

static inline double random_between(uint64_t *seed, double low, double high) {
    return low + (high - low) * ((double)(random_bits(seed) >> 11) * 0x1p-53);
}

#endif
