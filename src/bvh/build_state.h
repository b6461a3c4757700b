/* State shared by the kernels that build a BVH. */
#ifndef BARY_BVH_BUILD_STATE_H
#define BARY_BVH_BUILD_STATE_H

#include "bvh/bvh.h"
#include "bvh/spatial_sort.h"

typedef struct bvh_build_state {
    bary_index *bvh;
    spatial_sort sort;
    uint32_t *sliver_counts; /* sliver packets under each node of `level` */
    int level;
    atomic_bool has_invalid_index;
} bvh_build_state;

/* For a range of faces: stores each bounding box center as a sort item. */
DECLARE_KERNEL(range_task, bary_store_face_centers);
/* For a range of level 0 nodes: fills the nodes and their packets. */
DECLARE_KERNEL(range_task, bary_fill_packets);

/* Fills one cylinder_node. Requires the boxes of `level` and the cylinders of `level` - 1. */
typedef void cylinder_fitter(const bary_index *bvh, int level, size_t node);
DECLARE_KERNEL(cylinder_fitter, bary_fit_cylinders);

/* For a range of boxes of `level`: fits those whose node has an oriented_node. */
DECLARE_KERNEL(range_task, bary_fit_oriented_boxes);

#endif
