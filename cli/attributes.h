/* Named values attached to output files. They are extended attributes or, on a file system without
 * those, files in the directory .bary-sources beside the output. */
#ifndef BARY_CLI_ATTRIBUTES_H
#define BARY_CLI_ATTRIBUTES_H

#include <sys/types.h>

/* Does nothing if the value cannot be stored, as for a pipe. */
void bary_cli_set_attribute(const char *path, const char *name, const char *value, size_t size);

/* Returns the size of the value, or -1 if the file has none. */
ssize_t bary_cli_get_attribute(const char *path, const char *name, char *value, size_t capacity);

#endif
