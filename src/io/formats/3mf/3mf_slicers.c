/* The volumes that slicers mark as auxiliary: modifiers, negative volumes, and support enforcers
 * and blockers. They are stored as ordinary meshes, but are not part of the model. */
#include "io/formats/3mf/3mf_reader.h"

#ifdef BARY_HAVE_3MF

#include "base/scalar_math.h"
#include "io/model/assets.h"

#include <stdlib.h>

/* Cura writes <metadata name="cura:KEY">, or in older versions <setting key="KEY">. */
bary_status bary_3mf_read_cura_setting(part_reader *reader, const xml_element *element) {
    string_view key = get_trimmed_attribute(element, "name");
    key = key.start ? key : get_trimmed_attribute(element, "key");
    (void)consume_prefix(&key, "cura:");
    reader->in_auxiliary_flag =
        equals_ignore_case(key, "infill_mesh") || equals_ignore_case(key, "cutting_mesh") ||
        equals_ignore_case(key, "support_mesh") || equals_ignore_case(key, "anti_overhang_mesh");
    return BARY_OK;
}

/* The text may arrive in fragments, so its first letter decides. */
void bary_3mf_read_cura_value(void *argument, string_view text) {
    part_reader *reader = argument;
    text = trim_xml_space(text);
    if (!reader->in_auxiliary_flag || text.length == 0)
        return;
    reader->in_auxiliary_flag = false;
    reader->current->is_auxiliary |= strchr("Tt1", text.start[0]) != NULL;
}

/* PrusaSlicer and its forks describe each <object> of the root part in a configuration file. Its
 * <volume> is a range of the object's triangles, and its <part> is one of the components. */
typedef struct config_reader {
    package_3mf *package;
    resource *object;       /* or NULL, outside an <object> that the model has */
    size_t component_index; /* of the next <part> */
    int32_t first_face, last_face;
    bool in_volume;
    /* Of resource_id: an object's id as `part`, and a component's as `number`. */
    dynamic_array auxiliary_ids;
} config_reader;

static bool is_auxiliary_type(string_view type) {
    return type.length > 0 && !equals_ignore_case(type, "modelpart") &&
           !equals_ignore_case(type, "normal_part");
}

/* Parts correspond to components by index. Where the two ids differ, they do by id. */
static bary_status read_part(config_reader *reader, const xml_element *element) {
    builder *model = reader->package->model;
    resource_id id = {.part = reader->object->id.number};
    TRY(read_index(model, element, "id", &id.number));
    bool is_auxiliary = is_auxiliary_type(get_trimmed_attribute(element, "subtype"));
    object_reference *components = reader->object->components.items;
    size_t index = reader->component_index++;
    if (index < reader->object->components.count && components[index].object.number == id.number) {
        components[index].is_auxiliary = is_auxiliary;
        return BARY_OK;
    }
    return check_allocation(model, bary_dynarray_append(&reader->auxiliary_ids, &id, is_auxiliary));
}

static bary_status read_volume(config_reader *reader, const xml_element *element) {
    builder *model = reader->package->model;
    TRY(read_index(model, element, "firstid", &reader->first_face));
    TRY(read_index(model, element, "lastid", &reader->last_face));
    reader->in_volume = true;
    return BARY_OK;
}

static bary_status read_volume_metadata(config_reader *reader, const xml_element *element) {
    builder *model = reader->package->model;
    resource *object = reader->object;
    string_view key = get_trimmed_attribute(element, "key");
    string_view value = get_trimmed_attribute(element, "value");
    bool is_auxiliary = equals_ignore_case(key, "modifier")
                            ? equals_ignore_case(value, "1")
                            : equals_ignore_case(key, "volume_type") && is_auxiliary_type(value);
    if (!is_auxiliary || reader->first_face > reader->last_face)
        return BARY_OK;
    if ((size_t)reader->last_face >= object->faces.count)
        return FAIL(model->context, BARY_FORMAT_ERROR, "lastid is %d, but the object has %zu faces",
                    reader->last_face, object->faces.count);
    TRY(check_allocation(
        model, bary_dynarray_pad(&object->auxiliary_ends, &(int32_t){0}, object->faces.count)));
    int32_t *end = dynarray_get(&object->auxiliary_ends, (size_t)reader->first_face);
    *end = max_int(*end, reader->last_face + 1);
    return BARY_OK;
}

static bary_status visit_config(void *argument, const xml_element *element) {
    config_reader *reader = argument;
    reader->in_volume &= element->depth > 2;
    reader->object = element->depth > 1 ? reader->object : NULL;
    if (element->depth == 1 && equals_ignore_case(element->name, "object")) {
        resource_id id = {.part = get_root_part(reader->package)};
        TRY(read_index(reader->package->model, element, "id", &id.number));
        reader->object = bary_3mf_find_resource(reader->package, id);
        reader->component_index = 0;
    }
    if (!reader->object)
        return BARY_OK;
    if (element->depth == 2 && equals_ignore_case(element->name, "part"))
        return read_part(reader, element);
    if (element->depth == 2 && equals_ignore_case(element->name, "volume"))
        return read_volume(reader, element);
    return reader->in_volume ? read_volume_metadata(reader, element) : BARY_OK;
}

static void mark_components_by_id(const resource *object, const dynamic_array *sorted_ids) {
    for (size_t i = 0; sorted_ids->count > 0 && i < object->components.count; i++) {
        object_reference *component = dynarray_get(&object->components, i);
        resource_id id = {object->id.number, component->object.number};
        component->is_auxiliary |= bsearch(&id, sorted_ids->items, sorted_ids->count, sizeof id,
                                           bary_3mf_compare_ids) != NULL;
    }
}

/* Removes the faces in `auxiliary_ends`, and the vertices that no remaining face uses. */
static bary_status remove_auxiliary_faces(package_3mf *package, resource *object) {
    triangle *faces = object->faces.items;
    triangle_properties *face_properties = object->face_properties.items;
    const int32_t *ends = object->auxiliary_ends.items;
    int32_t *remap = calloc(object->positions.count, sizeof *remap); /* the new index plus 1 */
    TRY(check_allocation(package->model, remap != NULL));
    size_t face_count = 0, property_count = 0, vertex_count = 0;
    for (size_t i = 0, end = 0; i < object->faces.count; i++) {
        end = max_size(end, (size_t)ends[i]);
        if (i < end)
            continue;
        for (int k = 0; k < 3; k++)
            remap[faces[i].corners[k]] = 1;
        faces[face_count++] = faces[i];
        if (i < object->face_properties.count)
            face_properties[property_count++] = face_properties[i];
    }
    double(*positions)[3] = object->positions.items;
    for (size_t i = 0; i < object->positions.count; i++) {
        if (remap[i]) {
            memmove(positions[vertex_count], positions[i], sizeof *positions);
            remap[i] = (int32_t)++vertex_count;
        }
    }
    for (size_t i = 0; i < 3 * face_count; i++)
        faces[i / 3].corners[i % 3] = remap[faces[i / 3].corners[i % 3]] - 1;
    free(remap);
    object->faces.count = face_count;
    object->face_properties.count = property_count;
    object->positions.count = vertex_count;
    return BARY_OK;
}

/* A corrupt configuration file is a warning, because the geometry does not depend on it. */
static bary_status apply_configs(config_reader *reader) {
    static const char *const paths[] = {
        "Metadata/Slic3r_PE_model.config", "Metadata/Slic3r_model.config",
        "Metadata/SuperSlicer_model.config", "Metadata/model_settings.config"};
    package_3mf *package = reader->package;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        int64_t entry = bary_find_entry(&package->files, paths[i]);
        if (entry >= 0)
            TRY(bary_downgrade_to_warning(
                package->model,
                bary_parse_xml(&package->files, entry, visit_config, NULL, reader)));
    }
    dynamic_array *ids = &reader->auxiliary_ids;
    if (ids->count > 0)
        qsort(ids->items, ids->count, ids->item_size, bary_3mf_compare_ids);
    for (size_t i = 0; i < package->resources.count; i++) {
        resource *object = dynarray_get(&package->resources, i);
        if (object->id.part == get_root_part(package))
            mark_components_by_id(object, ids);
        if (object->auxiliary_ends.count > 0)
            TRY(remove_auxiliary_faces(package, object));
    }
    return BARY_OK;
}

bary_status bary_3mf_apply_slicer_configs(package_3mf *package) {
    config_reader reader = {.package = package, .auxiliary_ids = DYNARRAY_OF(resource_id)};
    bary_status status = apply_configs(&reader);
    bary_dynarray_free(&reader.auxiliary_ids);
    return status;
}

#endif
