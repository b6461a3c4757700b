#include "hash.h"
#include "support/random_scene.h"

#include <stdlib.h>
#include <string.h>

/* Frees the scene. */
static void hash_scene(bary_context *context, test_scene *scene, uint64_t *hash) {
    bary_mesh mesh = get_test_scene_mesh(scene);
    bary_hits hits = {.width = (size_t)scene->camera.width, .height = (size_t)scene->camera.height};
    size_t sample_count = hits.width * hits.height;
    hits.face = allocate_zeroed(sample_count, sizeof(int32_t));
    hits.weights = allocate_zeroed(sample_count, sizeof(float[3]));
    hits.depth = allocate_zeroed(sample_count, sizeof(float));
    require_ok(context, bary_rasterize(context, &mesh, &scene->camera, &scene->options, &hits));
    hash_bytes(hash, hits.face, sample_count * sizeof(int32_t));
    hash_bytes(hash, hits.weights, sample_count * sizeof(float[3]));
    hash_bytes(hash, hits.depth, sample_count * sizeof(float));
    free(hits.face);
    free(hits.weights);
    free(hits.depth);
    free_test_scene(scene);
}

void hash_rasterize(bary_context *context, uint64_t *hash) {
    for (int iteration = 0; iteration < VIEW_COUNT * FACE_KIND_COUNT; iteration++) {
        face_kind kind = (face_kind)(iteration / VIEW_COUNT);
        test_scene scene = create_test_scene((view_kind)(iteration % VIEW_COUNT), 40 + iteration,
                                             75 - iteration, (uint64_t)iteration);
        scene.options.cull = iteration % 7 < 3 ? (bary_cull)(iteration % 7) : BARY_CULL_NONE;
        scene.options.screen_weights = iteration % 11 == 0;
        if (iteration % 5 == 0) {
            scene.camera.near_plane = 2 * scene.unit;
            scene.camera.far_plane = 8 * scene.unit;
        }
        if (iteration % 4 == 1 && !scene.camera.orthographic)
            memcpy(scene.camera.distortion, (double[5]){-0.3, 0.05, 0.01, -0.02, 0.001},
                   sizeof scene.camera.distortion);
        add_random_faces(&scene, kind, kind < FACES_HUGE ? 50 : 6);
        hash_scene(context, &scene, hash);
    }
    /* Large enough for threads, with surfaces so close that rounding decides the depth test. */
    test_scene scene = create_test_scene(VIEW_PERSPECTIVE, 515, 300, 0);
    add_height_field(&scene, 160, 110, 1.2);
    add_height_field(&scene, 20, 12, 1.2);
    add_random_faces(&scene, FACES_SLIVERS, 200);
    hash_scene(context, &scene, hash);
}
