#include "attributes.h"

#include "save_outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#ifdef __APPLE__
#define getxattr(path, name, value, size) getxattr(path, name, value, size, 0, 0)
#define setxattr(path, name, value, size, flags) setxattr(path, name, value, size, 0, flags)
#endif

/* Sets `sidecar` to DIRECTORY/.bary-sources/NAME/FILE, for the regular file that `path` resolves
 * to. FILE gets no suffix, because it may already have the maximum length. */
static bool get_sidecar_path(const char *path, const char *name, char sidecar[PATH_MAX],
                             struct stat *status) {
    char resolved[PATH_MAX];
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode) || !realpath(path, resolved))
        return false;
    const char *slash = strrchr(resolved, '/');
    return slash && snprintf(sidecar, PATH_MAX, "%.*s/.bary-sources/%s%s", (int)(slash - resolved),
                             resolved, name, slash) < PATH_MAX;
}

void bary_cli_set_attribute(const char *path, const char *name, const char *value, size_t size) {
    char sidecar[PATH_MAX];
    struct stat status;
    if (setxattr(path, name, value, size, 0) == 0 || errno != ENOTSUP ||
        !get_sidecar_path(path, name, sidecar, &status) ||
        bary_cli_create_parents(sidecar) != STATUS_SUCCESS)
        return;
    unlink(sidecar);
    int descriptor = open(sidecar, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return;
    if (write(descriptor, value, size) != (ssize_t)size)
        unlink(sidecar);
    close(descriptor);
}

ssize_t bary_cli_get_attribute(const char *path, const char *name, char *value, size_t capacity) {
    ssize_t size = getxattr(path, name, value, capacity);
    if (size >= 0)
        return size;
    /* The sidecar is read on any file system, because the directory may have been moved. One that
     * is older than the file describes an earlier file of that name. */
    char sidecar[PATH_MAX];
    struct stat status, sidecar_status;
    if (!get_sidecar_path(path, name, sidecar, &status) || stat(sidecar, &sidecar_status) != 0 ||
        !S_ISREG(sidecar_status.st_mode) || sidecar_status.st_mtime < status.st_mtime)
        return -1;
    int descriptor = open(sidecar, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    size = read(descriptor, value, capacity);
    close(descriptor);
    return size > 0 ? size : -1;
}
