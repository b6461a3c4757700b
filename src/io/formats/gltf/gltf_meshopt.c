/* Buffer views in EXT_meshopt_compression. meshoptimizer asserts the preconditions checked here. */
#include "io/formats/gltf/gltf.h"

#if defined(BARY_HAVE_CJSON) && defined(BARY_HAVE_MESHOPT)

#include <meshoptimizer.h>

typedef int decode_function(void *rows, size_t count, size_t stride,
                            const unsigned char *compressed, size_t size);
typedef void filter_function(void *rows, size_t count, size_t stride);

static decode_function *select_decoder(const char *mode, size_t count, size_t stride) {
    bool is_index_stride = stride == 2 || stride == 4;
    if (strcmp(mode, "ATTRIBUTES") == 0 && stride > 0 && stride <= 256 && stride % 4 == 0)
        return meshopt_decodeVertexBuffer;
    if (strcmp(mode, "TRIANGLES") == 0 && is_index_stride && count % 3 == 0)
        return meshopt_decodeIndexBuffer;
    return strcmp(mode, "INDICES") == 0 && is_index_stride ? meshopt_decodeIndexSequence : NULL;
}

static filter_function *select_filter(const char *name, size_t stride) {
    if (strcmp(name, "OCTAHEDRAL") == 0 && (stride == 4 || stride == 8))
        return meshopt_decodeFilterOct;
    if (strcmp(name, "QUATERNION") == 0 && stride == 8)
        return meshopt_decodeFilterQuat;
    return strcmp(name, "EXPONENTIAL") == 0 && stride % 4 == 0 ? meshopt_decodeFilterExp : NULL;
}

static bary_status fail_unsupported(gltf_object compression, const char *key, size_t count,
                                    size_t stride) {
    const char *name = get_string_or(compression, key, "");
    return FAIL_OBJECT(compression,
                       "meshopt's %s %s is unknown, or invalid for %zu elements of %zu bytes", key,
                       bary_quote_string(make_string_view(name)).text, count, stride);
}

bary_status bary_gltf_decode_meshopt(gltf_object compression, byte_span *bytes) {
    size_t count = REQUIRED, stride = REQUIRED;
    byte_span compressed;
    TRY(bary_gltf_read_size(compression, "count", &count));
    TRY(bary_gltf_read_size(compression, "byteStride", &stride));
    TRY(bary_gltf_get_buffer_range(compression, &compressed));
    decode_function *decode = select_decoder(get_string_or(compression, "mode", ""), count, stride);
    const char *filter_name = get_string_or(compression, "filter", "NONE");
    filter_function *apply_filter = select_filter(filter_name, stride);
    if (!decode || (!apply_filter && strcmp(filter_name, "NONE") != 0))
        return fail_unsupported(compression, decode ? "filter" : "mode", count, stride);
    unsigned char *rows;
    TRY(bary_scene_allocate(&compression.reader->contents, count, stride, (void *)&rows));
    if (decode(rows, count, stride, compressed.bytes, compressed.size) != 0)
        return FAIL_OBJECT(compression,
                           "its %s data is corrupt, or too new for this libmeshoptimizer",
                           compression.json->string);
    if (apply_filter)
        apply_filter(rows, count, stride);
    *bytes = (byte_span){rows, count * stride};
    return BARY_OK;
}

#elif defined(BARY_HAVE_CJSON)

bary_status bary_gltf_decode_meshopt(gltf_object compression, byte_span *bytes) {
    (void)bytes;
    return FAIL_OBJECT(compression,
                       "bary was built without meshoptimizer (the package libmeshoptimizer-dev), "
                       "so cannot read %s",
                       compression.json->string);
}

#endif
