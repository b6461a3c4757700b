/* Assigns materials, colors and UVs to the faces of a 3MF model. */
#include "io/formats/3mf/3mf.h"

#ifdef BARY_HAVE_3MF

#include "io/model/materials.h"

typedef struct property_resolver {
    package_3mf *package;
    const resource *group; /* the most recently used */
    size_t unresolved_count;
    int32_t unknown_group; /* the group of the first unresolved face */
} property_resolver;

static bary_status add_image(package_3mf *package, archive_entry *entry, int32_t *image) {
    dynamic_array bytes = DYNARRAY_OF(char);
    size_t size = (size_t)entry->unread;
    bary_status status = check_allocation(package->model, dynarray_extend(&bytes, size) != NULL);
    if (status == BARY_OK)
        status = bary_read_entry(entry, bytes.items, size) < 0
                     ? bary_fail_entry(entry)
                     : bary_add_image_bytes(package->model, entry->name, bytes.items, size, image);
    bary_dynarray_free(&bytes);
    return status;
}

static bary_status load_texture(package_3mf *package, resource *texture) {
    builder *model = package->model;
    model_material material = make_default_material();
    material.values.color_map = texture->sampler;
    const char *path = texture->name ? texture->name : "";
    int64_t entry_index = bary_find_entry(&package->files, path);
    if (entry_index < 0) {
        TRY(bary_warn(model, "the archive has no texture %s",
                      bary_quote_string(make_string_view(path)).text));
    } else {
        archive_entry entry;
        TRY(bary_open_entry(&package->files, entry_index, &entry));
        bary_status status = add_image(package, &entry, &material.color_image);
        bary_close_entry(&entry);
        TRY(status);
    }
    texture->material = (int32_t)model->materials.count;
    return check_allocation(model, add_material(model, &material));
}

static bool has_members(const resource *group, triangle members) {
    for (int k = 0; group && k < 3; k++)
        if ((size_t)members.corners[k] >= group->count)
            return false;
    return group != NULL;
}

static bool append_face_indices(channel *values, size_t face, const resource *group,
                                triangle members) {
    for (int k = 0; k < 3; k++)
        members.corners[k] += (int32_t)group->first;
    return bary_pad_faces(values, face) && bary_dynarray_append(&values->faces, &members, 1);
}

/* Assigns the colors or UVs of `face`, and sets `*material` if it has one. */
static bary_status assign_face_properties(property_resolver *resolver, int64_t part, size_t face,
                                          triangle_properties properties, int32_t *material) {
    builder *model = resolver->package->model;
    if (!resolver->group || resolver->group->id.part != part ||
        resolver->group->id.number != properties.group)
        resolver->group =
            bary_3mf_find_resource(resolver->package, (resource_id){part, properties.group});
    const resource *group =
        has_members(resolver->group, properties.members) ? resolver->group : NULL;
    resource *texture =
        group && group->kind == RESOURCE_UVS
            ? bary_3mf_find_resource(resolver->package, (resource_id){part, group->texture})
            : NULL;
    if (texture && texture->kind == RESOURCE_TEXTURE) {
        if (texture->material == NO_INDEX)
            TRY(load_texture(resolver->package, texture));
        *material = texture->material;
        return check_allocation(
            model, append_face_indices(&model->channels[UVS], face, group, properties.members));
    }
    if (group && group->kind == RESOURCE_COLORS)
        return check_allocation(
            model, append_face_indices(&model->channels[COLORS], face, group, properties.members));
    if (group && group->kind == RESOURCE_MATERIALS)
        *material = (int32_t)group->first + properties.members.corners[0];
    else if (resolver->unresolved_count++ == 0)
        resolver->unknown_group = properties.group;
    return BARY_OK;
}

static bary_status assign_instance_properties(property_resolver *resolver,
                                              const object_instance *placed) {
    builder *model = resolver->package->model;
    const resource *object = placed->object;
    const triangle_properties *face_properties = object->face_properties.items;
    for (size_t i = 0; i < object->faces.count; i++) {
        triangle_properties properties =
            i < object->face_properties.count ? face_properties[i] : object->default_properties;
        const int32_t *members = properties.members.corners;
        int32_t material = NO_INDEX;
        if (placed->reversed)
            properties.members = (triangle){{members[0], members[2], members[1]}};
        if (properties.group != NO_INDEX)
            TRY(assign_face_properties(resolver, object->id.part, placed->first_face + i,
                                       properties, &material));
        TRY(check_allocation(model, bary_use_material(model, placed->first_face + i, material)));
        if (i >= object->face_properties.count && properties.group == NO_INDEX)
            break; /* the remaining faces have no properties either */
    }
    return BARY_OK;
}

bary_status bary_3mf_assign_properties(package_3mf *package, const dynamic_array *instances) {
    property_resolver resolver = {.package = package};
    for (size_t i = 0; i < instances->count; i++)
        TRY(assign_instance_properties(&resolver, dynarray_get(instances, i)));
    if (resolver.unresolved_count == 0)
        return BARY_OK;
    return bary_warn(package->model,
                     "%zu faces are left white: their properties, such as those of group %d, are "
                     "missing, composite or layered",
                     resolver.unresolved_count, resolver.unknown_group);
}

#endif
