/* A face's weight is the square of its shortest edge. That approximates the area of a well-shaped
 * face, but stays small for the long sliver that a stray vertex makes. The core is the cluster of
 * vertices around the weighted medoid, up to a gap in their distances. What lies beyond the gap is
 * omitted only if it has little weight, so a ground plane or a second object is kept. */
#include "mesh/outliers.h"

#include "base/scalar_math.h"

#include <float.h>

enum {
    SAMPLE_COUNT = 32,
    OCTAVE_COUNT = 64,
    MAX_GAPS_TESTED = 6,
    /* Distances, in multiples of the core's longest side. */
    MIN_GAP_RATIO = 8, /* for the tips of a few slivers */
    WIDE_GAP_RATIO = 32,
    SUBPIXEL_GAP_RATIO = 4096 /* the core would not cover a pixel of the whole view */
};

typedef struct face_sample {
    vec3 corners[3];
    vec3 anchor; /* the midpoint of the shortest edge */
    double min_edge, max_edge, weight;
} face_sample;

/* The points within `radius` of `center` on every axis. */
typedef struct cube {
    vec3 center;
    double radius;
} cube;

/* Faces are grouped by their number of corners outside a cube. */
typedef struct face_statistics {
    size_t count[4];
    double weight[4];
    double max_outer_edge;        /* of the faces with three corners outside */
    double min_outer_distance;    /* of the corners outside */
    double low[3], high[3], area; /* of the faces with none outside */
    vec3 area_vector;
} face_statistics;

static double compute_distance(vec3 a, vec3 b) {
    return vec3_max_abs(vec3_subtract(a, b));
}

/* Returns false if a corner is not finite, or an index is out of range. */
static bool read_corners(const bary_mesh *mesh, size_t face, vec3 corners[3]) {
    for (size_t k = 0; k < 3; k++) {
        size_t vertex = (uint32_t)mesh->faces[3 * face + k];
        double point[3];
        if (vertex >= mesh->positions.count)
            return false;
        read_point(&mesh->positions, vertex, point);
        corners[k] = vec3_load(point);
        if (!vec3_is_finite(corners[k]))
            return false;
    }
    return true;
}

static bool measure_face(const bary_mesh *mesh, size_t face, face_sample *sample) {
    *sample = (face_sample){.min_edge = INFINITY};
    if (!read_corners(mesh, face, sample->corners))
        return false;
    for (int k = 0; k < 3; k++) {
        vec3 edge = vec3_subtract(sample->corners[(k + 1) % 3], sample->corners[k]);
        double length = vec3_max_abs(edge);
        if (length < sample->min_edge) {
            sample->min_edge = length;
            sample->anchor = vec3_add_scaled(sample->corners[k], 0.5, edge);
        }
        sample->max_edge = fmax(sample->max_edge, length);
    }
    sample->weight = sample->min_edge * sample->min_edge;
    return true;
}

static vec3 find_medoid(const face_sample *samples, size_t count) {
    vec3 medoid = samples[0].anchor;
    double min_cost = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double cost = 0;
        for (size_t j = 0; j < count; j++)
            cost += samples[j].weight * compute_distance(samples[i].anchor, samples[j].anchor);
        medoid = cost < min_cost ? samples[i].anchor : medoid;
        min_cost = fmin(min_cost, cost);
    }
    return medoid;
}

/* Clamps the two largest weights to the third, so that a rare large face which happens to be
 * sampled does not stand for its whole stride. */
static void clamp_weights(face_sample *samples, size_t count) {
    double limit = 0;
    for (size_t i = 0; i < count; i++) {
        size_t rank = 0;
        for (size_t j = 0; j < count; j++)
            rank += samples[j].weight >= samples[i].weight;
        limit = rank >= 3 ? fmax(limit, samples[i].weight) : limit;
    }
    for (size_t i = 0; i < count && limit > 0; i++)
        samples[i].weight = fmin(samples[i].weight, limit);
}

/* Estimates a cube that holds half of the weight. Its radius is 0 if no sampled face has any. */
static cube estimate_core(const bary_mesh *mesh) {
    face_sample samples[SAMPLE_COUNT];
    size_t count = 0, stride = divide_round_up(mesh->face_count, SAMPLE_COUNT);
    for (size_t face = 0; face < mesh->face_count; face += stride)
        count += measure_face(mesh, face, &samples[count]) && isnormal(samples[count].weight);
    if (count == 0)
        return (cube){.radius = 0};
    if (stride > 1)
        clamp_weights(samples, count);
    cube core = {find_medoid(samples, count), INFINITY};
    double radii[SAMPLE_COUNT];
    for (size_t i = 0; i < count; i++)
        radii[i] = compute_distance(samples[i].anchor, core.center) + samples[i].min_edge / 2;
    for (size_t i = 0; i < count; i++) {
        double balance = 0;
        for (size_t j = 0; j < count; j++)
            balance += radii[j] <= radii[i] ? samples[j].weight : -samples[j].weight;
        core.radius = balance >= 0 ? fmin(core.radius, radii[i]) : core.radius;
    }
    return core;
}

/* Bins the corners' distances by octaves from the core's radius, and stores each bin's range. */
static void bin_distances(const bary_mesh *mesh, cube core, double ranges[OCTAVE_COUNT][2]) {
    for (int octave = 0; octave < OCTAVE_COUNT; octave++) {
        ranges[octave][0] = INFINITY;
        ranges[octave][1] = 0;
    }
    for (size_t face = 0; face < mesh->face_count; face++) {
        vec3 corners[3];
        if (!read_corners(mesh, face, corners))
            continue;
        for (int k = 0; k < 3; k++) {
            double distance = fmin(compute_distance(corners[k], core.center), DBL_MAX);
            int octave = min_int(ilogb(fmax(distance / core.radius, 1)), OCTAVE_COUNT - 1);
            ranges[octave][0] = fmin(ranges[octave][0], distance);
            ranges[octave][1] = fmax(ranges[octave][1], distance);
        }
    }
}

static void add_core_face(const vec3 corners[3], face_statistics *statistics) {
    vec3 area =
        vec3_cross(vec3_subtract(corners[1], corners[0]), vec3_subtract(corners[2], corners[0]));
    statistics->area += vec3_length(area);
    statistics->area_vector = vec3_add_scaled(statistics->area_vector, 1, area);
    for (int k = 0; k < 3; k++) {
        double point[3];
        vec3_store(corners[k], point);
        for (int axis = 0; axis < 3; axis++) {
            statistics->low[axis] = fmin(statistics->low[axis], point[axis]);
            statistics->high[axis] = fmax(statistics->high[axis], point[axis]);
        }
    }
}

/* Also copies the faces that are inside `core` to `core_faces`. */
static face_statistics classify_faces(const bary_mesh *mesh, cube core, int32_t *core_faces) {
    face_statistics statistics = {.min_outer_distance = INFINITY,
                                  .low = {INFINITY, INFINITY, INFINITY},
                                  .high = {-INFINITY, -INFINITY, -INFINITY}};
    for (size_t face = 0; face < mesh->face_count; face++) {
        face_sample sample;
        if (!measure_face(mesh, face, &sample))
            continue;
        int outer_count = 0;
        for (int k = 0; k < 3; k++) {
            double distance = compute_distance(sample.corners[k], core.center);
            if (distance > core.radius) {
                outer_count++;
                statistics.min_outer_distance = fmin(statistics.min_outer_distance, distance);
            }
        }
        if (outer_count == 0) {
            memcpy(core_faces + 3 * statistics.count[0], mesh->faces + 3 * face,
                   sizeof(int32_t[3]));
            add_core_face(sample.corners, &statistics);
        }
        if (outer_count == 3)
            statistics.max_outer_edge = fmax(statistics.max_outer_edge, sample.max_edge);
        statistics.count[outer_count]++;
        statistics.weight[outer_count] += sample.weight;
    }
    return statistics;
}

/* Adjacent stray vertices form large triangles, but unlike a ground plane's, those are a small
 * part of the mesh and attached to the core by slivers. */
static bool is_displaced_patch(const size_t count[4]) {
    return count[2] > 0 && count[1] >= count[2] && count[2] >= count[3] &&
           8 * (count[1] + count[2] + count[3]) <= count[0];
}

static bool are_outliers(const face_statistics *faces) {
    double size = compute_distance(vec3_load(faces->high), vec3_load(faces->low));
    double gap_ratio = faces->min_outer_distance / size;
    if (gap_ratio >= SUBPIXEL_GAP_RATIO && is_displaced_patch(faces->count))
        return true;
    bool are_few_tips =
        faces->count[2] + faces->count[3] == 0 && 8 * faces->count[1] <= faces->count[0];
    bool is_compact = faces->max_outer_edge <= 2 * size;
    /* Fewer than four faces enclose nothing, so beside a real model they are debris. */
    bool is_debris = is_compact && faces->count[3] < 4 && 8 * faces->count[3] <= faces->count[0];
    double weight_ratio =
        (faces->weight[2] + (is_debris ? 0 : faces->weight[3])) / faces->weight[0];
    if (!(gap_ratio >= (are_few_tips ? MIN_GAP_RATIO : WIDE_GAP_RATIO) && weight_ratio <= 0.125))
        return false;
    if (gap_ratio >= SUBPIXEL_GAP_RATIO)
        return true;
    /* A rod has a cross-section at its far end, and a needle is a cone on a flat base. */
    bool is_rod = faces->weight[2] > 0 || !is_compact;
    bool is_flat = vec3_length(faces->area_vector) > 0.99 * faces->area;
    bool is_needle = faces->count[1] + is_flat > faces->count[0];
    bool is_object = faces->count[3] >= 4 && weight_ratio > 0.01;
    return !is_rod && !is_needle && !is_object;
}

/* Tests the gaps from the core outward, and omits the faces beyond the first that qualifies. */
static bary_status omit_outliers(bary_context *context, cube core, inlier_set *inliers) {
    bary_mesh *mesh = &inliers->mesh;
    int32_t *core_faces =
        bary_arena_allocate(&context->scratch, mesh->face_count, sizeof(int32_t[3]));
    if (!core_faces)
        return FAIL_MEMORY(context);
    double ranges[OCTAVE_COUNT][2];
    bin_distances(mesh, core, ranges);
    for (int octave = 0, gap_count = 0; octave < OCTAVE_COUNT && gap_count < MAX_GAPS_TESTED;
         octave++) {
        if (ranges[octave][1] > 0 && ranges[octave][0] / core.radius >= MIN_GAP_RATIO / 2.0) {
            face_statistics faces = classify_faces(mesh, core, core_faces);
            if (are_outliers(&faces)) {
                mesh->faces = core_faces;
                mesh->face_count = faces.count[0];
                inliers->outlier_count = faces.count[1] + faces.count[2] + faces.count[3];
                break;
            }
            gap_count++;
        }
        core.radius = fmax(core.radius, ranges[octave][1]);
    }
    return BARY_OK;
}

static bool can_contain_gap(cube core, double size) {
    return core.radius > 0 && size >= MIN_GAP_RATIO * core.radius;
}

bool bary_may_have_outliers(const bary_mesh *mesh, double diameter) {
    return can_contain_gap(estimate_core(mesh), diameter);
}

bary_status bary_select_inliers(bary_context *context, const bary_mesh *mesh, bool keep_outliers,
                                const char *operation, inlier_set *inliers) {
    TRY(bary_check_mesh(context, mesh, &inliers->mesh));
    inliers->outlier_count = 0;
    TRY(bary_measure_box(context, mesh, operation, &inliers->center, &inliers->sides));
    if (keep_outliers)
        return BARY_OK;
    cube core = estimate_core(&inliers->mesh);
    if (!can_contain_gap(core, vec3_max_abs(inliers->sides)))
        return BARY_OK;
    TRY(omit_outliers(context, core, inliers));
    if (inliers->outlier_count == 0)
        return BARY_OK;
    return bary_measure_box(context, &inliers->mesh, operation, &inliers->center, &inliers->sides);
}
