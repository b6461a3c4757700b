/* The functions of libbary that are timed: the working tree's, or those of another commit. */
#ifndef BENCH_LIBRARY_H
#define BENCH_LIBRARY_H

#include <bary/bary.h>

#define FOR_EACH_LIBRARY_FUNCTION(apply)                                                           \
    apply(context_create) apply(context_destroy) apply(error) apply(prepare) apply(prepared_mesh)  \
        apply(prepared_destroy) apply(rasterize) apply(render) apply(texture_create)               \
            apply(texture_destroy)

#define DECLARE_FUNCTION_POINTER(name) __typeof__(bary_##name) *(name);

typedef struct library {
    FOR_EACH_LIBRARY_FUNCTION(DECLARE_FUNCTION_POINTER)
} library;

extern const library linked_library;

/* Opens a shared libbary whose public structs are prefixes of the working tree's. Exits on
 * failure. */
library load_library(const char *path);

#endif
