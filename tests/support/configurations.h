/* Runs a check on every instruction set, single-threaded and multithreaded. */
#ifndef TESTS_SUPPORT_CONFIGURATIONS_H
#define TESTS_SUPPORT_CONFIGURATIONS_H

#include "support/testing.h"

/* Returns whether this CPU and build support configuration `index`. Index 0 is always supported. */
static inline bool apply_configuration(int index) {
    bary_isa isa = (bary_isa)(BARY_ISA_PORTABLE + index / 2);
    bary_set_isa(context, isa);
    bary_set_threads(context, index % 2 ? 3 : 1);
    return bary_get_isa(context) == isa;
}

/* After the last configuration, restores the defaults and returns -1. */
static inline int apply_next_configuration(int index) {
    while (BARY_ISA_PORTABLE + ++index / 2 <= BARY_ISA_AVX512)
        if (apply_configuration(index))
            return index;
    bary_set_isa(context, BARY_ISA_DEFAULT);
    bary_set_threads(context, 0);
    return -1;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared */
#define FOR_EACH_CONFIGURATION(index)                                                              \
    for (int index = (apply_configuration(0), 0); index >= 0;                                      \
         index = apply_next_configuration(index))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
