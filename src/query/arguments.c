#include "query/arguments.h"

bary_status bary_check_points(bary_context *context, const bary_array *points,
                              bary_array *checked) {
    if (!points)
        return FAIL_ARGUMENT(context, "points is NULL");
    if (points->count > INT32_MAX)
        return FAIL(context, BARY_LIMIT_EXCEEDED,
                    "points.count is %zu, which exceeds the limit of %d", points->count, INT32_MAX);
    *checked = *points;
    return bary_check_array(context, checked, (array_spec){"points", FLOAT_TYPES, 2, 3});
}

bary_status bary_check_query_hits(bary_context *context, const bary_hits *hits, size_t width,
                                  size_t height, bary_hits *checked) {
    TRY(bary_check_hits(context, hits, checked));
    if (checked->width != width || checked->height != height)
        return FAIL_ARGUMENT(context, "hits is %zux%zu, but the query requires %zux%zu",
                             checked->width, checked->height, width, height);
    if (checked->weights && checked->weight_type != BARY_FLOAT64)
        return FAIL_ARGUMENT(context, "hits.weights must be float64, not %s",
                             bary_get_type_name(checked->weight_type));
    return BARY_OK;
}
