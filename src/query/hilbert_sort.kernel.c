#include "query/hilbert_sort.h"

#include "simd/simd.h"

/* From the top bit down, each quadrant gives two bits of the key, and reflects the bits below. */
INLINE vi32 encode_hilbert(vi32 x, vi32 y, int bits) {
    vi32 key = splat_i32(0);
    for (int bit = bits - 1; bit >= 0; bit--) {
        vi32 right = -(x >> bit & 1), upper = -(y >> bit & 1);
        key = key << 2 | (right & 2) | ((right ^ upper) & 1);
        vi32 change = ((x ^ y) ^ right) & ~upper;
        x ^= change;
        y ^= change;
    }
    return key;
}

void KERNEL(bary_compute_hilbert_keys)(void *data, size_t first, size_t end, int worker) {
    (void)worker;
    const hilbert_sort sort = *(const hilbert_sort *)data;
    const vf32 zero = splat_f32(0), last_cell = splat_f32((float)((1 << sort.bits) - 1));
    for (; first < end; first += LANES) {
        vf32 x = load_f32(sort.x + first), y = load_f32(sort.y + first);
        vi32 column = truncate_to_i32(vclamp((x - sort.low[0]) * sort.scale, zero, last_cell));
        vi32 row = truncate_to_i32(vclamp((y - sort.low[1]) * sort.scale, zero, last_cell));
        store_i32(sort.keys + first,
                  simd_select(equal(x, x), encode_hilbert(column, row, sort.bits), splat_i32(-1)));
    }
}
