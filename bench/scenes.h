/* What the benchmark draws: generated meshes, and models from files. */
#ifndef BENCH_SCENES_H
#define BENCH_SCENES_H

#include <bary/bary.h>

typedef struct scene {
    float (*positions)[3];
    int32_t (*faces)[3];
    size_t vertex_count, face_count;
    bary_camera camera; /* perspective, with no skew */
} scene;

typedef struct scene_spec {
    const char *name;
    int width, height;
    void (*generate)(scene *result, const struct scene_spec *spec);
    int counts[2];    /* for `generate` */
    const char *file; /* or else a model, under the models directory */
    bary_up up;
    bool unusual;              /* outside the targets, and run only when asked for */
    bary_look_at_options look; /* with no fov, the camera frames the whole mesh */
} scene_spec;

extern const scene_spec scene_specs[];
extern const size_t scene_spec_count;

/* False if the spec's file is absent. */
bool create_scene(const scene_spec *spec, const char *models, scene *result);
void free_scene(scene *result);
bary_mesh get_scene_mesh(const scene *result);

/* Writes DIRECTORY/NAME.ply and .stl, both binary, and .obj. */
void export_scene(const scene *result, const char *directory, const char *name);

#endif
