/* The UVs of faces, one face to a lane. */
#ifndef BARY_UV_LAYOUT_LANES_H
#define BARY_UV_LAYOUT_LANES_H

#include "mesh/face_corners.h"
#include "uv/layout.h"

typedef struct vuv {
    vf32 u[3], v[3];
} vuv;

/* The indices in `rows` must be in range. */
INLINE vuv gather_uv(const bary_mesh *mesh, const vi32 rows[3]) {
    vuv uv;
    UNROLL for (int k = 0; k < 3; k++) {
        vi32 columns[4];
        gather_columns(&mesh->uv, rows[k], columns);
        uv.u[k] = (vf32)columns[0], uv.v[k] = (vf32)columns[1];
    }
    return uv;
}

/* Wrapped faces in texels, with y up. `corners` are not translated; the texture's origin is at (x,
 * y) instead, so that nothing is rounded: a coordinate is a product of 24 and 15 bits. */
typedef struct vtexel_triangle {
    vvec3d corners[3];
    vf64 x, y;
} vtexel_triangle;

/* Fills triangles[half]. `face_indices` index layout->flat, and must be in range. */
INLINE void load_texel_triangles(const uv_layout *layout, vi32 face_indices,
                                 const bary_hits *texture, vtexel_triangle triangles[2]) {
    const bary_mesh *mesh = &layout->source;
    const double width = (double)texture->width, height = (double)texture->height;
    vi32 wrapped[4] = {face_indices}, rows[4];
    if (layout->wrapped_faces) {
        bary_array table = make_face_array(&layout->wrapped_faces->face, layout->flat.face_count);
        gather_columns(&table, face_indices, wrapped);
    }
    gather_faces(mesh->uv_faces, mesh->face_count, wrapped[0], mesh->uv.count, rows);
    vuv uv = gather_uv(mesh, rows);
    UNROLL for (int half = 0; half < 2; half++) {
        UNROLL for (int k = 0; k < 3; k++) {
            triangles[half].corners[k] =
                (vvec3d){.x = widen(uv.u[k], half) * width, .y = widen(uv.v[k], half) * height};
        }
        triangles[half].x = widen(wrapped[1], half) * width;
        triangles[half].y = widen(wrapped[2], half) * height;
    }
}

#endif
