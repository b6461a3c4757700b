/* Visibility of points from a camera. */
#ifndef BARY_VISIBLE_H
#define BARY_VISIBLE_H

#include <bary/camera.h>
#include <bary/mesh.h>

BARY_BEGIN_DECLARATIONS

/* Writes, for each point, whether it is inside the image, between the near and far planes, and
 * unoccluded along its own ray. `points` is float32 or float64 of width 3, or 2 for z = 0, in any
 * order. A point that is not finite is not visible.
 *
 * Both sides of a face occlude, including its edges, except where it fails the alpha test or is
 * nearer than the near plane. It occludes only points behind it by more than the rounding error, so
 * a point on the surface does not occlude itself. A point that bary_rasterize() shows at a pixel
 * center is visible. */
BARY_API bary_status bary_visible(bary_context *context, const bary_mesh *mesh,
                                  const bary_camera *camera, const bary_array *points,
                                  bool *visible);

BARY_END_DECLARATIONS

#endif
