/* Maps the elements and properties of a PLY file to channels, by their conventional names. */
#include "base/scalar_math.h"
#include "io/formats/ply/ply.h"

enum { MAX_CHANNEL_WIDTH = 4 };

typedef struct channel_names {
    int channel, min_width;
    const char *names[MAX_CHANNEL_WIDTH];
} channel_names;

static const channel_names conventional_names[] = {
    {POSITIONS, 2, {"x", "y", "z"}},
    {NORMALS, 3, {"nx", "ny", "nz"}},
    {NORMALS, 3, {"normal_x", "normal_y", "normal_z"}},
    {UVS, 2, {"s", "t"}},
    {UVS, 2, {"u", "v"}},
    {UVS, 2, {"texture_u", "texture_v"}},
    {UVS, 2, {"texture_s", "texture_t"}},
    {COLORS, 3, {"red", "green", "blue", "alpha"}},
    {COLORS, 3, {"diffuse_red", "diffuse_green", "diffuse_blue", "diffuse_alpha"}},
    {COLORS, 3, {"r", "g", "b", "a"}},
};

static ply_element *find_element(const ply_header *header, const char *name) {
    for (size_t i = 0; i < header->elements.count; i++) {
        ply_element *element = dynarray_get(&header->elements, i);
        if (element->count > 0 && equals_ignore_case(element->name, name))
            return element;
    }
    return NULL;
}

static ply_property *find_property(const ply_element *element, const char *name, bool is_list) {
    for (size_t i = 0; name && i < element->property_count; i++)
        if (element->properties[i].is_list == is_list &&
            equals_ignore_case(element->properties[i].name, name))
            return &element->properties[i];
    return NULL;
}

static bary_type select_channel_type(int channel_index, ply_property *const *columns, int width,
                                     bool is_text) {
    bool is_uniform = true;
    for (int k = 1; k < width; k++)
        is_uniform &= columns[k]->type == columns[0]->type;
    if (channel_index == POSITIONS)
        return !is_text && is_uniform && columns[0]->type == BARY_FLOAT32 ? BARY_FLOAT32
                                                                          : BARY_FLOAT64;
    return channel_index == COLORS && is_uniform && columns[0]->type == BARY_UINT8 ? BARY_UINT8
                                                                                   : BARY_FLOAT32;
}

/* 8-bit colors are divided by 255. The scale of any other type is inferred from its values. */
static double get_color_divisor(bary_type type, bary_type stored_type) {
    return type != stored_type && bary_type_size(type) == 1 ? 255 : 1;
}

/* Assigns the properties of `element` that match `names` to the channel `values`, if it is
 * empty. */
static bool plan_channel(channel *values, const ply_element *element, const channel_names *names,
                         bool is_text) {
    static const double zeros[MAX_CHANNEL_WIDTH] = {0};
    ply_property *columns[MAX_CHANNEL_WIDTH];
    int width = 0;
    while (width < MAX_CHANNEL_WIDTH &&
           (columns[width] = find_property(element, names->names[width], false)))
        width++;
    if (width == 0 || width < names->min_width || values->values.count > 0)
        return true;
    bary_type type = select_channel_type(names->channel, columns, width, is_text);
    bary_set_channel_format(values, type, names->channel == POSITIONS ? 3 : width);
    for (int k = 0; k < width; k++) {
        columns[k]->use = PLY_COLUMN;
        columns[k]->rows = &values->values;
        columns[k]->offset = (size_t)k * bary_type_size(type);
        columns[k]->stored_type = type;
        columns[k]->divisor =
            names->channel == COLORS ? get_color_divisor(columns[k]->type, type) : 1;
    }
    return width < values->width ? bary_dynarray_pad(&values->values, zeros, element->count)
                                 : dynarray_extend(&values->values, element->count) != NULL;
}

static bool plan_extras(builder *model, const ply_element *vertices) {
    model->extras.capacity_hint = vertices->property_count; /* so that the columns never move */
    for (size_t i = 0; i < vertices->property_count; i++) {
        ply_property *property = &vertices->properties[i];
        if (property->use != PLY_UNUSED || property->is_list)
            continue;
        if (!bary_add_extra_property(model, property->name, property->type))
            return false;
        property->use = PLY_COLUMN;
        property->rows =
            &((extra_property *)dynarray_get(&model->extras, model->extras.count - 1))->values;
        property->stored_type = property->type;
        property->divisor = 1;
        if (!dynarray_extend(property->rows, vertices->count))
            return false;
    }
    return true;
}

/* Per-corner UVs take precedence over per-vertex UVs. */
static bool plan_columns(builder *model, ply_plan *plan, bool is_text) {
    channel *colors = &model->channels[COLORS];
    plan->vertex_colors = *colors;
    for (const channel_names *names = conventional_names;
         names < conventional_names + COUNT_OF(conventional_names); names++)
        if (names->channel == COLORS && !plan_channel(colors, plan->faces, names, is_text))
            return false;
    plan->has_face_colors = colors->values.count > 0;
    for (const channel_names *names = conventional_names;
         names < conventional_names + COUNT_OF(conventional_names); names++) {
        channel *values = &model->channels[names->channel];
        values = values == colors && plan->has_face_colors ? &plan->vertex_colors : values;
        if (!(names->channel == UVS && plan->has_corner_uvs) &&
            !plan_channel(values, plan->vertices, names, is_text))
            return false;
        values->is_per_vertex = names->channel != POSITIONS && values->values.count > 0;
    }
    return plan_extras(model, plan->vertices);
}

typedef enum color_content { ALL_WHITE, ALL_BLACK, ONE_COLOR, MANY_COLORS } color_content;

static color_content classify_colors(const channel *colors) {
    const char *rows = colors->values.items;
    size_t size = colors->values.item_size;
    if (memcmp(rows, rows + size, (colors->values.count - 1) * size) != 0)
        return MANY_COLORS;
    static const char black[3 * sizeof(float)] = {0};
    if (memcmp(rows, black, 3 * bary_type_size(colors->type)) == 0)
        return ALL_BLACK;
    return colors->type == BARY_UINT8 && memcmp(rows, "\xff\xff\xff", 3) == 0 ? ALL_WHITE
                                                                              : ONE_COLOR;
}

static bool has_16_bit_colors(const ply_element *element, const builder *model,
                              const ply_plan *plan) {
    for (size_t i = 0; i < element->property_count; i++) {
        const ply_property *property = &element->properties[i];
        if (property->type == BARY_UINT16 && (property->rows == &model->channels[COLORS].values ||
                                              property->rows == &plan->vertex_colors.values))
            return true;
    }
    return false;
}

/* MeshLab writes both vertex and face colors, and fills the unused kind with a default. */
bary_status bary_select_ply_colors(builder *model, ply_plan *plan) {
    plan->has_16_bit_colors =
        has_16_bit_colors(plan->has_face_colors ? plan->faces : plan->vertices, model, plan);
    if (plan->vertex_colors.values.count == 0)
        return BARY_OK;
    channel *colors = &model->channels[COLORS];
    color_content vertex_content = classify_colors(&plan->vertex_colors),
                  face_content = classify_colors(colors);
    if (face_content > vertex_content)
        return BARY_OK;
    bary_dynarray_free(&colors->values);
    bary_dynarray_free(&colors->faces);
    *colors = plan->vertex_colors;
    plan->has_16_bit_colors = has_16_bit_colors(plan->vertices, model, plan);
    plan->vertex_colors = (channel){0};
    if (face_content < vertex_content || face_content <= ALL_BLACK)
        return BARY_OK;
    return bary_warn(model, "the face colors are omitted, because the file also has vertex colors");
}

static bool plan_texture_indices(ply_plan *plan, ply_property *property) {
    if (!property)
        return true;
    property->use = PLY_COLUMN;
    property->rows = &plan->texture_indices;
    property->stored_type = BARY_INT32;
    return dynarray_extend(property->rows, plan->faces->count) != NULL;
}

static bary_status warn_about_unused_properties(builder *model, const ply_element *element) {
    dynamic_array names = DYNARRAY_OF(char);
    bool ok = true;
    for (size_t i = 0; i < element->property_count; i++) {
        string_view name = element->properties[i].name;
        if (element->properties[i].use == PLY_UNUSED)
            ok = ok && bary_dynarray_append(&names, ", ", names.count ? 2 : 0) &&
                 bary_dynarray_append(&names, name.start, name.length);
    }
    bary_status status = check_allocation(model, ok);
    if (ok && names.count > 0)
        status = bary_warn(model, "the properties %s of %s are omitted",
                           bary_quote_string((string_view){names.items, names.count}).text,
                           bary_quote_string(element->name).text);
    bary_dynarray_free(&names);
    return status;
}

static bary_status warn_about_omissions(builder *model, const ply_header *header,
                                        const ply_plan *plan) {
    for (size_t i = 0; i < header->elements.count; i++) {
        const ply_element *element = dynarray_get(&header->elements, i);
        if (element == plan->vertices || element == plan->faces)
            TRY(warn_about_unused_properties(model, element));
        else if (element->count > 0)
            TRY(bary_warn(model, "%zu %s records are omitted", element->count,
                          bary_quote_string(element->name).text));
    }
    return BARY_OK;
}

bary_status bary_plan_ply(builder *model, const ply_header *header, ply_plan *plan) {
    ply_element *polygons = find_element(header, "face");
    plan->vertices = find_element(header, "vertex");
    plan->faces = polygons ? polygons : find_element(header, "tristrips");
    if (!plan->faces)
        return bary_fail_no_faces(model, plan->vertices ? plan->vertices->count : 0);
    if (!plan->vertices || !find_property(plan->vertices, "x", false) ||
        !find_property(plan->vertices, "y", false))
        return FAIL_FORMAT(model, "the header has no vertices with x, y and z");
    ply_property *corners = find_property(plan->faces, "vertex_indices", true);
    corners = corners ? corners : find_property(plan->faces, "vertex_index", true);
    if (!corners)
        return FAIL_FORMAT(model, "the header's faces have no list named vertex_indices");
    corners->use = polygons ? PLY_CORNERS : PLY_STRIPS;
    ply_property *uvs = polygons ? find_property(polygons, "texcoord", true) : NULL;
    if (uvs)
        uvs->use = PLY_CORNER_UVS;
    plan->has_corner_uvs = uvs != NULL;
    if (polygons && header->textures.count > 0)
        TRY(check_allocation(
            model, plan_texture_indices(plan, find_property(polygons, "texnumber", false))));
    model->channels[POSITIONS].faces.capacity_hint = plan->faces->count;
    TRY(check_allocation(model, plan_columns(model, plan, header->encoding == PLY_TEXT)));
    return warn_about_omissions(model, header, plan);
}
