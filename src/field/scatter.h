/* Parallel scatter with a deterministic summation order. Chunks of samples are assigned round-robin
 * to partitions, each with private totals, and the partition count depends only on the input sizes.
 * Within a partition, each vertex belongs to one shard, which adds its terms in sample order.
 *
 * A long float32 sum would lose its last terms, and float64 totals would double a dense mesh's
 * memory traffic. So each float32 total counts its terms, and every SPILL_INTERVAL terms is spilled
 * into a float64 total, which few vertices of a dense mesh ever need. */
#ifndef BARY_FIELD_SCATTER_H
#define BARY_FIELD_SCATTER_H

#include "base/thread_pool.h"
#include "field/field.h"

enum { SPILL_INTERVAL = 64 };

typedef struct scatter_job {
    bary_hits hits;
    bary_array samples;
    bary_field field; /* only faces, face_count and values.count are set */
    size_t partition_count, shard_count;
    int shard_shift;    /* vertex v is in shard (v >> shard_shift) % shard_count, a power of two */
    char *out;          /* [vertex][channel]: the totals of partition 0 */
    char *extra_totals; /* [partition - 1][vertex][channel] */
    uint8_t *term_counts; /* [partition][vertex]; NULL for float64 */
    /* [partition][vertex][channel]; a row is unset until its term count reaches SPILL_INTERVAL. */
    double *spill_totals;
    atomic_bool has_bad_index;
} scatter_job;

static inline size_t get_totals_row_bytes(const scatter_job *job) {
    return (size_t)job->samples.width * bary_type_size(job->samples.type);
}

static inline void *get_totals(const scatter_job *job, size_t partition, size_t vertex) {
    if (partition == 0)
        return job->out + vertex * get_totals_row_bytes(job);
    return job->extra_totals +
           ((partition - 1) * job->field.values.count + vertex) * get_totals_row_bytes(job);
}

/* Runs one task per partition and shard. */
DECLARE_KERNEL(range_task, bary_scatter_partition);
/* Sums the partitions into `out`, for a range of vertices. */
DECLARE_KERNEL(range_task, bary_reduce_partitions);

#endif
