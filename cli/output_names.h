/* Expands {model} and {camera} in output paths. */
#ifndef BARY_CLI_OUTPUT_NAMES_H
#define BARY_CLI_OUTPUT_NAMES_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Returns each path without its extension, and with as many directories as make the names unique.
 * Paths that differ only in their extensions keep them. A name is relative and has no ".."
 * component, so it cannot escape a directory. The array and its strings are one allocation, for
 * free(). Returns NULL if out of memory. */
const char **bary_cli_shorten_paths(const char *const *paths, size_t count);

/* Replaces each {model} and {camera}. Returns false if the path would be too long. */
bool bary_cli_expand_pattern(const char *pattern, const char *model, const char *camera,
                             char path[PATH_MAX]);

#endif
