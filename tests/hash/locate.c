#include "hash.h"
#include "support/plane.h"

#include <stdlib.h>

void hash_locate(bary_context *context, uint64_t *hash) {
    planar_scene *scene = allocate_zeroed(1, sizeof *scene);
    planar_hits *hits = allocate_zeroed(1, sizeof *hits);
    for (plane_kind kind = 0; kind < PLANE_KIND_COUNT; kind++) {
        fill_planar_scene(scene, kind, kind);
        for (int as_grid = 0; as_grid < 2; as_grid++) {
            require_ok(context, locate_planar_points(context, scene, as_grid, hits));
            hash_bytes(hash, hits, sizeof *hits);
        }
        bary_mesh mesh = get_planar_mesh(scene);
        bary_field field = {
            .values = mesh.positions, .faces = mesh.faces, .face_count = PLANE_FACES};
        bary_array x = make_double_array(scene->x, PLANE_COLUMNS, 1),
                   y = make_double_array(scene->y, PLANE_ROWS, 1);
        require_ok(context, bary_regrid(context, &mesh, &field, &x, &y, NAN, scene->points, 0));
        hash_bytes(hash, scene->points, sizeof scene->points);
    }
    free(scene);
    free(hits);
}
