/* FBX's textures: their images, embedded or in files, and their UV mappings. */
#include "io/formats/fbx/fbx.h"
#include "io/model/assets.h"
#include "io/model/materials.h"
#include "io/util/base64.h"

static const char *const file_name_records[] = {"RelativeFilename", "FileName", "Filename"};
enum { FILE_NAME_RECORD_COUNT = 3 };

static string_view get_file_name(const fbx_reader *reader, const fbx_object *object) {
    string_view name = make_string_view("");
    for (int i = 0; object && i < FILE_NAME_RECORD_COUNT && name.length == 0; i++)
        name = bary_get_fbx_string(&reader->document, object->record, file_name_records[i]);
    return name;
}

static bool has_content(const fbx_reader *reader, const fbx_object *video) {
    return video && bary_get_fbx_string(&reader->document, video->record, "Content").length > 0;
}

/* Points `*entry` at the object index of the embedded image with this name, or at NO_INDEX. */
static bary_status find_embedded_entry(fbx_reader *reader, string_view name, int32_t **entry) {
    const char *key;
    TRY(bary_copy_fbx_string(reader, name, &key));
    *entry = bary_dictionary_find_or_insert(&reader->embedded_images, key);
    return check_allocation(reader->contents.model, *entry != NULL);
}

/* Exporters embed a file once, however many videos name it. */
bary_status bary_index_fbx_images(fbx_reader *reader) {
    for (size_t i = 0; i < reader->object_count; i++) {
        const fbx_object *object = &reader->objects[i];
        if (object->kind != FBX_TEXTURE && object->kind != FBX_VIDEO)
            continue;
        for (int k = 0; k < FILE_NAME_RECORD_COUNT; k++) {
            string_view name =
                bary_get_fbx_string(&reader->document, object->record, file_name_records[k]);
            if (name.length > 0)
                TRY(bary_record_asset(reader->contents.model, name, NULL));
        }
        if (object->kind == FBX_VIDEO && has_content(reader, object)) {
            int32_t *entry;
            TRY(find_embedded_entry(reader, get_file_name(reader, object), &entry));
            *entry = (int32_t)i;
        }
    }
    return BARY_OK;
}

/* In text, the content is base64 in one or more strings. */
static bary_status decode_content(fbx_reader *reader, const fbx_record *content,
                                  string_view *bytes) {
    const fbx_document *document = &reader->document;
    *bytes = bary_get_fbx_value(document, content, 0).bytes;
    if (document->binary)
        return BARY_OK;
    size_t capacity = 0, size = 0;
    for (size_t i = 0; i < content->value_count; i++)
        capacity += get_base64_capacity(bary_get_fbx_value(document, content, i).bytes.length);
    unsigned char *decoded;
    TRY(SCENE_ALLOCATE(&reader->contents, decoded, capacity));
    for (size_t i = 0; i < content->value_count; i++) {
        string_view text = bary_get_fbx_value(document, content, i).bytes;
        if (bary_decode_base64((byte_span){(const unsigned char *)text.start, text.length}, decoded,
                               &size) < text.length)
            return FAIL_FBX(document, text.start, "an embedded image is not valid base64");
    }
    *bytes = (string_view){(const char *)decoded, size};
    return BARY_OK;
}

static bary_status add_embedded_image(fbx_reader *reader, fbx_object *video, const char *name,
                                      int32_t *image) {
    if (!video->converted) {
        string_view bytes;
        TRY(decode_content(reader, bary_find_fbx_record(video->record, "Content"), &bytes));
        TRY(bary_add_image_bytes(reader->contents.model, name, bytes.start, bytes.length, image));
        video->converted = image;
    }
    *image = *(const int32_t *)video->converted;
    return BARY_OK;
}

/* `*image` must last as long as the scene. */
static bary_status add_image(fbx_reader *reader, const fbx_object *texture, int32_t *image) {
    builder *model = reader->contents.model;
    fbx_object *video = bary_find_fbx_child(texture, FBX_VIDEO);
    string_view name = get_file_name(reader, texture);
    name = name.length > 0 ? name : get_file_name(reader, video);
    const char *path;
    int32_t *entry;
    TRY(bary_copy_fbx_string(reader, name, &path));
    TRY(find_embedded_entry(reader, name, &entry));
    if (!has_content(reader, video))
        video = *entry != NO_INDEX && name.length > 0 ? &reader->objects[*entry] : NULL;
    if (video)
        return bary_downgrade_to_warning(model, add_embedded_image(reader, video, path, image));
    return name.length > 0 ? bary_add_image_file(model, path, NULL, image) : BARY_OK;
}

/* A texture scales and then rotates the UVs, each about its own pivot, and then translates them.
 * Older exporters write only the ModelUV records. */
static uv_map read_uv_transform(fbx_reader *reader, const fbx_object *object) {
    fbx_document *document = &reader->document;
    const vec3 zero = {0, 0, 0};
    double offset[3] = {0, 0, 0}, scale[3] = {1, 1, 1};
    bary_read_fbx_numbers(document, bary_find_fbx_record(object->record, "ModelUVTranslation"), 0,
                          2, offset);
    bary_read_fbx_numbers(document, bary_find_fbx_record(object->record, "ModelUVScaling"), 0, 2,
                          scale);
    bary_read_fbx_numbers(document, bary_find_fbx_property(document, object->record, "Translation"),
                          FBX_PROPERTY_VALUE, 3, offset);
    bary_read_fbx_numbers(document, bary_find_fbx_property(document, object->record, "Scaling"),
                          FBX_PROPERTY_VALUE, 3, scale);
    double degrees = bary_get_fbx_vector(reader, object, "Rotation", zero).z;
    vec3 scaling_pivot = bary_get_fbx_vector(reader, object, "TextureScalingPivot", zero);
    vec3 rotation_pivot = bary_get_fbx_vector(reader, object, "TextureRotationPivot", zero);
    affine scaling =
        affine_about_pivot(affine_from_scale((vec3){scale[0], scale[1], 1}), scaling_pivot);
    affine rotation =
        affine_about_pivot(affine_from_axis_angle((vec3){0, 0, 1}, degrees), rotation_pivot);
    affine m = affine_compose(&rotation, &scaling);
    if (bary_get_fbx_scalar(reader, object, "UVSwap", 0) != 0)
        m = (affine){m.y, m.x, m.z, m.origin};
    return (uv_map){{m.x.x, m.y.x, m.origin.x + offset[0]}, {m.x.y, m.y.y, m.origin.y + offset[1]}};
}

static bary_wrap read_wrap_mode(fbx_reader *reader, const fbx_object *object, const char *name) {
    return bary_get_fbx_scalar(reader, object, name, 0) == 1 ? BARY_WRAP_CLAMP : BARY_WRAP_REPEAT;
}

bary_status bary_read_fbx_texture(fbx_reader *reader, fbx_object *object) {
    fbx_texture *texture;
    TRY(SCENE_ALLOCATE(&reader->contents, texture, 1));
    const fbx_record *set = bary_find_fbx_property(&reader->document, object->record, "UVSet");
    *texture = (fbx_texture){
        .image = NO_INDEX,
        .uv_set_name = bary_get_fbx_value(&reader->document, set, FBX_PROPERTY_VALUE).bytes,
        .uv_transform = read_uv_transform(reader, object),
        .wrap_u = read_wrap_mode(reader, object, "WrapModeU"),
        .wrap_v = read_wrap_mode(reader, object, "WrapModeV")};
    object->converted = texture;
    TRY(reader->document.value_error);
    return add_image(reader, object, &texture->image);
}
