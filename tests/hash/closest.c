#include "hash.h"
#include "support/random.h"
#include "support/random_scene.h"

#include <stdlib.h>

/* The samples are the query points, as three float64 channels and as six float32 channels. */
static void hash_scattered(bary_context *context, const bary_mesh *mesh, const bary_hits *hits,
                           const bary_array *points, uint64_t *hash) {
    size_t vertex_count = mesh->positions.count;
    float *samples_f32 = allocate_zeroed(points->count, sizeof(float[6]));
    for (size_t i = 0; i < 6 * points->count; i++)
        samples_f32[i] = (float)((const double *)points->data)[i / 2];
    const bary_array samples[2] = {*points, {samples_f32, points->count, 6, BARY_FLOAT32, 0}};
    void *sums = allocate_zeroed(vertex_count, sizeof(double[3]));
    for (int i = 0; i < 2; i++) {
        require_ok(context, bary_scatter(context, hits, mesh->faces, mesh->face_count, &samples[i],
                                         vertex_count, sums));
        hash_bytes(hash, sums, vertex_count * sizeof(double[3]));
    }
    free(sums);
    free(samples_f32);
}

/* Frees the scene. */
static void hash_scene(bary_context *context, test_scene *scene, size_t count, uint64_t *hash) {
    double(*points)[3] = allocate_zeroed(count, sizeof *points);
    for (size_t i = 0; i < count; i++) {
        const double *vertex =
            scene->positions[random_below(&scene->seed, (int)scene->vertex_count)];
        double distance = scene->unit * (i % 97 == 0 ? 1e6 : (double)(i % 8) / 16);
        for (int axis = 0; axis < 3; axis++)
            points[i][axis] = vertex[axis] + distance * random_between(&scene->seed, -1, 1);
    }
    bary_mesh mesh = get_test_scene_mesh(scene);
    bary_array queries = {points, count, 3, BARY_FLOAT64, 0};
    bary_hits hits = {count,
                      1,
                      allocate_zeroed(count, sizeof(int32_t)),
                      allocate_zeroed(count, sizeof(double[3])),
                      .weight_type = BARY_FLOAT64,
                      .distance = allocate_zeroed(count, sizeof(double))};
    require_ok(context, bary_closest(context, &mesh, &queries, &hits));
    hash_bytes(hash, hits.face, count * sizeof(int32_t));
    hash_bytes(hash, hits.weights, count * sizeof(double[3]));
    hash_bytes(hash, hits.distance, count * sizeof(double));
    hash_scattered(context, &mesh, &hits, &queries, hash);
    free(hits.face);
    free(hits.weights);
    free(hits.distance);
    free(points);
    free_test_scene(scene);
}

void hash_closest_and_scatter(bary_context *context, uint64_t *hash) {
    for (int iteration = 0; iteration < FACE_KIND_COUNT; iteration++) {
        test_scene scene =
            create_test_scene((view_kind)(iteration % VIEW_COUNT), 64, 48, (uint64_t)iteration);
        add_random_faces(&scene, (face_kind)iteration, 70);
        hash_scene(context, &scene, 100, hash);
    }
    test_scene scene = create_test_scene(VIEW_PIXELS, 64, 48, 0);
    add_height_field(&scene, 60, 40, 2);
    hash_scene(context, &scene, 17000, hash); /* enough for threads */
}
