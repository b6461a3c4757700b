/* Tests one triangle at one pixel with the kernels' own functions. Inputs are broadcast to all
 * lanes, and results are read from lane 0. */
#include "raster/setup/project.h"
#include "raster/tile/tile_state.h"

#include <bary/coverage.h>

static bary_status snap_triangle(bary_context *context, const projection *view,
                                 const double corners[9], vscreen_triangle *t) {
    for (int k = 0; k < 3; k++) {
        const double *position = corners + 3 * k;
        vvec3d point = {splat_f64(position[0]), splat_f64(position[1]), splat_f64(position[2])};
        vvec3d screen = project_homogeneous(view, point);
        t->corners[k] = snap_vertices(view, (vvec3d[2]){screen, screen});
        if (!movemask_f64(can_snap(view, screen)))
            return FAIL_ARGUMENT(context,
                                 "corner %c, (%g, %g, %g), is not finite or would be clipped",
                                 "ABC"[k], position[0], position[1], position[2]);
    }
    return BARY_OK;
}

static void test_edges(const vscreen_triangle *t, int column, int row, bary_coverage *coverage) {
    const double square_pixel = SUBPIXELS * SUBPIXELS, twice_area = compute_twice_area(t, 0)[0];
    int64_t x = column * SUBPIXELS + SUBPIXELS / 2, y = row * SUBPIXELS + SUBPIXELS / 2;
    coverage->twice_area = __builtin_fabs(twice_area) / square_pixel;
    coverage->covered = true;
    for (int k = 0; k < 3; k++) {
        vscreen_edge edge =
            orient_inward(get_opposite_edge(t, k), bits_to_mask(twice_area < 0 ? ALL_LANES : 0));
        const vscreen_vertex *from = &t->corners[(k + 1) % 3];
        int64_t value = edge.step_x[0] * (x - from->x[0]) + edge.step_y[0] * (y - from->y[0]);
        int32_t threshold = get_top_left_threshold(edge)[0];
        coverage->edges[k] = (double)value / square_pixel;
        coverage->top_left[k] = threshold == 0;
        coverage->passes[k] = value >= threshold;
        coverage->covered &= coverage->passes[k];
    }
}

static void describe_triangle(const vscreen_triangle *t, const projection *view,
                              bary_coverage *coverage) {
    vpixel_box box =
        clamp_box(compute_sample_box(t, SUBPIXELS / 2, SUBPIXELS / 2), view->width, view->height);
    *coverage = (bary_coverage){
        .left = box.left[0], .top = box.top[0], .right = box.right[0], .bottom = box.bottom[0]};
    for (int k = 0; k < 3; k++) {
        coverage->snapped[k][0] = (double)t->corners[k].x[0] / SUBPIXELS;
        coverage->snapped[k][1] = (double)t->corners[k].y[0] / SUBPIXELS;
    }
}

bary_status bary_show_coverage(bary_context *context, const bary_camera *camera,
                               const double corners[9], int column, int row,
                               bary_coverage *coverage) {
    projection view;
    vscreen_triangle t;
    if (!corners || !coverage)
        return FAIL_ARGUMENT(context, "%s is NULL", corners ? "coverage" : "corners");
    TRY(bary_compute_projection(context, camera, &view));
    if (view.distorted)
        return FAIL_ARGUMENT(
            context, "camera.distortion must be zero, because it curves a triangle's edges");
    if (column < 0 || column >= view.width || row < 0 || row >= view.height)
        return FAIL_ARGUMENT(context, "pixel (%d, %d) is outside the camera's %dx%d image", column,
                             row, view.width, view.height);
    TRY(snap_triangle(context, &view, corners, &t));
    describe_triangle(&t, &view, coverage);
    test_edges(&t, column, row, coverage);
    return BARY_OK;
}
