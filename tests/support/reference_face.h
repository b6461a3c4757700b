/* A slow reference for one face at one sample, in long double and 128-bit integers. It shares no
 * code with the library. */
#ifndef TESTS_REFERENCE_FACE_H
#define TESTS_REFERENCE_FACE_H

#include "support/random_scene.h"

typedef long double real;

/* The tolerance, in pixels, wherever docs/guarantees.md specifies no exact result. */
#define PIXEL_TOLERANCE 0.01L

typedef struct interval {
    real low, high;
} interval;

/* On the screen at (x / w, y / w), and at depth z. */
typedef struct reference_corner {
    real x, y, w, z;
    real xy_error, w_error, z_error; /* error bounds of a projection in double */
} reference_corner;

/* The function a * x + b * y + c of a position on the screen. */
typedef struct reference_line {
    real a, b, c;
} reference_line;

typedef struct reference_face {
    reference_corner corners[3];
    /* Line i is corner i's weight over w, times `determinant`. */
    reference_line lines[3];
    real line_errors[3];
    real determinant;
    bool clockwise;
    bool skipped;  /* a corner is not finite, or the whole face is out of the range of depths */
    bool in_front; /* every corner has w > 0 */
    bool exact;    /* it needs no clipping, and its corners snap unambiguously */
    int64_t snapped[3][2];
    interval depths, clip_depths;
    bool orthographic;
    bary_cull cull;
} reference_face;

typedef enum coverage_class { NOT_COVERED, AMBIGUOUS_COVERAGE, COVERED } coverage_class;

reference_face make_reference_face(const test_scene *scene, size_t face_index);
coverage_class compute_reference_coverage(const reference_face *face, int column, int row);
/* The depths of the face's plane within `radius` of (x, y), clamped to the face's own range. */
interval compute_plane_depths(const reference_face *face, real x, real y, real radius);
/* The depths of the face's own points within PIXEL_TOLERANCE of (x, y). */
interval compute_nearby_depths(const reference_face *face, real x, real y);
/* The range of each true weight within `radius` of (x, y). False if that reaches an edge. */
bool compute_weight_intervals(const reference_face *face, real x, real y, real radius,
                              bool on_screen, interval weights[3]);
/* Whether one of the face's screen-space altitudes is under `pixels`. */
bool is_thinner_than(const reference_face *face, real pixels);
/* Whether two of its edges are within a pixel of (x, y). */
bool is_narrow_at(const reference_face *face, real x, real y);

#endif
