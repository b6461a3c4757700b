/* Finding and reading the model parts of a 3MF package. */
#include "io/formats/3mf/3mf_reader.h"

#include <stdlib.h>

bool bary_is_3mf(scanner start, size_t size) {
    return size >= 4 && memcmp(start.cursor, "PK\3\4", 4) == 0;
}

#ifdef BARY_HAVE_3MF

bary_status bary_3mf_enqueue_part(package_3mf *package, string_view path, int64_t *part) {
    char *name = bary_duplicate_string(path);
    TRY(check_allocation(package->model, name != NULL));
    *part = bary_find_entry(&package->files, name);
    free(name);
    if (*part < 0)
        return FAIL(package->model->context, BARY_FORMAT_ERROR, "the archive has no part %s",
                    bary_quote_string(path).text);
    bool was_queued = package->is_queued[*part];
    package->is_queued[*part] = true;
    return check_allocation(package->model,
                            was_queued || bary_dynarray_append(&package->parts, part, 1));
}

static bary_status visit_relationship(void *argument, const xml_element *element) {
    package_3mf *package = argument;
    string_view type = get_trimmed_attribute(element, "type");
    string_view target = get_trimmed_attribute(element, "target");
    int64_t part;
    if (package->parts.count > 0 || !target.start ||
        !equals_ignore_case(type, "http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"))
        return BARY_OK;
    return bary_3mf_enqueue_part(package, target, &part);
}

static bary_status find_root(package_3mf *package) {
    static const char default_path[] = "3D/3dmodel.model";
    int64_t entry = bary_find_entry(&package->files, "_rels/.rels");
    if (entry >= 0)
        TRY(bary_parse_xml(&package->files, entry, visit_relationship, NULL, package));
    if (package->parts.count > 0)
        return BARY_OK;
    if (bary_find_entry(&package->files, default_path) < 0)
        return FAIL_FORMAT(package->model, "is a ZIP archive with no 3MF model in it; unpack it");
    return bary_3mf_enqueue_part(package, make_string_view(default_path), &entry);
}

int bary_3mf_compare_ids(const void *a, const void *b) {
    const resource_id *left = a;
    const resource_id *right = b;
    if (left->part != right->part)
        return left->part > right->part ? 1 : -1;
    return (left->number > right->number) - (left->number < right->number);
}

resource *bary_3mf_find_resource(const package_3mf *package, resource_id id) {
    const dynamic_array *sorted = &package->resources;
    return sorted->count
               ? bsearch(&id, sorted->items, sorted->count, sizeof(resource), bary_3mf_compare_ids)
               : NULL;
}

static bary_status sort_resources(package_3mf *package) {
    resource *resources = package->resources.items;
    if (resources)
        qsort(resources, package->resources.count, sizeof *resources, bary_3mf_compare_ids);
    for (size_t i = 1; resources && i < package->resources.count; i++)
        if (bary_3mf_compare_ids(&resources[i - 1], &resources[i]) == 0)
            return FAIL_FORMAT(package->model, "two resources have the id %d",
                               resources[i].id.number);
    return BARY_OK;
}

static bary_status read_package(package_3mf *package, const bary_source *source) {
    builder *model = package->model;
    TRY(bary_open_archive(model, source, &package->files));
    package->is_queued = calloc(package->files.entry_count + 1, sizeof(bool));
    TRY(check_allocation(model, package->is_queued != NULL));
    TRY(find_root(package));
    bary_set_channel_format(&model->channels[COLORS], BARY_UINT8, 3);
    for (size_t i = 0; i < package->parts.count; i++)
        TRY(bary_3mf_read_part(package, *(int64_t *)dynarray_get(&package->parts, i)));
    TRY(sort_resources(package));
    TRY(bary_3mf_apply_slicer_configs(package));
    return bary_3mf_build(package);
}

static void free_resource(resource *item) {
    free(item->name);
    bary_dynarray_free(&item->positions);
    bary_dynarray_free(&item->faces);
    bary_dynarray_free(&item->components);
    bary_dynarray_free(&item->face_properties);
    bary_dynarray_free(&item->auxiliary_ends);
}

bary_status bary_read_3mf(builder *model, const bary_source *source) {
    package_3mf package = {.model = model,
                           .resources = DYNARRAY_OF(resource),
                           .items = DYNARRAY_OF(object_reference),
                           .parts = DYNARRAY_OF(int64_t)};
    bary_status status = read_package(&package, source);
    for (size_t i = 0; i < package.resources.count; i++)
        free_resource(dynarray_get(&package.resources, i));
    bary_dynarray_free(&package.resources);
    bary_dynarray_free(&package.items);
    bary_dynarray_free(&package.parts);
    free(package.is_queued);
    bary_close_archive(&package.files);
    return status;
}

#else

bary_status bary_read_3mf(builder *model, const bary_source *source) {
    (void)source;
    return FAIL_FORMAT(model, "bary was built without libzip or expat (the packages libzip-dev and "
                              "libexpat1-dev), which 3MF needs");
}

#endif
