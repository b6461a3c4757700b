/* ZBrush's vertex colors ("polypaint"): comments that start with #MRGB, and have MMRRGGBB in
 * hexadecimal for each vertex, where MM is a sculpting mask. */
#include "io/formats/obj/obj.h"
#include "io/model/materials.h"

#include <ctype.h>

enum { DIGITS_PER_COLOR = 8 };

static bool is_hexadecimal(string_view text) {
    for (size_t i = 0; i < text.length; i++)
        if (!isxdigit((unsigned char)text.start[i]))
            return false;
    return text.length > 0;
}

static uint8_t parse_byte(const char *digits) {
    unsigned value = 0;
    for (int k = 0; k < 2; k++)
        value = 16 * value + (is_digit(digits[k]) ? digits[k] - '0' : (digits[k] | 32) - 'a' + 10);
    return (uint8_t)value;
}

static bool append_block(dynamic_array *blocks, polypaint_block block) {
    polypaint_block *last = blocks->count ? dynarray_get(blocks, blocks->count - 1) : NULL;
    if (!last || last->vertex_end != block.vertex_end)
        return bary_dynarray_append(blocks, &block, 1);
    last->color_count += block.color_count;
    return true;
}

bool bary_parse_obj_comment(obj_chunk *chunk, scanner *text) {
    if (strncmp(text->cursor, "#MRGB", 5) != 0 || !is_blank(text->cursor[5]))
        return true;
    text->cursor += 5;
    polypaint *paint = &chunk->metadata.paint;
    for (string_view digits; is_hexadecimal(digits = bary_scan_token(text));) {
        size_t count = digits.length / DIGITS_PER_COLOR;
        uint8_t *colors = dynarray_extend(&paint->colors, count);
        polypaint_block block = {get_built_vertex_count(&chunk->model), count};
        if (!colors || !append_block(&paint->blocks, block))
            return SCAN_FAIL_MEMORY(text);
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < 3; k++)
                colors[3 * i + k] = parse_byte(digits.start + DIGITS_PER_COLOR * i + 2 + 2 * k);
    }
    return true;
}

bool bary_append_polypaint(polypaint *paint, const polypaint *chunk_paint, size_t first_vertex) {
    for (size_t i = 0; i < chunk_paint->blocks.count; i++) {
        polypaint_block block = *(const polypaint_block *)dynarray_get(&chunk_paint->blocks, i);
        block.vertex_end += first_vertex;
        if (!append_block(&paint->blocks, block))
            return false;
    }
    return chunk_paint->colors.count == 0 ||
           bary_dynarray_append(&paint->colors, chunk_paint->colors.items,
                                chunk_paint->colors.count);
}

/* If only some objects are painted, each block colors the vertices immediately before it. */
static bary_status assign_partial_colors(builder *model, const polypaint *paint) {
    static const uint8_t white[3] = {255, 255, 255};
    dynamic_array *colors = &model->channels[COLORS].values;
    size_t first_color = 0;
    for (size_t i = 0; i < paint->blocks.count; i++) {
        const polypaint_block *block = dynarray_get(&paint->blocks, i);
        if (block->color_count > block->vertex_end - colors->count) {
            bary_dynarray_free(colors);
            return bary_warn(model, "the #MRGB colors are omitted: a block has more colors than "
                                    "there are vertices before it");
        }
        TRY(check_allocation(
            model, bary_dynarray_pad(colors, white, block->vertex_end - block->color_count) &&
                       bary_dynarray_append(colors, dynarray_get(&paint->colors, first_color),
                                            block->color_count)));
        first_color += block->color_count;
    }
    TRY(check_allocation(model, bary_dynarray_pad(colors, white, get_built_vertex_count(model))));
    return bary_warn(model, "#MRGB has colors for only %zu of %zu vertices", paint->colors.count,
                     get_built_vertex_count(model));
}

static bool has_color_texture(const builder *model) {
    for (size_t i = 0; i < model->materials.count; i++)
        if (((const model_material *)dynarray_get(&model->materials, i))->color_image != NO_INDEX)
            return true;
    return false;
}

bary_status bary_apply_polypaint(builder *model, const polypaint *paint) {
    channel *colors = &model->channels[COLORS];
    /* ZBrush displays a texture instead of the polypaint, from which it is usually baked. */
    if (paint->colors.count == 0 || colors->values.count > 0 || has_color_texture(model))
        return BARY_OK;
    bary_set_channel_format(colors, BARY_UINT8, 3);
    colors->is_per_vertex = true;
    if (paint->colors.count != get_built_vertex_count(model))
        return assign_partial_colors(model, paint);
    return check_allocation(
        model, bary_dynarray_append(&colors->values, paint->colors.items, paint->colors.count));
}
