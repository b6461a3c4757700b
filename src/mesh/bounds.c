#include "mesh/bounds.h"

enum { FACES_PER_TASK = 16384 };

static extents make_empty_extents(void) {
    extents empty;
    for (int i = 0; i < MAX_DIRECTIONS; i++) {
        empty.low[i] = INFINITY;
        empty.high[i] = -INFINITY;
    }
    return empty;
}

static void reduce_extents(bary_context *context, extent_job *job, extents *result) {
    *result = make_empty_extents();
    for (int worker = 0; worker < context->thread_count; worker++)
        job->worker_extents[worker] = *result;
    bary_parallel_for(context, job->mesh.face_count, FACES_PER_TASK,
                      SELECT_KERNEL(context, bary_accumulate_extents), job);
    for (int worker = 0; worker < context->thread_count; worker++)
        for (int i = 0; i < MAX_DIRECTIONS; i++) {
            result->low[i] = fmin(result->low[i], job->worker_extents[worker].low[i]);
            result->high[i] = fmax(result->high[i], job->worker_extents[worker].high[i]);
        }
}

bary_status bary_measure_extents(bary_context *context, const bary_mesh *mesh,
                                 const extent_query *query, extents *result) {
    extent_job job = {.query = query};
    TRY(bary_check_mesh(context, mesh, &job.mesh));
    arena_mark mark = arena_get_mark(&context->scratch);
    job.worker_extents =
        bary_arena_allocate(&context->scratch, (size_t)context->thread_count, sizeof(extents));
    if (!job.worker_extents)
        return FAIL_MEMORY(context);
    reduce_extents(context, &job, result);
    bary_arena_release(&context->scratch, mark);
    if (job.has_invalid_index)
        return bary_report_invalid_index(context, "faces", job.mesh.faces, job.mesh.face_count,
                                         job.mesh.positions.count);
    return BARY_OK;
}

static const extent_query world_axes_query = {.directions = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                              .count = 3};

bary_status bary_mesh_bounds(bary_context *context, const bary_mesh *mesh, double bounds[2][3]) {
    extents result;
    TRY(bary_measure_extents(context, mesh, &world_axes_query, &result));
    memcpy(bounds[0], result.low, sizeof bounds[0]);
    memcpy(bounds[1], result.high, sizeof bounds[1]);
    return BARY_OK;
}

bary_status bary_measure_box(bary_context *context, const bary_mesh *mesh, const char *operation,
                             vec3 *center, vec3 *sides) {
    extents result;
    TRY(bary_measure_extents(context, mesh, &world_axes_query, &result));
    if (result.low[0] > result.high[0])
        return FAIL_ARGUMENT(context, "the mesh has no faces with finite corners to %s", operation);
    *sides = vec3_subtract(vec3_load(result.high), vec3_load(result.low));
    *center = vec3_add_scaled(vec3_load(result.low), 0.5, *sides);
    return BARY_OK;
}
