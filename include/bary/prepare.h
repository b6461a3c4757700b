/* Immutable meshes with a BVH, for many views or queries. */
#ifndef BARY_PREPARE_H
#define BARY_PREPARE_H

#include <bary/mesh.h>

BARY_BEGIN_DECLARATIONS

/* It is immutable, so threads may share it, each with its own context. */
typedef struct bary_prepared bary_prepared;

/* Copies all of the mesh's arrays and materials, validates every index in them, and builds a BVH.
 * Textures stay borrowed. After a failure, `*prepared` is NULL. */
BARY_API bary_status bary_prepare(bary_context *context, const bary_mesh *mesh,
                                  bary_prepared **prepared);
BARY_API void bary_prepared_destroy(bary_prepared *prepared);

/* Returns the copy, with packed rows. It is accepted wherever a mesh is, gives the same results as
 * the original, and is valid until `prepared` is destroyed. */
BARY_API const bary_mesh *bary_prepared_mesh(const bary_prepared *prepared);

BARY_END_DECLARATIONS

#endif
