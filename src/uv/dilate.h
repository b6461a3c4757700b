/* Dilation by a separable distance transform, so its time does not depend on the radius: each pixel
 * finds the nearest masked pixel in its column, and then the nearest of those along its row. */
#ifndef BARY_UV_DILATE_H
#define BARY_UV_DILATE_H

#include "base/array.h"
#include "base/dispatch.h"
#include "base/thread_pool.h"

enum { NO_SOURCE = UINT16_MAX, STRIP_COLUMNS = 512 };

/* A column's nearest masked pixel to one row. */
typedef struct dilate_source {
    int32_t x, y; /* x includes the margin */
    int64_t base; /* its squared distance from the row's pixel 0 */
} dilate_source;

typedef struct dilate_job {
    bary_image image, mask;
    int radius;
    int max_distance; /* to the source of a dilated pixel: at least radius * sqrt(2) */
    bool wraps;
    /* For each pixel, the row of the nearest masked pixel in its column, or NO_SOURCE beyond
     * max_distance. Rows are padded to whole vectors. */
    uint16_t *source_rows;
    size_t pitch;
    /* Each worker has row_capacity elements of both arrays: a row and, if `wraps`, `margin` at each
     * end. */
    int margin;
    size_t row_capacity;
    dilate_source *sources;
    uint16_t *wrapped_rows;
} dilate_job;

/* The ranges are of columns, in strips, and of rows. */
DECLARE_KERNEL(range_task, bary_dilate_columns);
DECLARE_KERNEL(range_task, bary_dilate_rows);

#endif
