/* Dispatches each element of a 3MF model part by its parent, namespace and local name. */
#include "io/formats/3mf/3mf_reader.h"

#ifdef BARY_HAVE_3MF

enum { MAX_RESOURCES = 1 << 18 };

bary_status bary_3mf_add_resource(part_reader *reader, const xml_element *element,
                                  resource_kind kind, string_view name) {
    resource added = {.id.part = reader->part,
                      .kind = kind,
                      .positions = DYNARRAY_OF(double[3]),
                      .faces = DYNARRAY_OF(triangle),
                      .components = DYNARRAY_OF(object_reference),
                      .face_properties = DYNARRAY_OF(triangle_properties),
                      .auxiliary_ends = DYNARRAY_OF(int32_t),
                      .material = NO_INDEX};
    TRY(read_index(reader->model, element, "id", &added.id.number));
    if (reader->package->resources.count == MAX_RESOURCES)
        return FAIL(reader->model->context, BARY_LIMIT_EXCEEDED,
                    "there are more resources than the limit of %d", MAX_RESOURCES);
    reader->current = dynarray_extend(&reader->package->resources, 1);
    TRY(check_allocation(reader->model, reader->current != NULL));
    added.name = name.length ? bary_duplicate_string(name) : NULL;
    *reader->current = added;
    return check_allocation(reader->model, added.name || !name.length);
}

static const element_rule *find_rule(const element_rule *rules, element_scope parent,
                                     string_view name) {
    for (const element_rule *rule = rules; rule->name; rule++)
        if (rule->parent == parent && equals_ignore_case(name, rule->name))
            return rule;
    return NULL;
}

static bary_status visit_element(void *argument, const xml_element *element) {
    part_reader *reader = argument;
    element_scope *scope = &reader->scopes[element->depth];
    string_view name = strip_namespace_prefix(element->name);
    reader->in_auxiliary_flag = false;
    scope[1] = IN_IGNORED;
    if (scope[0] == IN_IGNORED)
        return BARY_OK;
    TRY(bary_3mf_update_bindings(reader, element));
    const element_rule *rule = find_rule(bary_3mf_geometry_rules, scope[0], name);
    rule = rule ? rule : find_rule(bary_3mf_material_rules, scope[0], name);
    namespace_kind kind = name.length == element->name.length
                              ? reader->default_namespace
                              : bary_3mf_get_namespace(reader, element->name);
    if (!rule || !(kind & rule->namespaces))
        return BARY_OK;
    scope[1] = rule->child_scope;
    return rule->read ? rule->read(reader, element) : BARY_OK;
}

bary_status bary_3mf_read_part(package_3mf *package, int64_t part) {
    part_reader reader = {.package = package,
                          .model = package->model,
                          .part = part,
                          .default_namespace = NAMESPACE_UNDECLARED,
                          .bindings = DYNARRAY_OF(namespace_binding)};
    bary_status status =
        bary_parse_xml(&package->files, part, visit_element, bary_3mf_read_cura_value, &reader);
    bary_3mf_free_bindings(&reader);
    return status;
}

#endif
