/* A mesh's UV layout, as a flat mesh for the rasterizer. */
#ifndef BARY_UV_LAYOUT_H
#define BARY_UV_LAYOUT_H

#include "base/dispatch.h"
#include "base/thread_pool.h"
#include "mesh/mesh.h"

#include <bary/bake.h>

/* The instance of `face` in the texture repeat whose origin is (u, v). */
typedef struct wrapped_face {
    int32_t face, u, v;
} wrapped_face;

/* Most layouts are drawn from the mesh's own UVs. The others become a list of wrapped faces, in
 * face order, each translated into the unit square. A wrapped face's index is also its depth, so
 * that the rasterizer culls the occluded ones. */
typedef struct uv_layout {
    bary_mesh source, flat;
    wrapped_face *wrapped_faces; /* one per face of `flat`; NULL if `flat` has the source's faces */
} uv_layout;

/* Validates `mesh`, and allocates from the context's arena. */
bary_status bary_build_uv_layout(bary_context *context, const bary_mesh *mesh, bool always_wrap,
                                 uv_layout *layout);

enum { LAYOUT_GRAIN = 4096, AREA_STEPS = 1 << 12 };

/* Totals for LAYOUT_GRAIN consecutive faces. */
typedef struct wrap_stats {
    uint64_t wrapped_count, extra_repeats, first_wrapped;
    uint64_t area; /* of their bounds, in 1 / AREA_STEPS of the texture */
    uint64_t max_repeats;
    size_t widest_face;       /* the face that has max_repeats */
    size_t out_of_range_face; /* 1 + a face with a UV beyond BARY_MAX_UV, or 0 */
    bool needs_wrapping, has_invalid_index, changed;
} wrap_stats;

typedef struct layout_job {
    const bary_mesh *mesh;
    wrap_stats *stats;
    wrapped_face *wrapped_faces;
    double (*corners)[3][3];
    int32_t *faces;
} layout_job;

/* The ranges are of LAYOUT_GRAIN faces. */
DECLARE_KERNEL(range_task, bary_count_wrapped_faces);
DECLARE_KERNEL(range_task, bary_wrap_faces);

#endif
