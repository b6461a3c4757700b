/* The rasterizer's intermediate values for one triangle and one pixel, for display. */
#ifndef BARY_COVERAGE_H
#define BARY_COVERAGE_H

#include <bary/camera.h>

BARY_BEGIN_DECLARATIONS

/* Entry k of an array belongs to corner k and the edge opposite it. */
typedef struct bary_coverage {
    double snapped[3][2]; /* screen x and y, in steps of 1/256 pixel */
    /* The inclusive bounding box in pixels, clamped to the image. It is empty if left > right or
     * top > bottom. */
    int left, top, right, bottom;
    double twice_area; /* of the snapped triangle, in square pixels; never negative */
    /* The edge functions, exact: twice the area that each edge makes with the pixel's center. They
     * are positive inside for either winding, and sum to `twice_area`. */
    double edges[3];
    bool top_left[3]; /* whether it is a top or left edge, which owns the samples on it */
    bool passes[3];   /* whether the function is positive, or 0 on such an edge */
    bool covered;     /* all three pass, as they never do if the area is 0 */
} bary_coverage;

/* Evaluates one pixel of the camera's image, with no culling. `corners` holds x, y and z of A, B
 * and C, in order. Fails if the triangle would be clipped, or the camera has distortion. */
BARY_API bary_status bary_show_coverage(bary_context *context, const bary_camera *camera,
                                        const double corners[9], int column, int row,
                                        bary_coverage *coverage);

BARY_END_DECLARATIONS

#endif
