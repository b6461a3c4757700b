/* Batched functions of individual triangles. */
#include "call.h"

/* An array with a single row is broadcast against the other. */
static size_t get_pair_count(const bary_array *left, const bary_array *right) {
    return left->count == 1 ? right->count : left->count;
}

NATIVE(area, 3) {
    bary_array triangles = bary_py_read_array(call, args[0]);
    bool keep_sign = bary_py_read_int(args[1]);
    double *areas = bary_py_get_data(call, args[2], triangles.count, sizeof *areas);
    return RUN(bary_area_many(call->context, &triangles, keep_sign, areas));
}

NATIVE(weights, 3) {
    bary_array triangles = bary_py_read_array(call, args[0]),
               points = bary_py_read_array(call, args[1]);
    double *out =
        bary_py_get_data(call, args[2], get_pair_count(&triangles, &points), sizeof(double[3]));
    return RUN(bary_weights_many(call->context, &triangles, &points, out));
}

NATIVE(blend, 3) {
    bary_array corners = bary_py_read_array(call, args[0]),
               weights = bary_py_read_array(call, args[1]);
    double *out = bary_py_get_data(call, args[2], get_pair_count(&corners, &weights),
                                   (size_t)corners.width / 3 * sizeof *out);
    return RUN(bary_blend_many(call->context, &corners, &weights, out));
}

NATIVE(classify, 3) {
    bary_array triangles = bary_py_read_array(call, args[0]),
               points = bary_py_read_array(call, args[1]);
    uint8_t *locations = bary_py_get_data(call, args[2], get_pair_count(&triangles, &points), 1);
    return RUN(bary_classify_many(call->context, &triangles, &points, locations));
}

NATIVE(perspective_correct, 3) {
    bary_array weights = bary_py_read_array(call, args[0]),
               depths = bary_py_read_array(call, args[1]);
    double *out =
        bary_py_get_data(call, args[2], get_pair_count(&weights, &depths), sizeof(double[3]));
    return RUN(bary_perspective_correct_many(call->context, &weights, &depths, out));
}
