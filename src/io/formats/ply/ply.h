/* PLY. ply_header.c parses the header, ply_plan.c maps properties to channels, ply_binary.c decodes
 * binary records to rows of numbers, and ply.c builds the model from binary or ASCII rows.
 * ply_bulk.c is the fast path for fixed-size records, and ply_layout.c regroups ASCII records that
 * are not one per line. */
#ifndef BARY_IO_FORMATS_PLY_PLY_H
#define BARY_IO_FORMATS_PLY_PLY_H

#include "io/formats/readers.h"
#include "io/model/colors.h"
#include "io/text/number_rows.h"

typedef enum ply_encoding { PLY_TEXT, PLY_LITTLE_ENDIAN, PLY_BIG_ENDIAN } ply_encoding;

/* The destination of a property's values. */
typedef enum ply_use {
    PLY_UNUSED,
    PLY_COLUMN, /* of a channel, or of the model's extras */
    PLY_CORNERS,
    PLY_STRIPS,
    PLY_CORNER_UVS
} ply_use;

typedef struct ply_property {
    string_view name;
    bool is_list;
    bary_type count_type, type;

    ply_use use;
    dynamic_array *rows; /* this and the following are for PLY_COLUMN */
    size_t offset;
    bary_type stored_type;
    double divisor; /* normalizes the values */
} ply_property;

typedef struct ply_element {
    string_view name;
    size_t count;
    ply_property *properties;
    size_t property_count;
} ply_element;

typedef struct ply_header {
    ply_encoding encoding;
    dynamic_array text; /* backs the names */
    dynamic_array elements, properties;
    dynamic_array textures; /* of string views: file names from comments */
    text_position body;
} ply_header;

/* Fills `header`, which must be freed even on failure. Verifies that the file is large enough for
 * the declared records. */
bary_status bary_read_ply_header(builder *model, const bary_source *source, ply_header *header);
void bary_free_ply_header(ply_header *header);

/* The start of an element in a binary file. */
typedef struct ply_element_offset {
    size_t element, offset;
} ply_element_offset;

/* Calls `callback` for each record from `start` on, with its byte offset as the row's `line`. */
bary_status bary_read_ply_records(builder *model, const bary_source *source,
                                  const ply_header *header, ply_element_offset start,
                                  row_callback *callback, void *reader);

/* The position of a record in the body. */
typedef struct ply_cursor {
    size_t element, record;
} ply_cursor;

/* Advances `next` past completed elements. Returns its element, or NULL after the last one. */
static inline const ply_element *ply_seek_element(const ply_header *header, ply_cursor *next) {
    for (; next->element < header->elements.count; next->element++, next->record = 0) {
        const ply_element *element = dynarray_get(&header->elements, next->element);
        if (next->record < element->count)
            return element;
    }
    return NULL;
}

/* The remainder of an ASCII body, from `start`, after `rows_read` lines of one record each. The OFF
 * reader uses this too. */
typedef struct irregular_text {
    const bary_source *source;
    const ply_header *header;
    ply_cursor start;
    size_t rows_read;
    bool regroup; /* whether its numbers can safely be regrouped into records */
} irregular_text;

/* Sets `text->regroup`. */
bary_status bary_scan_irregular_text(builder *model, irregular_text *text);

/* Calls `callback` for each record if `text->regroup`, and otherwise for each line. */
bary_status bary_read_irregular_text(builder *model, const irregular_text *text,
                                     row_callback *callback, void *reader);

/* The elements that define the mesh. */
typedef struct ply_plan {
    ply_element *vertices, *faces;
    bool has_face_colors, has_corner_uvs, has_16_bit_colors;
    channel vertex_colors;         /* held here if the faces have colors too */
    dynamic_array texture_indices; /* one int32_t per polygon, or empty */
} ply_plan;

/* Assigns the `use` of each property, and allocates its column in `model`. */
bary_status bary_plan_ply(builder *model, const ply_header *header, ply_plan *plan);

/* Selects the vertex colors or the face colors, after the body has been read. */
bary_status bary_select_ply_colors(builder *model, ply_plan *plan);

/* Reads leading elements of a binary file while they qualify, and advances `next` past them. */
bary_status bary_read_ply_bulk(builder *model, const bary_source *source, const ply_header *header,
                               const ply_plan *plan, ply_element_offset *next);

/* Loads an unsigned integer of `size` bytes. 8 bytes must be readable at `bytes`. */
static inline uint64_t ply_load_bits(const char *bytes, size_t size, bool big_endian) {
    int unused_bits = 64 - 8 * (int)size;
    uint64_t bits = load_little_endian_64(bytes);
    return (big_endian ? __builtin_bswap64(bits) : bits << unused_bits) >> unused_bits;
}

/* Interprets the low bytes of `bits` as a value of `type`. */
static inline double ply_decode_number(uint64_t bits, bary_type type) {
    union {
        uint32_t u32;
        float f32;
        uint64_t u64;
        double f64;
    } view = {.u64 = bits};
    switch (type) {
    case BARY_FLOAT32:
        view.u32 = (uint32_t)bits;
        return view.f32;
    case BARY_FLOAT64:
        return view.f64;
    case BARY_INT8:
        return (int8_t)bits;
    case BARY_INT16:
        return (int16_t)bits;
    case BARY_INT32:
        return (int32_t)bits;
    case BARY_INT64:
        return (double)(int64_t)bits;
    default:
        return (double)bits;
    }
}

/* Stores to a float32 or float64 column. meshio declares 8-bit colors as signed. */
static inline void store_float(const ply_property *property, void *destination, double value) {
    if (property->type == BARY_INT8 && property->divisor > 1 && value < 0)
        value += 256;
    if (property->stored_type == BARY_FLOAT32)
        *(float *)destination = (float)(property->divisor == 1 ? value : value / property->divisor);
    else
        *(double *)destination = value;
}

static inline bool is_float(bary_type type) {
    return type == BARY_FLOAT32 || type == BARY_FLOAT64;
}

#endif
