/* Morph targets and linear blend skinning, for every scene format. Morph first, then skin. Each
 * function replaces arrays with float64 copies, so other instances keep the original primitive. */
#ifndef BARY_IO_MODEL_DEFORM_H
#define BARY_IO_MODEL_DEFORM_H

#include "io/model/scene.h"

/* Adds `weight` * `offsets` to `values`. Both arrays have the same row count, and at most 4
 * components. Colors are widened to the width of `offsets`, with an alpha of 1. */
bary_status bary_add_morph_offsets(scene *contents, const strided_array *offsets, double weight,
                                   strided_array *values);

/* The weighted sum of one vertex's joint transforms. */
typedef struct joint_blend {
    affine sum;
    double total_weight;
} joint_blend;

/* `joint` maps the stored mesh to the world: the joint's world transform, after its inverse bind
 * transform. A weight that is not positive is ignored. */
void bary_add_joint_influence(joint_blend *blend, const affine *joint, double weight);

/* Calls bary_add_joint_influence() for each joint of the vertex. `blend` starts as zeros. */
typedef bary_status influence_reader(const void *skin, size_t vertex_index, joint_blend *blend);

/* Transforms the positions and normals of `posed` to the world, with weights normalized per vertex,
 * and adds an instance of it to the scene. Vertices with no influence use `fallback`. The winding
 * is reversed if most vertices are mirrored. `posed` must outlive the scene's instances. */
bary_status bary_add_skinned_instance(scene *contents, scene_primitive *posed,
                                      influence_reader *read_influences, const void *skin,
                                      const affine *fallback);

#endif
