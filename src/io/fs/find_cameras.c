/* Finding cameras on the file system. */
#include "base/context.h"

#include <bary/camera_file.h>
#include <bary/source.h>

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* The path of a file in a directory. Below, a directory is the first `length` bytes of a path, and
 * may be empty. */
typedef struct file_path {
    char path[PATH_MAX];
} file_path;

static bool join_and_check_file(const char *directory, size_t length, const char *name,
                                file_path *result) {
    const char *slash = length > 0 && directory[length - 1] != '/' ? "/" : "";
    struct stat file_stat;
    return snprintf(result->path, PATH_MAX, "%.*s%s%s", (int)length, directory, slash, name) <
               PATH_MAX &&
           stat(result->path, &file_stat) == 0 && S_ISREG(file_stat.st_mode);
}

/* Ignores case. If there is no match, `result` holds the path as requested. */
static bool find_file(const char *directory, size_t length, const char *name, file_path *result) {
    if (join_and_check_file(directory, length, name, result))
        return true;
    file_path other;
    (void)join_and_check_file(directory, length, ".", &other);
    DIR *entries = opendir(other.path);
    if (!entries)
        return false;
    bool exists = false;
    for (const struct dirent *entry; !exists && (entry = readdir(entries));)
        exists = strcasecmp(entry->d_name, name) == 0 &&
                 join_and_check_file(directory, length, entry->d_name, &other);
    (void)closedir(entries);
    *result = exists ? other : *result;
    return exists;
}

/* nerfstudio's parser assumes an applied_transform if this directory is beside the file. */
static bool has_colmap_directory(const char *json_path) {
    const char *slash = strrchr(json_path, '/');
    file_path directory;
    struct stat file_stat;
    (void)join_and_check_file(json_path, slash ? (size_t)(slash + 1 - json_path) : 0,
                              "colmap/sparse/0", &directory);
    return stat(directory.path, &file_stat) == 0 && S_ISDIR(file_stat.st_mode);
}

static bary_status load_json(bary_context *context, const char *path,
                             const bary_cameras_options *options, bary_cameras **cameras) {
    bary_cameras_options effective_options = options ? *options : (bary_cameras_options){0};
    effective_options.has_colmap_directory = has_colmap_directory(path);
    char *text;
    size_t size;
    TRY(bary_read_file(context, path, &text, &size));
    bary_status status =
        bary_parse_cameras(context, &(bary_source){.name = path, .size = size, .bytes = text},
                           &effective_options, cameras);
    free(text);
    return status;
}

enum { COLMAP_REQUIRED_COUNT = 2, COLMAP_FILE_COUNT = 4 };

/* Binary first, which is COLMAP's own order of preference. */
static const char *const colmap_names[2][COLMAP_FILE_COUNT] = {
    {"cameras.bin", "images.bin", "rigs.bin", "frames.bin"},
    {"cameras.txt", "images.txt", "rigs.txt", "frames.txt"}};

static bary_status load_colmap(bary_context *context, const char *directory, size_t length,
                               int encoding, bary_cameras **cameras) {
    file_path files[COLMAP_FILE_COUNT];
    bary_source sources[COLMAP_FILE_COUNT];
    const bary_source *present[COLMAP_FILE_COUNT] = {NULL};
    char *bytes[COLMAP_FILE_COUNT] = {NULL};
    bary_status status = BARY_OK;
    for (int k = 0; k < COLMAP_FILE_COUNT && status == BARY_OK; k++) {
        if (!find_file(directory, length, colmap_names[encoding][k], &files[k]) &&
            k >= COLMAP_REQUIRED_COUNT)
            continue;
        size_t size = 0;
        status = bary_read_file(context, files[k].path, &bytes[k], &size);
        sources[k] = (bary_source){.name = files[k].path, .size = size, .bytes = bytes[k]};
        present[k] = &sources[k];
    }
    if (status == BARY_OK)
        status = bary_parse_colmap_sources(
            context, &(bary_colmap_sources){present[0], present[1], present[2], present[3]},
            cameras);
    for (int k = 0; k < COLMAP_FILE_COUNT; k++)
        free(bytes[k]);
    return status;
}

static bary_status load_directory(bary_context *context, const char *directory,
                                  const bary_cameras_options *options, bary_cameras **cameras) {
    file_path file;
    size_t length = strlen(directory);
    for (int encoding = 0; encoding < 2; encoding++)
        if (find_file(directory, length, colmap_names[encoding][0], &file) &&
            find_file(directory, length, colmap_names[encoding][1], &file))
            return load_colmap(context, directory, length, encoding, cameras);
    if (find_file(directory, length, "transforms.json", &file))
        return load_json(context, file.path, options, cameras);
    return FAIL(
        context, BARY_FORMAT_ERROR,
        "%s: contains neither a transforms.json nor COLMAP's cameras and images (both .bin or "
        "both .txt), which are usually in sparse/0",
        directory);
}

bary_status bary_load_cameras(bary_context *context, const char *path,
                              const bary_cameras_options *options, bary_cameras **cameras) {
    if (!path || !cameras)
        return FAIL_ARGUMENT(context, "%s is NULL", path ? "cameras" : "path");
    *cameras = NULL;
    struct stat file_stat;
    if (stat(path, &file_stat) == 0 && S_ISDIR(file_stat.st_mode))
        return load_directory(context, path, options, cameras);
    /* A path to any of COLMAP's files loads the whole model. */
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    for (int encoding = 0; encoding < 2; encoding++)
        for (int k = 0; k < COLMAP_FILE_COUNT; k++)
            if (strcasecmp(name, colmap_names[encoding][k]) == 0)
                return load_colmap(context, path, (size_t)(name - path), encoding, cameras);
    return load_json(context, path, options, cameras);
}
