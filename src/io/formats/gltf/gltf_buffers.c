/* Buffers, from the GLB, a data URI or another file, and views of them. */
#include "io/formats/gltf/gltf.h"
#include "io/model/assets.h"
#include "io/util/base64.h"
#include "io/util/uri.h"

#ifdef BARY_HAVE_CJSON

/* Trailing whitespace is removed. */
static bary_status decode_percent_escapes(gltf_object object, const char *text,
                                          byte_span *decoded) {
    const char *end = text + strlen(text);
    while (end > text && (unsigned char)end[-1] <= ' ')
        end--;
    unsigned char *bytes;
    size_t size = 0;
    TRY(ALLOCATE_ITEMS(object, bytes, (size_t)(end - text) + 1));
    while (text < end)
        bytes[size++] = decode_uri_byte(&text);
    *decoded = (byte_span){bytes, size};
    return BARY_OK;
}

static bary_status decode_base64(gltf_object object, byte_span text, byte_span *decoded) {
    unsigned char *bytes;
    TRY(ALLOCATE_ITEMS(object, bytes, get_base64_capacity(text.size)));
    size_t size = 0, valid_length = bary_decode_base64(text, bytes, &size);
    if (valid_length < text.size)
        return FAIL_OBJECT(object, "character %zu of its data URI is not base64", valid_length + 1);
    *decoded = (byte_span){bytes, size};
    return BARY_OK;
}

/* Advances `*uri` past leading whitespace. Returns the comma that ends a data URI's header, or NULL
 * for any other URI. */
static const char *find_data_separator(const char **uri) {
    *uri += strspn(*uri, " \t\r\n");
    return consume_prefix(&(string_view){*uri, strlen(*uri)}, "data:") ? strchr(*uri, ',') : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth */
bary_status bary_gltf_record_uris(gltf_object object) {
    for (const cJSON *item = object.json->child; item; item = item->next) {
        string_view key = make_string_view(item->string ? item->string : "");
        const char *uri = cJSON_GetStringValue(item);
        if (uri && (equals_ignore_case(key, "uri") || equals_ignore_case(key, "schemauri")) &&
            !find_data_separator(&uri)) {
            byte_span path;
            TRY(decode_percent_escapes(object, uri, &path));
            TRY(bary_record_asset(get_builder(object), make_string_view((const char *)path.bytes),
                                  NULL));
        }
        TRY(bary_gltf_record_uris(wrap_json(object, item)));
    }
    return BARY_OK;
}

bary_status bary_gltf_read_uri(gltf_object object, byte_span *data, const char **path) {
    const char *uri = get_string_or(object, "uri", NULL);
    *path = NULL;
    if (!uri)
        return FAIL_OBJECT(object, "\"uri\" is missing");
    const char *comma = find_data_separator(&uri);
    const char *content = comma ? comma + 1 : uri;
    *data = (byte_span){(const unsigned char *)content, strlen(content)};
    if (!comma || strchr(content, '%'))
        TRY(decode_percent_escapes(object, content, data));
    if (!comma)
        *path = (const char *)data->bytes;
    bool base64 =
        comma && comma - uri >= 7 && equals_ignore_case((string_view){comma - 7, 7}, ";base64");
    return base64 ? decode_base64(object, *data, data) : BARY_OK;
}

static bool is_glb_buffer(gltf_object object) {
    return !has_member(object, "uri") && object.reader->binary.bytes &&
           object.entry == object.reader->tables[BUFFERS];
}

static bary_status read_buffer(gltf_object object, void *result) {
    byte_span *bytes = result;
    if (is_glb_buffer(object)) {
        *bytes = object.reader->binary;
        return BARY_OK;
    }
    const char *path;
    bary_source asset;
    TRY(bary_gltf_read_uri(object, bytes, &path));
    if (!path)
        return BARY_OK;
    size_t previous_file_count = get_builder(object)->files.count;
    TRY(bary_open_asset(get_builder(object), path, NULL, &asset));
    object.reader->contents.input_bytes +=
        get_builder(object)->files.count > previous_file_count ? asset.size : 0;
    bary_status status = bary_scene_read(&object.reader->contents, &asset, bytes);
    bary_close_asset(get_builder(object), &asset);
    return status;
}

bary_status bary_gltf_get_buffer_range(gltf_object object, byte_span *bytes) {
    gltf_object buffer;
    const byte_span *buffer_bytes;
    size_t offset = 0, size = REQUIRED;
    TRY(bary_gltf_read_size(object, "byteOffset", &offset));
    TRY(bary_gltf_read_size(object, "byteLength", &size));
    TRY(resolve_reference(object, "buffer", BUFFERS, &buffer));
    TRY(READ_ONCE(buffer, read_buffer, buffer_bytes));
    if (offset + size > buffer_bytes->size)
        return FAIL_OBJECT(object, "ends at byte %zu, but its buffer is truncated at %zu",
                           offset + size, buffer_bytes->size);
    *bytes = (byte_span){buffer_bytes->bytes + offset, size};
    return BARY_OK;
}

/* A compressed view's own buffer is a placeholder, or holds the same bytes uncompressed. If it is
 * marked as a fallback, it is read only where the optional compressed data cannot be. */
static bary_status read_view(gltf_object object, void *bytes) {
    static const char *const names[] = {"EXT_meshopt_compression", "KHR_meshopt_compression"};
    for (int i = 0; i < 2; i++) {
        gltf_object compression = get_extension(object, names[i]), buffer;
        if (!compression.json)
            continue;
        TRY(resolve_reference(object, "buffer", BUFFERS, &buffer));
        if (has_member(buffer, "uri") && !has_member(get_extension(buffer, names[i]), "fallback"))
            continue;
        bary_status status = bary_gltf_decode_meshopt(compression, bytes);
        bool has_fallback = !object.reader->requires_meshopt &&
                            (has_member(buffer, "uri") || is_glb_buffer(buffer));
        if (!has_fallback || (status != BARY_FORMAT_ERROR && status != BARY_FILE_ERROR))
            return status;
    }
    return bary_gltf_get_buffer_range(object, bytes);
}

bary_status bary_gltf_get_view(gltf_object object, byte_span *bytes, size_t *stride) {
    gltf_object view;
    *stride = 0;
    TRY(resolve_reference(object, "bufferView", BUFFER_VIEWS, &view));
    TRY(bary_gltf_read_size(view, "byteStride", stride));
    const byte_span *parsed;
    TRY(READ_ONCE(view, read_view, parsed));
    *bytes = *parsed;
    return BARY_OK;
}

#endif
