#include "io/model/colors.h"

#include "base/scalar_math.h"
#include "io/model/materials.h"

#include <math.h>

/* What one row implies about the scale of its layer. Rows vote, so an outlier changes no other. */
typedef enum scale_vote {
    VOTE_NONE,   /* black, unset or invalid */
    VOTE_BINARY, /* only 0 and 1, which any scale has */
    VOTE_UNIT,
    VOTE_8_BIT,
    VOTE_16_BIT,
    VOTE_COUNT
} scale_vote;

/* The RGB columns of a float layer, or its alpha column. Each has its own scale. */
typedef struct color_columns {
    float *values;
    size_t row_count, stride;
    int width;
} color_columns;

typedef struct layer_summary {
    bool is_black, has_zero_alpha;
    size_t outlier_count;
} layer_summary;

bool bary_pad_colors(builder *model, size_t count) {
    static const float unset[4] = {UNSET_COLOR, UNSET_COLOR, UNSET_COLOR, UNSET_COLOR};
    return bary_dynarray_pad(&model->channels[COLORS].values, unset, count);
}

static inline scale_vote classify_row(const float *row, int width, float max_8_bit) {
    float max = 0, sum = 0;
    bool is_integer = true;
    for (int k = 0; k < width; k++) {
        float value = row[k] > 0 && row[k] <= UINT16_MAX ? row[k] : 0;
        max = value > max ? value : max;
        sum += value;
        is_integer &= value == (float)(int)value;
    }
    if (max <= 1)
        return max == 0 ? VOTE_NONE : is_integer ? VOTE_BINARY : VOTE_UNIT;
    if (max > max_8_bit)
        return VOTE_16_BIT;
    return is_integer || sum > 2 * (float)width ? VOTE_8_BIT : VOTE_UNIT;
}

/* A single row, or under 1% of the rows. */
static bool are_outliers(size_t count, size_t other_count) {
    return count == 0 || (count == 1 && other_count > 0) || count < other_count / 100;
}

/* Counts the votes of every `step`th row, and returns how many were not VOTE_NONE. */
static size_t count_votes(color_columns columns, size_t step, bool is_16_bit,
                          size_t votes[VOTE_COUNT]) {
    float max_8_bit = is_16_bit ? 256 : 512; /* filtering overshoots 255 */
    memset(votes, 0, VOTE_COUNT * sizeof *votes);
    for (size_t row = 0; row < columns.row_count; row += step)
        votes[classify_row(columns.values + row * columns.stride, columns.width, max_8_bit)]++;
    return divide_round_up(columns.row_count, step) - votes[VOTE_NONE];
}

/* A large layer is sampled, unless it is mostly black. */
static float infer_scale(color_columns columns, bool is_16_bit) {
    enum { SAMPLE_SIZE = 8192, MIN_SAMPLED_VOTES = 1024 };
    size_t votes[VOTE_COUNT], step = columns.row_count / SAMPLE_SIZE | 1;
    if (count_votes(columns, step, is_16_bit, votes) < MIN_SAMPLED_VOTES && step > 1)
        count_votes(columns, 1, is_16_bit, votes);
    size_t integer_votes = votes[VOTE_8_BIT] + votes[VOTE_16_BIT];
    if (integer_votes <= votes[VOTE_UNIT] ||
        are_outliers(integer_votes, votes[VOTE_BINARY] + votes[VOTE_UNIT]))
        return 1;
    bool has_16_bit_scale = is_16_bit
                                ? !are_outliers(votes[VOTE_16_BIT], votes[VOTE_8_BIT])
                                : votes[VOTE_16_BIT] > votes[VOTE_8_BIT] && votes[VOTE_16_BIT] > 1;
    return has_16_bit_scale ? UINT16_MAX : UINT8_MAX;
}

double bary_infer_color_scale(const double color[3]) {
    float row[3] = {(float)color[0], (float)color[1], (float)color[2]};
    return infer_scale((color_columns){row, 1, 3, 3}, false);
}

/* Maps the columns to [0, 1], and NaN to `nan_value`. Returns whether they are zero, apart from
 * unset values and outliers. */
static bool rescale_columns(color_columns columns, bool is_16_bit, float nan_value,
                            size_t *outlier_count) {
    float scale = infer_scale(columns, is_16_bit);
    size_t zero_count = 0, positive_count = 0, clamped_count = 0;
    for (size_t row = 0; row < columns.row_count; row++) {
        float *values = columns.values + row * columns.stride;
        for (int k = 0; k < columns.width; k++) {
            float value = values[k] / scale;
            zero_count += value == 0;
            if (value >= 0 && value <= 1) {
                positive_count += value > 0;
                values[k] = value;
                continue;
            }
            clamped_count += values[k] != UNSET_COLOR;
            *outlier_count += values[k] != UNSET_COLOR && !(value > -0.01F && value < 1.01F);
            values[k] = isnan(value) ? nan_value : (float)(value > 0);
        }
    }
    size_t width = (size_t)columns.width;
    return positive_count == 0 && zero_count > 2 * clamped_count &&
           are_outliers(divide_round_up(clamped_count, width), zero_count / width);
}

static layer_summary normalize_floats(float *colors, size_t count, int width, bool is_16_bit) {
    layer_summary summary = {0};
    color_columns rgb = {colors, count, (size_t)width, 3}, alpha = {colors + 3, count, 4, 1};
    summary.is_black = rescale_columns(rgb, is_16_bit, 0, &summary.outlier_count);
    summary.has_zero_alpha =
        width == 4 && rescale_columns(alpha, is_16_bit, 1, &summary.outlier_count);
    for (size_t row = 0; summary.has_zero_alpha && row < count; row++)
        colors[4 * row + 3] = 1;
    return summary;
}

/* Scanners write an alpha of 0 for opaque, and scripts write 1 beside RGB out of 255. */
static layer_summary normalize_bytes(uint8_t *colors, size_t count, int width) {
    unsigned rgb_bits = 0, alpha_bits = width == 4 ? 0 : UINT8_MAX;
    for (const uint8_t *row = colors; row < colors + count * width && !rgb_bits; row += width)
        rgb_bits = row[0] | row[1] | row[2];
    for (size_t row = 0; row < count && alpha_bits <= 1; row++)
        alpha_bits |= colors[4 * row + 3];
    for (size_t row = 0; row < count && alpha_bits <= 1; row++)
        colors[4 * row + 3] = alpha_bits == 0 || colors[4 * row + 3] ? UINT8_MAX : 0;
    return (layer_summary){.is_black = rgb_bits == 0, .has_zero_alpha = alpha_bits == 0};
}

static layer_summary normalize_layer(void *colors, size_t count, int width, bary_type type,
                                     bool is_16_bit) {
    if (count == 0)
        return (layer_summary){0};
    return type == BARY_UINT8 ? normalize_bytes(colors, count, width)
                              : normalize_floats(colors, count, width, is_16_bit);
}

static bool is_placeholder(layer_summary summary, bool has_material) {
    return summary.is_black && (has_material || summary.has_zero_alpha);
}

bool bary_normalize_color_layer(void *colors, size_t count, int width, bary_type type,
                                bool has_material) {
    return !is_placeholder(normalize_layer(colors, count, width, type, false), has_material);
}

/* Whether any material has a texture, or a color other than white, for black to hide. */
static bool has_visible_material(const builder *model) {
    for (size_t i = 0; i < model->materials.count; i++) {
        const model_material *material = dynarray_get(&model->materials, i);
        const float *color = material->values.color;
        if (material->color_image != NO_INDEX || color[0] < 1 || color[1] < 1 || color[2] < 1)
            return true;
    }
    return false;
}

static void remove_alpha_column(channel *colors) {
    float *values = colors->values.items;
    for (size_t row = 0; row < colors->values.count; row++)
        for (size_t k = 0; k < 3; k++)
            values[3 * row + k] = values[4 * row + k];
    bary_set_channel_format(colors, BARY_FLOAT32, 3);
}

bary_status bary_normalize_model_colors(builder *model, color_format format) {
    channel *colors = &model->channels[COLORS];
    if (!format.has_alpha && colors->width == 4)
        remove_alpha_column(colors);
    layer_summary summary = normalize_layer(colors->values.items, colors->values.count,
                                            colors->width, colors->type, format.is_16_bit);
    if (is_placeholder(summary, has_visible_material(model)))
        bary_dynarray_free(&colors->values);
    if (summary.outlier_count == 0)
        return BARY_OK;
    return bary_warn(model, "color components that are out of range are clamped (%zu in all)",
                     summary.outlier_count);
}
