/* Functions that the look-at and fit constructors share. */
#ifndef BARY_CAMERA_CAMERA_H
#define BARY_CAMERA_CAMERA_H

#include "base/context.h"
#include "math/vector.h"

#include <bary/camera.h>

#define RADIANS_PER_DEGREE (3.14159265358979323846 / 180)

/* A camera's x, y and z axes, as unit vectors in world space. */
typedef struct camera_axes {
    vec3 right, down, forward;
} camera_axes;

/* The direction that is right in the front, top and bottom views: +x, unless `up` is near the x
 * axis, where it follows COLLADA's X_UP. */
static inline vec3 get_right_axis(vec3 up) {
    return fabs(up.x) < 0.9 ? (vec3){1, 0, 0} : (vec3){0, up.x > 0 ? -1 : 1, 0};
}

/* Initializes a perspective camera with square pixels and a centered principal point, but no
 * pose. */
bary_status bary_init_perspective_camera(bary_context *context, double fov, int width, int height,
                                         bary_camera *camera);

/* Returns the coordinates of `point` along `axes`. */
static inline vec3 rotate_to_camera(const camera_axes *axes, vec3 point) {
    return (vec3){vec3_dot(axes->right, point), vec3_dot(axes->down, point),
                  vec3_dot(axes->forward, point)};
}

/* Sets world_to_camera and validates the camera. `eye` is in the coordinates of `axes`. */
bary_status bary_set_camera_pose(bary_context *context, const camera_axes *axes, vec3 eye,
                                 bary_camera *camera);

#endif
