/* Merging of several instances into one mesh. */
#ifndef BARY_MERGE_H
#define BARY_MERGE_H

#include <bary/mesh.h>

BARY_BEGIN_DECLARATIONS

typedef struct bary_instance {
    const bary_mesh *mesh;
    const double *model_to_world; /* affine, row-major, 4 x 4; NULL means the identity */
} bary_instance;

/* It owns its arrays, which are packed, and its materials. It borrows the materials' textures. */
typedef struct bary_merged {
    bary_mesh mesh;
    const int32_t *face_part; /* the instance that each face came from */
} bary_merged;

/* Concatenates the instances' vertices and faces in order, with float64 positions, or fails and
 * sets `*merged` to NULL. A mirroring transform swaps each face's last two corners, to preserve its
 * front side. If only some meshes have an attribute, the others get zero normals, zero UVs, white,
 * or the default material, so that each keeps its own colors. */
BARY_API bary_status bary_merge(bary_context *context, const bary_instance *instances, size_t count,
                                bary_merged **merged);

/* Accepts NULL. */
BARY_API void bary_merged_destroy(bary_merged *merged);

BARY_END_DECLARATIONS

#endif
