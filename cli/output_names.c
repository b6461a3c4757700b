#include "output_names.h"

#include <stdlib.h>
#include <string.h>

typedef struct sanitized_path {
    char *start;    /* each component is preceded by a slash */
    char *stem_end; /* where the extension starts, or else the end */
    size_t index;
    bool keeps_extension;
} sanitized_path;

/* The maximum that sanitizing adds: "/_" for an empty path, and the terminating NUL. */
enum { MAX_EXTRA_BYTES = 3 };

/* Two or more leading dots become underscores, and so do control characters. */
static char *append_component(char *out, const char *component, size_t length) {
    size_t dot_count = strspn(component, ".");
    *out++ = '/';
    for (size_t k = 0; k < length; k++)
        *out++ = (char)((dot_count > 1 && k < dot_count) || (unsigned char)component[k] < ' '
                            ? '_'
                            : component[k]);
    return out;
}

/* NeRF's names have no extension, and the end of "frame.0001" or "pose.v2" is not one. */
static char *find_extension(char *start) {
    char *end = start + strlen(start), *dot = strrchr(start, '.');
    if (!dot || dot[-1] == '/' || strchr(dot, '/') || end - dot < 4 || end - dot > 6)
        return end;
    return dot + 1 + strspn(dot + 1, "0123456789") == end ? end : dot;
}

static sanitized_path sanitize_path(const char *path, char *start) {
    char *out = start;
    for (size_t length; *path; path += length + (path[length] != '\0')) {
        length = strcspn(path, "/\\");
        if (length > 1 || (length == 1 && *path != '.'))
            out = append_component(out, path, length);
    }
    out = out == start ? append_component(out, "_", 1) : out;
    *out = '\0';
    return (sanitized_path){.start = start, .stem_end = find_extension(start)};
}

/* Compares the stems backward, and counts their common trailing components. */
static int compare_suffixes(const sanitized_path *a, const sanitized_path *b,
                            size_t *common_count) {
    const char *x = a->stem_end, *y = b->stem_end;
    for (*common_count = 0; x > a->start && y > b->start; *common_count += *x == '/')
        if (*--x != *--y)
            return *x - *y;
    return (x > a->start) - (y > b->start);
}

static int compare_paths(const void *a, const void *b) {
    size_t common_count;
    return compare_suffixes(a, b, &common_count);
}

/* After sorting by suffix, the paths with the longest common suffix are adjacent. */
static size_t count_required_directories(sanitized_path *paths, size_t count) {
    size_t directory_count = 0, common_count;
    qsort(paths, count, sizeof *paths, compare_paths);
    for (size_t k = 1; k < count; k++)
        if (compare_suffixes(&paths[k - 1], &paths[k], &common_count) == 0)
            paths[k - 1].keeps_extension = paths[k].keeps_extension = true;
        else if (common_count > directory_count)
            directory_count = common_count;
    return directory_count;
}

static const char *shorten_path(const sanitized_path *path, size_t directory_count) {
    const char *cursor = path->stem_end;
    for (size_t slash_count = 0; cursor > path->start && slash_count <= directory_count;)
        slash_count += *--cursor == '/';
    if (!path->keeps_extension)
        *path->stem_end = '\0';
    return cursor + 1;
}

static void fill_names(const char *const *paths, size_t count, sanitized_path *sanitized,
                       const char **names) {
    char *text = (char *)(names + count);
    for (size_t k = 0; k < count; text += strlen(paths[k++]) + MAX_EXTRA_BYTES) {
        sanitized[k] = sanitize_path(paths[k], text);
        sanitized[k].index = k;
    }
    size_t directory_count = count_required_directories(sanitized, count);
    for (size_t k = 0; k < count; k++)
        names[sanitized[k].index] = shorten_path(&sanitized[k], directory_count);
}

const char **bary_cli_shorten_paths(const char *const *paths, size_t count) {
    size_t size = 1;
    for (size_t k = 0; k < count; k++)
        size += sizeof(char *) + strlen(paths[k]) + MAX_EXTRA_BYTES;
    sanitized_path *sanitized = calloc(count + 1, sizeof *sanitized);
    const char **names = sanitized ? (const char **)malloc(size) : NULL;
    if (names)
        fill_names(paths, count, sanitized, names);
    free(sanitized);
    return names;
}

static bool consume_prefix(const char **text, const char *prefix) {
    bool is_match = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += is_match ? strlen(prefix) : 0;
    return is_match;
}

bool bary_cli_expand_pattern(const char *pattern, const char *model, const char *camera,
                             char path[PATH_MAX]) {
    size_t path_length = 0;
    while (*pattern) {
        const char *name = consume_prefix(&pattern, "{model}")    ? model
                           : consume_prefix(&pattern, "{camera}") ? camera
                                                                  : NULL;
        size_t length = name ? strlen(name) : 1;
        if (path_length + length >= PATH_MAX)
            return false;
        memcpy(path + path_length, name ? name : pattern++, length);
        path_length += length;
    }
    path[path_length] = '\0';
    return true;
}
