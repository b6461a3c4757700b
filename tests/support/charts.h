/* Random UV layouts with corners on a lattice, so that tests can compute exact results in integers.
 */
#ifndef TESTS_CHARTS_H
#define TESTS_CHARTS_H

#include "support/random.h"

#include <bary/bary.h>

enum { CHART_FACES = 45, CHART_CORNERS = 3 * CHART_FACES };

typedef struct uv_charts {
    int steps; /* lattice steps from 0 to 1: a power of two */
    int lattice[CHART_FACES][3][2];
    float uv[CHART_CORNERS][2];
    int32_t faces[CHART_CORNERS], uv_faces[CHART_CORNERS];
} uv_charts;

/* Faces of every size, some degenerate. Unless `is_wrapping`, none touches the texture's border. */
static inline void fill_charts(uv_charts *layout, uint64_t seed, int steps, bool is_wrapping) {
    layout->steps = steps;
    for (int face = 0; face < CHART_FACES; face++) {
        int size = 1 + (steps >> (face % 9 ? 3 + random_below(&seed, 5) : !is_wrapping));
        for (int axis = 0; axis < 2; axis++) {
            int origin = is_wrapping ? random_below(&seed, 5 * steps) - 2 * steps
                                     : 1 + random_below(&seed, steps - size - 1);
            for (int k = 0; k < 3; k++) {
                int row = CHART_CORNERS - 1 - (3 * face + k);
                bool is_repeated = k > 0 && (face % 7 == 3 || (face % 7 == 5 && k == 2));
                int coordinate = is_repeated ? layout->lattice[face][0][axis]
                                             : origin + random_below(&seed, size + 1);
                layout->lattice[face][k][axis] = coordinate;
                layout->uv[row][axis] = (float)coordinate / (float)steps;
                layout->uv_faces[3 * face + k] = row;
                layout->faces[3 * face + k] = k;
            }
        }
    }
}

static inline bary_mesh get_charts_mesh(const uv_charts *layout) {
    static const float corners[3][2] = {{0, 0}, {1, 0}, {0, 1}};
    return (bary_mesh){.positions = {corners, 3, 2, BARY_FLOAT32, 0},
                       .faces = layout->faces,
                       .face_count = CHART_FACES,
                       .uv = {layout->uv, CHART_CORNERS, 2, BARY_FLOAT32, 0},
                       .uv_faces = layout->uv_faces};
}

#endif
