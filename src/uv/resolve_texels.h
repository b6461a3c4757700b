/* The passes after a UV layout is rasterized, while the hits still hold wrapped face indices. */
#ifndef BARY_UV_RESOLVE_TEXELS_H
#define BARY_UV_RESOLVE_TEXELS_H

#include "uv/layout.h"

/* A word has a bit for each of 8 x 8 squares, by rows from v = 0. At level 0 the squares are
 * texels, and at each other level they are the words of the level below. */
enum { MASK_BITS = 3, MASK_SIDE = 1 << MASK_BITS, MASK_LEVELS = 5 };

typedef struct mask_level {
    uint64_t *words;
    int columns, rows;
} mask_level;

typedef struct texel_job {
    const uv_layout *layout;
    bary_hits hits;
    mask_level uncovered[MASK_LEVELS]; /* the squares that contain an uncovered texel */
    const int32_t *max_faces; /* to count overlaps: the highest wrapped face at each texel */
    atomic_size_t overlap_count;
} texel_job;

/* The index of a texel in `hits`. `y` counts from v = 0. */
static inline size_t get_texel_index(const bary_hits *hits, int x, int y) {
    return (hits->height - 1 - (size_t)y) * hits->pitch + (size_t)x;
}

/* The passes of conservative mode. The ranges are of level 0's rows of words for the first and the
 * last, and of wrapped faces for the second. */
DECLARE_KERNEL(range_task, bary_find_uncovered_texels);
DECLARE_KERNEL(range_task, bary_assign_uncovered_texels);
DECLARE_KERNEL(range_task, bary_resolve_uncovered_texels);

/* The range is of texel rows. */
DECLARE_KERNEL(range_task, bary_count_overlaps);

#endif
