/* Finding the faces with stray distant vertices, which must not affect a fitted view. */
#ifndef BARY_MESH_OUTLIERS_H
#define BARY_MESH_OUTLIERS_H

#include "mesh/bounds.h"

typedef struct inlier_set {
    bary_mesh mesh;       /* only its positions and faces are valid */
    size_t outlier_count; /* of finite faces that it omits */
    vec3 center, sides;   /* of its bounds */
} inlier_set;

/* A constant-time test of a checked mesh whose corners are at most `diameter` apart. If it returns
 * false, bary_select_inliers() selects every face. */
bool bary_may_have_outliers(const bary_mesh *mesh, double diameter);

/* Selects all faces but the outliers, or every face if `keep_outliers` is set. The faces may be
 * allocated from the context's scratch arena, which the caller releases. Fails if there is no
 * finite face, with the verb `operation` in the message. */
bary_status bary_select_inliers(bary_context *context, const bary_mesh *mesh, bool keep_outliers,
                                const char *operation, inlier_set *inliers);

#endif
