/* The faces of a <geometry>, from all of its primitive elements in file order. */
#include "base/scalar_math.h"
#include "io/formats/collada/collada.h"

#ifdef BARY_HAVE_EXPAT

typedef struct mesh_builder {
    collada *file;
    collada_mesh *mesh;
    dynamic_array faces, polygons;
    dynamic_array outline; /* of uint32_t: the attribute rows of a polygon with holes */
    size_t row_count, degenerate_count;
} mesh_builder;

/* Consecutive attribute rows, of the primitive that is being read. */
typedef struct row_range {
    size_t first, count;
} row_range;

static bool add_face(mesh_builder *state, size_t a, size_t b, size_t c) {
    return bary_dynarray_append(&state->faces, (uint32_t[]){(uint32_t)a, (uint32_t)b, (uint32_t)c},
                                1);
}

static bool start_polygon(mesh_builder *state, size_t corner_count) {
    return corner_count <= 3 ||
           bary_dynarray_append(&state->polygons, &(polygon){state->faces.count, corner_count}, 1);
}

static bool add_fan(mesh_builder *state, row_range rows) {
    state->degenerate_count += rows.count < 3;
    for (size_t i = rows.first + 2; i < rows.first + rows.count; i++)
        if (!add_face(state, rows.first, i - 1, i))
            return false;
    return true;
}

static bool add_polygon(mesh_builder *state, row_range rows) {
    return start_polygon(state, rows.count) && add_fan(state, rows);
}

static bool add_strip(mesh_builder *state, row_range rows) {
    state->degenerate_count += rows.count < 3;
    for (size_t i = 0; i + 2 < rows.count; i++)
        if (!add_face(state, rows.first + i + i % 2, rows.first + i + 1 - i % 2,
                      rows.first + i + 2))
            return false;
    return true;
}

static bary_status add_triangles(mesh_builder *state, const collada_primitive *primitive) {
    if (primitive->row_count % 3 != 0)
        return FAIL_ELEMENT(state->file, primitive->element,
                            "has %zu vertices, which is not a multiple of 3", primitive->row_count);
    for (size_t i = 0; i < primitive->row_count; i += 3)
        if (!add_fan(state, (row_range){primitive->first_row + i, 3}))
            return FAIL_MEMORY(state->file->contents.model->context);
    return BARY_OK;
}

static bary_status add_polylist(mesh_builder *state, const collada_primitive *primitive,
                                size_t *polygon_count) {
    int32_t *sizes;
    uint64_t total = 0;
    TRY(bary_collada_read_indices(state->file, find_child(primitive->element, "vcount"), &sizes,
                                  polygon_count));
    for (size_t i = 0; i < *polygon_count; i++)
        total += (uint32_t)sizes[i];
    if (total != primitive->row_count)
        return FAIL_ELEMENT(state->file, primitive->element,
                            "has %zu vertices, but its <vcount> values sum to %llu",
                            primitive->row_count, (unsigned long long)total);
    for (size_t i = 0, row = primitive->first_row; i < *polygon_count; row += (size_t)sizes[i++])
        if (!add_polygon(state, (row_range){row, (size_t)sizes[i]}))
            return FAIL_MEMORY(state->file->contents.model->context);
    return BARY_OK;
}

static bool is_index_list(const xml_node *node) {
    return has_name(node, "p") || (has_name(node, "h") && has_name(node->parent, "ph"));
}

/* Returns the rows of a <p> or <h>, which follow `previous`. */
static row_range get_next_rows(const collada_primitive *primitive, const xml_node *element,
                               row_range previous) {
    return (row_range){previous.first + previous.count,
                       bary_collada_count_tokens(element->text) / primitive->stride};
}

static vec3 get_position(const scene_primitive *rest, size_t row) {
    double position[3];
    bary_read_rows(&rest->positions, get_position_index(rest, row), 1, position, 0);
    return vec3_load(position);
}

static vec3 compute_area_vector(const scene_primitive *rest, row_range ring) {
    vec3 sum = {0, 0, 0}, origin = get_position(rest, ring.first);
    for (size_t i = ring.first + 2; i < ring.first + ring.count; i++)
        sum = vec3_add_scaled(sum, 1,
                              vec3_cross(vec3_subtract(get_position(rest, i - 1), origin),
                                         vec3_subtract(get_position(rest, i), origin)));
    return sum;
}

/* Appends a ring to the outline, and then its first row again. */
static bool append_ring(mesh_builder *state, row_range ring, bool reversed) {
    uint32_t *rows = dynarray_extend(&state->outline, ring.count + 1);
    for (size_t i = 0; rows && i <= ring.count; i++)
        rows[i] = (uint32_t)(ring.first + (reversed ? ring.count - i : i) % ring.count);
    return rows != NULL;
}

/* A <ph> becomes one outline, with a bridge from its first corner to each hole and back. Bridges
 * may cross anything, because the triangulator cancels pairs of opposite edges. Exporters wind
 * holes either way. */
static bool add_polygon_with_holes(mesh_builder *state, const collada_primitive *primitive,
                                   const xml_node *element, row_range *rows) {
    vec3 normal = {0, 0, 0};
    state->outline.count = 0;
    for (const xml_node *node = element; node; node = get_next_descendant(element, node)) {
        if (!is_index_list(node))
            continue;
        *rows = get_next_rows(primitive, node, *rows);
        bool is_hole = has_name(node, "h");
        if (rows->count < 3 || is_hole != (state->outline.count > 0)) {
            state->degenerate_count++;
            continue;
        }
        vec3 area = compute_area_vector(&state->mesh->rest, *rows);
        normal = is_hole ? normal : area;
        if (!append_ring(state, *rows, is_hole && vec3_dot(area, normal) > 0))
            return false;
        uint32_t first_row = *(uint32_t *)state->outline.items;
        if (is_hole && !bary_dynarray_append(&state->outline, &first_row, 1))
            return false;
    }
    const uint32_t *outline = state->outline.items;
    size_t corner_count = max_size(state->outline.count, 1) - 1;
    bool succeeded = start_polygon(state, corner_count);
    for (size_t i = 2; succeeded && i < corner_count; i++)
        succeeded = add_face(state, outline[0], outline[i - 1], outline[i]);
    return succeeded;
}

/* For the elements that have one <p> for each polygon, fan or strip. */
static bary_status add_index_lists(mesh_builder *state, const collada_primitive *primitive,
                                   size_t *list_count) {
    const xml_node *element = primitive->element;
    bool (*add_list)(mesh_builder *, row_range) = has_name(element, "polygons")  ? add_polygon
                                                  : has_name(element, "trifans") ? add_fan
                                                                                 : add_strip;
    row_range rows = {primitive->first_row, 0};
    bool succeeded = true;
    *list_count = 0;
    for (xml_node *child = element->first_child; succeeded && child; child = child->next_sibling) {
        if (has_name(child, "ph")) {
            succeeded = add_polygon_with_holes(state, primitive, child, &rows);
        } else if (has_name(child, "p")) {
            rows = get_next_rows(primitive, child, rows);
            succeeded = add_list(state, rows);
        } else {
            continue;
        }
        ++*list_count;
    }
    return check_allocation(state->file->contents.model, succeeded);
}

static bary_status add_faces(mesh_builder *state, collada_primitive *primitive) {
    const xml_node *element = primitive->element;
    size_t count = primitive->row_count / 3;
    primitive->first_face = state->faces.count;
    TRY(has_name(element, "triangles")  ? add_triangles(state, primitive)
        : has_name(element, "polylist") ? add_polylist(state, primitive, &count)
                                        : add_index_lists(state, primitive, &count));
    size_t declared_count = count;
    TRY(bary_collada_parse_size(state->file, element, "count", &declared_count));
    if (declared_count == count)
        return BARY_OK;
    return WARN_ELEMENT(state->file, element, "has count=\"%zu\", but contains %zu", declared_count,
                        count);
}

/* Concatenates the index lists of a primitive element. */
static bary_status read_index_lists(collada *file, collada_primitive *primitive) {
    const xml_node *element = primitive->element;
    size_t index_count = 0;
    int32_t *indices;
    TRY(bary_collada_read_index_stride(file, element, &primitive->stride));
    for (const xml_node *node = element; node; node = get_next_descendant(element, node))
        index_count += is_index_list(node) ? bary_collada_count_tokens(node->text) : 0;
    TRY(ALLOCATE(file, indices, index_count));
    primitive->indices = indices;
    primitive->row_count = index_count / primitive->stride;
    for (const xml_node *node = element; node; node = get_next_descendant(element, node)) {
        if (!is_index_list(node))
            continue;
        size_t count = bary_collada_count_tokens(node->text);
        TRY(bary_collada_parse_indices(file, node, indices));
        if (count % primitive->stride != 0)
            return FAIL_ELEMENT(file, node, "has %zu indices, but each vertex requires %zu", count,
                                primitive->stride);
        indices += count;
    }
    return BARY_OK;
}

static bool is_surface_primitive(const xml_node *node) {
    return has_name(node, "triangles") || has_name(node, "polylist") ||
           has_name(node, "polygons") || has_name(node, "trifans") || has_name(node, "tristrips");
}

static bary_status read_primitives(mesh_builder *state, const xml_node *element) {
    collada *file = state->file;
    collada_mesh *mesh = state->mesh;
    size_t count = 0;
    for (const xml_node *child = element->first_child; child; child = child->next_sibling) {
        count += is_surface_primitive(child);
        file->contents.skipped_count += has_name(child, "lines") || has_name(child, "linestrips");
    }
    TRY(ALLOCATE(file, mesh->primitives, count));
    for (const xml_node *child = element->first_child; child; child = child->next_sibling) {
        if (!is_surface_primitive(child))
            continue;
        collada_primitive *primitive = &mesh->primitives[mesh->primitive_count++];
        *primitive = (collada_primitive){.element = child, .first_row = state->row_count};
        TRY(read_index_lists(file, primitive));
        state->row_count += primitive->row_count;
    }
    return BARY_OK;
}

/* Moves a dynamic array's items to memory that the scene owns. */
static bary_status store_list(collada *file, const dynamic_array *items, void *pointer) {
    void *stored;
    TRY(bary_scene_allocate(&file->contents, items->count, items->item_size, (void *)&stored));
    if (items->count > 0)
        memcpy(stored, items->items, items->count * items->item_size);
    memcpy(pointer, (const void *)&stored, sizeof stored);
    return BARY_OK;
}

static bary_status build_mesh(mesh_builder *state, const xml_node *geometry) {
    collada *file = state->file;
    collada_mesh *mesh = state->mesh;
    const xml_node *element = find_child(geometry, "mesh");
    element = element ? element : find_child(geometry, "convex_mesh");
    if (!element)
        return WARN_ELEMENT(file, geometry, "has no <mesh>; splines and B-reps are omitted");
    mesh->vertices = find_child(element, "vertices");
    mesh->is_double_sided =
        bary_collada_parse_flag(bary_collada_find_extra(geometry, "double_sided"), false);
    size_t omitted_count = file->contents.skipped_count, kept_count = 0;
    TRY(read_primitives(state, element));
    if (state->row_count > 0)
        TRY(bary_collada_read_attributes(file, mesh));
    for (size_t i = 0; i < mesh->primitive_count; i++) {
        TRY(add_faces(state, &mesh->primitives[i]));
        if (state->faces.count > mesh->primitives[i].first_face)
            mesh->primitives[kept_count++] = mesh->primitives[i];
    }
    mesh->primitive_count = kept_count;
    file->contents.skipped_count +=
        kept_count == 0 && file->contents.skipped_count == omitted_count;
    mesh->rest.corners = make_packed_array(NULL, 3 * state->faces.count, 1, BARY_UINT32);
    mesh->rest.polygon_count = state->polygons.count;
    TRY(store_list(file, &state->faces, (void *)&mesh->rest.corners.bytes));
    TRY(store_list(file, &state->polygons, (void *)&mesh->rest.polygons));
    if (state->degenerate_count == 0)
        return BARY_OK;
    return WARN_ELEMENT(file, element, "has %zu faces of fewer than 3 corners, which are omitted",
                        state->degenerate_count);
}

bary_status bary_collada_read_mesh(collada *file, xml_node *geometry, const collada_mesh **mesh) {
    *mesh = geometry->cache;
    if (*mesh)
        return BARY_OK;
    mesh_builder state = {.file = file,
                          .faces = DYNARRAY_OF(uint32_t[3]),
                          .polygons = DYNARRAY_OF(polygon),
                          .outline = DYNARRAY_OF(uint32_t)};
    TRY(ALLOCATE(file, state.mesh, 1));
    *mesh = geometry->cache = state.mesh;
    bary_status status = build_mesh(&state, geometry);
    bary_dynarray_free(&state.faces);
    bary_dynarray_free(&state.polygons);
    bary_dynarray_free(&state.outline);
    return status;
}

#endif
