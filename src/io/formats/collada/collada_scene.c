/* The visual scene, flattened depth first: a node's own meshes come before its children's. */
#include "io/formats/collada/collada.h"

#ifdef BARY_HAVE_EXPAT

typedef struct path_entry {
    collada_node *node;
    xml_node **next_child;
    bool is_hidden;
} path_entry;

typedef struct traversal {
    collada *file;
    dynamic_array path; /* of path_entry */
    bool adds_meshes;
    size_t visit_count, hidden_count;
} traversal;

static const char *get_display_name(const xml_node *element) {
    const char *name = get_attribute(element, "name");
    name = *name ? name : get_attribute(element, "id");
    return *name ? name : get_attribute(element, "sid");
}

/* Sets `*child` to the node that `element` is or instances, or to NULL. */
static bary_status resolve_child(collada *file, xml_node *element, xml_node **child) {
    *child = has_name(element, "node") ? element : NULL;
    if (!has_name(element, "instance_node"))
        return BARY_OK;
    const char *url = get_attribute(element, "url");
    *child = bary_collada_resolve(file, NULL, "node", url);
    if (!*child)
        *child = bary_collada_resolve(file, NULL, "visual_scene", url);
    if (!*child && *url == '#')
        *child = bary_find_xml_key(&file->tree, file->tree.root, "node", "name", url + 1);
    return *child ? BARY_OK
                  : bary_collada_warn_unresolved(file, element, url, "the node is omitted");
}

static bool is_mesh_instance(const xml_node *element) {
    return has_name(element, "instance_geometry") || has_name(element, "instance_controller");
}

static bary_status parse_node(collada *file, const xml_node *element, collada_node *node) {
    size_t count = 0;
    for (const xml_node *child = element->first_child; child; child = child->next_sibling)
        count++;
    TRY(bary_scene_allocate(&file->contents, 2 * (count + 1), sizeof(xml_node *),
                            (void *)&node->instances));
    node->children = node->instances + count + 1;
    node->local = IDENTITY;
    node->name = get_display_name(element);
    node->is_hidden =
        !bary_collada_parse_flag(bary_collada_find_extra(element, "visibility"), true) ||
        !bary_collada_parse_flag(bary_collada_find_extra(element, "visible"), true);
    xml_node **next_instance = node->instances, **next_child = node->children;
    for (xml_node *child = element->first_child; child; child = child->next_sibling) {
        if (is_mesh_instance(child))
            *next_instance++ = child;
        TRY(bary_collada_apply_transform(file, child, &node->local));
        TRY(resolve_child(file, child, next_child));
        next_child += *next_child != NULL;
    }
    return BARY_OK;
}

bary_status bary_collada_read_node(collada *file, xml_node *element, collada_node **node) {
    *node = element->cache;
    if (*node)
        return BARY_OK;
    TRY(ALLOCATE(file, *node, 1));
    element->cache = *node;
    return parse_node(file, element, *node);
}

static bary_status enter_node(traversal *state, xml_node *element, const path_entry *parent) {
    collada *file = state->file;
    collada_node *node;
    TRY(bary_collada_read_node(file, element, &node));
    if (node->is_on_path)
        return FAIL_ELEMENT(file, element, "%s is its own ancestor", QUOTE(node->name));
    node->is_on_path = node->is_visited = true;
    node->world = parent ? affine_compose(&parent->node->world, &node->local) : node->local;
    path_entry entry = {node, node->children, node->is_hidden || (parent && parent->is_hidden)};
    bool adds_meshes = state->adds_meshes && !entry.is_hidden;
    if (adds_meshes && *node->instances)
        TRY(bary_start_scene_part(&file->contents, node->name));
    for (xml_node **instance = node->instances; *instance; instance++) {
        state->visit_count += instance > node->instances;
        state->hidden_count += entry.is_hidden;
        if (adds_meshes)
            TRY(bary_collada_add_instance(file, *instance, &node->world));
    }
    TRY(bary_check_instance_count(&file->contents, ++state->visit_count));
    return check_allocation(file->contents.model, bary_dynarray_append(&state->path, &entry, 1));
}

static bary_status traverse_nodes(traversal *state, xml_node *root, bool adds_meshes) {
    state->adds_meshes = adds_meshes;
    state->visit_count = state->hidden_count = 0;
    TRY(enter_node(state, root, NULL));
    while (state->path.count > 0) {
        path_entry *last = dynarray_get(&state->path, state->path.count - 1);
        if (*last->next_child) {
            TRY(enter_node(state, *last->next_child++, last));
        } else {
            last->node->is_on_path = false;
            state->path.count--;
        }
    }
    return BARY_OK;
}

/* The first traversal locates every joint, and checks the limits before any mesh is read. */
static bary_status add_visual_scene(collada *file, xml_node *root) {
    traversal state = {.file = file, .path = DYNARRAY_OF(path_entry)};
    bary_status status = traverse_nodes(&state, root, false);
    if (status == BARY_OK)
        status = traverse_nodes(&state, root, true);
    bary_dynarray_free(&state.path);
    if (status != BARY_OK || state.hidden_count == 0)
        return status;
    return bary_warn(file->contents.model, "%zu meshes in hidden nodes are omitted",
                     state.hidden_count);
}

/* For a file with no visual scene. */
static bary_status add_geometry(collada *file, xml_node *geometry) {
    const collada_mesh *mesh;
    scene_primitive *bound;
    TRY(bary_collada_read_mesh(file, geometry, &mesh));
    if (mesh->primitive_count == 0)
        return BARY_OK;
    TRY(ALLOCATE(file, bound, 1));
    TRY(bary_collada_bind_materials(file, NULL, mesh, bound));
    TRY(bary_start_scene_part(&file->contents, get_display_name(geometry)));
    return bary_add_instance(&file->contents, bound, &IDENTITY, false);
}

bary_status bary_collada_read_scene(collada *file) {
    const xml_node *root = file->tree.root;
    const xml_node *instance = find_child(find_child(root, "scene"), "instance_visual_scene");
    const char *url = get_attribute(instance, "url");
    xml_node *selected = bary_collada_resolve(file, NULL, "visual_scene", url);
    if (instance && !selected)
        TRY(bary_collada_warn_unresolved(file, instance, url, "the first scene is read"));
    size_t scene_count = 0;
    FOR_EACH_CHILD(library, root, "library_visual_scenes") {
        FOR_EACH_CHILD(visual_scene, library, "visual_scene") {
            selected = selected ? selected : visual_scene;
            scene_count++;
        }
    }
    if (scene_count > 1)
        TRY(bary_warn(file->contents.model, "has %zu visual scenes; only %s is read", scene_count,
                      QUOTE(get_display_name(selected))));
    if (selected)
        return add_visual_scene(file, selected);
    FOR_EACH_CHILD(library, root, "library_geometries") {
        FOR_EACH_CHILD(geometry, library, "geometry") {
            TRY(add_geometry(file, geometry));
        }
    }
    return BARY_OK;
}

#endif
