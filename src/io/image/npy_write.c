/* NumPy's .npy format, version 1.0. */
#include "base/array.h"
#include "io/util/byte_writer.h"

#include <bary/image_file.h>

#include <stdio.h>

/* The magic string, the version and the length of the text, which is padded to align the data. */
enum { PREFIX_SIZE = 10, HEADER_SIZE = 128 };

static bary_status write_header(bary_context *context, const bary_image *image, char kind,
                                const bary_sink *sink) {
    size_t size = bary_type_size(image->type);
    char order = size == 1 ? '|' : __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
    char channels[16] = "";
    if (image->channels > 1)
        snprintf(channels, sizeof channels, ", %d", image->channels);

    char header[HEADER_SIZE] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE - PREFIX_SIZE};
    int length = PREFIX_SIZE;
    length += snprintf(header + length, sizeof header - length,
                       "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%d, %d%s), }", order,
                       kind, size, image->height, image->width, channels);
    memset(header + length, ' ', sizeof header - length);
    header[HEADER_SIZE - 1] = '\n';
    return write_bytes(context, sink, header, sizeof header);
}

static bary_status write_array(bary_context *context, const bary_image *image, char kind,
                               const bary_sink *sink) {
    TRY(write_header(context, image, kind, sink));
    size_t get_row_size = (size_t)image->width * image->channels * bary_type_size(image->type);
    if (image->pitch == get_row_size)
        return write_bytes(context, sink, image->pixels, get_row_size * image->height);
    for (int row = 0; row < image->height; row++)
        TRY(write_bytes(context, sink, get_image_row(image, row), get_row_size));
    return BARY_OK;
}

bary_status bary_write_npy(bary_context *context, const bary_image *image, const bary_sink *sink) {
    bary_image checked = *image;
    TRY(bary_check_image(context, &checked, (array_spec){"image", ALL_TYPES, 1, INT32_MAX}));
    /* NumPy's kinds, f, i and u, are the initials of its names. */
    return write_array(context, &checked, bary_get_type_name(checked.type)[0], sink);
}

bary_status bary_write_npy_mask(bary_context *context, const bary_image *mask,
                                const bary_sink *sink) {
    bary_image checked = *mask;
    TRY(bary_check_image(context, &checked, (array_spec){"mask", TYPE_BIT(BARY_UINT8), 1, 1}));
    return write_array(context, &checked, 'b', sink);
}
