/* A mesh's positions, normals, colors and UVs, gathered through the inputs of its primitives. */
#include "base/scalar_math.h"
#include "io/formats/collada/collada.h"
#include "io/model/colors.h"

#ifdef BARY_HAVE_EXPAT

/* Iterates over the inputs of one primitive, and then over those of its mesh's <vertices>. */
typedef struct input_cursor {
    collada *file;
    const collada_mesh *mesh;
    const collada_primitive *primitive;
    const xml_node *element; /* NULL before the first input */
    collada_source *source;  /* NULL after the last */
    size_t offset;           /* in each tuple of indices */
} input_cursor;

static const xml_node *get_next_input(const input_cursor *cursor) {
    const xml_node *current = cursor->element, *primitive = cursor->primitive->element;
    const xml_node *next =
        find_sibling(current ? current->next_sibling : primitive->first_child, "input");
    return next || (current && current->parent != primitive)
               ? next
               : find_child(cursor->mesh->vertices, "input");
}

/* Advances to the next input with this semantic whose source has values. */
static bary_status find_next_source(input_cursor *cursor, const char *semantic, int width) {
    collada *file = cursor->file;
    const xml_node *primitive = cursor->primitive->element;
    cursor->source = NULL;
    while ((cursor->element = get_next_input(cursor))) {
        const xml_node *input = cursor->element;
        TRY(count_steps(file, 1));
        if (!has_semantic(input, semantic))
            continue;
        const char *url = get_attribute(input, "source");
        if (!bary_collada_resolve(file, NULL, "source", url)) {
            TRY(bary_collada_warn_unresolved(file, input, url, "the attribute is omitted"));
            continue;
        }
        collada_source *source;
        TRY(bary_collada_read_numeric_source(file, input, width, &source));
        if (source->count == 0)
            continue;
        cursor->source = source;
        cursor->offset = 0;
        input = input->parent == primitive ? input : bary_collada_find_input(primitive, "VERTEX");
        return bary_collada_parse_size(file, input, "offset", &cursor->offset);
    }
    return BARY_OK;
}

static int32_t get_index(const input_cursor *cursor, size_t row) {
    return cursor->primitive->indices[row * cursor->primitive->stride + cursor->offset];
}

static bary_status check_indices(const input_cursor *cursor, int32_t min_index, size_t count) {
    for (size_t row = 0; row < cursor->primitive->row_count; row++) {
        int32_t index = get_index(cursor, row);
        if (index < min_index || index >= (int64_t)count)
            return FAIL_ELEMENT(cursor->file, cursor->primitive->element,
                                "has the %s index %d, but its source has %zu rows",
                                get_attribute(cursor->element, "semantic"), index, count);
    }
    return BARY_OK;
}

/* Allocates the column on first use, filled with `fill`, and returns the primitive's rows. */
static bary_status allocate_rows(const input_cursor *cursor, int width, float fill,
                                 strided_array *values, float **rows) {
    TRY(check_indices(cursor, NO_INDEX, cursor->source->count)); /* -1 means no value */
    if (values->count == 0) {
        size_t count = count_attribute_rows(&cursor->mesh->rest);
        TRY(ALLOCATE(cursor->file, *rows, count * (size_t)width));
        for (size_t i = 0; fill != 0 && i < count * (size_t)width; i++)
            (*rows)[i] = fill;
        *values = make_packed_array(*rows, count, width, BARY_FLOAT32);
    }
    *rows = (float *)(void *)values->bytes + cursor->primitive->first_row * (size_t)width;
    return BARY_OK;
}

static bary_status gather_normals(input_cursor cursor, strided_array *normals) {
    float *rows;
    TRY(find_next_source(&cursor, "NORMAL", 3));
    if (!cursor.source)
        return BARY_OK;
    TRY(allocate_rows(&cursor, 3, 0, normals, &rows));
    for (size_t row = 0; row < cursor.primitive->row_count; row++)
        for (int k = 0; k < 3 && get_index(&cursor, row) != NO_INDEX; k++)
            rows[3 * row + k] = (float)get_component(cursor.source, get_index(&cursor, row), k);
    return BARY_OK;
}

/* A whole source is normalized at once, since one primitive of it may be black on purpose. */
static bary_status normalize_colors(const input_cursor *cursor) {
    collada_source *source = cursor->source;
    float *colors;
    if (source->colors)
        return BARY_OK;
    TRY(ALLOCATE(cursor->file, colors, 4 * source->count));
    for (size_t row = 0; row < source->count; row++)
        for (int k = 0; k < 4; k++)
            colors[4 * row + k] =
                k < source->width ? (float)get_component(source, row, k) : UNSET_COLOR;
    bool has_material = *get_attribute(cursor->primitive->element, "material") != '\0';
    source->is_placeholder =
        !bary_normalize_color_layer(colors, source->count, 4, BARY_FLOAT32, has_material);
    source->colors = colors;
    return BARY_OK;
}

/* COLLADA gives vertex alpha no meaning, so only RGB is kept. */
static bary_status gather_colors(input_cursor cursor, strided_array *colors) {
    do {
        TRY(find_next_source(&cursor, "COLOR", 4));
        if (!cursor.source)
            return BARY_OK;
        TRY(normalize_colors(&cursor));
    } while (cursor.source->is_placeholder);
    float *rows;
    TRY(allocate_rows(&cursor, 3, 1, colors, &rows));
    for (size_t row = 0; row < cursor.primitive->row_count; row++)
        if (get_index(&cursor, row) != NO_INDEX)
            memcpy(&rows[3 * row], &cursor.source->colors[4 * (size_t)get_index(&cursor, row)],
                   3 * sizeof *rows);
    return BARY_OK;
}

static bary_status gather_position_indices(input_cursor cursor, uint32_t *indices) {
    collada *file = cursor.file;
    cursor.element = bary_collada_find_input(cursor.primitive->element, "VERTEX");
    if (!cursor.element)
        return FAIL_ELEMENT(file, cursor.primitive->element, "has no VERTEX input");
    const xml_node *vertices = bary_collada_resolve(file, cursor.mesh->vertices, "vertices",
                                                    get_attribute(cursor.element, "source"));
    if (vertices && vertices != cursor.mesh->vertices)
        return FAIL_ELEMENT(file, cursor.element, "references a <vertices> that is not its mesh's");
    TRY(bary_collada_parse_size(file, cursor.element, "offset", &cursor.offset));
    TRY(check_indices(&cursor, 0, cursor.mesh->rest.positions.count));
    for (size_t row = 0; row < cursor.primitive->row_count; row++)
        indices[cursor.primitive->first_row + row] = (uint32_t)get_index(&cursor, row);
    return BARY_OK;
}

bary_status bary_collada_read_positions(collada *file, const xml_node *vertices,
                                        strided_array *positions) {
    const xml_node *input = bary_collada_find_input(vertices, "POSITION");
    collada_source *source;
    double *rows;
    if (!input)
        return FAIL_ELEMENT(file, vertices, "has no POSITION input");
    TRY(bary_collada_read_numeric_source(file, input, 3, &source));
    TRY(ALLOCATE(file, rows, 3 * source->count));
    for (size_t row = 0; row < source->count; row++)
        for (int k = 0; k < 3; k++)
            rows[3 * row + k] = get_component(source, row, k);
    *positions = make_packed_array(rows, source->count, 3, BARY_FLOAT64);
    return BARY_OK;
}

bary_status bary_collada_read_attributes(collada *file, collada_mesh *mesh) {
    const collada_primitive *last = &mesh->primitives[mesh->primitive_count - 1];
    size_t row_count = last->first_row + last->row_count;
    uint32_t *indices;
    if (!mesh->vertices)
        return FAIL_ELEMENT(file, last->element->parent, "has no <vertices>");
    TRY(bary_collada_read_positions(file, mesh->vertices, &mesh->rest.positions));
    TRY(ALLOCATE(file, indices, row_count));
    mesh->rest.position_indices = make_packed_array(indices, row_count, 1, BARY_UINT32);
    for (const collada_primitive *primitive = mesh->primitives; primitive <= last; primitive++) {
        input_cursor cursor = {.file = file, .mesh = mesh, .primitive = primitive};
        if (primitive->row_count == 0)
            continue;
        TRY(gather_position_indices(cursor, indices));
        TRY(gather_normals(cursor, &mesh->rest.normals));
        TRY(gather_colors(cursor, &mesh->rest.colors));
    }
    return BARY_OK;
}

/* Moves `selected` from the first TEXCOORD input to the one that `binding` gives the texture. An
 * input with no `set` attribute has its ordinal. A single input is used whatever is bound. */
static bary_status select_uv_set(input_cursor *selected, const xml_node *binding,
                                 const char *texcoord) {
    collada *file = selected->file;
    const xml_node *vertex_input =
        bary_find_xml_key(&file->tree, binding, "bind_vertex_input", "semantic", texcoord);
    size_t bound_set = SIZE_MAX, ordinal = 0;
    TRY(bary_collada_parse_size(file, vertex_input, "input_set", &bound_set));
    for (input_cursor cursor = *selected; cursor.source && bound_set != SIZE_MAX; ordinal++) {
        size_t set = ordinal;
        TRY(bary_collada_parse_size(file, cursor.element, "set", &set));
        if (set == bound_set) {
            *selected = cursor;
            return BARY_OK;
        }
        TRY(find_next_source(&cursor, "TEXCOORD", 2));
    }
    if (ordinal <= 1)
        return BARY_OK;
    return WARN_ELEMENT(file, vertex_input,
                        "has input_set=\"%zu\", which the mesh lacks; its first UV set is used",
                        bound_set);
}

static bary_status gather_uv(input_cursor cursor, const xml_node *binding,
                             const collada_mapping *mapping, strided_array *uv) {
    float *rows;
    if (mapping->texcoord)
        TRY(select_uv_set(&cursor, binding, mapping->texcoord));
    TRY(allocate_rows(&cursor, 2, 0, uv, &rows));
    const uv_map *map = &mapping->transform;
    for (size_t row = 0; row < cursor.primitive->row_count; row++) {
        int32_t index = get_index(&cursor, row);
        if (index == NO_INDEX)
            continue;
        double u = get_component(cursor.source, index, 0);
        double v = get_component(cursor.source, index, 1);
        rows[2 * row] = (float)(map->u[0] * u + map->u[1] * v + map->u[2]);
        rows[2 * row + 1] = (float)(map->v[0] * u + map->v[1] * v + map->v[2]);
    }
    return BARY_OK;
}

/* Sets `*binding` to the primitive's <instance_material> and `*element` to its <material>, or NULL.
 * Some exporters omit the symbol, or the binding and then use the material's id as the symbol. */
static bary_status find_material(collada *file, const xml_node *instance, const xml_node *primitive,
                                 const xml_node **binding, xml_node **element) {
    const char *symbol = get_attribute(primitive, "material");
    *binding = bary_find_xml_key(&file->tree, instance, "instance_material", "symbol", symbol);
    *element = *binding ? NULL : bary_collada_resolve(file, NULL, "material", symbol);
    if (!*binding && !*element) {
        const xml_node *common =
            find_child(find_child(instance, "bind_material"), "technique_common");
        xml_node *first = find_child(common, "instance_material");
        *binding = first && !find_sibling(first->next_sibling, "instance_material") ? first : NULL;
    }
    const char *url = *binding ? get_attribute(*binding, "target") : symbol;
    *element = bary_collada_resolve(file, NULL, "material", url);
    if (*element || !*url)
        return BARY_OK;
    return bary_collada_warn_unresolved(file, *binding ? *binding : primitive, url,
                                        "the default material is used");
}

static bary_status bind_primitive(input_cursor cursor, const xml_node *instance,
                                  scene_primitive *bound, material_run *run) {
    collada *file = cursor.file;
    const xml_node *binding;
    xml_node *element;
    collada_material material = {NO_INDEX, {NULL, IDENTITY_UV_MAP}, {NULL, IDENTITY_UV_MAP}};
    TRY(find_next_source(&cursor, "TEXCOORD", 2));
    TRY(find_material(file, instance, cursor.primitive->element, &binding, &element));
    material_usage usage = {cursor.source != NULL, cursor.mesh->is_double_sided};
    if (element)
        TRY(bary_collada_read_material(file, element, usage, &material));
    *run = (material_run){cursor.primitive->first_face, material.index};
    if (!cursor.source)
        return BARY_OK;
    bool has_emission_map = material.emission.texcoord != NULL;
    const collada_mapping *color =
        material.color.texcoord || !has_emission_map ? &material.color : &material.emission;
    TRY(gather_uv(cursor, binding, color, &bound->uv));
    if (!has_emission_map)
        return BARY_OK;
    TRY(gather_uv(cursor, binding, &material.emission, &bound->emission_uv));
    size_t offset = cursor.primitive->first_row * bound->uv.stride;
    bound->has_emission_uv |= memcmp(bound->uv.bytes + offset, bound->emission_uv.bytes + offset,
                                     cursor.primitive->row_count * bound->uv.stride) != 0;
    return BARY_OK;
}

bary_status bary_collada_bind_materials(collada *file, const xml_node *instance,
                                        const collada_mesh *mesh, scene_primitive *bound) {
    material_run *runs;
    TRY(ALLOCATE(file, runs, mesh->primitive_count));
    *bound = mesh->rest;
    bound->uv_transform = bound->emission_uv_transform = IDENTITY_UV_MAP;
    bound->material_runs = runs;
    bound->material_run_count = mesh->primitive_count;
    for (size_t i = 0; i < mesh->primitive_count; i++) {
        input_cursor cursor = {.file = file, .mesh = mesh, .primitive = &mesh->primitives[i]};
        TRY(bind_primitive(cursor, instance, bound, &runs[i]));
    }
    return BARY_OK;
}

#endif
