#include "support/faults.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

static atomic_long remaining_allocations = LONG_MAX;
static atomic_long remaining_threads = LONG_MAX;
static atomic_size_t max_bytes = SIZE_MAX;

void fail_allocation_after(long count) {
    remaining_allocations = count;
}

void fail_allocations_over(size_t bytes) {
    max_bytes = bytes;
}

void fail_threads_after(long count) {
    remaining_threads = count;
}

bool reset_faults(void) {
    bool has_failed = remaining_allocations < 0 || remaining_threads < 0;
    remaining_allocations = remaining_threads = LONG_MAX;
    max_bytes = SIZE_MAX;
    return has_failed;
}

static bool can_allocate(size_t bytes) {
    if (atomic_fetch_sub(&remaining_allocations, 1) != 0 && bytes <= max_bytes)
        return true;
    errno = ENOMEM;
    return false;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
int __real_posix_memalign(void **memory, size_t alignment, size_t size);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);

void *__wrap_malloc(size_t size) {
    return can_allocate(size) ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    return can_allocate(count * size) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *memory, size_t size) {
    return can_allocate(size) ? __real_realloc(memory, size) : NULL;
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size) {
    return can_allocate(size) ? __real_posix_memalign(memory, alignment, size) : ENOMEM;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    if (atomic_fetch_sub(&remaining_threads, 1) <= 0)
        return EAGAIN;
    return __real_pthread_create(thread, attributes, run, argument);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
