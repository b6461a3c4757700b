/* The built-in model: a tube around a trefoil knot. */
#include "io/model/materials.h"

#include <math.h>
#include <stdlib.h>

enum { RINGS = 512, SIDES = 32 };

/* The texture's cells of two triangles each, and their side in texels. */
enum { CELLS_ALONG = 68, CELLS_AROUND = 8, CELL_SIZE = 32 };

/* Equal steps around a circle. Unlike sin() and cos(), these are the same on every machine. */
typedef struct angle_table {
    struct unit_vector {
        double cos, sin;
    } steps[RINGS];
} angle_table;

static void fill_angle_table(angle_table *angles) {
    struct unit_vector step = {0, 1}, current = {1, 0};
    for (int step_count = 4; step_count < RINGS; step_count *= 2) {
        step.cos = sqrt((1 + step.cos) / 2);
        step.sin /= 2 * step.cos;
    }
    for (int k = 0; k < RINGS; k++) {
        angles->steps[k] = current;
        current = (struct unit_vector){current.cos * step.cos - current.sin * step.sin,
                                       current.sin * step.cos + current.cos * step.sin};
    }
}

static struct unit_vector get_angle(const angle_table *angles, int steps) {
    return angles->steps[steps % RINGS];
}

/* Rotates the knot's axis from z to between the front and iso views, so that it suits both. */
static void tilt_point(double point[3]) {
    double y = (12 * point[1] + 5 * point[2]) / 13, z = (12 * point[2] - 5 * point[1]) / 13;
    point[2] = (4 * z - 3 * point[0]) / 5;
    point[0] = (4 * point[0] + 3 * z) / 5;
    point[1] = y;
}

/* The knot lies on a torus, twice around its axis and three times through its hole. */
static void compute_vertex(const angle_table *angles, int ring, int side, double position[3],
                           float normal[3]) {
    const double major_radius = 0.62, minor_radius = 0.3, tube_radius = 0.16;
    struct unit_vector around = get_angle(angles, 2 * ring), through = get_angle(angles, 3 * ring);
    struct unit_vector across = get_angle(angles, side * (RINGS / SIDES));
    /* The torus's own axes here: along its equator, along its meridian, and outward. */
    double east[3] = {-around.cos, -around.sin, 0};
    double north[3] = {through.sin * around.sin, -through.sin * around.cos, through.cos};
    double out[3] = {-through.cos * around.sin, through.cos * around.cos, through.sin};
    double ring_center[3] = {-major_radius * around.sin, major_radius * around.cos, 0};
    double eastward = 2 * (major_radius + minor_radius * through.cos), northward = 3 * minor_radius;
    double speed = sqrt(eastward * eastward + northward * northward);
    double direction[3];
    for (int k = 0; k < 3; k++) {
        double binormal = (eastward * north[k] - northward * east[k]) / speed;
        direction[k] = across.cos * out[k] + across.sin * binormal;
        position[k] = ring_center[k] + minor_radius * out[k] + tube_radius * direction[k];
    }
    tilt_point(position);
    tilt_point(direction);
    for (int k = 0; k < 3; k++)
        normal[k] = (float)direction[k];
}

/* One color a lobe, blended by weights that sum to 1. */
static void compute_ring_color(const angle_table *angles, int ring, float color[4]) {
    static const double lobes[3][3] = {{1, 0.3, 0.32}, {1, 0.84, 0.15}, {0, 0.72, 0.95}};
    double weights[3], sum = 0;
    for (int lobe = 0; lobe < 3; lobe++) {
        double proximity = 1 + get_angle(angles, ring + RINGS - lobe * RINGS / 3).cos;
        sum += weights[lobe] = proximity * proximity * proximity * proximity;
    }
    for (int k = 0; k < 3; k++)
        color[k] = (float)((weights[0] * lobes[0][k] + weights[1] * lobes[1][k] +
                            weights[2] * lobes[2][k]) /
                           sum);
    color[3] = 1;
}

static bool add_vertices(builder *model) {
    angle_table angles;
    fill_angle_table(&angles);
    bool succeeded = true;
    for (int vertex = 0; vertex < RINGS * SIDES && succeeded; vertex++) {
        double position[3];
        float normal[3], color[4];
        compute_vertex(&angles, vertex / SIDES, vertex % SIDES, position, normal);
        compute_ring_color(&angles, vertex / SIDES, color);
        succeeded = bary_dynarray_append(&model->channels[POSITIONS].values, position, 1) &&
                    bary_dynarray_append(&model->channels[NORMALS].values, normal, 1) &&
                    bary_dynarray_append(&model->channels[COLORS].values, color, 1);
    }
    model->channels[NORMALS].is_per_vertex = model->channels[COLORS].is_per_vertex = true;
    return succeeded;
}

/* The tube is closed, but its UVs have a seam each way, and so one more row and column. */
static bool add_uvs(builder *model) {
    for (int ring = 0; ring <= RINGS; ring++)
        for (int side = 0; side <= SIDES; side++) {
            float uv[2] = {(float)ring / RINGS, (float)side / SIDES};
            if (!bary_dynarray_append(&model->channels[UVS].values, uv, 1))
                return false;
        }
    return true;
}

static bool add_faces(builder *model) {
    static const int quad_triangles[2][3][2] = {{{0, 0}, {1, 0}, {1, 1}}, {{0, 0}, {1, 1}, {0, 1}}};
    for (int face = 0; face < 2 * RINGS * SIDES; face++) {
        int32_t vertices[3], uvs[3];
        for (int k = 0; k < 3; k++) {
            int ring = face / 2 / SIDES + quad_triangles[face % 2][k][0];
            int side = face / 2 % SIDES + quad_triangles[face % 2][k][1];
            vertices[k] = ring % RINGS * SIDES + side % SIDES;
            uvs[k] = ring * (SIDES + 1) + side;
        }
        const int32_t *const corners[CHANNEL_COUNT] = {[POSITIONS] = vertices, [UVS] = uvs};
        if (!bary_add_polygon(model, corners, 3))
            return false;
    }
    return true;
}

/* Returns the offset of `t` from the nearest integer, negated where that integer is odd. */
static double evaluate_triangle_wave(double t) {
    double phase = t - 2 * floor(t / 2 + 0.25);
    return phase < 0.5 ? phase : 1 - phase;
}

/* Light and dark triangles, from three families of lines, with edges antialiased over a texel. */
static uint8_t evaluate_pattern(double along, double around) {
    const double lines[3] = {around, along + around / 2, along - around / 2};
    double brightness = 1;
    for (int k = 0; k < 3; k++)
        brightness *= fmax(-1, fmin(1, 2 * CELL_SIZE * evaluate_triangle_wave(lines[k])));
    return (uint8_t)(232 + 23 * brightness);
}

/* Gray, since the vertices give the colors. The pattern repeats every two cells along the tube. */
static bary_status add_texture(builder *model) {
    enum { WIDTH = CELLS_ALONG * CELL_SIZE, HEIGHT = CELLS_AROUND * CELL_SIZE };
    uint8_t(*texels)[WIDTH] = malloc(sizeof(uint8_t[HEIGHT][WIDTH]));
    if (!texels)
        return FAIL_MEMORY(model->context);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            texels[y][x] = x < 2 * CELL_SIZE
                               ? evaluate_pattern((x + 0.5) / CELL_SIZE, (y + 0.5) / CELL_SIZE)
                               : texels[y][x % (2 * CELL_SIZE)];
    model_material material = make_default_material();
    bary_status status = bary_add_image_pixels(
        model, &(bary_image){texels, WIDTH, HEIGHT, 1, BARY_UINT8, 0}, &material.color_image);
    free(texels);
    TRY(status);
    return check_allocation(model,
                            add_material(model, &material) && bary_use_material(model, 0, 0));
}

static bary_status build_knot(builder *knot, bary_model **model) {
    TRY(check_allocation(knot, add_vertices(knot) && add_uvs(knot) && add_faces(knot)));
    TRY(add_texture(knot));
    return bary_finalize_model(knot, model);
}

bary_status bary_example(bary_context *context, bary_model **model) {
    builder knot = bary_init_builder(context, "the example");
    *model = NULL;
    bary_status status = build_knot(&knot, model);
    bary_free_builder(&knot);
    if (*model)
        (*model)->format = "example";
    return status;
}
