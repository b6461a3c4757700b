/* Conservative rasterization: assigns each uncovered texel to the lowest wrapped face that overlaps
 * it. Each face traverses the mask hierarchy, so one in a chart's interior reads only a word or
 * two. */
#include "math/predicates.h"
#include "uv/layout_lanes.h"
#include "uv/resolve_texels.h"

#define EVERY_ROW 0x0101010101010101U

/* Inclusive bounds, in texels. */
typedef struct texel_box {
    int left, bottom, right, top;
} texel_box;

typedef struct face_traversal {
    const texel_job *job;
    uint32_t face_index;
    texel_box box;
    const vtexel_triangle *triangle;
    int lane;
} face_traversal;

INLINE lane_bits find_empty_texels(const int32_t *faces, size_t count) {
    int32_t padded[LANES] = {0};
    if (count < LANES)
        faces = memcpy(padded, faces, count * sizeof *faces);
    return movemask(less(load_i32(faces), splat_i32(0)));
}

void KERNEL(bary_find_uncovered_texels)(void *data, size_t first, size_t end, int worker) {
    (void)worker;
    const texel_job *job = data;
    const bary_hits hits = job->hits;
    const size_t columns = (size_t)job->uncovered[0].columns;
    memset(job->uncovered[0].words + first * columns, 0,
           (end - first) * columns * sizeof(uint64_t));
    for (size_t y = first * MASK_SIDE; y < min_size(end * MASK_SIDE, hits.height); y++) {
        const int32_t *faces = hits.face + get_texel_index(&hits, 0, (int)y);
        uint64_t *words = job->uncovered[0].words + y / MASK_SIDE * columns;
        for (size_t x = 0; x < hits.width; x += LANES) {
            lane_bits empty = find_empty_texels(faces + x, hits.width - x);
            for (size_t texel_x = x; empty; texel_x += MASK_SIDE, empty >>= MASK_SIDE)
                words[texel_x / MASK_SIDE] |= (uint64_t)(empty & UINT8_MAX)
                                              << (y % MASK_SIDE * MASK_SIDE + texel_x % MASK_SIDE);
        }
    }
}

/* The squares of the word at (column, row) that `box` overlaps. It must overlap the word. */
INLINE uint64_t get_box_mask(texel_box box, int level, int column, int row) {
    const int shift = level * MASK_BITS, last = MASK_SIDE - 1;
    int left = max_int((box.left >> shift) - column * MASK_SIDE, 0);
    int right = min_int((box.right >> shift) - column * MASK_SIDE, last);
    int bottom = max_int((box.bottom >> shift) - row * MASK_SIDE, 0);
    int top = min_int((box.top >> shift) - row * MASK_SIDE, last);
    return ((2U << right) - (1U << left)) * EVERY_ROW & UINT64_MAX << bottom * MASK_SIDE &
           UINT64_MAX >> (last - top) * MASK_SIDE;
}

INLINE vvec3d broadcast_corner(const face_traversal *traversal, int k) {
    const vvec3d *corner = &traversal->triangle->corners[k];
    return (vvec3d){.x = splat_f64(corner->x[traversal->lane]),
                    .y = splat_f64(corner->y[traversal->lane])};
}

/* Returns those of `squares`, all within the face's bounds, that it overlaps exactly: those with a
 * corner on the inner side of each edge. A degenerate face has edges in both directions, so it is
 * no special case. */
static uint64_t test_squares(const face_traversal *traversal, uint64_t squares, int level,
                             int column, int row) {
    vvec3d corners[3] = {broadcast_corner(traversal, 0), broadcast_corner(traversal, 1),
                         broadcast_corner(traversal, 2)};
    if (orient2d_adaptive(corners[0], corners[1], corners[2], EXACT_SIGN_THRESHOLD)[0] < 0)
        corners[1] = broadcast_corner(traversal, 2), corners[2] = broadcast_corner(traversal, 1);
    const vf64 zero = splat_f64(0), side = splat_f64(1 << level * MASK_BITS);
    const vf64 columns = widen(get_lane_indices(), 0) + column * MASK_SIDE;
    const uint64_t one_vector = (1U << F64_LANES) - 1;
    for (uint64_t remaining = squares; remaining;) {
        int bit = __builtin_ctzll(remaining) / F64_LANES * F64_LANES;
        int square_y = row * MASK_SIDE + bit / MASK_SIDE;
        vf64 x = (columns + bit % MASK_SIDE) * side + traversal->triangle->x[traversal->lane];
        vf64 y = side * square_y + traversal->triangle->y[traversal->lane];
        lane_bits outside = 0;
        UNROLL for (int k = 0; k < 3; k++) {
            vvec3d from = corners[k], to = corners[(k + 1) % 3];
            vvec3d innermost = {.x = simd_select(less(to.y, from.y), x + side, x),
                                .y = simd_select(less(from.x, to.x), y + side, y)};
            outside |= movemask_f64(
                less(orient2d_adaptive(from, to, innermost, EXACT_SIGN_THRESHOLD), zero));
        }
        squares &= ~((uint64_t)outside << bit);
        remaining &= ~(one_vector << bit);
    }
    return squares;
}

/* An atomic minimum, so thread order does not matter. An empty texel's -1 is UINT32_MAX. */
INLINE void assign_texel(const face_traversal *traversal, int x, int y) {
    uint32_t *texel_face =
        (uint32_t *)traversal->job->hits.face + get_texel_index(&traversal->job->hits, x, y);
    uint32_t old_face = __atomic_load_n(texel_face, __ATOMIC_RELAXED);
    while (traversal->face_index < old_face &&
           !__atomic_compare_exchange_n(texel_face, &old_face, traversal->face_index, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

/* An atomic update stalls on a cache miss, so all of a word's rows are prefetched first. */
INLINE void prefetch_texels(const bary_hits *hits, uint64_t texels, int column, int row) {
    UNROLL for (int y = 0; y < MASK_SIDE; y++) {
        if (texels >> y * MASK_SIDE & UINT8_MAX)
            __builtin_prefetch(
                hits->face + get_texel_index(hits, column * MASK_SIDE, row * MASK_SIDE + y), 1);
    }
}

INLINE uint64_t get_uncovered_mask(const face_traversal *traversal, int level, int column,
                                   int row) {
    const mask_level *uncovered = &traversal->job->uncovered[level];
    uint64_t word = uncovered->words[(size_t)row * uncovered->columns + column];
    return word ? word & get_box_mask(traversal->box, level, column, row) : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): MASK_LEVELS bounds it */
static void traverse_word(const face_traversal *traversal, uint64_t squares, int level, int column,
                          int row) {
    enum { MAX_UNTESTED_SQUARES = 4 }; /* so few are faster to traverse than to test */
    if (level == 0)
        prefetch_texels(&traversal->job->hits, squares, column, row);
    if (level == 0 || __builtin_popcountll(squares) > MAX_UNTESTED_SQUARES)
        squares = test_squares(traversal, squares, level, column, row);
    for (; squares; squares &= squares - 1) {
        int bit = __builtin_ctzll(squares);
        int x = column * MASK_SIDE + bit % MASK_SIDE, y = row * MASK_SIDE + bit / MASK_SIDE;
        uint64_t inner = level > 0 ? get_uncovered_mask(traversal, level - 1, x, y) : 0;
        if (inner)
            traverse_word(traversal, inner, level - 1, x, y);
        else if (level == 0)
            assign_texel(traversal, x, y);
    }
}

/* Starts at the lowest level at which the box overlaps at most 2 x 2 words. */
INLINE void traverse_box(const face_traversal *traversal) {
    const texel_box box = traversal->box;
    int extent = max_int(box.right - box.left, box.top - box.bottom);
    int level = (31 - __builtin_clz((unsigned)extent | 1)) / MASK_BITS;
    int shift = (level + 1) * MASK_BITS;
    for (int row = box.bottom >> shift; row <= box.top >> shift; row++)
        for (int column = box.left >> shift; column <= box.right >> shift; column++) {
            uint64_t squares = get_uncovered_mask(traversal, level, column, row);
            if (squares)
                traverse_word(traversal, squares, level, column, row);
        }
}

/* floor(x) - origin, clamped to [0, count - 1]. */
INLINE vf64 floor_to_texel(vf64 x, vf64 origin, size_t count) {
    vf64 integer = (x + 0x1.8p52) - 0x1.8p52;
    integer = simd_select(less(x, integer), integer - 1, integer);
    return vclamp(integer - origin, splat_f64(0), splat_f64((double)count - 1));
}

/* The first and the last texel whose closed square meets the corners' range along one axis. */
INLINE void compute_texel_range(vf64 a, vf64 b, vf64 c, vf64 origin, size_t count, vf64 range[2]) {
    double size = (double)count;
    range[0] = size - 1 - floor_to_texel(-vmin3(a, b, c), -origin - size, count);
    range[1] = floor_to_texel(vmax3(a, b, c), origin, count);
}

void KERNEL(bary_assign_uncovered_texels)(void *data, size_t first, size_t end, int worker) {
    (void)worker;
    const texel_job *job = data;
    for (; first < end; first += LANES) {
        vtexel_triangle triangles[2];
        vf64 x[2][2], y[2][2];
        vi32 face_indices =
            vmin(get_lane_indices(), splat_i32((int32_t)(end - first - 1))) + (int32_t)first;
        load_texel_triangles(job->layout, face_indices, &job->hits, triangles);
        UNROLL for (int half = 0; half < 2; half++) {
            const vvec3d *p = triangles[half].corners;
            compute_texel_range(p[0].x, p[1].x, p[2].x, triangles[half].x, job->hits.width,
                                x[half]);
            compute_texel_range(p[0].y, p[1].y, p[2].y, triangles[half].y, job->hits.height,
                                y[half]);
        }
        vi32 left = round_to_i32(x[0][0], x[1][0]), right = round_to_i32(x[0][1], x[1][1]);
        vi32 bottom = round_to_i32(y[0][0], y[1][0]), top = round_to_i32(y[0][1], y[1][1]);
        lane_bits active = mask_first_lanes(end - first) &
                           movemask(less_equal(left, right) & less_equal(bottom, top));
        while (active) {
            int lane = pop_lowest_lane(&active);
            texel_box box = {left[lane], bottom[lane], right[lane], top[lane]};
            traverse_box(&(face_traversal){job, (uint32_t)face_indices[lane], box,
                                           &triangles[lane / F64_LANES], lane % F64_LANES});
        }
    }
}
