/* Texture storage.
 *
 * A uint8 image is stored as 32 bits per texel, with the square root of each linear color channel
 * in 10 bits: enough to distinguish all 256 values, and decoded by one multiplication. If any alpha
 * is below 255, alpha is a separate plane of bytes. A float32 image keeps its own channels.
 *
 * Each level has a border of one texel, copied from its opposite side, so the 2 x 2 texels of a
 * bilinear sample are adjacent in memory under every wrap mode.
 *
 * An sRGB image with alpha has two mip chains, which share level 0. The first filters each channel
 * separately, for materials that ignore alpha. The second weights colors by their alpha. */
#ifndef BARY_MATERIAL_TEXTURE_H
#define BARY_MATERIAL_TEXTURE_H

#include "base/array.h"
#include "base/dispatch.h"
#include "base/thread_pool.h"

#include <bary/material.h>

enum {
    MAX_LEVELS = 16,
    SQRT_BITS = 10,
    SQRT_MASK = (1 << SQRT_BITS) - 1,
    SQRT_SCALE = 1021, /* the code of 1; that of 0.5 is an integer too, to within 1e-4 */
    LEVEL_PADDING = 2 * MAX_LANES + 4 /* texels after each level, for full-vector loads */
};

typedef enum mip_chain { UNWEIGHTED_CHAIN, ALPHA_WEIGHTED_CHAIN, CHAIN_COUNT } mip_chain;

struct bary_texture {
    int32_t width[MAX_LEVELS], height[MAX_LEVELS];
    /* The index of each level's top left border texel. The last level's entry is repeated once. */
    int32_t level_offset[CHAIN_COUNT][MAX_LEVELS + 1];
    int level_count, channels;
    bool linear;
    uint32_t *sqrt_encoded_texels;
    uint8_t *alpha;
    float *float_texels;               /* for float32 images, instead of the two planes above */
    float decode_table[SQRT_MASK + 1]; /* code to linear; exact for the codes in encode_table */
    uint16_t encode_table[UINT8_MAX + 1];
};

static inline bool has_alpha_channel(const bary_texture *texture) {
    return texture->channels % 2 == 0;
}

/* Returns whether sampling `texture`, which may be NULL, can give an alpha other than 1. */
static inline bool has_alpha(const bary_texture *texture) {
    return texture && (texture->float_texels ? has_alpha_channel(texture) : texture->alpha != NULL);
}

static inline bool has_alpha_weighted_chain(const bary_texture *texture) {
    return texture->alpha && !texture->linear;
}

/* Returns the index of the first texel in `row`, which is from -1 to the level's height. */
static inline size_t get_row_offset(const bary_texture *texture, mip_chain chain, int level,
                                    int row) {
    return (size_t)texture->level_offset[chain][level] +
           (size_t)(row + 1) * ((size_t)texture->width[level] + 2) + 1;
}

/* Fills the border texels that are copies of texels in `row`. */
void bary_fill_row_border(const bary_texture *texture, mip_chain chain, int level, int row);

/* The task range is over the rows of `level`, which are computed from level - 1. */
typedef struct mip_job {
    const bary_texture *texture;
    mip_chain chain;
    int level;
} mip_job;

DECLARE_KERNEL(range_task, bary_downsample_rows);

/* The task range is over the elements of `uv`. */
typedef struct sampling_job {
    bary_sampler sampler;
    bary_array uv;
    float *out;
} sampling_job;

DECLARE_KERNEL(range_task, bary_sample_texture_range);

#endif
