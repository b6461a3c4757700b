#include "backend.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double read_peak_mb(void) {
    double kilobytes = NAN;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            kilobytes = strtod(line + 6, NULL);
    if (status)
        fclose(status);
    return kilobytes * 1024 / 1e6;
}

/* Brings the peak down to what is in use now, and returns it; NaN where Linux does not allow it. */
static double reset_peak_mb(void) {
    malloc_trim(0);
    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (!control)
        return NAN;
    fputs("5", control);
    return fclose(control) == 0 ? read_peak_mb() : NAN;
}

static double get_allocated_mb(void) {
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd) / 1e6;
}

static double measure_min_seconds(const backend *backend_under_test, void *state,
                                  const workload *work, double budget) {
    double min_time = INFINITY;
    backend_under_test->run(state, work);
    double end = get_time_seconds() + budget;
    for (int runs = 0; runs < 2 || get_time_seconds() < end; runs++) {
        double start = get_time_seconds();
        backend_under_test->run(state, work);
        min_time = fmin(min_time, get_time_seconds() - start);
    }
    return min_time;
}

measurement measure_backend(const backend *backend_under_test, const workload *work,
                            double seconds) {
    double resident = reset_peak_mb();
    double allocated = get_allocated_mb();
    void *state = backend_under_test->start(work);
    measurement measured = {
        .milliseconds = 1e3 * measure_min_seconds(backend_under_test, state, work, seconds)};
    measured.peak_mb = read_peak_mb() - resident;
    measured.held_mb = get_allocated_mb() - allocated;
    backend_under_test->finish(state, work);
    return measured;
}

void measure_interleaved(const backend *backend_under_test, const workload *const workloads[2],
                         double seconds, double milliseconds[2]) {
    enum { ROUND_COUNT = 4 };
    void *states[2] = {backend_under_test->start(workloads[0]),
                       backend_under_test->start(workloads[1])};
    milliseconds[0] = milliseconds[1] = INFINITY;
    for (int run_index = 0; run_index < 2 * ROUND_COUNT; run_index++) {
        int i = run_index % 2;
        double minimum =
            measure_min_seconds(backend_under_test, states[i], workloads[i], seconds / ROUND_COUNT);
        milliseconds[i] = fmin(milliseconds[i], 1e3 * minimum);
    }
    for (int i = 0; i < 2; i++)
        backend_under_test->finish(states[i], workloads[i]);
}

/* Peers snap otherwise or not at all, and so pick a neighboring face near an edge, at much the
 * same depth. Their weights are compared where the face is the same. Snapping moves the weights
 * of a face under a pixel wide a long way, hence the loose bound: it shows only that they are
 * there and in the right order. */
static bool does_sample_agree(const bary_hits *actual, const bary_hits *reference, size_t sample) {
    if ((actual->face[sample] < 0) != (reference->face[sample] < 0) ||
        !(fabsf(actual->depth[sample] - reference->depth[sample]) <= 1e-3F * actual->depth[sample]))
        return false;
    const float *a = actual->weights;
    const float *b = reference->weights;
    for (size_t i = 3 * sample; a && i < 3 * sample + 3; i++)
        if (actual->face[sample] == reference->face[sample] && !(fabsf(a[i] - b[i]) <= 0.1F))
            return false;
    return true;
}

double compute_hit_agreement(const bary_hits *actual, const bary_hits *reference) {
    size_t covered = 0, agreed = 0, same_face = 0;
    for (size_t i = 0; i < actual->width * actual->height; i++) {
        if (actual->face[i] < 0 && reference->face[i] < 0)
            continue;
        covered++;
        agreed += does_sample_agree(actual, reference, i);
        same_face += actual->face[i] == reference->face[i];
    }
    bool faces_match = covered > 0 && (double)same_face >= 0.95 * (double)covered;
    return faces_match ? (double)agreed / (double)covered : 0;
}
