/* Inputs for readers: memory, a callback or a file. */
#ifndef BARY_SOURCE_H
#define BARY_SOURCE_H

#include <bary/context.h>

BARY_BEGIN_DECLARATIONS

/* A file's contents, with no file system: either `bytes` or `read` gives them. */
typedef struct bary_source {
    const char *name; /* for messages; its extension identifies the format */
    size_t size;
    const void *bytes;
    /* Fills `buffer` from `offset`, or returns false with errno set (to 0 if the file has shrunk).
     * It is never asked for bytes past `size`. Several threads may call it at once. */
    bool (*read)(void *user, size_t offset, void *buffer, size_t count);
    void *user;
} bary_source;

/* Opens the files that a model references, such as materials, textures and buffers. */
typedef struct bary_finder {
    /* Opens the file `name`, as written in the file `referrer`, or in the model if that is
     * NULL. One file must always get one `file->name`. Fails with errno set: ENOENT if missing. */
    bool (*open)(void *user, const char *name, const char *referrer, bary_source *file);
    void (*close)(void *user, bary_source *file); /* may be NULL */
    void *user;
    /* Whether `file` only approximately matches the requested name, which gives a warning. May be
     * NULL. */
    bool (*is_substitute)(void *user, const bary_source *file);
} bary_finder;

/* Reads an entire file or pipe into `*bytes`, which the caller releases with free(). A zero byte
 * follows its `*size` bytes. */
BARY_API bary_status bary_read_file(bary_context *context, const char *path, char **bytes,
                                    size_t *size);

BARY_END_DECLARATIONS

#endif
