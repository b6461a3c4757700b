#include "triangle/batch.h"

#include "base/scalar_math.h"
#include "math/barycentric.h"

/* F64_LANES rows of an array, starting at `first`. Lanes at or past `end` repeat row end - 1. */
typedef struct row_group {
    const char *start;
    size_t offsets[F64_LANES];
    bool is_f64;
} row_group;

INLINE row_group make_row_group(const bary_array *array, size_t first, size_t end) {
    row_group rows = {.start = get_array_row(array, first), .is_f64 = array->type == BARY_FLOAT64};
    UNROLL for (size_t lane = 0; lane < F64_LANES; lane++) {
        rows.offsets[lane] = min_size(lane, end - first - 1) * array->stride;
    }
    return rows;
}

#define LOAD_COMPONENT(lane, type) (((const type *)(rows->start + rows->offsets[lane]))[column])

INLINE vf64 load_column(const row_group *rows, size_t column) {
    if (rows->is_f64)
        return (vf64){EACH_F64_LANE(LOAD_COMPONENT, double)};
    return widen(((vf32){EACH_F64_LANE(LOAD_COMPONENT, float)}), 0);
}

INLINE vvec3d load_point(const row_group *rows, size_t column, int dimensions) {
    return (vvec3d){load_column(rows, column), load_column(rows, column + 1),
                    dimensions == 3 ? load_column(rows, column + 2) : splat_f64(0)};
}

INLINE vtriangle3d load_triangle(const row_group *rows, int dimensions) {
    return (vtriangle3d){load_point(rows, 0, dimensions), load_point(rows, dimensions, dimensions),
                         load_point(rows, 2 * dimensions, dimensions)};
}

INLINE void load_three_columns(const row_group *rows, vf64 columns[3]) {
    UNROLL for (size_t k = 0; k < 3; k++) {
        columns[k] = load_column(rows, k);
    }
}

/* Each function below processes one row_group, and writes the results of its first `count` rows. */

INLINE void compute_area_group(const batch_job *job, const row_group *triangles,
                               const row_group *unused, size_t first, size_t count) {
    (void)unused;
    vf64 area = job->left.width == 6 ? compute_area_2d(load_triangle(triangles, 2))
                                     : compute_area_3d(load_triangle(triangles, 3));
    area = job->keep_sign ? area : vabs(area);
    memcpy((double *)job->out + first, &area, count * sizeof(double));
}

INLINE void compute_weights_group(const batch_job *job, const row_group *triangles,
                                  const row_group *points, size_t first, size_t count) {
    vareas areas =
        job->left.width == 6
            ? compute_sub_areas_2d(load_triangle(triangles, 2), load_point(points, 0, 2),
                                   EXACT_VALUE_THRESHOLD)
            : compute_sub_areas_3d(load_triangle(triangles, 3), load_point(points, 0, 3));
    vf64 weights[3];
    compute_weights_from_areas(areas, weights);
    store_triples_f64((double *)job->out + 3 * first, weights[0], weights[1], weights[2], count);
}

INLINE void blend_group(const batch_job *job, const row_group *corners,
                        const row_group *weight_rows, size_t first, size_t count) {
    size_t channels = (size_t)job->left.width / 3;
    double *out = (double *)job->out + first * channels;
    vf64 weights[3];
    load_three_columns(weight_rows, weights);
    for (size_t i = 0; i < channels; i++) {
        vf64 value = barycentric_blend_f64(weights, load_column(corners, i),
                                           load_column(corners, channels + i),
                                           load_column(corners, 2 * channels + i));
        for (size_t lane = 0; lane < count; lane++)
            out[lane * channels + i] = value[lane];
    }
}

INLINE void classify_group(const batch_job *job, const row_group *triangles,
                           const row_group *points, size_t first, size_t count) {
    vareas areas = compute_sub_areas_2d(load_triangle(triangles, 2), load_point(points, 0, 2),
                                        EXACT_SIGN_THRESHOLD);
    vf64 location = classify_from_areas(areas);
    vi32 values = round_to_i32(location, location);
    for (size_t lane = 0; lane < count; lane++)
        ((uint8_t *)job->out)[first + lane] = (uint8_t)values[lane];
}

INLINE void correct_perspective_group(const batch_job *job, const row_group *weight_rows,
                                      const row_group *depth_rows, size_t first, size_t count) {
    vf64 weights[3], depths[3];
    load_three_columns(weight_rows, weights);
    load_three_columns(depth_rows, depths);
    correct_perspective(weights, depths);
    store_triples_f64((double *)job->out + 3 * first, weights[0], weights[1], weights[2], count);
}

/* Full groups have a separate loop, in which the offsets and the count are constants. */
#define DEFINE_ROWS_KERNEL(name)                                                                   \
    void KERNEL(bary_##name##_rows)(void *data, size_t first, size_t end, int worker) {            \
        (void)worker;                                                                              \
        const batch_job job = *(const batch_job *)data;                                            \
        for (; end - first >= F64_LANES; first += F64_LANES) {                                     \
            row_group left = make_row_group(&job.left, first, first + F64_LANES);                  \
            row_group right = make_row_group(&job.right, first, first + F64_LANES);                \
            name##_group(&job, &left, &right, first, F64_LANES);                                   \
        }                                                                                          \
        if (first < end) {                                                                         \
            row_group left = make_row_group(&job.left, first, end);                                \
            row_group right = make_row_group(&job.right, first, end);                              \
            name##_group(&job, &left, &right, first, end - first);                                 \
        }                                                                                          \
    }
DEFINE_ROWS_KERNEL(compute_area)
DEFINE_ROWS_KERNEL(compute_weights)
DEFINE_ROWS_KERNEL(blend)
DEFINE_ROWS_KERNEL(classify)
DEFINE_ROWS_KERNEL(correct_perspective)
