#include "support/reference_face.h"

#include <math.h>
#include <string.h>

__extension__ typedef __int128 int128;

#define DOUBLE_ROUNDING 0x1p-50L /* a few consecutive roundings */
#define GUARD_BAND 32768

static const interval empty_interval = {INFINITY, -INFINITY};

static interval extend_interval(interval range, real value) {
    return (interval){value < range.low ? value : range.low,
                      value > range.high ? value : range.high};
}

static real clamp_to_interval(real value, interval range) {
    return value < range.low ? range.low : value > range.high ? range.high : value;
}

static real evaluate_line(reference_line line, real x, real y) {
    return line.a * x + line.b * y + line.c;
}

static real compute_gradient_norm(reference_line line) {
    return sqrtl(line.a * line.a + line.b * line.b);
}

static reference_corner project_corner(const bary_camera *camera, const double position[3]) {
    real projected[3];
    real size[3];
    for (int i = 0; i < 3; i++) {
        projected[i] = camera->world_to_camera[i][3];
        size[i] = fabsl(projected[i]);
        for (int k = 0; k < 3; k++) {
            projected[i] += (real)camera->world_to_camera[i][k] * position[k];
            size[i] += fabsl((real)camera->world_to_camera[i][k] * position[k]);
        }
    }
    const double(*K)[3] = camera->K;
    real w = camera->orthographic ? 1 : projected[2];
    real w_size = camera->orthographic ? 1 : size[2];
    real xy_size = fabs(K[0][0]) * size[0] + (fabs(K[0][1]) + fabs(K[1][1])) * size[1] +
                   (fabs(K[0][2] + 0.5) + fabs(K[1][2] + 0.5)) * w_size;
    return (reference_corner){.x = K[0][0] * projected[0] + K[0][1] * projected[1] +
                                   (K[0][2] + 0.5L) * w,
                              .y = K[1][1] * projected[1] + (K[1][2] + 0.5L) * w,
                              .w = w,
                              .z = projected[2],
                              .xy_error = DOUBLE_ROUNDING * xy_size,
                              .w_error = camera->orthographic ? 0 : DOUBLE_ROUNDING * w_size,
                              .z_error = DOUBLE_ROUNDING * size[2]};
}

/* Returns false if the coordinate is beyond the guard band, or within rounding error of a tie. */
static bool snap_coordinate(const reference_corner *corner, real homogeneous, int64_t *snapped) {
    real pixels = homogeneous / corner->w;
    real error_bound = 256 * (corner->xy_error + fabsl(pixels) * corner->w_error) / corner->w;
    real from_tie = fabsl(256 * pixels - floorl(256 * pixels) - 0.5L);
    if (!(fabsl(pixels) <= GUARD_BAND))
        return false;
    *snapped = llrintl(256 * pixels);
    return from_tie > error_bound || (from_tie == 0 && corner->w == 1);
}

/* Bounds the error that rounding `p` and `q` causes in the line through them, anywhere in the
 * image. */
static real bound_line_error(const reference_corner *p, const reference_corner *q, real side) {
    real p_size = fabsl(p->x) + fabsl(p->y) + side * fabsl(p->w);
    real q_size = fabsl(q->x) + fabsl(q->y) + side * fabsl(q->w);
    return (p->xy_error + side * p->w_error) * q_size + (q->xy_error + side * q->w_error) * p_size;
}

static void set_lines(reference_face *face, real side) {
    for (int i = 0; i < 3; i++) {
        const reference_corner *p = &face->corners[(i + 1) % 3];
        const reference_corner *q = &face->corners[(i + 2) % 3];
        face->lines[i] = (reference_line){p->y * q->w - p->w * q->y, p->w * q->x - p->x * q->w,
                                          p->x * q->y - p->y * q->x};
        face->line_errors[i] = bound_line_error(p, q, side);
        face->determinant += face->lines[i].c * face->corners[i].w;
    }
    face->clockwise = face->determinant > 0; /* y runs down */
    face->determinant = fabsl(face->determinant);
    for (int i = 0; i < 3 && !face->clockwise; i++)
        face->lines[i] = (reference_line){-face->lines[i].a, -face->lines[i].b, -face->lines[i].c};
}

reference_face make_reference_face(const test_scene *scene, size_t face_index) {
    const bary_camera *camera = &scene->camera;
    bool has_no_far_plane = camera->far_plane == 0 && camera->near_plane >= 0;
    reference_face face = {
        .in_front = true,
        .exact = true,
        .depths = empty_interval,
        .clip_depths = {camera->near_plane, has_no_far_plane ? INFINITY : camera->far_plane},
        .orthographic = camera->orthographic,
        .cull = scene->options.cull};
    for (int i = 0; i < 3; i++) {
        reference_corner *corner = &face.corners[i];
        *corner = project_corner(camera, scene->positions[scene->faces[face_index][i]]);
        face.skipped |= !isfinite(corner->x + corner->y + corner->z);
        face.depths = extend_interval(face.depths, corner->z);
        face.in_front &= corner->w > 0;
        face.exact &= corner->w > 0 &&
                      clamp_to_interval(corner->z, face.clip_depths) == corner->z &&
                      snap_coordinate(corner, corner->x, &face.snapped[i][0]) &&
                      snap_coordinate(corner, corner->y, &face.snapped[i][1]);
    }
    face.skipped |=
        face.depths.high < face.clip_depths.low || face.depths.low > face.clip_depths.high;
    set_lines(&face, camera->width + camera->height);
    return face;
}

static bool is_culled(const reference_face *face, bool clockwise) {
    return face->cull == (clockwise ? BARY_CULL_BACK : BARY_CULL_FRONT);
}

static int128 compute_twice_area(const int64_t a[2], const int64_t b[2], const int64_t c[2]) {
    return (int128)(b[0] - a[0]) * (c[1] - a[1]) - (int128)(b[1] - a[1]) * (c[0] - a[0]);
}

/* Direct3D's rule. Going clockwise, a top edge runs right and a left edge runs up. */
static bool is_covered_snapped(const reference_face *face, int column, int row) {
    const int64_t sample[2] = {256LL * column + 128, 256LL * row + 128};
    int128 area = compute_twice_area(face->snapped[0], face->snapped[1], face->snapped[2]);
    if (area == 0 || is_culled(face, area > 0))
        return false;
    for (int i = 0; i < 3; i++) {
        const int64_t *from = face->snapped[area > 0 ? i : (i + 1) % 3];
        const int64_t *to = face->snapped[area > 0 ? (i + 1) % 3 : i];
        bool top = from[1] == to[1] && to[0] > from[0];
        bool left = to[1] < from[1];
        int128 side = compute_twice_area(from, to, sample);
        if (side < 0 || (side == 0 && !top && !left))
            return false;
    }
    return true;
}

static real compute_line_margin(const reference_face *face, int i, real radius) {
    return radius * compute_gradient_norm(face->lines[i]) + face->line_errors[i];
}

coverage_class compute_reference_coverage(const reference_face *face, int column, int row) {
    if (face->exact)
        return is_covered_snapped(face, column, row) ? COVERED : NOT_COVERED;
    bool well_inside = true;
    for (int i = 0; i < 3; i++) {
        real side = evaluate_line(face->lines[i], column + 0.5L, row + 0.5L);
        if (side < -compute_line_margin(face, i, PIXEL_TOLERANCE))
            return NOT_COVERED;
        well_inside &= side > compute_line_margin(face, i, PIXEL_TOLERANCE);
    }
    interval depths = compute_plane_depths(face, column + 0.5L, row + 0.5L, PIXEL_TOLERANCE);
    if (depths.high < face->clip_depths.low || depths.low > face->clip_depths.high ||
        (well_inside && is_culled(face, face->clockwise)))
        return NOT_COVERED;
    bool in_range = depths.low >= face->clip_depths.low && depths.high <= face->clip_depths.high;
    return well_inside && in_range ? COVERED : AMBIGUOUS_COVERAGE;
}

interval compute_plane_depths(const reference_face *face, real x, real y, real radius) {
    /* z, or in perspective 1 / z, is linear on the screen. */
    reference_line plane = {0, 0, 0};
    real error_bound = 0;
    real z_error = 0;
    for (int i = 0; i < 3; i++) {
        real factor = (face->orthographic ? face->corners[i].z : 1) / face->determinant;
        plane.a += factor * face->lines[i].a;
        plane.b += factor * face->lines[i].b;
        plane.c += factor * face->lines[i].c;
        error_bound += fabsl(factor) * face->line_errors[i];
        z_error += fabsl(evaluate_line(face->lines[i], x, y) * factor) * face->corners[i].w_error;
    }
    real value = evaluate_line(plane, x, y);
    real change = radius * compute_gradient_norm(plane) + error_bound + fabsl(value) * z_error;
    interval depths = {value - change, value + change};
    if (!isfinite(value + change))
        return face->depths;
    if (!face->orthographic)
        depths = (interval){depths.high > 0 ? 1 / depths.high : INFINITY,
                            depths.low > 0 ? 1 / depths.low : INFINITY};
    return (interval){clamp_to_interval(depths.low, face->depths),
                      clamp_to_interval(depths.high, face->depths)};
}

typedef struct reference_polygon {
    reference_corner corners[8];
    int count;
} reference_polygon;

static reference_corner intersect_edge(reference_corner p, real p_side, reference_corner q,
                                       real q_side) {
    real s = q_side / (q_side - p_side);
    real t = p_side / (p_side - q_side);
    return (reference_corner){.x = s * p.x + t * q.x,
                              .y = s * p.y + t * q.y,
                              .w = s * p.w + t * q.w,
                              .z = s * p.z + t * q.z};
}

/* The part of a convex polygon where the line is not negative. */
static reference_polygon clip_polygon(const reference_polygon *input, reference_line line) {
    reference_polygon clipped = {.count = 0};
    for (int i = 0; i < input->count && clipped.count < 7; i++) {
        reference_corner p = input->corners[i];
        reference_corner q = input->corners[(i + 1) % input->count];
        real p_side = line.a * p.x + line.b * p.y + line.c * p.w;
        real q_side = line.a * q.x + line.b * q.y + line.c * q.w;
        if (p_side >= 0)
            clipped.corners[clipped.count++] = p;
        if ((p_side >= 0) != (q_side >= 0))
            clipped.corners[clipped.count++] = intersect_edge(p, p_side, q, q_side);
    }
    return clipped;
}

interval compute_nearby_depths(const reference_face *face, real x, real y) {
    const reference_line sides[4] = {{1, 0, PIXEL_TOLERANCE - x},
                                     {-1, 0, PIXEL_TOLERANCE + x},
                                     {0, 1, PIXEL_TOLERANCE - y},
                                     {0, -1, PIXEL_TOLERANCE + y}};
    reference_polygon clipped = {.count = 3};
    memcpy(clipped.corners, face->corners, sizeof face->corners);
    for (int i = 0; i < 4; i++)
        clipped = clip_polygon(&clipped, sides[i]);
    interval depths = empty_interval;
    for (int i = 0; i < clipped.count; i++)
        depths = extend_interval(depths, clipped.corners[i].z);
    return depths;
}

bool compute_weight_intervals(const reference_face *face, real x, real y, real radius,
                              bool on_screen, interval weights[3]) {
    interval edge_values[3];
    for (int i = 0; i < 3; i++) {
        real edge_value = evaluate_line(face->lines[i], x, y);
        real margin = compute_line_margin(face, i, radius);
        real scale = on_screen ? face->corners[i].w : 1;
        if (edge_value <= margin)
            return false;
        edge_values[i] = (interval){(edge_value - margin) * scale, (edge_value + margin) * scale};
    }
    for (int i = 0; i < 3; i++) {
        interval current = edge_values[i];
        interval next = edge_values[(i + 1) % 3];
        interval last = edge_values[(i + 2) % 3];
        weights[i] = (interval){current.low / (current.low + next.high + last.high),
                                current.high / (current.high + next.low + last.low)};
    }
    return true;
}

bool is_thinner_than(const reference_face *face, real pixels) {
    bool has_low_corner = false;
    for (int i = 0; i < 3; i++)
        has_low_corner |=
            face->determinant < pixels * compute_gradient_norm(face->lines[i]) * face->corners[i].w;
    return face->in_front && has_low_corner;
}

bool is_narrow_at(const reference_face *face, real x, real y) {
    int close_edges = 0;
    for (int i = 0; i < 3; i++)
        close_edges += evaluate_line(face->lines[i], x, y) < compute_gradient_norm(face->lines[i]);
    return close_edges >= 2;
}
