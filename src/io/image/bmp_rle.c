/* Reading run-length BMP, which libstb does not. */
#include "base/scalar_math.h"
#include "io/image/decode.h"
#include "io/util/little_endian.h"

#include <stdlib.h>
#include <string.h>

/* Byte offsets of the header's fields. */
enum {
    DATA_OFFSET = 10,
    INFO_OFFSET = 14,
    WIDTH_OFFSET = 18,
    HEIGHT_OFFSET = 22,
    BIT_COUNT_OFFSET = 28,
    COMPRESSION_OFFSET = 30,
    HEADER_END = 54
};

/* The escape codes after a count of 0. A greater value is the length of a literal run. */
enum { END_OF_ROW, END_OF_IMAGE, DELTA };

typedef struct rle_decoder {
    const bary_image *image;
    uint8_t palette[256][3];
    bool is_4_bit;
    size_t x, y; /* from the bottom */
} rle_decoder;

static uint32_t read_uint32(encoded_image file, size_t offset) {
    return load_little_endian_32(file.bytes + offset);
}

bool bary_is_rle_bmp(encoded_image file) {
    if (file.size < HEADER_END || read_uint32(file, INFO_OFFSET) < HEADER_END - INFO_OFFSET)
        return false;
    uint32_t compression = read_uint32(file, COMPRESSION_OFFSET);
    return (compression == 1 && file.bytes[BIT_COUNT_OFFSET] == 8) ||
           (compression == 2 && file.bytes[BIT_COUNT_OFFSET] == 4);
}

/* Writes `count` pixels, repeating one byte of `indices` if `step` is 0. Rows may be padded. */
static void write_run(rle_decoder *decoder, const uint8_t *indices, size_t step, size_t count) {
    size_t width = (size_t)decoder->image->width, height = (size_t)decoder->image->height;
    for (size_t i = 0; i < count && decoder->x + i < width && decoder->y < height; i++) {
        int index =
            decoder->is_4_bit ? indices[i / 2 * step] >> (i % 2 ? 0 : 4) & 15 : indices[i * step];
        size_t pixel = (height - 1 - decoder->y) * width + decoder->x + i;
        memcpy((uint8_t *)decoder->image->pixels + 3 * pixel, decoder->palette[index], 3);
    }
    decoder->x += count;
}

/* Returns false if the file ends before the image does. */
static bool decode_runs(rle_decoder *decoder, encoded_image file, size_t offset) {
    while (offset <= file.size - 2 && decoder->y < (size_t)decoder->image->height) {
        const uint8_t *code = file.bytes + offset;
        size_t length = code[0] || code[1] < DELTA ? 0
                        : code[1] == DELTA         ? 2
                        : decoder->is_4_bit        ? (code[1] + 1U) / 2
                                                   : code[1];
        offset += 2 + length + length % 2;
        if (offset > file.size)
            return false;
        if (code[0])
            write_run(decoder, code + 1, 0, code[0]);
        else if (code[1] == END_OF_IMAGE)
            return true;
        else if (code[1] == END_OF_ROW)
            decoder->x = 0, decoder->y++;
        else if (code[1] == DELTA)
            decoder->x += code[2], decoder->y += code[3];
        else
            write_run(decoder, code + 2, 1, code[1]);
    }
    return decoder->y >= (size_t)decoder->image->height;
}

/* The palette lies between the header and the runs. Pixels that they skip have its first color. */
static bary_status read_pixels(bary_context *context, encoded_image file, bary_image *image) {
    rle_decoder decoder = {.image = image, .is_4_bit = file.bytes[BIT_COUNT_OFFSET] == 4};
    uint64_t entry = INFO_OFFSET + (uint64_t)read_uint32(file, INFO_OFFSET),
             data_offset = read_uint32(file, DATA_OFFSET);
    for (size_t i = 0;
         i < COUNT_OF(decoder.palette) && entry + 4 <= data_offset && data_offset <= file.size;
         i++, entry += 4)
        for (int k = 0; k < 3; k++)
            decoder.palette[i][k] = file.bytes[entry + 2 - k];
    image->pixels = malloc(get_image_size(image));
    if (!image->pixels)
        return FAIL_MEMORY(context);
    for (size_t i = 0; i < get_pixel_count(image); i++)
        memcpy((uint8_t *)image->pixels + 3 * i, decoder.palette[0], 3);
    return decode_runs(&decoder, file, (size_t)data_offset)
               ? BARY_OK
               : fail_image_decode(context, file, "the file is truncated");
}

bary_status bary_read_rle_bmp(bary_context *context, encoded_image file, bool decode,
                              bary_image *image) {
    if (decode)
        return read_pixels(context, file, image);
    image->width = (int32_t)read_uint32(file, WIDTH_OFFSET);
    image->height = (int32_t)read_uint32(file, HEIGHT_OFFSET);
    image->channels = 3;
    return BARY_OK;
}
