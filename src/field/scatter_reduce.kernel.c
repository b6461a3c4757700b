/* Reduces the partitions' totals into the output of a scatter. */
#include "field/scatter.h"

#include "simd/simd.h"

#include <math.h>

/* Adds the spill totals of vertices [first, end) back to their float32 totals. */
INLINE void add_spill_totals(const scatter_job *job, size_t partition, size_t first, size_t end) {
    const size_t width = (size_t)job->samples.width,
                 first_row = partition * job->field.values.count;
    const uint8_t *term_counts = job->term_counts + first_row;
    const double *spill_totals = job->spill_totals + first_row * width;
    float *totals = get_totals(job, partition, 0);
    uint8_t all_bits = 0;
    for (size_t vertex = first; vertex < end; vertex++)
        all_bits |= term_counts[vertex];
    for (size_t vertex = first; all_bits >= SPILL_INTERVAL && vertex < end; vertex++)
        if (term_counts[vertex] >= SPILL_INTERVAL)
            for (size_t i = vertex * width; i < (vertex + 1) * width; i++)
                totals[i] = (float)(spill_totals[i] + totals[i]);
}

/* Adds the other partitions to the first, and canonicalizes NaNs. */
#define DEFINE_REDUCE(name, scalar)                                                                \
    INLINE void name(const scatter_job *job, size_t first, size_t count, scalar totals[]) {        \
        int has_nan = 0;                                                                           \
        for (size_t partition = 1; partition < job->partition_count; partition++) {                \
            const scalar *terms = get_totals(job, partition, first);                               \
            for (size_t i = 0; i < count; i++)                                                     \
                totals[i] += terms[i];                                                             \
        }                                                                                          \
        for (size_t i = 0; i < count; i++)                                                         \
            has_nan |= totals[i] != totals[i];                                                     \
        for (size_t i = 0; has_nan && i < count; i++)                                              \
            totals[i] = totals[i] == totals[i] ? totals[i] : NAN;                                  \
    }
DEFINE_REDUCE(reduce_partitions_f32, float)
DEFINE_REDUCE(reduce_partitions_f64, double)

void KERNEL(bary_reduce_partitions)(void *data, size_t first, size_t end, int worker) {
    (void)worker;
    const scatter_job *job = data;
    size_t count = (end - first) * (size_t)job->samples.width;
    for (size_t partition = 0; job->term_counts && partition < job->partition_count; partition++)
        add_spill_totals(job, partition, first, end);
    if (job->samples.type == BARY_FLOAT64)
        reduce_partitions_f64(job, first, count, get_totals(job, 0, first));
    else
        reduce_partitions_f32(job, first, count, get_totals(job, 0, first));
}
