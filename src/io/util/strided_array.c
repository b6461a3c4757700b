#include "io/util/strided_array.h"

/* For a normalized signed type, both the minimum and -max_value map to -1. */
#define DEFINE_READER(name, type, max_value)                                                       \
    static void name(strided_array values, double *output, size_t pitch) {                         \
        for (size_t row = 0; row < values.count; row++) {                                          \
            for (int k = 0; k < values.width; k++) {                                               \
                type stored;                                                                       \
                memcpy(&stored, values.bytes + row * values.stride + k * sizeof stored,            \
                       sizeof stored);                                                             \
                double value = stored;                                                             \
                if ((max_value) > 1 && values.normalized)                                          \
                    value = value < -(double)(max_value) ? -1 : value / (max_value);               \
                output[row * pitch + k] = value;                                                   \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_READER(read_float32, float, 1)
DEFINE_READER(read_float64, double, 1)
DEFINE_READER(read_int8, int8_t, INT8_MAX)
DEFINE_READER(read_uint8, uint8_t, UINT8_MAX)
DEFINE_READER(read_int16, int16_t, INT16_MAX)
DEFINE_READER(read_uint16, uint16_t, UINT16_MAX)
DEFINE_READER(read_uint32, uint32_t, UINT32_MAX)

void bary_read_rows(const strided_array *values, size_t first, size_t count, double *output,
                    size_t pitch) {
    static void (*const readers[])(strided_array, double *, size_t) = {
        [BARY_FLOAT32] = read_float32, [BARY_FLOAT64] = read_float64, [BARY_INT8] = read_int8,
        [BARY_UINT8] = read_uint8,     [BARY_INT16] = read_int16,     [BARY_UINT16] = read_uint16,
        [BARY_UINT32] = read_uint32};
    strided_array rows = *values;
    rows.bytes += first * rows.stride;
    rows.count = count;
    readers[rows.type](rows, output, pitch);
}

size_t bary_find_out_of_range_index(const strided_array *indices, size_t limit) {
    size_t row = 0;
    while (row < indices->count && read_strided_index(indices, row) < limit)
        row++;
    return row;
}
