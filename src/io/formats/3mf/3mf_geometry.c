/* The elements of a 3MF model part that hold objects, their meshes and the build. */
#include "io/formats/3mf/3mf_reader.h"

#ifdef BARY_HAVE_3MF

#include "base/scalar_math.h"

static string_view get_extension_attribute(const part_reader *reader, const xml_element *element,
                                           const char *local_name) {
    return bary_3mf_get_extension_attribute(reader, element, NAMESPACE_EXTENSION, local_name);
}

/* The slice and production extensions declare whether an object's mesh is its true shape. */
static bary_status read_resolution(part_reader *reader, const xml_element *element) {
    string_view slice_resolution = get_extension_attribute(reader, element, "meshresolution");
    string_view model_resolution = get_extension_attribute(reader, element, "modelresolution");
    if (equals_ignore_case(slice_resolution, "lowres"))
        reader->current->unsupported_shape = "a slice stack, and its mesh is a placeholder";
    else if (equals_ignore_case(model_resolution, "lowres") ||
             equals_ignore_case(model_resolution, "obfuscated"))
        reader->current->unsupported_shape = "an alternative object, and its mesh is a placeholder";
    else if (!equals_ignore_case(slice_resolution, "fullres") &&
             get_extension_attribute(reader, element, "slicestackid").length > 0)
        return bary_warn(reader->model, "slice stacks are omitted; an object's mesh is read "
                                        "instead, and may be only a placeholder");
    return BARY_OK;
}

static bary_status read_object(part_reader *reader, const xml_element *element) {
    TRY(bary_3mf_add_resource(reader, element, RESOURCE_OBJECT, find_attribute(element, "name")));
    resource *object = reader->current;
    int32_t group = NO_INDEX, member = 0;
    TRY(read_optional_index(reader->model, element, "pid", &group));
    TRY(read_optional_index(reader->model, element, "pindex", &member));
    object->default_properties = (triangle_properties){group, {{member, member, member}}};
    string_view type = get_trimmed_attribute(element, "type");
    object->is_modifier = equals_ignore_case(type, "other");
    object->is_auxiliary =
        equals_ignore_case(type, "support") || equals_ignore_case(type, "solidsupport");
    return read_resolution(reader, element);
}

static bary_status read_vertex(part_reader *reader, const xml_element *element) {
    double *position = dynarray_extend(&reader->current->positions, 1);
    TRY(check_allocation(reader->model, position != NULL));
    TRY(read_number(reader->model, element, "x", &position[0]));
    TRY(read_number(reader->model, element, "y", &position[1]));
    return read_number(reader->model, element, "z", &position[2]);
}

static bary_status read_triangle(part_reader *reader, const xml_element *element) {
    resource *object = reader->current;
    int32_t *corners = dynarray_extend(&object->faces, 1);
    TRY(check_allocation(reader->model, corners != NULL));
    TRY(read_index(reader->model, element, "v1", &corners[0]));
    TRY(read_index(reader->model, element, "v2", &corners[1]));
    TRY(read_index(reader->model, element, "v3", &corners[2]));
    int max_index = max_int(corners[0], max_int(corners[1], corners[2]));
    if ((size_t)max_index >= object->positions.count)
        return FAIL(reader->model->context, BARY_FORMAT_ERROR,
                    "vertex index %d is out of range: the object has %zu", max_index,
                    object->positions.count);
    return element->count > 3 ? bary_3mf_read_triangle_properties(reader, element) : BARY_OK;
}

static bary_status add_object_reference(part_reader *reader, const xml_element *element,
                                        dynamic_array *references) {
    object_reference added = {.object.part = reader->part, .transform = IDENTITY};
    TRY(read_index(reader->model, element, "objectid", &added.object.number));
    string_view matrix = find_attribute(element, "transform");
    if (trim_xml_space(matrix).length > 0) {
        double m[12];
        if (!parse_numbers(matrix, m, 12))
            return fail_attribute(reader->model, "transform", matrix, "12 numbers");
        added.transform =
            (affine){vec3_load(m), vec3_load(m + 3), vec3_load(m + 6), vec3_load(m + 9)};
    }
    string_view path =
        bary_3mf_get_extension_attribute(reader, element, NAMESPACE_PRODUCTION, "path");
    if (path.length > 0)
        TRY(bary_3mf_enqueue_part(reader->package, path, &added.object.part));
    return check_allocation(reader->model, bary_dynarray_append(references, &added, 1));
}

static bary_status read_component(part_reader *reader, const xml_element *element) {
    return add_object_reference(reader, element, &reader->current->components);
}

/* Only the root part's build counts. */
static bary_status read_item(part_reader *reader, const xml_element *element) {
    return reader->part == get_root_part(reader->package)
               ? add_object_reference(reader, element, &reader->package->items)
               : BARY_OK;
}

/* A draft of the boolean operations extension put its operation on <components>. */
static bary_status read_components(part_reader *reader, const xml_element *element) {
    string_view operation = get_extension_attribute(reader, element, "operation");
    if (operation.length > 0 && !equals_ignore_case(operation, "union"))
        reader->current->unsupported_shape = "a boolean operation";
    return BARY_OK;
}

static bary_status read_unsupported_shape(part_reader *reader, const xml_element *element) {
    string_view name = strip_namespace_prefix(element->name);
    reader->current->unsupported_shape =
        equals_ignore_case(name, "booleanshape") ? "a boolean operation"
        : equals_ignore_case(name, "levelset")   ? "a volumetric level set"
                                                 : "a displacement mesh";
    return BARY_OK;
}

/* It follows the triangles, which a producer may write for consumers that lack the extension. */
static bary_status read_mirror_mesh(part_reader *reader, const xml_element *element) {
    (void)element;
    if (reader->current->faces.count == 0)
        reader->current->unsupported_shape = "a mirrored mesh";
    return BARY_OK;
}

static bary_status read_beam_lattice(part_reader *reader, const xml_element *element) {
    (void)element;
    reader->current->has_beams = true;
    return BARY_OK;
}

/* The most frequent come first. */
const element_rule bary_3mf_geometry_rules[] = {
    {IN_TRIANGLES, IN_IGNORED, NAMESPACE_CORE, "triangle", read_triangle},
    {IN_VERTICES, IN_IGNORED, NAMESPACE_CORE, "vertex", read_vertex},
    {IN_COMPONENTS, IN_IGNORED, NAMESPACE_CORE, "component", read_component},
    {IN_BUILD, IN_IGNORED, NAMESPACE_CORE, "item", read_item},
    {IN_MESH, IN_VERTICES, NAMESPACE_CORE, "vertices", NULL},
    {IN_MESH, IN_TRIANGLES, NAMESPACE_CORE, "triangles", NULL},
    {IN_MESH, IN_IGNORED, NAMESPACE_EXTENSION, "beamlattice", read_beam_lattice},
    {IN_MESH, IN_IGNORED, NAMESPACE_EXTENSION, "mirrormesh", read_mirror_mesh},
    {IN_OBJECT, IN_MESH, NAMESPACE_CORE, "mesh", NULL},
    {IN_OBJECT, IN_COMPONENTS, NAMESPACE_CORE, "components", read_components},
    {IN_OBJECT, IN_IGNORED, NAMESPACE_EXTENSION, "booleanshape", read_unsupported_shape},
    {IN_OBJECT, IN_IGNORED, NAMESPACE_EXTENSION, "levelset", read_unsupported_shape},
    {IN_OBJECT, IN_IGNORED, NAMESPACE_EXTENSION, "displacementmesh", read_unsupported_shape},
    {IN_OBJECT, IN_METADATA, NAMESPACE_CORE, "metadatagroup", NULL},
    {IN_OBJECT, IN_METADATA, NAMESPACE_CORE, "settings", NULL},
    {IN_METADATA, IN_IGNORED, NAMESPACE_CORE, "metadata", bary_3mf_read_cura_setting},
    {IN_METADATA, IN_IGNORED, NAMESPACE_CORE, "setting", bary_3mf_read_cura_setting},
    {IN_RESOURCES, IN_OBJECT, NAMESPACE_CORE, "object", read_object},
    {IN_MODEL, IN_RESOURCES, NAMESPACE_CORE, "resources", NULL},
    {IN_MODEL, IN_BUILD, NAMESPACE_CORE, "build", NULL},
    {IN_DOCUMENT, IN_MODEL, NAMESPACE_CORE, "model", bary_3mf_validate_extensions},
    {0}};

#endif
