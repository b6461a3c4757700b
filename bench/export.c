/* Scenes as files, for timing readers and whole programs. The machine must be little-endian. */
#include "common.h"
#include "scenes.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void write_ply(const scene *result, FILE *file) {
    fprintf(file,
            "ply\nformat binary_little_endian 1.0\n"
            "element vertex %zu\nproperty float x\nproperty float y\nproperty float z\n"
            "element face %zu\nproperty list uchar int vertex_indices\nend_header\n",
            result->vertex_count, result->face_count);
    fwrite(result->positions, sizeof *result->positions, result->vertex_count, file);
    for (size_t face = 0; face < result->face_count; face++) {
        fputc(3, file);
        fwrite(result->faces[face], sizeof *result->faces, 1, file);
    }
}

static void write_stl(const scene *result, FILE *file) {
    const char zeros[80] = {0};
    uint32_t count = (uint32_t)result->face_count;
    fwrite(zeros, 80, 1, file);
    fwrite(&count, sizeof count, 1, file);
    for (size_t face = 0; face < result->face_count; face++) {
        fwrite(zeros, sizeof(float[3]), 1, file); /* no normal */
        for (int i = 0; i < 3; i++)
            fwrite(result->positions[result->faces[face][i]], sizeof(float[3]), 1, file);
        fwrite(zeros, sizeof(uint16_t), 1, file);
    }
}

static void write_obj(const scene *result, FILE *file) {
    for (size_t vertex = 0; vertex < result->vertex_count; vertex++) {
        const float *position = result->positions[vertex];
        fprintf(file, "v %.6f %.6f %.6f\n", position[0], position[1], position[2]);
    }
    for (size_t face = 0; face < result->face_count; face++) {
        const int32_t *corners = result->faces[face];
        fprintf(file, "f %d %d %d\n", corners[0] + 1, corners[1] + 1, corners[2] + 1);
    }
}

void export_scene(const scene *result, const char *directory, const char *name) {
    static const struct {
        const char *extension;
        void (*write)(const scene *result, FILE *file);
    } formats[] = {{"ply", write_ply}, {"stl", write_stl}, {"obj", write_obj}};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%s.%s", directory, name, formats[i].extension);
        FILE *file = fopen(path, "wb");
        if (file)
            formats[i].write(result, file);
        if (!file || ferror(file) || fclose(file) != 0)
            exit_with_error("cannot write %s: %s", path, strerror(errno));
    }
}
