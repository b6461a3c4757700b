#include "support/reference.h"

#include "support/reference_face.h"
#include "support/testing.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define FLOAT_ROUNDING 0x1p-21L /* at least 4 ulps */
#define SEPARATION 1e-5L

/* The reference result for one sample, accumulated over all faces. */
typedef struct expected_result {
    int32_t best_face; /* of the faces that must cover it, the one with the lowest maximum depth; or
                          -1 */
    bool actual_covers;
    real best_max_depth, actual_min_depth;
} expected_result;

typedef struct reference_check {
    const test_scene *scene;
    const bary_hits *hits;
    expected_result *results;
} reference_check;

static void print_face(const test_scene *scene, int32_t face) {
    for (int i = 0; i < 3 && face >= 0 && (size_t)face < scene->face_count; i++) {
        const double *position = scene->positions[scene->faces[face][i]];
        reference_corner projected = make_reference_face(scene, (size_t)face).corners[i];
        print_error("face %d: {%.17g, %.17g, %.17g}, on screen (%.12Lg, %.12Lg), depth %.10Lg\n",
                    face, position[0], position[1], position[2], projected.x / projected.w,
                    projected.y / projected.w, projected.z);
    }
}

static void print_camera(const test_scene *scene) {
    const bary_camera *camera = &scene->camera;
    print_error("%dx%d, orthographic %d, near %g, far %g, cull %d, screen weights %d\n",
                camera->width, camera->height, camera->orthographic, camera->near_plane,
                camera->far_plane, scene->options.cull, scene->options.screen_weights);
    for (int i = 0; i < 3; i++) {
        const double *pose = camera->world_to_camera[i];
        print_error("K {%.17g, %.17g, %.17g}, pose {%.17g, %.17g, %.17g, %.17g}\n", camera->K[i][0],
                    camera->K[i][1], camera->K[i][2], pose[0], pose[1], pose[2], pose[3]);
    }
}

static void fail_sample(const reference_check *check, size_t sample, int32_t best_face,
                        const char *violation) {
    const bary_hits *hits = check->hits;
    const float *weights = (const float *)hits->weights + 3 * sample;
    print_camera(check->scene);
    print_face(check->scene, hits->face[sample]);
    print_face(check->scene, best_face);
    fail_msg("pixel (%zu, %zu) has face %d, depth %.9g and weights (%.9g, %.9g, %.9g): %s",
             sample % hits->width, sample / hits->width, hits->face[sample], hits->depth[sample],
             weights[0], weights[1], weights[2], violation);
}

/* Whether the point interpolated by `weights` projects within PIXEL_TOLERANCE of (x, y). */
static bool is_reprojected(const reference_face *face, const float weights[3], real x, real y,
                           bool on_screen) {
    real offset_x = 0, offset_y = 0, w = 0, error_bound = 0;
    for (int i = 0; i < 3; i++) {
        const reference_corner *corner = &face->corners[i];
        real weight = on_screen ? weights[i] / corner->w : weights[i];
        real dx = corner->x - x * corner->w;
        real dy = corner->y - y * corner->w;
        offset_x += weight * dx;
        offset_y += weight * dy;
        w += weight * corner->w;
        error_bound +=
            weight * (0x1p-22L * (sqrtl(dx * dx + dy * dy) + PIXEL_TOLERANCE * fabsl(corner->w)) +
                      corner->xy_error + (x + y) * corner->w_error);
    }
    return sqrtl(offset_x * offset_x + offset_y * offset_y) <= PIXEL_TOLERANCE * w + error_bound;
}

static const char *find_weights_violation(const reference_face *face, const float weights[3],
                                          real x, real y, bool on_screen) {
    for (int i = 0; i < 3; i++)
        if (!(weights[i] >= 0 && weights[i] <= 1))
            return "a weight is not within [0, 1]";
    if (fabsl((real)weights[0] + weights[1] + weights[2] - 1) > 1e-6L)
        return "the weights do not sum to 1";
    if (on_screen && !face->in_front)
        return NULL;
    if (!is_reprojected(face, weights, x, y, on_screen))
        return "the interpolated point does not project to the sample";
    /* The radius is 1/20 of the snapping error, so weights from snapped corners cannot pass. */
    interval expected[3];
    bool inside = compute_weight_intervals(face, x, y, 1e-4L, on_screen, expected);
    for (int i = 0; i < 3 && inside; i++)
        if (weights[i] < expected[i].low - 1e-6L || weights[i] > expected[i].high + 1e-6L)
            return "the weights are not the true triangle's";
    return NULL;
}

static bool is_in_rounded_range(float depth, interval range, real error_bound) {
    return depth >= (float)(range.low - FLOAT_ROUNDING * fabsl(range.low) - error_bound) &&
           depth <= (float)(range.high + FLOAT_ROUNDING * fabsl(range.high) + error_bound);
}

static const char *find_depth_violation(const reference_face *face, float depth, real x, real y) {
    real error_bound = 0;
    for (int i = 0; i < 3; i++)
        error_bound = fmaxl(error_bound, face->corners[i].z_error);
    /* Float32 rounding includes that of the sample's position in its pixel. */
    interval plane = compute_plane_depths(face, x, y, FLT_EPSILON);
    /* Snapping a clipped face can put a sample just beyond a clip plane, which then bounds the
     * depth. */
    plane = (interval){fminl(plane.low, face->clip_depths.high),
                       fmaxl(plane.high, face->clip_depths.low)};
    /* Rounding decides whether a face one pixel high is thin, so either rule holds for it. */
    bool thin = is_thinner_than(face, 1 - 1e-6L), thick = !is_thinner_than(face, 1);
    bool inside = compute_weight_intervals(face, x, y, 0, false, (interval[3]){{0, 0}});
    if ((inside || !thin) && is_in_rounded_range(depth, plane, error_bound))
        return NULL;
    /* A clipped face may be thin although the original is not. */
    if (thick && (face->exact || !is_narrow_at(face, x, y)))
        return "the depth is not the plane's";
    bool nearby = is_in_rounded_range(depth, compute_nearby_depths(face, x, y), error_bound);
    return nearby ? NULL : "the depth is not that of a nearby point of this thin face";
}

static void check_values(const reference_check *check, const reference_face *face, size_t sample,
                         real x, real y) {
    const float *weights = (const float *)check->hits->weights + 3 * sample;
    const float depth = check->hits->depth[sample];
    const char *violation =
        find_weights_violation(face, weights, x, y, check->scene->options.screen_weights);
    if (!violation)
        violation = find_depth_violation(face, depth, x, y);
    if (!violation && !(depth >= face->clip_depths.low && depth <= face->clip_depths.high))
        violation = "the depth is not between the near and far planes";
    if (violation)
        fail_sample(check, sample, -1, violation);
}

static void check_sample(const reference_check *check, const reference_face *face,
                         int32_t face_index, int column, int row) {
    coverage_class covers = compute_reference_coverage(face, column, row);
    if (covers == NOT_COVERED)
        return;
    size_t sample = (size_t)row * check->hits->width + (size_t)column;
    expected_result *result = &check->results[sample];
    interval depths = compute_plane_depths(face, column + 0.5L, row + 0.5L, PIXEL_TOLERANCE);
    if (covers == COVERED && (result->best_face < 0 || depths.high < result->best_max_depth)) {
        result->best_face = face_index;
        result->best_max_depth = depths.high;
    }
    if (check->hits->face[sample] == face_index) {
        result->actual_covers = true;
        result->actual_min_depth = depths.low;
        check_values(check, face, sample, column + 0.5L, row + 0.5L);
    }
}

/* The half-open range of pixels along `axis` that `face` may cover. */
static void compute_pixel_range(const reference_face *face, int axis, int side, int range[2]) {
    real low = face->in_front ? side : 0;
    real high = face->in_front ? 0 : side;
    for (int i = 0; i < 3; i++) {
        real pixels = (axis ? face->corners[i].y : face->corners[i].x) / face->corners[i].w;
        low = fminl(low, pixels);
        high = fmaxl(high, pixels + 1);
    }
    range[0] = (int)fmaxl(low, 0);
    range[1] = (int)fminl(high, side);
}

static void check_face(const reference_check *check, int32_t face_index) {
    reference_face face = make_reference_face(check->scene, (size_t)face_index);
    int columns[2];
    int rows[2];
    if (face.skipped)
        return;
    compute_pixel_range(&face, 0, check->scene->camera.width, columns);
    compute_pixel_range(&face, 1, check->scene->camera.height, rows);
    for (int row = rows[0]; row < rows[1]; row++)
        for (int column = columns[0]; column < columns[1]; column++)
            check_sample(check, &face, face_index, column, row);
}

static const char *find_visibility_violation(const reference_check *check, size_t sample) {
    const expected_result *result = &check->results[sample];
    const float *weights = (const float *)check->hits->weights + 3 * sample;
    if (check->hits->face[sample] == -1) {
        if (check->hits->depth[sample] != 0 || weights[0] != 0 || weights[1] != 0 ||
            weights[2] != 0)
            return "an empty sample is not zero";
        return result->best_face >= 0 ? "the sample is empty, but a face covers it" : NULL;
    }
    if (!result->actual_covers)
        return "the face does not cover the sample";
    real gap = result->actual_min_depth - result->best_max_depth;
    bool is_occluded = result->best_face >= 0 && gap > SEPARATION * fabsl(result->actual_min_depth);
    return is_occluded ? "another face is nearer" : NULL;
}

void assert_obeys_contract(const test_scene *scene, const bary_hits *hits) {
    reference_check check = {scene, hits, calloc(count_hits(hits), sizeof(expected_result))};
    if (!check.results)
        abort();
    for (size_t i = 0; i < count_hits(hits); i++)
        check.results[i].best_face = -1;
    for (size_t face = 0; face < scene->face_count; face++)
        check_face(&check, (int32_t)face);
    for (size_t i = 0; i < count_hits(hits); i++) {
        const char *violation = find_visibility_violation(&check, i);
        if (violation)
            fail_sample(&check, i, check.results[i].best_face, violation);
    }
    free(check.results);
}

static void assert_deterministic(const test_scene *scene, const bary_hits *expected) {
    for (bary_isa isa = BARY_ISA_PORTABLE; isa <= BARY_ISA_AVX512; isa++) {
        bary_set_isa(context, isa);
        if (bary_get_isa(context) != isa)
            continue;
        bary_set_threads(context, 1 + (int)((scene->seed + isa) % 3));
        bary_hits hits = draw_scene(scene);
        if (!are_hits_equal(&hits, expected)) {
            assert_obeys_contract(scene, &hits);
            fail_msg("results differ with %s on %d threads", bary_isa_name(isa),
                     bary_get_threads(context));
        }
        free_hits(&hits);
    }
    bary_set_isa(context, BARY_ISA_DEFAULT);
    bary_set_threads(context, 0);
}

size_t assert_draws_correctly(const test_scene *scene) {
    bary_hits hits = draw_scene(scene);
    assert_obeys_contract(scene, &hits);
    assert_deterministic(scene, &hits);
    size_t covered = count_hits(&hits) - count_face_samples(&hits, -1);
    free_hits(&hits);
    return covered;
}
