/* Views of numeric arrays as files store them: of any small type, interleaved, possibly unaligned.
 */
#ifndef BARY_IO_UTIL_STRIDED_ARRAY_H
#define BARY_IO_UTIL_STRIDED_ARRAY_H

#include <bary/base.h>

#include <string.h>

typedef struct byte_span {
    const unsigned char *bytes;
    size_t size;
} byte_span;

typedef struct strided_array {
    const unsigned char *bytes;
    size_t count;  /* 0 if the array is absent */
    size_t stride; /* 0 repeats one row */
    int width;
    bary_type type;  /* any but int32 and the 64-bit integers */
    bool normalized; /* whether the type's maximum maps to 1 */
} strided_array;

static inline size_t get_row_size(const strided_array *values) {
    return (size_t)values->width * bary_type_size(values->type);
}

static inline strided_array make_packed_array(const void *bytes, size_t count, int width,
                                              bary_type type) {
    return (strided_array){bytes, count, (size_t)width * bary_type_size(type), width, type, false};
}

/* Converts `count` rows, from row `first`, to doubles. The rows of `output` are `pitch` doubles
 * apart. */
void bary_read_rows(const strided_array *values, size_t first, size_t count, double *output,
                    size_t pitch);

static inline bool is_index_type(bary_type type) {
    return type == BARY_UINT8 || type == BARY_UINT16 || type == BARY_UINT32;
}

/* Returns element `row` of an array of unsigned integers. */
static inline uint32_t read_strided_index(const strided_array *indices, size_t row) {
    const unsigned char *address = indices->bytes + row * indices->stride;
    uint32_t value_32;
    uint16_t value_16;
    if (indices->type == BARY_UINT8)
        return *address;
    if (indices->type == BARY_UINT16) {
        memcpy(&value_16, address, sizeof value_16);
        return value_16;
    }
    memcpy(&value_32, address, sizeof value_32);
    return value_32;
}

/* Returns the first row whose index is >= `limit`, or `indices->count` if there is none. */
size_t bary_find_out_of_range_index(const strided_array *indices, size_t limit);

#endif
