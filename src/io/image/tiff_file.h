/* A libtiff handle on an image in memory. libtiff prints nothing through it. */
#ifndef BARY_IO_IMAGE_TIFF_FILE_H
#define BARY_IO_IMAGE_TIFF_FILE_H

#include "io/image/decode.h"

#ifdef BARY_HAVE_TIFF

#include <tiffio.h>

#define FOR_EACH_TIFF_FUNCTION(X)                                                                  \
    X(TIFFOpenOptionsAlloc)                                                                        \
    X(TIFFOpenOptionsFree)                                                                         \
    X(TIFFOpenOptionsSetErrorHandlerExtR)                                                          \
    X(TIFFOpenOptionsSetWarningHandlerExtR)                                                        \
    X(TIFFClientOpenExt)                                                                           \
    X(TIFFClose)                                                                                   \
    X(TIFFGetFieldDefaulted)                                                                       \
    X(TIFFIsTiled)                                                                                 \
    X(TIFFReadEncodedStrip)                                                                        \
    X(TIFFReadEncodedTile)                                                                         \
    X(TIFFReadRGBAImageOriented)

typedef struct tiff_file {
#define DECLARE_FUNCTION(name) __typeof__(name) *(name);
    FOR_EACH_TIFF_FUNCTION(DECLARE_FUNCTION)
    TIFF *handle;
    bary_context *context;
    encoded_image file;
    uint64_t offset;
    bool out_of_memory;
    char error[200]; /* libtiff's latest */
} tiff_file;

/* After success, `tiff` must not move until it is closed with TIFFClose. */
bary_status bary_open_tiff(bary_context *context, encoded_image file, tiff_file *tiff);

/* Returns the status for a libtiff call that failed. */
bary_status bary_report_tiff_error(const tiff_file *tiff);

#endif
#endif
