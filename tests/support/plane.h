/* Planar meshes, and grids over them. Every coordinate is an integer below 2^60, so that predicates
 * are exact in 128-bit integers, while even subtraction is inexact in doubles. */
#ifndef TESTS_PLANE_H
#define TESTS_PLANE_H

#include "support/random.h"

#include <bary/bary.h>

#include <math.h>

typedef enum plane_kind {
    PLANE_STRUCTURED,    /* edges and vertices exactly on the grid's points */
    PLANE_ROUNDED,       /* the same, up to rounding */
    PLANE_GEOREFERENCED, /* far from the origin */
    PLANE_GRADED,
    PLANE_FAN,         /* long slivers */
    PLANE_OVERLAPPING, /* large faces that overlap */
    PLANE_KIND_COUNT
} plane_kind;

enum { PLANE_CELLS = 14, PLANE_SIDE = PLANE_CELLS + 1, PLANE_VERTICES = PLANE_SIDE * PLANE_SIDE };
enum { PLANE_FACES = 2 * PLANE_CELLS * PLANE_CELLS };
enum { PLANE_COLUMNS = 20 * PLANE_CELLS + 5, PLANE_ROWS = 3 * PLANE_CELLS + 5 };
enum { PLANE_POINTS = PLANE_COLUMNS * PLANE_ROWS };

typedef struct planar_scene {
    double positions[PLANE_VERTICES][2];
    int32_t faces[PLANE_FACES][3];
    double x[PLANE_COLUMNS], y[PLANE_ROWS], points[PLANE_POINTS][2];
} planar_scene;

/* The coordinate that lies `steps / per_cell` cells along. */
static inline double compute_coordinate(plane_kind kind, int steps, int per_cell) {
    double t = (double)steps / per_cell;
    if (kind == PLANE_ROUNDED)
        return round((steps * (0.1 / per_cell) - 0.33) * 0x1p58);
    if (kind == PLANE_GEOREFERENCED)
        return round(0x1.37p55 + t * 0x1.9p27);
    if (kind == PLANE_GRADED)
        return round(t * t * t * t * t * 0x1p39);
    return steps * (0x1p48 * 60 / per_cell);
}

static inline void generate_vertices(planar_scene *scene, plane_kind kind, uint64_t *seed) {
    for (int i = 0; i < PLANE_VERTICES; i++)
        for (int axis = 0; axis < 2; axis++) {
            int cell = axis == 0 ? i % PLANE_SIDE : i / PLANE_SIDE;
            double *coordinate = &scene->positions[i][axis];
            *coordinate = compute_coordinate(kind, cell, 1);
            if (kind == PLANE_FAN && i > 0)
                *coordinate = compute_coordinate(kind, axis == 0 ? 14000 : 5000 + 9 * i, 1000);
            *coordinate = round(*coordinate);
        }
    for (int i = 0; kind == PLANE_GEOREFERENCED && i < PLANE_VERTICES; i += 2)
        scene->positions[i][0] += 8 * random_below(seed, 1 << 22);
}

/* With either winding, holes, and faces that have no area. */
static inline void generate_faces(planar_scene *scene, plane_kind kind, uint64_t *seed) {
    for (int i = 0; i < PLANE_FACES; i++) {
        int triangle = i * 101 % PLANE_FACES, cell = triangle / 2;
        int first = cell / PLANE_CELLS * PLANE_SIDE + cell % PLANE_CELLS;
        int corners[3] = {first, first + PLANE_SIDE + 1, first + (triangle % 2 ? 1 : PLANE_SIDE)};
        int rim = 1 + triangle % (PLANE_VERTICES - 2), fan[3] = {0, rim, rim + 1};
        int rotation = random_below(seed, 3);
        for (int k = 0; k < 3; k++)
            scene->faces[i][(k + rotation) % 3] = kind == PLANE_FAN ? fan[k]
                                                  : kind == PLANE_OVERLAPPING
                                                      ? random_below(seed, PLANE_VERTICES)
                                                      : corners[k];
        if (random_below(seed, 8) == 0)
            scene->faces[i][0] = scene->faces[i][1];
    }
}

/* Bits 0 and 1 of `seed` make the x and y axes descending. */
static inline void fill_planar_scene(planar_scene *scene, plane_kind kind, uint64_t seed) {
    for (int i = 0; i < PLANE_COLUMNS; i++)
        scene->x[seed & 1 ? PLANE_COLUMNS - 1 - i : i] = compute_coordinate(kind, i - 2, 20);
    for (int i = 0; i < PLANE_ROWS; i++)
        scene->y[seed & 2 ? PLANE_ROWS - 1 - i : i] = compute_coordinate(kind, i - 2, 3);
    for (int i = 0; i < PLANE_POINTS; i++) {
        scene->points[i][0] = scene->x[i % PLANE_COLUMNS];
        scene->points[i][1] = scene->y[i / PLANE_COLUMNS];
    }
    generate_vertices(scene, kind, &seed);
    generate_faces(scene, kind, &seed);
}

static inline bary_array make_double_array(const void *data, size_t count, int width) {
    return (bary_array){data, count, width, BARY_FLOAT64, 0};
}

static inline bary_mesh get_planar_mesh(const planar_scene *scene) {
    return (bary_mesh){.positions = make_double_array(scene->positions, PLANE_VERTICES, 2),
                       .faces = (const int32_t *)scene->faces,
                       .face_count = PLANE_FACES};
}

/* Storage for the hits of all the points. */
typedef struct planar_hits {
    double weights[PLANE_POINTS][3];
    int32_t face[PLANE_POINTS];
} planar_hits;

static inline bary_hits get_planar_hits(planar_hits *storage, size_t width, size_t height) {
    return (bary_hits){.width = width,
                       .height = height,
                       .face = storage->face,
                       .weights = storage->weights,
                       .weight_type = BARY_FLOAT64};
}

static inline bary_status locate_planar_points(bary_context *call_context,
                                               const planar_scene *scene, bool as_grid,
                                               planar_hits *storage) {
    bary_mesh mesh = get_planar_mesh(scene);
    bary_array x = make_double_array(scene->x, PLANE_COLUMNS, 1),
               y = make_double_array(scene->y, PLANE_ROWS, 1);
    bary_array points = make_double_array(scene->points, PLANE_POINTS, 2);
    bary_hits grid = get_planar_hits(storage, PLANE_COLUMNS, PLANE_ROWS),
              row = get_planar_hits(storage, PLANE_POINTS, 1);
    return as_grid ? bary_locate_grid(call_context, &mesh, &x, &y, &grid)
                   : bary_locate(call_context, &mesh, &points, &row);
}

#endif
