/* Instances of geometries and controllers. A controller is a morph, a skin, or a skin of a morph.
 */
#include "io/formats/collada/collada.h"
#include "io/model/deform.h"

#ifdef BARY_HAVE_EXPAT

typedef struct collada_instance {
    scene_primitive bound; /* with materials and morph targets; it has no faces if it is omitted */
    collada_skin *skin;    /* or NULL */
} collada_instance;

/* A target need have only positions. Its normals count if it has the base's attribute rows. */
static bary_status add_morph_target(collada *file, xml_node *geometry, const scene_primitive *base,
                                    double weight, bool is_relative, scene_primitive *posed) {
    const xml_node *element = find_child(geometry, "mesh");
    const xml_node *vertices = find_child(element, "vertices");
    strided_array positions = {0};
    if (vertices)
        TRY(bary_collada_read_positions(file, vertices, &positions));
    if (positions.count != base->positions.count)
        return FAIL_ELEMENT(file, geometry, "is a morph target of %zu vertices; expected %zu",
                            positions.count, base->positions.count);
    scene *contents = &file->contents;
    TRY(bary_add_morph_offsets(contents, &positions, weight, &posed->positions));
    if (!is_relative)
        TRY(bary_add_morph_offsets(contents, &base->positions, -weight, &posed->positions));
    const collada_mesh *target;
    size_t omitted_count = contents->skipped_count; /* a target with no faces is not an omission */
    TRY(bary_collada_read_mesh(file, geometry, &target));
    contents->skipped_count = omitted_count;
    if (base->normals.count == 0 || target->rest.normals.count != base->normals.count)
        return BARY_OK;
    TRY(bary_add_morph_offsets(contents, &target->rest.normals, weight, &posed->normals));
    return is_relative ? BARY_OK
                       : bary_add_morph_offsets(contents, &base->normals, -weight, &posed->normals);
}

static bary_status apply_morph(collada *file, const xml_node *morph, const scene_primitive *base,
                               scene_primitive *posed) {
    const xml_node *element = find_child(morph, "targets");
    const xml_node *target_input = bary_collada_find_input(element, "MORPH_TARGET");
    const xml_node *weight_input = bary_collada_find_input(element, "MORPH_WEIGHT");
    if (!target_input || !weight_input)
        return FAIL_ELEMENT(file, morph,
                            "has no <targets> with MORPH_TARGET and MORPH_WEIGHT inputs");
    collada_source *targets, *weights;
    TRY(bary_collada_read_name_source(file, target_input, &targets));
    TRY(bary_collada_read_numeric_source(file, weight_input, 1, &weights));
    if (targets->count != weights->count)
        return FAIL_ELEMENT(file, element, "has %zu targets, but %zu weights", targets->count,
                            weights->count);
    TRY(count_steps(file, targets->count));
    bool is_relative = strcmp(get_attribute(morph, "method"), "RELATIVE") == 0;
    for (size_t i = 0; i < targets->count; i++) {
        double weight = get_component(weights, i, 0);
        if (weight == 0)
            continue;
        const char *id = get_name(targets, i);
        xml_node *geometry = bary_collada_resolve(file, NULL, "geometry", id);
        TRY(geometry ? add_morph_target(file, geometry, base, weight, is_relative, posed)
                     : bary_collada_warn_unresolved(file, element, id, "the target is omitted"));
    }
    return BARY_OK;
}

/* If `*url` identifies a controller with a child called `kind`, returns that child and sets `*url`
 * to its source. */
static xml_node *follow_controller(const collada *file, const char *kind, const char **url) {
    xml_node *child = find_child(bary_collada_resolve(file, NULL, "controller", *url), kind);
    *url = child ? get_attribute(child, "source") : *url;
    return child;
}

static bary_status read_instance(collada *file, const xml_node *element,
                                 collada_instance *instance) {
    const char *url = get_attribute(element, "url");
    bool is_controller = has_name(element, "instance_controller");
    xml_node *skin = is_controller ? follow_controller(file, "skin", &url) : NULL;
    xml_node *morph = is_controller ? follow_controller(file, "morph", &url) : NULL;
    xml_node *geometry = bary_collada_resolve(file, NULL, "geometry", url);
    if (!geometry)
        return bary_collada_warn_unresolved(file,
                                            morph  ? morph
                                            : skin ? skin
                                                   : element,
                                            url, "the mesh is omitted");
    const collada_mesh *mesh;
    TRY(bary_collada_read_mesh(file, geometry, &mesh));
    if (mesh->primitive_count == 0)
        return BARY_OK;
    TRY(bary_collada_bind_materials(file, element, mesh, &instance->bound));
    if (morph)
        TRY(apply_morph(file, morph, &mesh->rest, &instance->bound));
    if (!skin)
        return BARY_OK;
    return bary_collada_read_skin(file, skin, element, mesh->rest.positions.count, &instance->skin);
}

bary_status bary_collada_add_instance(collada *file, xml_node *element, const affine *world) {
    collada_instance *instance = element->cache;
    if (!instance) {
        TRY(ALLOCATE(file, instance, 1));
        TRY(read_instance(file, element, instance));
        element->cache = instance;
    }
    if (instance->bound.corners.count == 0)
        return BARY_OK;
    if (instance->skin)
        return bary_collada_add_skinned(file, instance->skin, &instance->bound, world);
    return bary_add_instance(&file->contents, &instance->bound, world, affine_is_mirroring(world));
}

#endif
