/* glTF 2.0, as JSON or in a GLB container. */
#include "io/formats/gltf/gltf.h"

#include "base/scalar_math.h"
#include "io/formats/readers.h"

static bool has_glb_magic(const void *bytes, size_t size) {
    return size >= 4 && memcmp(bytes, "glTF", 4) == 0;
}

bool bary_is_glb(scanner start, size_t size) {
    (void)size;
    return has_glb_magic(start.cursor, (size_t)(start.end - start.cursor));
}

/* Members may be in any order, so no single key is guaranteed to be near the start. */
bool bary_is_gltf(scanner start, size_t size) {
    static const char *const keys[] = {"\"asset\"", "\"accessors\"", "\"bufferViews\"",
                                       "\"buffers\"", "\"nodes\""};
    (void)size;
    const char *first = start.cursor + strspn(start.cursor, "\xef\xbb\xbf \t\r\n");
    for (size_t i = 0; *first == '{' && i < COUNT_OF(keys); i++)
        if (strstr(first, keys[i]))
            return true;
    return false;
}

#ifdef BARY_HAVE_CJSON

enum { GLB_HEADER_BYTES = 12, CHUNK_HEADER_BYTES = 8, MAX_KEYS = 256 };

static size_t load_uint32(byte_span bytes, size_t offset) {
    return load_little_endian_32(bytes.bytes + offset);
}

/* Finds the first JSON chunk and the first binary one. Other chunks are for extensions. */
static bary_status split_glb(builder *model, byte_span file_bytes, byte_span *text,
                             byte_span *binary) {
    if (file_bytes.size < GLB_HEADER_BYTES)
        return FAIL_FORMAT(model, "the file is truncated within its header");
    if (load_uint32(file_bytes, 4) != 2)
        return FAIL_FORMAT(model, "GLB version %zu is not supported; expected 2",
                           load_uint32(file_bytes, 4));
    size_t end = load_uint32(file_bytes, 8);
    if (end > file_bytes.size)
        return FAIL_FORMAT(model, "the file is truncated: it has %zu of its %zu bytes",
                           file_bytes.size, end);
    *text = (byte_span){0};
    for (size_t offset = GLB_HEADER_BYTES;
         offset + CHUNK_HEADER_BYTES <= end && !(text->bytes && binary->bytes);) {
        byte_span chunk = {file_bytes.bytes + offset + CHUNK_HEADER_BYTES,
                           load_uint32(file_bytes, offset)};
        if (chunk.size > file_bytes.size - offset - CHUNK_HEADER_BYTES)
            return FAIL_FORMAT(model,
                               "byte %zu: a chunk of %zu bytes extends beyond the end of the file",
                               offset, chunk.size);
        if (!text->bytes && memcmp(chunk.bytes - 4, "JSON", 4) == 0)
            *text = chunk;
        if (!binary->bytes && memcmp(chunk.bytes - 4, "BIN", 4) == 0)
            *binary = chunk;
        offset += CHUNK_HEADER_BYTES + chunk.size;
    }
    /* Some exporters pad the JSON with zeros instead of spaces. */
    while (text->size > 0 && text->bytes[text->size - 1] == 0)
        text->size--;
    return text->size > 0 ? BARY_OK : FAIL_FORMAT(model, "has no JSON chunk");
}

static bary_status validate_version(gltf_object root) {
    gltf_object asset = get_member(root, "asset");
    if (!asset.json)
        return FAIL_OBJECT(root, "is JSON, but not glTF: it has no \"asset\"");
    const char *version = get_string_or(asset, "version", "2.0");
    if (version[0] != '2' || is_digit(version[1]))
        return FAIL_OBJECT(root, "glTF version %s is not supported; expected 2",
                           bary_quote_string(make_string_view(version)).text);
    const char *min_version = get_string_or(asset, "minVersion", "2.0");
    if (strcmp(min_version, "2.0") != 0)
        return FAIL_OBJECT(root, "requires glTF %s (\"minVersion\"); bary reads 2.0",
                           bary_quote_string(make_string_view(min_version)).text);
    return BARY_OK;
}

/* Member lookup is linear in the object's key count, and is repeated for each instance. Objects
 * that are never searched are exempt from the limit. */
/* NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth */
static bary_status validate_key_counts(gltf_object object) {
    bool is_object = cJSON_IsObject(object.json);
    bool is_extension_map = object.json->string && strcmp(object.json->string, "extensions") == 0;
    if (is_object && cJSON_GetArraySize(object.json) > MAX_KEYS)
        return FAIL_OBJECT_STATUS(object, BARY_LIMIT_EXCEEDED,
                                  "the key count of an object exceeds the limit of %d", MAX_KEYS);
    for (const cJSON *item = object.json->child; item; item = item->next)
        if (!is_object || (is_extension_map ? bary_gltf_implements_extension(item->string)
                                            : strcmp(item->string, "extras") != 0))
            TRY(validate_key_counts(wrap_json(object, item)));
    return BARY_OK;
}

static bary_status read_document(gltf_reader *reader, json_file *document, byte_span file_bytes) {
    byte_span text = file_bytes;
    if (has_glb_magic(file_bytes.bytes, file_bytes.size))
        TRY(split_glb(reader->contents.model, file_bytes, &text, &reader->binary));
    TRY(bary_json_parse(document, (const char *)text.bytes, text.size));
    gltf_object root = {document->root, reader, NULL};
    if (get_builder(root)->options.on_reference)
        TRY(bary_gltf_record_uris(root));
    TRY(validate_version(root));
    TRY(bary_gltf_validate_extensions(root));
    TRY(validate_key_counts(root));
    TRY(bary_gltf_index_tables(root));
    return bary_gltf_read_scene(root);
}

bary_status bary_read_gltf(builder *model, const bary_source *source) {
    gltf_reader reader = {.contents = bary_init_scene(model),
                          .vertex_remap = DYNARRAY_OF(uint32_t)};
    json_file document = {model->context, model->name, NULL};
    byte_span file_bytes;
    reader.contents.input_bytes = source->size;
    bary_status status = bary_scene_read(&reader.contents, source, &file_bytes);
    if (status == BARY_OK)
        status = read_document(&reader, &document, file_bytes);
    cJSON_Delete(document.root);
    bary_dynarray_free(&reader.vertex_remap);
    bary_free_scene(&reader.contents);
    return status;
}

#else

bary_status bary_read_gltf(builder *model, const bary_source *source) {
    return FAIL_WITHOUT_JSON(model->context, source->name);
}

#endif
