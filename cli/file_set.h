/* Sets of files or paths. Each is held as a 64-bit hash, so that millions take little memory. */
#ifndef BARY_CLI_FILE_SET_H
#define BARY_CLI_FILE_SET_H

#include "command.h"

#include <limits.h>

/* All zeros is an empty set. */
typedef struct file_set {
    uint64_t *slots; /* for free() */
    size_t slot_count, count;
} file_set;

/* FNV-1a. */
uint64_t bary_cli_hash_bytes(const char *bytes, size_t size);

/* Allocates an empty set for up to `capacity` members. */
exit_status bary_cli_init_file_set(file_set *set, size_t capacity);

/* Adds a string, and returns false if it was a member already. */
bool bary_cli_add_path(file_set *set, const char *path);

/* Adds the regular file at `path`, by its device and inode. Returns false if there is none. */
bool bary_cli_add_file(file_set *set, const char *path);

/* Fails if `path` is one of the files in `outputs`, under any name. `owner` is the model or the
 * camera file that names `path`. */
exit_status bary_cli_check_input(const file_set *outputs, const char *path, const char *owner);

/* Like realpath(), but any part of `path`, or a symbolic link's target, may be missing. Returns
 * false if the result is too long, or the links form a loop. */
bool bary_cli_resolve_path(const char *path, char resolved[PATH_MAX]);

#endif
