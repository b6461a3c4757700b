/* Helpers that exit with a message when anything fails. */
#ifndef BENCH_COMMON_H
#define BENCH_COMMON_H

#include <bary/bary.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

_Noreturn void exit_with_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
void require_ok(const bary_context *context, bary_status status);

/* Zeroed, and on a 64-byte boundary. */
void *allocate(size_t count, size_t size);
bary_context *create_context(void);
/* The thread count of every backend: bary's default, which BARY_THREADS sets. */
int get_thread_count(void);
double get_time_seconds(void);

bary_hits create_hits(const bary_camera *camera, bool with_weights);
void free_hits(const bary_hits *hits);

#endif
