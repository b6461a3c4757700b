/* A mesh's extents along arbitrary directions, for its bounds and for camera fitting. */
#ifndef BARY_MESH_BOUNDS_H
#define BARY_MESH_BOUNDS_H

#include "base/dispatch.h"
#include "base/thread_pool.h"
#include "math/vector.h"
#include "mesh/mesh.h"

enum { MAX_DIRECTIONS = 7 };

typedef struct extent_query {
    vec3 directions[MAX_DIRECTIONS];
    int count;
    /* If set, each corner is first mapped to (distance from the axis, height along the axis, 0). */
    bool about_axis;
    vec3 axis_origin, axis;
} extent_query;

/* The minimum and maximum dot product with each direction. */
typedef struct extents {
    double low[MAX_DIRECTIONS], high[MAX_DIRECTIONS];
} extents;

/* Measures the corners of the finite faces. With none, low is +infinity and high -infinity. */
bary_status bary_measure_extents(bary_context *context, const bary_mesh *mesh,
                                 const extent_query *query, extents *result);

/* Computes the bounding box's center and side lengths. Fails if there is no finite face, with the
 * verb `operation` in the message. */
bary_status bary_measure_box(bary_context *context, const bary_mesh *mesh, const char *operation,
                             vec3 *center, vec3 *sides);

typedef struct extent_job {
    bary_mesh mesh;
    const extent_query *query;
    extents *worker_extents;
    atomic_bool has_invalid_index;
} extent_job;

DECLARE_KERNEL(range_task, bary_accumulate_extents);

#endif
