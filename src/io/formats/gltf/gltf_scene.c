/* The default scene, flattened depth first: a node's own mesh comes before its children's. */
#include "io/formats/gltf/gltf.h"
#include "io/model/materials.h"

#ifdef BARY_HAVE_CJSON

/* One occurrence of a node in the traversal. */
typedef struct node_visit {
    gltf_object object;
    affine world;
    bool is_hidden;
    const cJSON *next_child;
} node_visit;

typedef struct scene_traversal {
    dynamic_array stack;      /* of node_visit: the current node and its ancestors */
    dynamic_array mesh_nodes; /* of node_visit: the nodes with a visible mesh */
    size_t visit_count;
    affine root_transform; /* the translation of CESIUM_RTC */
} scene_traversal;

static bary_status push_node(scene_traversal *state, gltf_object object, const node_visit *parent) {
    gltf_node *node;
    TRY(bary_gltf_read_node(object, &node));
    if (node->is_on_stack)
        return FAIL_OBJECT(object, "is its own ancestor");
    TRY(bary_check_instance_count(&object.reader->contents, ++state->visit_count));
    node->is_on_stack = true;
    node->world = affine_compose(parent ? &parent->world : &state->root_transform, &node->local);
    if (node->is_lower_lod)
        TRY(bary_warn(get_builder(object),
                      "omitted the lower levels of detail that MSFT_lod lists"));
    bool is_hidden = node->is_hidden || node->is_lower_lod || (parent && parent->is_hidden);
    node_visit visit = {object, node->world, is_hidden, node->children};
    bool has_visible_mesh = node->mesh.json && !visit.is_hidden;
    return check_allocation(get_builder(object),
                            bary_dynarray_append(&state->stack, &visit, 1) &&
                                bary_dynarray_append(&state->mesh_nodes, &visit, has_visible_mesh));
}

static bary_status traverse_tree(scene_traversal *state, gltf_object root) {
    TRY(push_node(state, root, NULL));
    while (state->stack.count > 0) {
        node_visit *top = dynarray_get(&state->stack, state->stack.count - 1);
        if (!top->next_child) {
            ((gltf_node *)top->object.entry->parsed)->is_on_stack = false;
            state->stack.count--;
            continue;
        }
        gltf_object child;
        TRY(bary_gltf_resolve_index(top->object, "children", top->next_child, NODES, &child));
        top->next_child = top->next_child->next;
        TRY(push_node(state, child, top));
    }
    return BARY_OK;
}

/* For a file with no scenes. */
static bary_status traverse_all_roots(scene_traversal *state, gltf_reader *reader) {
    for (size_t i = 0; i < reader->counts[NODES]; i++) {
        gltf_object node = get_table_object(reader, NODES, i), child;
        const cJSON *item;
        TRY(bary_gltf_get_array(node, "children", &item));
        for (; item; item = item->next) {
            TRY(bary_gltf_resolve_index(node, "children", item, NODES, &child));
            child.entry->reference_count++;
        }
    }
    for (size_t i = 0; i < reader->counts[NODES]; i++)
        if (reader->tables[NODES][i].reference_count == 0)
            TRY(traverse_tree(state, get_table_object(reader, NODES, i)));
    return BARY_OK;
}

static bary_status traverse_scene(scene_traversal *state, gltf_object root) {
    size_t scene_count = root.reader->counts[SCENES];
    if (scene_count == 0)
        return traverse_all_roots(state, root.reader);
    gltf_object default_scene = get_table_object(root.reader, SCENES, 0), node;
    if (has_member(root, "scene"))
        TRY(resolve_reference(root, "scene", SCENES, &default_scene));
    if (scene_count > 1)
        TRY(bary_warn(get_builder(root), "has %zu scenes; only the default one was read",
                      scene_count));
    const cJSON *item;
    TRY(bary_gltf_get_array(default_scene, "nodes", &item));
    for (; item; item = item->next) {
        TRY(bary_gltf_resolve_index(default_scene, "nodes", item, NODES, &node));
        TRY(traverse_tree(state, node));
    }
    return BARY_OK;
}

/* `node` may be absent. */
static bary_status add_part(gltf_object node, gltf_object mesh_object, const affine *world) {
    const gltf_mesh *mesh;
    TRY(bary_gltf_read_mesh(mesh_object, &mesh));
    TRY(bary_start_scene_part(&mesh_object.reader->contents,
                              get_string_or(node, "name", get_string_or(mesh_object, "name", ""))));
    for (size_t i = 0; i < mesh->count; i++)
        TRY(bary_gltf_add_posed_instance(node, &mesh->primitives[i], world));
    return BARY_OK;
}

static bary_status add_node(scene_traversal *state, const node_visit *node) {
    gltf_object mesh = ((const gltf_node *)node->object.entry->parsed)->mesh;
    affine *instances;
    size_t count;
    TRY(bary_gltf_read_instances(node->object, &instances, &count));
    state->visit_count += count;
    TRY(bary_check_instance_count(&mesh.reader->contents, state->visit_count));
    for (size_t i = 0; i < count; i++) {
        affine world = affine_compose(&node->world, &instances[i]);
        TRY(add_part(node->object, mesh, &world));
    }
    return count > 0 ? BARY_OK : add_part(node->object, mesh, &node->world);
}

/* The alternatives belong to no scene, but exporters add them to one, and a file may have none. */
static bary_status mark_lower_lods(gltf_reader *reader) {
    for (size_t i = 0; i < reader->counts[NODES]; i++) {
        gltf_object lod = get_extension(get_table_object(reader, NODES, i), "MSFT_lod"),
                    alternative;
        const cJSON *item;
        TRY(bary_gltf_get_array(lod, "ids", &item));
        for (; item; item = item->next) {
            gltf_node *node;
            TRY(bary_gltf_resolve_index(lod, "ids", item, NODES, &alternative));
            TRY(bary_gltf_read_node(alternative, &node));
            node->is_lower_lod |= alternative.entry != lod.entry;
        }
    }
    return BARY_OK;
}

/* Skinning needs the world transform of every joint, so the traversal completes first. */
static bary_status add_meshes(scene_traversal *state, gltf_object root) {
    gltf_reader *reader = root.reader;
    bary_gltf_count_position_uses(reader);
    double center[3] = {0, 0, 0};
    TRY(bary_gltf_read_numbers(get_extension(root, "CESIUM_RTC"), "center", 3, center));
    state->root_transform.origin = vec3_load(center);
    TRY(mark_lower_lods(reader));
    TRY(traverse_scene(state, root));
    for (size_t i = 0; i < state->mesh_nodes.count; i++)
        TRY(add_node(state, dynarray_get(&state->mesh_nodes, i)));
    for (size_t i = 0; reader->counts[NODES] == 0 && i < reader->counts[MESHES]; i++)
        TRY(add_part(wrap_json(root, NULL), get_table_object(reader, MESHES, i),
                     &state->root_transform));
    return BARY_OK;
}

/* A mesh with no materials blends by its vertex alpha, but glTF's default material is opaque. */
static bool add_default_material(builder *model) {
    const channel *colors = &model->channels[COLORS];
    if (model->materials.count > 0 || !colors->is_per_vertex || colors->width < 4)
        return true;
    model_material material = make_default_material();
    return add_material(model, &material) && bary_use_material(model, 0, 0);
}

bary_status bary_gltf_read_scene(gltf_object root) {
    scene_traversal state = {DYNARRAY_OF(node_visit), DYNARRAY_OF(node_visit), 0, IDENTITY};
    bary_status status = add_meshes(&state, root);
    bary_dynarray_free(&state.stack);
    bary_dynarray_free(&state.mesh_nodes);
    TRY(status);
    TRY(bary_flatten_scene(&root.reader->contents));
    return check_allocation(get_builder(root), add_default_material(get_builder(root)));
}

#endif
