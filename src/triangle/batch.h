/* The single-triangle functions, applied to arrays. */
#ifndef BARY_TRIANGLE_BATCH_H
#define BARY_TRIANGLE_BATCH_H

#include "base/dispatch.h"
#include "base/thread_pool.h"

/* `left` and `right` are the public function's arrays, in order. A broadcast array has stride 0. */
typedef struct batch_job {
    bary_array left, right;
    bool keep_sign;
    void *out;
} batch_job;

DECLARE_KERNEL(range_task, bary_compute_area_rows);
DECLARE_KERNEL(range_task, bary_compute_weights_rows);
DECLARE_KERNEL(range_task, bary_blend_rows);
DECLARE_KERNEL(range_task, bary_classify_rows);
DECLARE_KERNEL(range_task, bary_correct_perspective_rows);

#endif
