/* Fault injection for allocation and thread creation. A test program that includes this is linked
 * with --wrap, which intercepts the program's own calls and those of the static libraries. */
#ifndef TESTS_FAULTS_H
#define TESTS_FAULTS_H

#include <stdbool.h>
#include <stddef.h>

/* Lets `count` allocations succeed, on any thread, and fails the next one. */
void fail_allocation_after(long count);
/* Fails every allocation larger than `bytes`. */
void fail_allocations_over(size_t bytes);
/* Lets `count` threads start, and fails all later ones. */
void fail_threads_after(long count);
/* Disables all three faults, and returns whether either `count` was exceeded. */
bool reset_faults(void);

#endif
