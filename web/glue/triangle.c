/* Part 1: one triangle and a point. */
#include "glue.h"

static double corners[3][2];

void EXPORT(set_triangle)(double ax, double ay, double bx, double by, double cx, double cy) {
    corners[0][0] = ax, corners[0][1] = ay;
    corners[1][0] = bx, corners[1][1] = by;
    corners[2][0] = cx, corners[2][1] = cy;
}

/* The nearest point of the three edges, or of the three corners: faces with repeated corners. */
static bary_status find_nearest(const int32_t faces[9], const double p[2], bary_hits *hit) {
    bary_mesh mesh = {
        .positions = {corners, 3, 2, BARY_FLOAT64, 0}, .faces = faces, .face_count = 3};
    return bary_closest(demo_context, &mesh, &(bary_array){p, 1, 2, BARY_FLOAT64, 0}, hit);
}

/* Emits the "point" of a corner within `radius`, or else of such an edge, if there is one. */
void EXPORT(snap_point)(double x, double y, double radius) {
    static const int32_t targets[2][9] = {{0, 0, 0, 1, 1, 1, 2, 2, 2}, {0, 1, 1, 1, 2, 2, 2, 0, 0}};
    for (int kind = 0; kind < 2; kind++) {
        int32_t face;
        double weights[3], distance, point[2];
        bary_hits hit = {1, 1, &face, weights, .weight_type = BARY_FLOAT64, .distance = &distance};
        CHECK(find_nearest(targets[kind], (double[2]){x, y}, &hit));
        if (face < 0 || distance > radius)
            continue;
        const int32_t *ends = targets[kind] + 3 * face;
        bary_blend(corners[ends[0]], corners[ends[1]], corners[ends[2]], 2, weights, point);
        emit_array("point", point, 2);
        return;
    }
}

void EXPORT(derive_weights)(double x, double y) {
    const double *a = corners[0], *b = corners[1], *c = corners[2], one = 1;
    bary_working derivation = bary_show_working(a, b, c, (double[2]){x, y}, 2);
    double sum, blended[2];
    bary_blend(&one, &one, &one, 1, derivation.weights, &sum);
    bary_blend(a, b, c, 2, derivation.weights, blended);
    emit_array("weights", derivation.weights, 3);
    emit_number("sum", sum);
    emit_array("blended", blended, 2);
    emit_text("exactLocation", bary_location_name(derivation.location));
    emit_text("location", bary_location_name(derivation.rounded_location));
    emit_number("area", derivation.area);
    emit_array("subAreas", derivation.sub_areas, 3);
    emit_array("pointHeights", derivation.point_heights, 3);
    emit_array("cornerHeights", derivation.corner_heights, 3);
    emit_number("alongAB", derivation.along_ab);
    emit_array("q", derivation.q, 2);
    emit_number("towardC", derivation.toward_c);
}
