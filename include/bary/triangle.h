/* One triangle ABC. A point is P = a A + b B + c C, with weights a + b + c = 1. */
#ifndef BARY_TRIANGLE_H
#define BARY_TRIANGLE_H

#include <bary/context.h>

BARY_BEGIN_DECLARATIONS

typedef enum bary_location {
    BARY_INSIDE,
    BARY_OUTSIDE,
    BARY_EDGE_BC,
    BARY_EDGE_CA,
    BARY_EDGE_AB,
    BARY_VERTEX_A,
    BARY_VERTEX_B,
    BARY_VERTEX_C,
    BARY_DEGENERATE /* the corners are repeated, collinear or not finite */
} bary_location;

/* "inside", "outside", "edge_bc", ..., "vertex_a", ... or "degenerate". */
BARY_API const char *bary_location_name(bary_location location);

/* Signs and zeros are exact for coordinates that are 0 or from 1e-100 to 1e100 in magnitude. */

/* Positive if the corners are counterclockwise with y up, and 0 only if they are collinear. */
BARY_API double bary_area_2d(const double a[2], const double b[2], const double c[2]);
/* Never negative. */
BARY_API double bary_area_3d(const double a[3], const double b[3], const double c[3]);

/* The weights of any point, or NaNs if the triangle is degenerate or the point is not finite. One
 * is negative beyond the edge opposite its corner, and exactly 0 on that edge's line. */
BARY_API void bary_weights_2d(const double a[2], const double b[2], const double c[2],
                              const double p[2], double weights[3]);
/* The same for the point's projection onto the triangle's plane. */
BARY_API void bary_weights_3d(const double a[3], const double b[3], const double c[3],
                              const double p[3], double weights[3]);

/* Interpolates a point, or any value of `channels` components, at `weights`. A corner of weight 0
 * contributes nothing, even if it is NaN. */
BARY_API void bary_blend(const double *a, const double *b, const double *c, int channels,
                         const double weights[3], double *out);

/* Classifies `p`, with no tolerance. A point that is not finite is outside. */
BARY_API bary_location bary_classify(const double a[2], const double b[2], const double c[2],
                                     const double p[2]);

/* Converts screen-space weights to perspective-correct ones, given each corner's depth. */
BARY_API void bary_perspective_correct(const double weights[3], const double depths[3],
                                       double corrected[3]);

/* The derivation of a point's weights. Entry k of an array belongs to corner k and the edge
 * opposite it. For a degenerate triangle, all but `location`, `rounded_location` and `area` are
 * NaN. */
typedef struct bary_working {
    double weights[3];
    bary_location location;         /* exact; in 3D, that of the projection */
    bary_location rounded_location; /* with a tolerance for rounding, also for degeneracy */
    double area;                    /* signed in 2D */
    double sub_areas[3];            /* of PBC, APC and ABP: weights[k] = sub_areas[k] / area */
    /* Distances from the edge's line: weights[k] = point_heights[k] / corner_heights[k]. */
    double point_heights[3], corner_heights[3];
    /* Q = A + along_ab (B - A), then P = Q + toward_c (C - Q). At C, along_ab is 0. If CP is
     * parallel to AB there is no such Q, and along_ab and q are NaN. */
    double along_ab, q[3], toward_c;
    double projection[3];  /* of P onto the plane */
    double plane_distance; /* signed, along (B - A) x (C - A); 0 in 2D */
} bary_working;

/* Each point has `dimensions` coordinates, 2 or 3. */
BARY_API bary_working bary_show_working(const double *a, const double *b, const double *c,
                                        const double *p, int dimensions);

/* Batch versions, with bit-identical results. Arrays are float32 or float64. A row of `triangles`
 * holds A, B and C in order, so its width is 6 or 9. Two arrays have the same count, or one has a
 * single row, which is broadcast. Results are packed. */

/* Writes one value per row. `keep_sign` is for 2D only. */
BARY_API bary_status bary_area_many(bary_context *context, const bary_array *triangles,
                                    bool keep_sign, double *areas);
/* Writes three values per row. */
BARY_API bary_status bary_weights_many(bary_context *context, const bary_array *triangles,
                                       const bary_array *points, double *weights);
/* A row of `corners` holds three values of any number of channels, and a row of `out` one. */
BARY_API bary_status bary_blend_many(bary_context *context, const bary_array *corners,
                                     const bary_array *weights, double *out);
/* Writes one bary_location per row. 2D only. */
BARY_API bary_status bary_classify_many(bary_context *context, const bary_array *triangles,
                                        const bary_array *points, uint8_t *locations);
/* Writes three values per row. */
BARY_API bary_status bary_perspective_correct_many(bary_context *context, const bary_array *weights,
                                                   const bary_array *depths, double *corrected);

BARY_END_DECLARATIONS

#endif
