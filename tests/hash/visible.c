#include "hash.h"
#include "support/random.h"
#include "support/random_scene.h"

#include <stdlib.h>

enum { WIDTH = 64, HEIGHT = 48, UNREFERENCED_VERTEX_COUNT = 3000 };

/* The points are the vertices, of which most belong to no face and lie on the rays of samples. */
void hash_visible(bary_context *context, uint64_t *hash) {
    for (view_kind view = 0; view < VIEW_COUNT; view++) {
        test_scene scene = create_test_scene(view, WIDTH, HEIGHT, view);
        add_height_field(&scene, 20, 15, 7);
        for (face_kind kind = 0; kind < FACE_KIND_COUNT; kind++)
            add_random_faces(&scene, kind, kind >= FACES_TINY && kind < FACES_HUGE ? 200 : 2);
        for (int k = 0; k < UNREFERENCED_VERTEX_COUNT; k++)
            add_screen_vertex(&scene, k % WIDTH + 0.5, k / WIDTH % HEIGHT + 0.5,
                              random_between(&scene.seed, 0, 9));
        scene.camera.distortion[0] = view == VIEW_PERSPECTIVE ? -0.1 : 0;
        bary_mesh mesh = get_test_scene_mesh(&scene);
        bool *visible = allocate_zeroed(scene.vertex_count, sizeof *visible);
        require_ok(context, bary_visible(context, &mesh, &scene.camera, &mesh.positions, visible));
        hash_bytes(hash, visible, scene.vertex_count);
        free(visible);
        free_test_scene(&scene);
    }
}
