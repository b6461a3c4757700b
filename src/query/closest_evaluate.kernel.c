#include "base/scalar_math.h"
#include "bvh/packet_lanes.h"
#include "math/closest_point.h"
#include "query/closest.h"

INLINE vclosest_point evaluate_lanes(const bary_index *bvh, const int32_t *slots,
                                     const int32_t *queries, const closest_result *results) {
    vvec3d corners[3];
    gather_slot_corners(bvh, slots, corners);
    UNROLL for (int k = 0; k < 3; k++) {
        corners[k] = VEC3_SCALE(vvec3d, corners[k], bvh->frame.scale);
    }
    vvec3d point;
    gather_pairs(results->point, sizeof *results, (const uint32_t *)queries, &point.x, &point.y);
    gather_pairs(results->point + 1, sizeof *results, (const uint32_t *)queries, &point.y,
                 &point.z);
    return find_closest_on_triangle(corners[0], corners[1], corners[2], point);
}

INLINE void update_result(const vclosest_point *closest, size_t lane, int32_t face,
                          closest_result *best) {
    double squared = closest->squared_distance[lane];
    if (!((squared < best->squared_distance) |
          ((squared == best->squared_distance) & (face < best->face))))
        return;
    best->squared_distance = squared;
    best->face = face;
    UNROLL for (int k = 0; k < 3; k++) {
        best->weights[k] = closest->weights[k][lane];
    }
}

void KERNEL(bary_evaluate_candidates)(const bary_index *bvh, candidate_list *candidates,
                                      closest_result *results) {
    size_t count = candidates->count;
    store_i32(candidates->slots + count, splat_i32(0));
    store_i32(candidates->query + count, splat_i32(0));
    for (size_t first = 0; first < count; first += F64_LANES) {
        const int32_t *slots = candidates->slots + first, *queries = candidates->query + first;
        vclosest_point closest = evaluate_lanes(bvh, slots, queries, results);
        for (size_t lane = 0; lane < min_size(count - first, F64_LANES); lane++) {
            update_result(&closest, lane, get_slot_face(bvh, (size_t)slots[lane]),
                          &results[queries[lane]]);
        }
    }
    candidates->count = 0;
}
