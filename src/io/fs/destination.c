#include "io/fs/destination.h"

#include "base/scalar_math.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static bool fail_with_errno(int error) {
    errno = error;
    return false;
}

/* Keeps the first `prefix_length` bytes of the path, and appends `suffix`. */
static bool set_path(destination *file, int prefix_length, const char *suffix) {
    if (snprintf(file->path + prefix_length, PATH_MAX - prefix_length, "%s", suffix) >=
        PATH_MAX - prefix_length)
        return fail_with_errno(ENAMETOOLONG);
    const char *slash = strrchr(file->path, '/');
    file->directory_length = slash ? (int)(slash + 1 - file->path) : 0;
    return true;
}

static int parse_descriptor_path(const char *path) {
    static const char *const prefixes[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t k = 0; k < COUNT_OF(prefixes); k++)
        if (strncmp(path, prefixes[k], strlen(prefixes[k])) == 0)
            return (int)strtol(path + strlen(prefixes[k]), NULL, 10);
    return -1;
}

/* realpath() would fail on a link to a file that does not exist yet, and resolve /dev/stdout. */
static bool follow_links(destination *file) {
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[PATH_MAX];
        file->descriptor = parse_descriptor_path(file->path);
        ssize_t length = readlink(file->path, target, sizeof target - 1);
        if (length < 0 || file->descriptor >= 0)
            return true;
        target[length] = '\0';
        if (!set_path(file, target[0] == '/' ? 0 : file->directory_length, target))
            return false;
    }
    return fail_with_errno(ELOOP);
}

bool bary_find_destination(const char *path, destination *result) {
    if (!set_path(result, 0, path) || !follow_links(result))
        return false;
    result->exists = stat(result->path, &result->file_stat) == 0;
    if (result->exists)
        return S_ISDIR(result->file_stat.st_mode) ? fail_with_errno(EISDIR) : true;
    if (errno != ENOENT || !result->path[0])
        return false;
    char directory[PATH_MAX + 1];
    snprintf(directory, sizeof directory, "%.*s.", result->directory_length, result->path);
    return stat(directory, &result->file_stat) == 0;
}

bool bary_is_same_destination(const destination *a, const destination *b) {
    if (a->file_stat.st_dev != b->file_stat.st_dev || a->file_stat.st_ino != b->file_stat.st_ino)
        return false;
    return a->exists || strcmp(a->path + a->directory_length, b->path + b->directory_length) == 0;
}
