#include "io/cameras/camera_list.h"

#include "io/util/source.h"

#include <stdlib.h>

static const char *get_last_string(const dynamic_array *strings) {
    return *(char **)dynarray_get(strings, strings->count - 1);
}

bary_status bary_scan_camera_file(camera_list *output, const bary_source *source, bool is_text,
                                  scanner *text) {
    bary_source decoded = *source;
    if (!bary_append_string(&output->files, make_string_view(source->name)))
        return FAIL_MEMORY(output->context);
    if (is_text)
        TRY(bary_decode_utf16(output->context, &decoded, &output->utf8));
    TRY(bary_report_source_error(
        output->context, source,
        bary_source_scan(&decoded, 0, decoded.size, &output->bytes, text)));
    /* C programs may write the string's terminator. */
    if (is_text && decoded.size > 0 && text->end[-1] == '\0') {
        *(char *)dynarray_get(&output->bytes, decoded.size - 1) = '\n';
        text->end--;
    }
    return BARY_OK;
}

bary_status bary_add_camera(camera_list *output, string_view name, const bary_camera *camera) {
    if (!bary_append_string(&output->names, name) ||
        !bary_dynarray_append(&output->cameras, camera, 1))
        return FAIL_MEMORY(output->context);
    if (bary_camera_check(output->context, camera) == BARY_OK)
        return BARY_OK;
    return FAIL(output->context, BARY_FORMAT_ERROR, "%s: \"%.200s\": %s",
                get_last_string(&output->files), get_last_string(&output->names),
                bary_error(output->context));
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bary_status check_names(const camera_list *output) {
    size_t count = output->names.count;
    if (count == 0)
        return FAIL(output->context, BARY_FORMAT_ERROR, "%s: lists no images",
                    get_last_string(&output->files));
    char **sorted = (char **)bary_allocate(count, sizeof *sorted);
    if (!sorted)
        return FAIL_MEMORY(output->context);
    memcpy((void *)sorted, output->names.items, count * sizeof *sorted);
    qsort((void *)sorted, count, sizeof *sorted, compare_strings);
    const char *repeated = NULL;
    for (size_t k = 1; k < count && !repeated; k++)
        repeated = strcmp(sorted[k - 1], sorted[k]) == 0 ? sorted[k] : NULL;
    free((void *)sorted);
    if (!repeated)
        return BARY_OK;
    return FAIL(output->context, BARY_FORMAT_ERROR, "%s: two images are named \"%.200s\"",
                get_last_string(&output->files), repeated);
}

static bary_status create_list(bary_context *context, bary_cameras **cameras,
                               camera_list **output) {
    if (!cameras)
        return FAIL_ARGUMENT(context, "cameras is NULL");
    *cameras = NULL;
    *output = malloc(sizeof **output);
    if (!*output)
        return FAIL_MEMORY(context);
    **output = (camera_list){.context = context,
                             .cameras = DYNARRAY_OF(bary_camera),
                             .names = DYNARRAY_OF(char *),
                             .files = DYNARRAY_OF(char *),
                             .references = DYNARRAY_OF(char *),
                             .bytes = DYNARRAY_OF(char),
                             .utf8 = DYNARRAY_OF(char)};
    return BARY_OK;
}

/* `status` is the reader's result. */
static bary_status finalize_list(camera_list *output, bary_status status, bary_cameras **cameras) {
    bary_dynarray_free(&output->bytes);
    bary_dynarray_free(&output->utf8);
    status = status == BARY_OK ? check_names(output) : status;
    if (status != BARY_OK) {
        bary_cameras_destroy(&output->view);
        return status;
    }
    output->view.cameras = output->cameras.items;
    output->view.names = (const char *const *)output->names.items;
    output->view.count = output->cameras.count;
    output->view.files = (const char *const *)output->files.items;
    output->view.file_count = output->files.count;
    output->view.references = (const char *const *)output->references.items;
    output->view.reference_count = output->references.count;
    *cameras = &output->view;
    return BARY_OK;
}

bary_status bary_parse_cameras(bary_context *context, const bary_source *json,
                               const bary_cameras_options *options, bary_cameras **cameras) {
    const bary_cameras_options effective_options = options ? *options : (bary_cameras_options){0};
    camera_list *output;
    TRY(create_list(context, cameras, &output));
    bary_status status = bary_check_source(context, json);
    status = status == BARY_OK ? bary_read_json_cameras(output, json, &effective_options) : status;
    return finalize_list(output, status, cameras);
}

bary_status bary_parse_colmap_sources(bary_context *context, const bary_colmap_sources *sources,
                                      bary_cameras **cameras) {
    camera_list *output;
    TRY(create_list(context, cameras, &output));
    bary_status status =
        sources ? bary_read_colmap(output, sources) : FAIL_ARGUMENT(context, "sources is NULL");
    return finalize_list(output, status, cameras);
}

bary_status bary_parse_colmap(bary_context *context, const bary_source *cameras_file,
                              const bary_source *images_file, bary_cameras **cameras) {
    bary_colmap_sources sources = {.cameras = cameras_file, .images = images_file};
    return bary_parse_colmap_sources(context, &sources, cameras);
}

void bary_cameras_destroy(bary_cameras *cameras) {
    camera_list *output = (camera_list *)cameras;
    if (!output)
        return;
    bary_dynarray_free(&output->cameras);
    bary_free_strings(&output->names);
    bary_free_strings(&output->files);
    bary_free_strings(&output->references);
    free(output);
}
