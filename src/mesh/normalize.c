/* Normalization of a mesh to a unit box centered on the origin. */
#include "mesh/outliers.h"

static bary_status measure_inliers(bary_context *context, const bary_mesh *mesh, vec3 *center,
                                   vec3 *sides) {
    inlier_set inliers = {.outlier_count = 0};
    arena_mark mark = arena_get_mark(&context->scratch);
    bary_status status = bary_select_inliers(context, mesh, false, "normalize", &inliers);
    bary_arena_release(&context->scratch, mark);
    *center = inliers.center;
    *sides = inliers.sides;
    return status;
}

bary_status bary_mesh_normalizer(bary_context *context, const bary_mesh *mesh, double matrix[16]) {
    vec3 center, sides;
    TRY(measure_inliers(context, mesh, &center, &sides));
    double scale = 1 / vec3_max_abs(sides);
    vec3 shift = vec3_scale(center, -scale);
    if (scale == 0 || !vec3_is_finite(shift))
        return FAIL_ARGUMENT(context, "the mesh's longest side is %g, which cannot be scaled to 1",
                             vec3_max_abs(sides));
    const double rows[4][4] = {
        {scale, 0, 0, shift.x}, {0, scale, 0, shift.y}, {0, 0, scale, shift.z}, {0, 0, 0, 1}};
    memcpy(matrix, rows, sizeof rows);
    return BARY_OK;
}

/* Does not use that matrix: subtracting first keeps the precision of a model far from the
 * origin. */
bary_status bary_normalize(bary_context *context, const bary_mesh *mesh, double *positions) {
    bary_mesh checked;
    vec3 center, sides;
    TRY(bary_check_mesh(context, mesh, &checked));
    TRY(measure_inliers(context, mesh, &center, &sides));
    double side = vec3_max_abs(sides);
    if (side == 0 || isinf(side))
        return FAIL_ARGUMENT(context, "cannot normalize a mesh whose longest side is %g", side);
    for (size_t row = 0; row < checked.positions.count; row++) {
        double *point = positions + 3 * row;
        read_point(&checked.positions, row, point);
        vec3_store(vec3_divide(vec3_subtract(vec3_load(point), center), side), point);
    }
    return BARY_OK;
}
