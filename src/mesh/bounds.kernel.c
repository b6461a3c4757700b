#include "mesh/bounds.h"

#include "mesh/face_corners.h"

typedef struct lane_extents {
    vf64 low[MAX_DIRECTIONS], high[MAX_DIRECTIONS];
} lane_extents;

/* Returns 0 where all three corners are finite, and NaN elsewhere. */
INLINE vf64 compute_nan_mask(const vvec3d corners[3]) {
    vf64 sum = splat_f64(0);
    UNROLL for (int k = 0; k < 3; k++) {
        sum += (corners[k].x * 0 + corners[k].y * 0) + corners[k].z * 0;
    }
    return sum;
}

INLINE vvec3d to_cylindrical(const extent_query *query, vvec3d point) {
    vvec3d offset = VEC3_SUBTRACT(vvec3d, point, query->axis_origin);
    vvec3d radial = CROSS(vvec3d, offset, query->axis);
    return (vvec3d){vsqrt(DOT(radial, radial)), DOT(offset, query->axis), splat_f64(0)};
}

INLINE void accumulate_faces(const extent_query *query, vvec3d corners[3],
                             lane_extents *accumulated) {
    /* vmin and vmax ignore a NaN in their first argument. The addition also converts -0 to 0. */
    vf64 nan_mask = compute_nan_mask(corners);
    if (query->about_axis) {
        UNROLL for (int k = 0; k < 3; k++) {
            corners[k] = to_cylindrical(query, corners[k]);
        }
    }
    for (int i = 0; i < query->count; i++) {
        vec3 direction = query->directions[i];
        vf64 a = DOT(corners[0], direction), b = DOT(corners[1], direction);
        vf64 c = DOT(corners[2], direction);
        accumulated->low[i] = vmin(vmin3(a, b, c) + nan_mask, accumulated->low[i]);
        accumulated->high[i] = vmax(vmax3(a, b, c) + nan_mask, accumulated->high[i]);
    }
}

INLINE void reduce_lanes(const lane_extents *accumulated, int count, extents *result) {
    for (int i = 0; i < count; i++)
        for (int lane = 0; lane < F64_LANES; lane++) {
            result->low[i] = fmin(result->low[i], accumulated->low[i][lane]);
            result->high[i] = fmax(result->high[i], accumulated->high[i][lane]);
        }
}

void KERNEL(bary_accumulate_extents)(void *data, size_t first, size_t end, int worker) {
    extent_job *job = data;
    const bary_array positions = job->mesh.positions;
    lane_extents accumulated;
    for (int i = 0; i < MAX_DIRECTIONS; i++) {
        accumulated.low[i] = splat_f64(INFINITY);
        accumulated.high[i] = splat_f64(-INFINITY);
    }
    for (; first < end; first += LANES) {
        vi32 indices[4];
        vvec3d corners[2][3];
        load_faces(job->mesh.faces, first, end, indices);
        if (sanitize_corner_indices(indices, positions.count))
            job->has_invalid_index = true;
        gather_corners(&positions, indices, corners);
        accumulate_faces(job->query, corners[0], &accumulated);
        accumulate_faces(job->query, corners[1], &accumulated);
    }
    reduce_lanes(&accumulated, job->query->count, &job->worker_extents[worker]);
}
