#include "common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

_Noreturn void exit_with_error(const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "bench: %s\n", message);
    exit(EXIT_FAILURE);
}

void require_ok(const bary_context *context, bary_status status) {
    if (status != BARY_OK)
        exit_with_error("%s", bary_error(context));
}

void *allocate(size_t count, size_t size) {
    size_t bytes = count * size / 64 * 64 + 64;
    void *memory = bary_allocate(1, bytes);
    if (!memory)
        exit_with_error("out of memory");
    return memset(memory, 0, bytes);
}

bary_context *create_context(void) {
    bary_context *context = bary_context_create();
    if (!context)
        exit_with_error("out of memory");
    return context;
}

int get_thread_count(void) {
    bary_context *context = create_context();
    int threads = bary_get_threads(context);
    bary_context_destroy(context);
    return threads;
}

bary_hits create_hits(const bary_camera *camera, bool with_weights) {
    bary_hits hits = {.width = (size_t)camera->width, .height = (size_t)camera->height};
    size_t samples = hits.width * hits.height;
    hits.face = allocate(samples, sizeof(int32_t));
    hits.depth = allocate(samples, sizeof(float));
    hits.weights = with_weights ? allocate(samples, sizeof(float[3])) : NULL;
    return hits;
}

void free_hits(const bary_hits *hits) {
    free(hits->face);
    free(hits->depth);
    free(hits->weights);
}

double get_time_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}
