#include "photographs.h"

#include "provenance.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Relative to a model in sparse/0, sparse or distorted/sparse/0. `input` has the originals of
 * undistorted images. */
static const char *const colmap_directories[] = {"images/",          "../images/", "../../images/",
                                                 "../../../images/", "../input/",  "../../input/",
                                                 "../../../input/"};

/* A model may be stored in both forms, of which bary reads one, and never its points. */
static const char *const colmap_file_stems[] = {"cameras", "images", "rigs", "frames", "points3D"};
static const char *const colmap_extensions[] = {".bin", ".txt", ".ply"};

/* NeRF's synthetic scenes omit the extension. */
static const char *const implied_extensions[] = {".png", ".jpg", ".jpeg", ".exr",
                                                 ".PNG", ".JPG", ".JPEG"};

static bool is_colmap(const bary_cameras *cameras) {
    return cameras->file_count > 1;
}

/* Joins the camera file's directory and the three strings. Returns whether that file exists. */
static bool find_file(const bary_cameras *cameras, const char *directory, const char *name,
                      const char *extension, char path[PATH_MAX]) {
    const char *base = cameras->files[0], *slash = name[0] == '/' ? NULL : strrchr(base, '/');
    int base_length = slash ? (int)(slash + 1 - base) : 0;
    if (snprintf(path, PATH_MAX, "%.*s%s%s%s", base_length, base, name[0] == '/' ? "" : directory,
                 name, extension) >= PATH_MAX)
        return false;
    for (char *backslash = path + base_length; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    return access(path, F_OK) == 0;
}

static exit_status check_reference(const bary_cameras *cameras, const char *name,
                                   const file_set *outputs) {
    char path[PATH_MAX];
    if (find_file(cameras, "", name, "", path))
        return bary_cli_check_input(outputs, path, cameras->files[0]);
    for (size_t k = 0; k < COUNT_OF(implied_extensions); k++)
        if (find_file(cameras, "", name, implied_extensions[k], path))
            TRY(bary_cli_check_input(outputs, path, cameras->files[0]));
    return STATUS_SUCCESS;
}

static bool was_read(const bary_cameras *cameras, const char *path) {
    for (size_t i = 0; i < cameras->file_count; i++)
        if (strcmp(cameras->files[i], path) == 0)
            return true;
    return false;
}

/* The files that were read are protected as each view is saved. */
static exit_status check_colmap_files(const bary_cameras *cameras, const file_set *outputs) {
    char path[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(colmap_file_stems); i++)
        for (size_t k = 0; k < COUNT_OF(colmap_extensions); k++)
            if (find_file(cameras, "", colmap_file_stems[i], colmap_extensions[k], path) &&
                !was_read(cameras, path))
                TRY(bary_cli_check_input(outputs, path, cameras->files[0]));
    return STATUS_SUCCESS;
}

exit_status bary_cli_check_photographs(const bary_cameras *cameras, const file_set *outputs) {
    char path[PATH_MAX];
    for (size_t i = 0; i < cameras->reference_count; i++)
        TRY(check_reference(cameras, cameras->references[i], outputs));
    for (size_t i = 0; is_colmap(cameras) && i < cameras->count; i++)
        for (size_t k = 0; k < COUNT_OF(colmap_directories); k++)
            if (find_file(cameras, colmap_directories[k], cameras->names[i], "", path))
                TRY(bary_cli_check_input(outputs, path, cameras->files[0]));
    return is_colmap(cameras) ? check_colmap_files(cameras, outputs) : STATUS_SUCCESS;
}

static const char *get_base_name(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && !strchr("/\\", name[-1]))
        name--;
    return name;
}

exit_status bary_cli_check_unlocated_photograph(const bary_cameras *cameras, size_t index,
                                                const char *path) {
    const char *name = cameras->names[index];
    if (!is_colmap(cameras) || strcmp(get_base_name(path), get_base_name(name)) != 0 ||
        bary_cli_has_camera_record(path))
        return STATUS_SUCCESS;
    char located[PATH_MAX];
    for (size_t k = 0; k < COUNT_OF(colmap_directories); k++)
        if (find_file(cameras, colmap_directories[k], name, "", located))
            return STATUS_SUCCESS;
    return FAIL("cannot write %s: it may be the photograph %s of the COLMAP model; delete it if it "
                "is not",
                path, name);
}
