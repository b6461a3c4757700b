/* Fits the BVH's oriented boxes. Any orthonormal frame gives a valid box, so the frame comes from a
 * sample of the faces, and only the extents from all of them. */
#include "base/scalar_math.h"
#include "bvh/build_state.h"
#include "bvh/packet_lanes.h"

enum { MAX_SAMPLED_FACES = 16 };

/* The slots [first, end) of a BVH. Slot i is lane i % 16 of packet i / 16. */
typedef struct slot_range {
    size_t first, end;
} slot_range;

typedef struct box_frame {
    vec3 origin, axes[3];
} box_frame;

INLINE vec3 get_slot_corner(const bary_index *bvh, size_t slot, int corner) {
    const void *packet = get_packet(bvh, slot / PACKET_FACES);
    int lane = (int)(slot % PACKET_FACES);
    return (vec3){get_packet_coordinate(bvh, packet, corner, 0, lane),
                  get_packet_coordinate(bvh, packet, corner, 1, lane),
                  get_packet_coordinate(bvh, packet, corner, 2, lane)};
}

INLINE bool is_same_point(vec3 a, vec3 b) {
    return (a.x == b.x) & (a.y == b.y) & (a.z == b.z);
}

INLINE vec3 normalize_vec3(vec3 v) {
    return vec3_scale(v, 1 / sqrt(DOT(v, v)));
}

/* Returns the longest edge of the triangles in `corners`, times `scale`. `origin` gets the end of
 * it that more corners share, which in a fan is the apex. */
INLINE vec3 find_longest_edge(const vec3 *corners, size_t count, double scale, vec3 *origin) {
    vec3 ends[2] = {corners[0], corners[1]};
    double max_squared_length = 0;
    for (size_t i = 0; i < count; i++) {
        vec3 next = corners[i % 3 == 2 ? i - 2 : i + 1];
        vec3 edge = vec3_scale(vec3_subtract(next, corners[i]), scale);
        if (DOT(edge, edge) > max_squared_length) {
            max_squared_length = DOT(edge, edge);
            ends[0] = corners[i], ends[1] = next;
        }
    }
    int balance = 0;
    for (size_t i = 0; i < count; i++)
        balance += is_same_point(corners[i], ends[1]) - is_same_point(corners[i], ends[0]);
    *origin = ends[balance > 0];
    return vec3_scale(vec3_subtract(ends[balance <= 0], *origin), scale);
}

/* Axis 0 is along the longest edge, and axis 1 points toward the corner farthest from that line. */
INLINE box_frame choose_box_frame(const bary_index *bvh, slot_range slots) {
    vec3 corners[3 * MAX_SAMPLED_FACES] = {{0}};
    size_t count = 3 * min_size(slots.end - slots.first, MAX_SAMPLED_FACES);
    size_t step = (slots.end - slots.first) / (count / 3);
    for (size_t i = 0; i < count; i++)
        corners[i] = get_slot_corner(bvh, slots.first + i / 3 * step, (int)(i % 3));
    box_frame frame = {.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    double scale = bvh->frame.scale;
    vec3 edge = find_longest_edge(corners, count, scale, &frame.origin);
    if (!(DOT(edge, edge) > 0x1p-400))
        return frame;
    vec3 length_axis = normalize_vec3(edge);
    /* If the corners are collinear, any perpendicular serves. */
    vec3 normal = vec3_scale(vec3_cross(length_axis, frame.axes[fabs(length_axis.x) > 0.5]),
                             0x1p-40 * DOT(edge, length_axis));
    for (size_t i = 0; i < count; i++) {
        vec3 candidate =
            vec3_cross(length_axis, vec3_scale(vec3_subtract(corners[i], frame.origin), scale));
        normal = DOT(candidate, candidate) > DOT(normal, normal) ? candidate : normal;
    }
    vec3 width_axis = vec3_cross(normal, length_axis);
    if (!(DOT(width_axis, width_axis) > 0x1p-80 * DOT(normal, normal)))
        return frame;
    width_axis = normalize_vec3(width_axis);
    return (box_frame){frame.origin,
                       {length_axis, width_axis, vec3_cross(length_axis, width_axis)}};
}

/* Stores the extents and `base_start` of one lane, given its frame. */
INLINE void compute_extents(const bary_index *bvh, slot_range slots, const box_frame *frame,
                            oriented_node *node, size_t lane) {
    const vf64 zero = splat_f64(0), infinity = splat_f64(INFINITY);
    vf64 low[3] = {zero, zero, zero}, high[3] = {zero, zero, zero}, base_start = infinity;
    for (size_t slot = slots.first; slot < slots.end; slot += F64_LANES) {
        const void *packet = get_packet(bvh, slot / PACKET_FACES);
        UNROLL for (int k = 0; k < 3; k++) {
            vvec3d corner = load_packet_corner(bvh, packet, k, (int)(slot % PACKET_FACES));
            vvec3d offset = VEC3_SUBTRACT(vvec3d, corner, frame->origin);
            vmask64 is_apex = equal(vabs(offset.x) + vabs(offset.y) + vabs(offset.z), zero);
            base_start =
                vmin(simd_select(is_apex, infinity, DOT(offset, frame->axes[0])), base_start);
            UNROLL for (int axis = 0; axis < 3; axis++) {
                low[axis] = vmin(DOT(offset, frame->axes[axis]), low[axis]);
                high[axis] = vmax(DOT(offset, frame->axes[axis]), high[axis]);
            }
        }
    }
    vf64 diameter = vmax3(high[0] - low[0], high[1] - low[1], high[2] - low[2]);
    double padding = reduce_max_f64(diameter) * ORIENTED_BOX_ERROR + 0x1p-400;
    UNROLL for (int axis = 0; axis < 3; axis++) {
        node->low[axis][lane] = -reduce_max_f64(-low[axis]) - padding;
        node->high[axis][lane] = reduce_max_f64(high[axis]) + padding;
    }
    double start = -reduce_max_f64(-base_start) - padding;
    node->base_start[lane] = start > 0 && start < INFINITY ? start : 0;
}

INLINE int32_t find_apex_slot(const bary_index *bvh, slot_range slots, vec3 apex) {
    int32_t min_face = INT32_MAX, apex_slot = 0;
    for (size_t slot = slots.first; slot < slots.end; slot++) {
        int32_t face = get_slot_face(bvh, slot);
        for (int k = 0; k < 3 && face < min_face; k++)
            if (is_same_point(get_slot_corner(bvh, slot, k), apex))
                min_face = face, apex_slot = (int32_t)slot;
    }
    return apex_slot;
}

/* False for an unused lane too. */
INLINE bool is_finite_box(const box_node *node, size_t lane) {
    bool finite = true;
    for (int axis = 0; axis < 3; axis++)
        finite &=
            fabsf(node->low[axis][lane]) < 0x1p100F && fabsf(node->high[axis][lane]) < 0x1p100F;
    return finite;
}

INLINE void fit_oriented_box(const bary_index *bvh, int level, size_t box, oriented_node *node) {
    size_t lane = box % NODE_BOXES;
    if (!is_finite_box(&bvh->nodes[level][box / NODE_BOXES], lane))
        return;
    size_t slot_count = (size_t)PACKET_FACES << 4 * level, first = box * slot_count;
    slot_range slots = {first, first + min_size(slot_count, bvh->face_count - first)};
    box_frame frame = choose_box_frame(bvh, slots);
    for (int k = 0; k < 3; k++) {
        frame.axes[k] = vec3_scale(frame.axes[k], bvh->frame.scale);
        node->axes[k][0][lane] = frame.axes[k].x;
        node->axes[k][1][lane] = frame.axes[k].y;
        node->axes[k][2][lane] = frame.axes[k].z;
    }
    node->origin[0][lane] = frame.origin.x;
    node->origin[1][lane] = frame.origin.y;
    node->origin[2][lane] = frame.origin.z;
    compute_extents(bvh, slots, &frame, node, lane);
    if (node->base_start[lane] > 0)
        node->apex_slot[lane] = find_apex_slot(bvh, slots, frame.origin);
}

void KERNEL(bary_fit_oriented_boxes)(void *data, size_t first, size_t end, int worker) {
    (void)worker;
    const bvh_build_state *job = data;
    for (size_t box = first; box < end; box++) {
        oriented_node *node = job->bvh->oriented_nodes[job->level][box / NODE_BOXES];
        if (node)
            fit_oriented_box(job->bvh, job->level, box, node);
    }
}
