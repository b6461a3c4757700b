/* Parameters of the kernels that compute normals. */
#ifndef BARY_FIELD_NORMALS_H
#define BARY_FIELD_NORMALS_H

#include "base/thread_pool.h"
#include "field/samples.h"

#include <bary/values.h>

typedef struct normals_plan {
    bary_mesh mesh;
    const bary_camera *camera; /* NULL for world space */
    float to_camera[3][3];     /* the normal matrix, up to a positive factor */
} normals_plan;

/* Computes the matrix that transforms normals to camera space, up to a positive factor. */
void bary_compute_normal_matrix(const bary_camera *camera, float to_camera[3][3]);

DECLARE_KERNEL(span_kernel, bary_compute_span_normals);

/* The task range is over vertices. Each task iterates over all faces in order and accumulates only
 * into its own vertices, so the sums do not depend on the partitioning. */
typedef struct vertex_normals_job {
    bary_mesh mesh;
    double *sums; /* 3 per vertex */
    float *normals;
    atomic_bool has_bad_index;
} vertex_normals_job;

DECLARE_KERNEL(range_task, bary_compute_vertex_normals);

#endif
