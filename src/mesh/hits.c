#include "mesh/hits.h"

bary_status bary_check_pitch(bary_context *context, const char *name, const bary_hits *hits,
                             size_t *pitch) {
    if (*pitch == 0)
        *pitch = hits->width;
    if (*pitch < hits->width)
        return FAIL_ARGUMENT(context, "%s has rows of %zu samples, but a pitch of only %zu", name,
                             hits->width, *pitch);
    if (hits->height > 0 && *pitch > SIZE_MAX / sizeof(double[3]) / hits->height)
        return FAIL(context, BARY_LIMIT_EXCEEDED,
                    "%s has %zu rows of %zu samples, which exceeds the address space", name,
                    hits->height, *pitch);
    return BARY_OK;
}

static bary_status check_aligned(bary_context *context, const char *name, const void *data,
                                 size_t size) {
    if ((uintptr_t)data % size != 0)
        return FAIL_ARGUMENT(context, "hits.%s is not aligned to %zu bytes", name, size);
    return BARY_OK;
}

bary_status bary_check_hits(bary_context *context, const bary_hits *hits, bary_hits *checked) {
    if (!hits)
        return FAIL_ARGUMENT(context, "hits is NULL");
    *checked = *hits;
    bary_type type = checked->weight_type;
    if (type != BARY_FLOAT32 && type != BARY_FLOAT64)
        return FAIL_ARGUMENT(context, "hits.weights must be float32 or float64, not %s",
                             bary_get_type_name(type));
    TRY(check_aligned(context, "face", checked->face, sizeof(int32_t)));
    TRY(check_aligned(context, "weights", checked->weights, bary_type_size(type)));
    TRY(check_aligned(context, "depth", checked->depth, sizeof(float)));
    TRY(check_aligned(context, "distance", checked->distance, sizeof(double)));
    return bary_check_pitch(context, "hits", checked, &checked->pitch);
}
