/* Destinations for writers: a callback, or files that are written atomically. */
#ifndef BARY_SINK_H
#define BARY_SINK_H

#include <bary/context.h>

BARY_BEGIN_DECLARATIONS

typedef struct bary_sink {
    const char *name; /* for messages */
    /* Writes the next `count` bytes, or returns false with errno set. */
    bool (*write)(void *user, const void *bytes, size_t count);
    void *user;
} bary_sink;

/* A set of files that are written together. No destination is modified before the commit. */
typedef struct bary_outputs bary_outputs;

/* Returns NULL if allocation fails. */
BARY_API bary_outputs *bary_outputs_create(void);
/* Discards whatever was not committed. Accepts NULL. */
BARY_API void bary_outputs_destroy(bary_outputs *outputs);

/* Makes later calls of bary_outputs_add() reject the input file `path`, under any of its names. */
BARY_API bary_status bary_outputs_protect(bary_context *context, bary_outputs *outputs,
                                          const char *path);

/* Adds a file, and fills in a sink for it that is valid until the set is committed or destroyed.
 * Rejects a file that is already in the set. Symbolic links are followed, and a replaced file keeps
 * its permissions. Output to a pipe, a device or /dev/stdout is buffered in memory. */
BARY_API bary_status bary_outputs_add(bary_context *context, bary_outputs *outputs,
                                      const char *path, bary_sink *sink);

/* Checks that every file is complete, then renames each to its destination. If one rename fails,
 * the earlier ones are rolled back. Afterward, even on failure, the set can only be destroyed. */
BARY_API bary_status bary_outputs_commit(bary_context *context, bary_outputs *outputs);

/* Removes the temporary files that killed processes left in `directory`. Those of a set that is
 * still being written stay, as do any that cannot be removed. */
BARY_API void bary_outputs_remove_stale(const char *directory);

BARY_END_DECLARATIONS

#endif
