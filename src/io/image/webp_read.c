/* Reading WebP, lossy and lossless, through libwebp. */
#include "io/image/decode.h"

#ifdef BARY_HAVE_WEBP

#include <webp/decode.h>

static bary_status convert_status(bary_context *context, encoded_image file, VP8StatusCode code) {
    if (code == VP8_STATUS_OK)
        return BARY_OK;
    if (code == VP8_STATUS_OUT_OF_MEMORY)
        return FAIL_MEMORY(context);
    return fail_image_decode(context, file,
                             code == VP8_STATUS_NOT_ENOUGH_DATA ? "the WebP data is truncated"
                                                                : "the WebP data is invalid");
}

bary_status bary_read_webp(bary_context *context, encoded_image file, bool decode,
                           bary_image *image) {
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return fail_image_decode(context, file, "libwebp has an incompatible version");
    TRY(convert_status(context, file, WebPGetFeatures(file.bytes, file.size, &config.input)));
    if (config.input.has_animation)
        return fail_image_decode(context, file, "animated WebP is not supported");
    image->width = config.input.width;
    image->height = config.input.height;
    image->channels = config.input.has_alpha ? 4 : 3;
    if (!decode)
        return BARY_OK;
    image->pixels = bary_allocate(get_image_size(image), 1);
    if (!image->pixels)
        return FAIL_MEMORY(context);
    config.output.colorspace = config.input.has_alpha ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA =
        (WebPRGBABuffer){image->pixels, image->width * image->channels, get_image_size(image)};
    return convert_status(context, file, WebPDecode(file.bytes, file.size, &config));
}

#endif
