/* Reading JPEG, through libjpeg-turbo. */
#include "io/image/decode.h"

#ifdef BARY_HAVE_JPEG

#include <stdlib.h>
#include <string.h>
#include <turbojpeg.h>

enum { FIRST_FRAME = 0xc0, FIRST_RESTART = 0xd0, END_OF_IMAGE = 0xd9, MARKER = 0xff };

static bool is_end_marker(int code) {
    return code == END_OF_IMAGE;
}

/* SOF0 to SOF15. The other three codes in their range are DHT, JPG and DAC. */
static bool is_frame_marker(int code) {
    return (code & 0xf0) == FIRST_FRAME && (code == FIRST_FRAME || code % 4 != 0);
}

/* Returns the offset of the first marker that `matches`, or 0. It steps over each segment, which
 * may hold a whole thumbnail. */
static size_t find_marker(encoded_image file, bool (*matches)(int code)) {
    const uint8_t *bytes = file.bytes;
    for (size_t offset = 2; offset + 1 < file.size; offset++) {
        int code = bytes[offset] == MARKER ? bytes[offset + 1] : 0;
        if (matches(code))
            return offset;
        bool has_length =
            code >= FIRST_FRAME && code != MARKER && (code < FIRST_RESTART || code > END_OF_IMAGE);
        if (has_length && offset + 3 < file.size)
            offset += 1 + (size_t)(bytes[offset + 2] << 8 | bytes[offset + 3]);
    }
    return 0;
}

/* Returns 1 for gray, 4 for CMYK or YCCK, and otherwise 3. */
static int get_channel_count(encoded_image file) {
    enum { COMPONENT_COUNT_OFFSET = 9 };
    size_t offset = find_marker(file, is_frame_marker) + COMPONENT_COUNT_OFFSET;
    int component_count = offset < file.size ? file.bytes[offset] : 0;
    return component_count == 1 || component_count == 4 ? component_count : 3;
}

static bool indicates_data_loss(const char *warning) {
    return strstr(warning, "remature") || strstr(warning, "data: bad ") ||
           strstr(warning, "instead of RST");
}

/* Many usable files cause a warning, for stray bytes or an unusual marker. Data loss is an error.
 */
static bary_status convert_status(bary_context *context, encoded_image file, tjhandle decoder,
                                  int result) {
    if (result == 0)
        return BARY_OK;
    const char *message = tjGetErrorStr2(decoder);
    if (strstr(message, "emory"))
        return FAIL_MEMORY(context);
    if (tjGetErrorCode(decoder) != TJERR_WARNING || indicates_data_loss(message))
        return fail_image_decode(context, file, message);
    /* Only the first warning is reported, so a harmless one may hide truncation. */
    return find_marker(file, is_end_marker)
               ? BARY_OK
               : fail_image_decode(context, file, "the file is truncated");
}

/* Files store CMYK inverted, following Photoshop, so 255 means no ink. */
static void convert_cmyk_to_rgb(bary_image *image) {
    uint8_t *bytes = image->pixels;
    for (size_t i = 0; i < get_pixel_count(image); i++) {
        int inverted_black = bytes[4 * i + 3];
        for (size_t k = 0; k < 3; k++)
            bytes[3 * i + k] = (uint8_t)((bytes[4 * i + k] * inverted_black + 127) / 255);
    }
    image->channels = 3;
}

static bary_status read_pixels(bary_context *context, encoded_image file, tjhandle decoder,
                               bary_image *image) {
    int layout = image->channels == 1 ? TJPF_GRAY : image->channels == 4 ? TJPF_CMYK : TJPF_RGB;
    image->pixels = calloc(get_image_size(image), 1);
    if (!image->pixels)
        return FAIL_MEMORY(context);
    /* The accurate DCT is bit-identical on every instruction set. */
    int result = tjDecompress2(decoder, file.bytes, file.size, image->pixels, image->width, 0,
                               image->height, layout, TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS);
    TRY(convert_status(context, file, decoder, result));
    if (layout == TJPF_CMYK)
        convert_cmyk_to_rgb(image);
    return BARY_OK;
}

bary_status bary_read_jpeg(bary_context *context, encoded_image file, bool decode,
                           bary_image *image) {
    tjhandle decoder = tjInitDecompress();
    if (!decoder)
        return FAIL_MEMORY(context);
    int sampling, color_space;
    int result = tjDecompressHeader3(decoder, file.bytes, file.size, &image->width, &image->height,
                                     &sampling, &color_space);
    /* For sampling factors that it has no name for, but can decode, it sets the size and then
     * fails. libjpeg-turbo 3 leaves `color_space` unset. */
    bary_status status =
        image->width > 0 ? BARY_OK : convert_status(context, file, decoder, result);
    image->channels = get_channel_count(file);
    if (status == BARY_OK && decode)
        status = read_pixels(context, file, decoder, image);
    (void)tjDestroy(decoder);
    return status;
}

#endif
