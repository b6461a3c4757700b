#include "scenes.h"

#include "common.h"
#include "support/random.h"

#include <bary/io.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void allocate_scene(scene *result, size_t vertex_count, size_t face_count) {
    result->positions = allocate(vertex_count, sizeof *result->positions);
    result->faces = allocate(face_count, sizeof *result->faces);
    result->vertex_count = vertex_count;
    result->face_count = face_count;
}

static void set_quad(int32_t (*faces)[3], int32_t a, int32_t b, int32_t c, int32_t d) {
    memcpy(faces, (int32_t[2][3]){{a, b, c}, {a, c, d}}, sizeof(int32_t[2][3]));
}

/* A tube about the (2, 3) torus knot. The torus's normal is perpendicular to the curve, so it and
 * its cross product with the tangent span the tube's section. */
static void compute_knot_point(double along, double around, float point[3]) {
    const double tube_radius = 0.55;
    double c2 = cos(2 * along), s2 = sin(2 * along), c3 = cos(3 * along), s3 = sin(3 * along);
    double center[3] = {(2 + c3) * c2, s3, (2 + c3) * s2};
    double normal[3] = {c3 * c2, s3, c3 * s2};
    double tangent[3] = {-3 * s3 * c2 - 2 * center[2], 3 * c3, -3 * s3 * s2 + 2 * center[0]};
    double speed = hypot(3, 2 * (2 + c3));
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        double across = (tangent[j] * normal[k] - tangent[k] * normal[j]) / speed;
        point[i] =
            (float)(center[i] + tube_radius * (cos(around) * normal[i] + sin(around) * across));
    }
}

static void generate_knot(scene *result, const scene_spec *spec) {
    int rings = spec->counts[0], sides = spec->counts[1];
    allocate_scene(result, (size_t)rings * sides, (size_t)2 * rings * sides);
    for (int ring = 0; ring < rings; ring++)
        for (int side = 0; side < sides; side++) {
            int32_t vertex = ring * sides, next_ring = (ring + 1) % rings * sides;
            int next = (side + 1) % sides;
            compute_knot_point(2 * M_PI * ring / rings, 2 * M_PI * side / sides,
                               result->positions[vertex + side]);
            set_quad(result->faces + 2 * (vertex + side), vertex + side, vertex + next,
                     next_ring + next, next_ring + side);
        }
}

static void generate_shuffled_knot(scene *result, const scene_spec *spec) {
    uint64_t seed = 1;
    generate_knot(result, spec);
    for (int count = (int)result->face_count; count > 1; count--) {
        int32_t *last = result->faces[count - 1];
        int32_t *other = result->faces[random_below(&seed, count)];
        for (int i = 0; i < 3; i++) {
            int32_t index = last[i];
            last[i] = other[i];
            other[i] = index;
        }
    }
}

static void generate_box(uint64_t *seed, float corners[8][3]) {
    double center[3], size[3], angle[3];
    for (int axis = 0; axis < 3; axis++) {
        center[axis] = random_between(seed, -1, 1) * (axis == 1 ? 0.6 : 1);
        size[axis] = random_between(seed, 0.05, 0.22);
        angle[axis] = random_between(seed, 0, 2 * M_PI);
    }
    for (int corner = 0; corner < 8; corner++) {
        double position[3];
        for (int axis = 0; axis < 3; axis++)
            position[axis] = corner >> axis & 1 ? size[axis] : -size[axis];
        for (int axis = 0; axis < 3; axis++) {
            double u = position[axis], v = position[(axis + 1) % 3];
            position[axis] = u * cos(angle[axis]) - v * sin(angle[axis]);
            position[(axis + 1) % 3] = u * sin(angle[axis]) + v * cos(angle[axis]);
        }
        for (int axis = 0; axis < 3; axis++)
            corners[corner][axis] = (float)(center[axis] + position[axis]);
    }
}

static void generate_boxes(scene *result, const scene_spec *spec) {
    static const int sides[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                    {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    uint64_t seed = 2;
    allocate_scene(result, (size_t)8 * spec->counts[0], (size_t)12 * spec->counts[0]);
    for (int box = 0; box < spec->counts[0]; box++) {
        int32_t first = 8 * box;
        generate_box(&seed, result->positions + first);
        for (int side = 0; side < 6; side++)
            set_quad(result->faces + 12 * box + 2 * side, first + sides[side][0],
                     first + sides[side][1], first + sides[side][2], first + sides[side][3]);
    }
}

/* The boxes, with the first one enlarged into walls around it. */
static void generate_room(scene *result, const scene_spec *spec) {
    generate_boxes(result, spec);
    for (int corner = 0; corner < 8; corner++)
        for (int axis = 0; axis < 3; axis++)
            result->positions[corner][axis] = corner >> axis & 1 ? 1.6F : -1.6F;
}

/* Hills on a square grid of unit cells about the origin. */
static void generate_terrain(scene *result, const scene_spec *spec) {
    int cells = spec->counts[0], side = cells + 1;
    allocate_scene(result, (size_t)side * side, (size_t)2 * cells * cells);
    for (int vertex = 0; vertex < side * side; vertex++) {
        int row = vertex / side, column = vertex % side;
        double x = column - cells / 2.0, z = row - cells / 2.0;
        double height = 9 * sin(x / 37) * cos(z / 29) + 2 * sin(x / 7 + z / 5);
        memcpy(result->positions[vertex], (float[3]){(float)x, (float)height, (float)z},
               sizeof(float[3]));
        if (row < cells && column < cells)
            set_quad(result->faces + 2 * (vertex - row), vertex, vertex + side, vertex + side + 1,
                     vertex + 1);
    }
}

/* One square, of half side counts[0], under a low camera: it is clipped, and reaches the horizon.
 */
static void generate_ground(scene *result, const scene_spec *spec) {
    allocate_scene(result, 4, 2);
    for (int i = 0; i < 4; i++) {
        result->positions[i][0] = (float)(i & 1 ? spec->counts[0] : -spec->counts[0]);
        result->positions[i][2] = (float)(i & 2 ? spec->counts[0] : -spec->counts[0]);
    }
    set_quad(result->faces, 0, 2, 3, 1);
}

const scene_spec scene_specs[] = {
    {"small", 256, 256, generate_knot, .counts = {160, 16}},
    {"5k", 1920, 1080, generate_knot, .counts = {160, 16}},
    {"80k", 1920, 1080, generate_knot, .counts = {640, 64}},
    {"2m", 1920, 1080, generate_knot, .counts = {3200, 320}},
    {"shuffled", 1920, 1080, generate_shuffled_knot, .counts = {1600, 160}},
    {"slivers", 1920, 1080, generate_knot, .counts = {64, 512}},
    {"overdraw", 1920, 1080, generate_boxes, .counts = {420}},
    {"lucy", 1920, 1080, .file = "lucy/lucy.ply", .up = BARY_UP_Z},
    {"bunny", 1920, 1080, .file = "bunny/bun_zipper.ply"},
    {"spot", 1920, 1080, .file = "spot/spot.obj"},
    {"cycloidal", 1920, 1080, .file = "cycloidal/cycloidal.ply", .up = BARY_UP_Z},
    {"featuretype", 1920, 1080, .file = "featuretype/featuretype.stl", .up = BARY_UP_Z},
    {"tray", 1920, 1080, .file = "tray_bottom/tray_bottom.stl"},
    {"tiny", 64, 64, generate_knot, .counts = {160, 16}, .unusual = true},
    {"crop", 160, 160, generate_knot, .counts = {250, 32}, .unusual = true},
    {"ground", 1920, 1080, generate_ground, .counts = {1000}, .unusual = true,
     .look = {.eye = {3, 2, 7}, .fov = 60}},
    {"odd", 1921, 1079, generate_knot, .counts = {640, 64}, .unusual = true},
    {"8k", 7680, 4320, generate_knot, .counts = {640, 64}, .unusual = true},
    {"70k", 800, 600, generate_knot, .counts = {700, 50}, .unusual = true},
    {"20m", 1920, 1080, generate_knot, .counts = {10000, 1000}, .unusual = true},
    {"room", 1920, 1080, generate_room, .counts = {40}, .unusual = true,
     .look = {.eye = {1.3, 0.2, 1.4}, .fov = 70}},
    {"flyover", 1920, 1080, generate_terrain, .counts = {1000}, .unusual = true,
     .look = {.eye = {0, 25, 80}, .fov = 60}},
    /* The same view of 20M faces, and of the hundredth of them that it shows. */
    {"terrain", 1080, 1080, generate_terrain, .counts = {3160}, .unusual = true,
     .look = {.eye = {0, 550, 0}, .fov = 30}},
    {"patch", 1080, 1080, generate_terrain, .counts = {316}, .unusual = true,
     .look = {.eye = {0, 550, 0}, .fov = 30}},
};
const size_t scene_spec_count = COUNT_OF(scene_specs);

/* The peers take float32 alone, so everyone gets that. */
static bool read_model(bary_context *context, const char *directory, const char *file,
                       scene *result) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", directory, file);
    if (access(path, F_OK) != 0)
        return false;
    bary_model *model = NULL;
    require_ok(context, bary_load(context, path, NULL, &model));
    const bary_array *positions = &model->mesh.positions;
    allocate_scene(result, positions->count, model->mesh.face_count);
    memcpy(result->faces, model->mesh.faces, result->face_count * sizeof *result->faces);
    for (size_t i = 0; i < 3 * positions->count; i++)
        result->positions[i / 3][i % 3] = positions->type == BARY_FLOAT32
                                              ? ((const float *)positions->data)[i]
                                              : (float)((const double *)positions->data)[i];
    bary_model_destroy(model);
    return true;
}

bool create_scene(const scene_spec *spec, const char *models, scene *result) {
    bary_context *context = create_context();
    if (spec->generate)
        spec->generate(result, spec);
    bool is_found = spec->generate || read_model(context, models, spec->file, result);
    if (is_found && spec->look.fov > 0) {
        require_ok(context, bary_camera_look_at(context, &spec->look, spec->width, spec->height,
                                                &result->camera));
    } else if (is_found) {
        bary_mesh mesh = get_scene_mesh(result);
        bary_fit_options view = {.azimuth = 30, .elevation = 35, .up = spec->up, .fov = 40};
        require_ok(context, bary_camera_fit(context, &mesh, spec->width, spec->height, &view,
                                            &result->camera));
    }
    bary_context_destroy(context);
    return is_found;
}

void free_scene(scene *result) {
    free(result->positions);
    free(result->faces);
}

bary_mesh get_scene_mesh(const scene *result) {
    return (bary_mesh){.positions = {result->positions, result->vertex_count, 3, BARY_FLOAT32, 0},
                       .faces = (const int32_t *)result->faces,
                       .face_count = result->face_count};
}
