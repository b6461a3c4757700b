#include "uv/dilate.h"

#include "base/scalar_math.h"
#include "simd/simd.h"

#include <stdlib.h>

enum { FAR_DISTANCE = 1 << 20, STRIP_VECTORS = STRIP_COLUMNS / LANES };

typedef uint16_t vrows __attribute__((vector_size(2 * LANES)));

INLINE vi32 load_rows(const uint16_t *from) {
    vrows rows;
    memcpy(&rows, from, sizeof rows);
    return __builtin_convertvector(rows, vi32);
}

INLINE void store_rows(uint16_t *to, vi32 v) {
    vrows rows = __builtin_convertvector(v, vrows);
    memcpy(to, &rows, sizeof rows);
}

INLINE vmask is_masked(const uint8_t *mask, size_t count) {
    uint8_t padded[LANES] = {0};
    if (count < LANES)
        mask = memcpy(padded, mask, count);
    return less(splat_i32(0), load_bytes(mask));
}

/* The first and the last masked row of each column of a strip. */
typedef struct column_extents {
    vi32 top[STRIP_VECTORS], bottom[STRIP_VECTORS];
} column_extents;

/* Stores, for each pixel, the last masked row at or above it. */
static void sweep_down(const dilate_job *job, size_t first, size_t end, column_extents *extents) {
    for (int k = 0; k < STRIP_VECTORS; k++)
        extents->top[k] = extents->bottom[k] = splat_i32(NO_SOURCE);
    for (int y = 0; y < job->mask.height; y++) {
        const uint8_t *mask = get_image_row(&job->mask, (size_t)y);
        uint16_t *rows = job->source_rows + (size_t)y * job->pitch;
        for (size_t x = first, k = 0; x < end; x += LANES, k++) {
            vi32 above =
                simd_select(is_masked(mask + x, end - x), splat_i32(y), extents->bottom[k]);
            extents->bottom[k] = above, extents->top[k] = vmin(extents->top[k], above);
            store_rows(rows + x, above);
        }
    }
}

/* Offsets `row` by one image height in `direction`. Returns direction * FAR_DISTANCE if it is
 * NO_SOURCE or the image does not wrap. */
INLINE vi32 wrap_row(const dilate_job *job, vi32 row, int direction) {
    vi32 far = splat_i32(direction * FAR_DISTANCE);
    vmask none = equal(row, splat_i32(NO_SOURCE));
    return job->wraps ? simd_select(none, far, row + direction * job->mask.height) : far;
}

static void sweep_up(const dilate_job *job, size_t first, size_t end,
                     const column_extents *extents) {
    const vi32 none = splat_i32(NO_SOURCE), max_distance = splat_i32(job->max_distance);
    const vi32 height = splat_i32(job->mask.height);
    vi32 below[STRIP_VECTORS], wrapped_above[STRIP_VECTORS];
    for (int k = 0; k < STRIP_VECTORS; k++) {
        below[k] = wrap_row(job, extents->top[k], 1);
        wrapped_above[k] = wrap_row(job, extents->bottom[k], -1);
    }
    for (int y = job->mask.height - 1; y >= 0; y--) {
        uint16_t *rows = job->source_rows + (size_t)y * job->pitch;
        for (size_t x = first, k = 0; x < end; x += LANES, k++) {
            vi32 above = load_rows(rows + x);
            above = simd_select(equal(above, none), wrapped_above[k], above);
            below[k] = simd_select(equal(above, splat_i32(y)), above, below[k]);
            vi32 up = y - above, down = below[k] - y;
            vi32 nearest = simd_select(less(down, up), below[k], above);
            nearest = simd_select(less(nearest, splat_i32(0)), nearest + height, nearest);
            nearest = simd_select(less(nearest, height), nearest, nearest - height);
            store_rows(rows + x, simd_select(less(max_distance, vmin(up, down)), none, nearest));
        }
    }
}

void KERNEL(bary_dilate_columns)(void *job, size_t first, size_t end, int worker) {
    (void)worker;
    column_extents extents;
    sweep_down(job, first, end, &extents);
    sweep_up(job, first, end, &extents);
}

typedef struct dilate_row {
    const dilate_job *job;
    const uint16_t *rows;
    int y, width; /* with the margins */
    int period;   /* of the rows, when wrapping */
    dilate_source *sources;
} dilate_row;

INLINE int get_row_distance(const dilate_row *row, int x) {
    int distance = abs(row->rows[x] - row->y);
    return min_int(distance, row->period - distance);
}

/* The first column from `x` for which (rows[column] == y) is `is_equal`, or `end` if there is none.
 */
INLINE int find_column(const uint16_t *rows, int x, int end, int y, bool is_equal) {
    for (int start = x / LANES * LANES; start < end; start += LANES) {
        lane_bits matches = movemask(equal(load_rows(rows + start), splat_i32(y)));
        matches = (is_equal ? matches : matches ^ ALL_LANES) & ALL_LANES << max_int(x - start, 0);
        if (matches)
            return min_int(start + __builtin_ctz(matches), end);
    }
    return end;
}

/* The next column that has a source. */
INLINE int find_next_source(const uint16_t *rows, int x, int end) {
    return x >= end || rows[x] != NO_SOURCE ? x : find_column(rows, x, end, NO_SOURCE, false);
}

/* Lists the sources in these columns that are the nearest to some part of the row: the lower
 * convex hull of their (x, base). */
INLINE int build_source_hull(const dilate_row *row, int first, int end) {
    dilate_source *hull = row->sources;
    int count = 0;
    for (int x = first; (x = find_next_source(row->rows, x, end)) < end; x++) {
        int64_t down = get_row_distance(row, x);
        dilate_source c = {x, row->rows[x], (int64_t)x * x + down * down};
        for (; count >= 2; count--) {
            dilate_source a = hull[count - 2], b = hull[count - 1];
            if ((b.base - a.base) * (c.x - b.x) < (c.base - b.base) * (b.x - a.x))
                break;
        }
        hull[count++] = c;
    }
    return count;
}

INLINE bool is_nearer(const dilate_source *a, const dilate_source *b, int x) {
    return a->base - b->base < 2 * (int64_t)x * (a->x - b->x);
}

INLINE const void *get_source_pixel(const bary_image *image, const dilate_source *source,
                                    int margin, size_t size) {
    int x = source->x - margin;
    x += x < 0 ? image->width : x >= image->width ? -image->width : 0;
    return (const char *)get_image_row(image, (size_t)source->y) + (size_t)x * size;
}

/* Fills a span of unmasked pixels. The masked pixels at its ends are nearer than any source beyond
 * them. */
INLINE void fill_span(const dilate_row *row, int first, int end, size_t size) {
    const bary_image image = row->job->image;
    const int radius = row->job->radius, margin = row->job->margin;
    const int left = max_int(first - 1, 0), right = min_int(end + 1, row->width);
    const dilate_source *source = row->sources,
                        *stop = source + build_source_hull(row, left, right);
    char *pixels = get_image_row(&image, (size_t)row->y);
    end = min_int(end, margin + image.width);
    for (int column = left, x = max_int(first, margin);
         x < end && (column = find_next_source(row->rows, column, right)) < right; column++) {
        if (get_row_distance(row, column) > radius)
            continue;
        for (x = max_int(x, column - radius); x < min_int(end, column + radius + 1); x++) {
            while (source + 1 < stop && is_nearer(source + 1, source, x))
                source++;
            memcpy(pixels + (size_t)(x - margin) * size,
                   get_source_pixel(&image, source, margin, size), size);
        }
    }
}

INLINE void fill_row(const dilate_row *row, size_t size) {
    for (int x = 0; (x = find_column(row->rows, x, row->width, row->y, false)) < row->width;) {
        int end = find_column(row->rows, x, row->width, row->y, true);
        fill_span(row, x, end, size);
        x = end;
    }
}

/* Specializes common pixel sizes, so that each memcpy() compiles to a move or two. */
static void dispatch_fill_row(const dilate_row *row, size_t size) {
    if (size == 1)
        fill_row(row, 1);
    else if (size == 3)
        fill_row(row, 3);
    else if (size == 4)
        fill_row(row, 4);
    else if (size == 12)
        fill_row(row, 12);
    else if (size == 16)
        fill_row(row, 16);
    else
        fill_row(row, size);
}

/* Copies `rows` to the worker's buffer, with `margin` wrapped elements at each end. */
static const uint16_t *add_margins(const dilate_job *job, const uint16_t *rows, int worker) {
    const size_t width = (size_t)job->image.width, margin = (size_t)job->margin;
    uint16_t *wrapped = job->wrapped_rows + (size_t)worker * job->row_capacity;
    memcpy(wrapped, rows + width - margin, margin * sizeof *rows);
    memcpy(wrapped + margin, rows, width * sizeof *rows);
    memcpy(wrapped + margin + width, rows, margin * sizeof *rows);
    store_rows(wrapped + width + 2 * margin, splat_i32(NO_SOURCE));
    return wrapped;
}

void KERNEL(bary_dilate_rows)(void *data, size_t first, size_t end, int worker) {
    const dilate_job *job = data;
    dilate_row row = {.job = job,
                      .width = job->image.width + 2 * job->margin,
                      .period = job->wraps ? job->image.height : FAR_DISTANCE,
                      .sources = job->sources + (size_t)worker * job->row_capacity};
    for (size_t y = first; y < end; y++) {
        const uint16_t *rows = job->source_rows + y * job->pitch;
        row.rows = job->wraps ? add_margins(job, rows, worker) : rows;
        row.y = (int)y;
        dispatch_fill_row(&row, (size_t)job->image.channels * bary_type_size(job->image.type));
    }
}
