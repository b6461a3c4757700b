#include "model.h"

#include <bary/model.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 800, HEIGHT = 600, PIXELS = WIDTH * HEIGHT };

typedef struct scene {
    bary_model *model; /* it owns the textures */
    bary_prepared *prepared;
    int32_t *corner_indices; /* 0, 1 and 2 for each face */
    double distances[2];     /* turntable distance for each bary_up */
} scene;

static scene current_scene;
static bary_camera camera;
static uint8_t image[PIXELS][4];
static int32_t faces[PIXELS];
static float weights[PIXELS][3], depths[PIXELS];
static const bary_hits hits = {
    .width = WIDTH, .height = HEIGHT, .face = faces, .weights = weights, .depth = depths};
static bool hits_are_current;

static void free_scene(const scene *old_scene) {
    bary_prepared_destroy(old_scene->prepared);
    bary_model_destroy(old_scene->model);
    free(old_scene->corner_indices);
}

static bool measure_distances(scene *next) {
    for (bary_up up = BARY_UP_Y; up <= BARY_UP_Z; up++)
        for (int elevation = -30; elevation <= 30; elevation += 30) {
            bary_fit_options view = {.elevation = elevation, .up = up};
            double distance;
            if (!demo_check_status(bary_turntable_distance(demo_context, &next->model->mesh, WIDTH,
                                                           HEIGHT, &view, &distance)))
                return false;
            next->distances[up] = fmax(next->distances[up], distance);
        }
    return true;
}

/* Depths are float32. */
static bool has_supported_size(const scene *next) {
    double distance = next->distances[BARY_UP_Y];
    bool fits = distance > 1e-30 && distance < 1e30;
    if (!fits)
        emit_text("error", "the model's size is outside the supported range, about 1e-30 to 1e30");
    return fits;
}

static bool create_corner_indices(scene *next) {
    size_t count = next->model->mesh.face_count;
    next->corner_indices = bary_allocate(count, sizeof(int32_t[3]));
    if (!next->corner_indices)
        emit_text("error", "out of memory");
    for (size_t i = 0; next->corner_indices && i < 3 * count; i++)
        next->corner_indices[i] = (int32_t)(i % 3);
    return next->corner_indices;
}

static void set_model(bary_model *model) {
    scene next = {.model = model};
    if (!measure_distances(&next) || !has_supported_size(&next) || !create_corner_indices(&next) ||
        !demo_check_status(bary_prepare(demo_context, &model->mesh, &next.prepared))) {
        free_scene(&next);
        return;
    }
    free_scene(&current_scene);
    current_scene = next;
    hits_are_current = false;
    emit_number("faces", (double)model->mesh.face_count);
    emit_number("zUp", model->z_up);
    for (size_t i = 0; i < model->warning_count; i++)
        emit_text("warnings", model->warnings[i]);
}

void demo_load_example(void) {
    bary_model *model;
    CHECK(bary_example(demo_context, &model));
    set_model(model);
}

/* A page cannot open the files that a model references. */
static bool reject_file(void *user, const char *name, const char *referrer, bary_source *file) {
    (void)user, (void)name, (void)referrer, (void)file;
    emit_number("hasReferences", true);
    errno = ENOTSUP;
    return false;
}

void demo_load_model(const char *name, const void *bytes, size_t size) {
    bary_source source = {.name = name, .size = size, .bytes = bytes};
    bary_load_options options = {.finder = &(bary_finder){.open = reject_file}};
    bary_model *model;
    CHECK(bary_load_source(demo_context, &source, &options, &model));
    set_model(model);
}

void demo_aim_camera(double azimuth, double elevation, bool z_up) {
    bary_up up = z_up ? BARY_UP_Z : BARY_UP_Y;
    bary_fit_options view = {.azimuth = azimuth,
                             .elevation = elevation,
                             .up = up,
                             .distance = current_scene.distances[up]};
    hits_are_current = false;
    CHECK(bary_camera_fit(demo_context, bary_prepared_mesh(current_scene.prepared), WIDTH, HEIGHT,
                          &view, &camera));
}

/* K's pixel centers are at integers, half a pixel from the screen's. */
void demo_zoom_camera(double zoom, double right, double down) {
    for (int axis = 0; axis < 2; axis++) {
        camera.K[axis][axis] *= zoom;
        camera.K[axis][2] = (camera.K[axis][2] + 0.5) * zoom + (axis ? down : right) - 0.5;
    }
    hits_are_current = false;
}

static bary_status update_hits(void) {
    bary_status status = BARY_OK;
    if (!hits_are_current)
        status = bary_rasterize(demo_context, bary_prepared_mesh(current_scene.prepared), &camera,
                                NULL, &hits);
    hits_are_current = status == BARY_OK;
    return status;
}

/* Near is light, and far is dark. */
static bary_status draw_depth(void) {
    bary_status status = update_hits();
    float nearest = INFINITY, farthest = 0;
    for (size_t i = 0; i < PIXELS; i++) {
        nearest = faces[i] >= 0 && depths[i] < nearest ? depths[i] : nearest;
        farthest = depths[i] > farthest ? depths[i] : farthest;
    }
    memset(image, 0, sizeof image);
    for (size_t i = 0; i < PIXELS; i++)
        if (faces[i] >= 0) {
            float fraction =
                depths[i] < farthest ? (depths[i] - nearest) / (farthest - nearest) : 1;
            memset(image[i], (int)(225 - 185 * fraction), 3);
            image[i][3] = 255;
        }
    emit_array("range", (double[2]){nearest, farthest}, 2);
    return status;
}

/* Shows weights in the page's palette, which unlike RGB suits color-blind viewers. */
static bary_mesh add_corner_colors(const bary_mesh *mesh) {
    return (bary_mesh){.positions = mesh->positions,
                       .faces = mesh->faces,
                       .face_count = mesh->face_count,
                       .index = mesh->index,
                       .colors = {demo_palette, 3, 3, BARY_UINT8, 0},
                       .color_faces = current_scene.corner_indices};
}

static bary_status draw_shaded(demo_view view, int samples) {
    static const bary_shading shadings[] = {[VIEW_LIT] = BARY_SHADING_LIT,
                                            [VIEW_WEIGHTS] = BARY_SHADING_UNLIT,
                                            [VIEW_FACES] = BARY_SHADING_FACES,
                                            [VIEW_WIRE] = BARY_SHADING_WIRE};
    const bary_mesh *prepared = bary_prepared_mesh(current_scene.prepared);
    bary_mesh mesh = view == VIEW_WEIGHTS ? add_corner_colors(prepared) : *prepared;
    bary_render_options options = {.shading = shadings[view], .samples = samples};
    bary_image output = {image, WIDTH, HEIGHT, 4, BARY_UINT8, 0};
    return bary_render(demo_context, &mesh, &camera, &options, &output);
}

void demo_draw_model(demo_view view, int samples) {
    CHECK(view == VIEW_DEPTH ? draw_depth() : draw_shaded(view, samples));
    emit_image("image", image[0], WIDTH, HEIGHT);
}

void demo_get_model_hit(int column, int row) {
    const bary_mesh *mesh = &current_scene.model->mesh;
    size_t pixel = row * WIDTH + column;
    CHECK(update_hits());
    demo_emit_hit(&hits, pixel);
    for (size_t k = 0; k < 3 && faces[pixel] >= 0; k++) {
        bary_array corner = mesh->positions;
        size_t vertex = mesh->faces[3 * (size_t)faces[pixel] + k];
        corner.data =
            (const char *)corner.data + vertex * corner.width * bary_type_size(corner.type);
        corner.count = 1;
        double projected[3];
        CHECK(bary_camera_project(demo_context, &camera, &corner, projected));
        emit_array("corners", projected, 3);
    }
}
