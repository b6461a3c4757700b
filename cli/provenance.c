#include "provenance.h"

#include "attributes.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MODEL_SOURCE, CAMERA_SOURCE, SOURCE_COUNT };
enum { FINGERPRINT_CAPACITY = 40, HASHED_BYTES = 4096 };

static const char *const attribute_names[SOURCE_COUNT] = {"user.bary.model", "user.bary.camera"};
static const char *const placeholders[SOURCE_COUNT] = {"{model}", "{camera}"};

/* An attribute's value is three strings, separated by NULs: a file's canonical path, the name of a
 * view, and the file's fingerprint. A model has no view, and a turntable has no file. */
typedef struct source_record {
    char text[2 * PATH_MAX + FINGERPRINT_CAPACITY + 3];
    size_t size;
} source_record;

static const char *get_view_name(const source_record *record) {
    return record->text + strlen(record->text) + 1;
}

static const char *get_fingerprint(const source_record *record) {
    const char *name = get_view_name(record);
    return name + strlen(name) + 1;
}

/* The size and a hash of the first bytes, which recognize a file that has been moved. Returns
 * false if `path` is not a regular file. */
static bool compute_fingerprint(const char *path, char fingerprint[FINGERPRINT_CAPACITY]) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    char bytes[HASHED_BYTES];
    ssize_t size = read(descriptor, bytes, sizeof bytes);
    close(descriptor);
    snprintf(fingerprint, FINGERPRINT_CAPACITY, "%jx-%jx", (uintmax_t)status.st_size,
             (uintmax_t)bary_cli_hash_bytes(bytes, size > 0 ? (size_t)size : 0));
    return true;
}

/* Returns false if there is nothing to record, as for --example, a pipe or one fitted view. */
static bool describe_source(const batch *plan, int source, size_t model, size_t view,
                            source_record *record) {
    char path[PATH_MAX] = "", fingerprint[FINGERPRINT_CAPACITY] = "", angle[64];
    const char *file = NULL, *name = "";
    if (source == MODEL_SOURCE && plan->model_paths) {
        file = plan->model_paths[model];
    } else if (source == CAMERA_SOURCE && plan->camera_set) {
        file = plan->camera_set->files[0];
        name = plan->camera_set->names[view];
    } else if (source == CAMERA_SOURCE && plan->turntable) {
        snprintf(angle, sizeof angle, "the turntable's view at %g degrees",
                 360.0 * (double)view / (double)plan->view_count);
        name = angle;
    } else {
        return false;
    }
    if (file && !(realpath(file, path) && compute_fingerprint(path, fingerprint)))
        return false;
    record->size = (size_t)snprintf(record->text, sizeof record->text, "%s%c%.*s%c%s", path, '\0',
                                    PATH_MAX, name, '\0', fingerprint);
    return true;
}

void bary_cli_record_provenance(const batch *plan, size_t model, size_t view,
                                const view_outputs *files) {
    for (int source = 0; source < SOURCE_COUNT; source++) {
        source_record record;
        if (!describe_source(plan, source, model, view, &record))
            continue;
        /* A COLMAP photograph can have the name of any output, with or without {camera}. */
        bool is_always_recorded =
            source == CAMERA_SOURCE && plan->camera_set && plan->camera_set->file_count > 1;
        for (int k = 0; k < OUTPUT_COUNT; k++)
            if (files->paths[k] &&
                (is_always_recorded || strstr(plan->patterns.paths[k], placeholders[source])))
                bary_cli_set_attribute(files->paths[k], attribute_names[source], record.text,
                                       record.size);
    }
}

static bool read_record(const char *path, int source, source_record *record) {
    enum { TERMINATOR_COUNT = 3 };
    ssize_t size = bary_cli_get_attribute(path, attribute_names[source], record->text,
                                          sizeof record->text - TERMINATOR_COUNT);
    if (size >= 0)
        memset(record->text + size, 0, TERMINATOR_COUNT);
    return size >= 0;
}

bool bary_cli_has_camera_record(const char *path) {
    source_record record;
    return read_record(path, CAMERA_SOURCE, &record);
}

static bool is_other_source(const source_record *recorded, const source_record *current,
                            bool skip_existing) {
    struct stat old_status, new_status;
    bool is_other_view = strcmp(get_view_name(recorded), get_view_name(current)) != 0;
    if (stat(recorded->text, &old_status) == 0 && stat(current->text, &new_status) == 0)
        return is_other_view || old_status.st_ino != new_status.st_ino ||
               old_status.st_dev != new_status.st_dev;
    /* The recorded file was moved or deleted, or one source is a turntable. The output may then be
     * replaced, but is skipped only if it shows the same source. */
    return skip_existing &&
           (is_other_view || strcmp(get_fingerprint(recorded), get_fingerprint(current)) != 0);
}

static const char *get_separator(const source_record *record) {
    return record->text[0] && get_view_name(record)[0] ? ": " : "";
}

exit_status bary_cli_check_provenance(const batch *plan, size_t model, size_t view, int output,
                                      const char *path) {
    for (int source = 0; source < SOURCE_COUNT; source++) {
        source_record recorded, current;
        if (!strstr(plan->patterns.paths[output], placeholders[source]) ||
            !read_record(path, source, &recorded) ||
            !describe_source(plan, source, model, view, &current) ||
            !is_other_source(&recorded, &current, plan->skip_existing))
            continue;
        return FAIL("%s was rendered from %s%s%s, and %s gives the same name to %s%s%s; render "
                    "into another directory, or delete the old output",
                    path, recorded.text, get_separator(&recorded), get_view_name(&recorded),
                    placeholders[source], current.text, get_separator(&current),
                    get_view_name(&current));
    }
    return STATUS_SUCCESS;
}
