/* Usage: bench_orbit MODEL FRAMES ROUNDS VIEW SAMPLES
 * The native half of compare.py. It orbits the model on one thread, and prints the minimum time per
 * frame in milliseconds, and the sum of the last image's bytes. */
#include "common.h"
#include "glue/model.h"

#include <bary/source.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const uint8_t *last_image;
static size_t last_size;

void emit_number(const char *name, double value) {
    (void)name, (void)value;
}

void emit_array(const char *name, const double *values, int count) {
    (void)name, (void)values, (void)count;
}

void emit_text(const char *name, const char *text) {
    exit_with_error("%s: %s", name, text);
}

void emit_image(const char *name, const uint8_t *pixels, int width, int height) {
    (void)name;
    last_image = pixels;
    last_size = (size_t)4 * width * height;
}

static double orbit(long frames, demo_view view, int samples) {
    double start = get_time_seconds();
    for (long frame = 0; frame < frames; frame++) {
        demo_aim_camera(360.0 * frame / frames, 20, false);
        demo_draw_model(view, samples);
    }
    return 1e3 * (get_time_seconds() - start) / frames;
}

int main(int argc, char **argv) {
    if (argc != 6 || !demo_create_context())
        exit_with_error("usage: bench_orbit MODEL FRAMES ROUNDS VIEW SAMPLES");
    long frames = strtol(argv[2], NULL, 10), rounds = strtol(argv[3], NULL, 10);
    char *bytes;
    size_t size, sum = 0;
    bary_set_threads(demo_context, 1);
    require_ok(demo_context, bary_read_file(demo_context, argv[1], &bytes, &size));
    demo_load_model(argv[1], bytes, size);
    free(bytes);
    double min_time = INFINITY;
    while (rounds-- > 0)
        min_time =
            fmin(min_time, orbit(frames, strtol(argv[4], NULL, 10), strtol(argv[5], NULL, 10)));
    for (size_t i = 0; i < last_size; i++)
        sum += last_image[i];
    printf("%f %zu %s\n", min_time, sum, bary_isa_name(bary_get_isa(demo_context)));
}
