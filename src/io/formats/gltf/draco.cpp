#include "io/formats/gltf/draco.h"

#include <draco/compression/decode.h>
#include <draco/compression/point_cloud/point_cloud_decoder.h>
#include <draco/core/varint_decoding.h>
#include <draco/metadata/metadata_decoder.h>

#include <cstdio>

struct draco_storage {
    draco::Mesh mesh;
};

static bary_status fail_decode(draco_mesh *mesh, const char *error_message) {
    (void)std::snprintf(mesh->error_message, sizeof mesh->error_message, "%s", error_message);
    return BARY_FORMAT_ERROR;
}

static uint32_t decode_count(draco::DecoderBuffer *buffer, bool is_varint) {
    uint32_t count = 0;
    return (is_varint ? draco::DecodeVarint(&count, buffer) : buffer->Decode(&count)) ? count : 0;
}

size_t bary_draco_get_max_count(const unsigned char *bytes, size_t size) try {
    draco::DecoderBuffer buffer;
    draco::DracoHeader header;
    draco::GeometryMetadata metadata;
    buffer.Init(reinterpret_cast<const char *>(bytes), size);
    if (!draco::PointCloudDecoder::DecodeHeader(&buffer, &header).ok())
        return 0;
    int version = 10 * header.version_major + header.version_minor;
    if (version >= 13 && header.flags & METADATA_FLAG_MASK &&
        !draco::MetadataDecoder().DecodeGeometryMetadata(&buffer, &metadata))
        return 0;
    bool edgebreaker = header.encoder_method == draco::MESH_EDGEBREAKER_ENCODING;
    bool is_varint = version >= (edgebreaker ? 20 : 22);
    buffer.Advance(edgebreaker); /* the traversal type */
    uint32_t max_count = 0;
    for (int k = 0; k < (edgebreaker && version < 22 ? 3 : 2); k++)
        max_count = std::max(max_count, decode_count(&buffer, is_varint));
    return max_count;
} catch (const std::exception &) {
    return 0;
}

bary_status bary_draco_decode(const unsigned char *bytes, size_t size, draco_mesh *mesh) try {
    *mesh = {};
    mesh->storage = new draco_storage;
    draco::Mesh *decoded = &mesh->storage->mesh;
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char *>(bytes), size);
    const draco::Status status = draco::Decoder().DecodeBufferToGeometry(&buffer, decoded);
    mesh->point_count = decoded->num_points();
    mesh->face_count = decoded->num_faces();
    return status.ok() ? BARY_OK : fail_decode(mesh, status.error_msg());
} catch (const std::bad_alloc &) {
    return BARY_OUT_OF_MEMORY;
} catch (const std::exception &error) {
    return fail_decode(mesh, error.what());
}

void bary_draco_free(draco_mesh *mesh) {
    delete mesh->storage;
}

void bary_draco_copy_faces(const draco_mesh *mesh, uint32_t *corners) {
    for (uint32_t face = 0; face < mesh->face_count; face++)
        for (const draco::PointIndex &point : mesh->storage->mesh.face(draco::FaceIndex(face)))
            *corners++ = point.value();
}

static bool find_type(draco::DataType stored, bary_type *type) {
    static const std::pair<draco::DataType, bary_type> types[] = {
        {draco::DT_FLOAT32, BARY_FLOAT32}, {draco::DT_INT8, BARY_INT8},
        {draco::DT_UINT8, BARY_UINT8},     {draco::DT_INT16, BARY_INT16},
        {draco::DT_UINT16, BARY_UINT16},   {draco::DT_UINT32, BARY_UINT32}};
    for (const auto &pair : types) {
        *type = pair.second;
        if (stored == pair.first)
            return true;
    }
    return false;
}

bool bary_draco_get_attribute(const draco_mesh *mesh, size_t id, bary_array *values,
                              uint32_t *rows) {
    const draco::PointAttribute *attribute = mesh->storage->mesh.GetAttributeByUniqueId(id);
    if (!attribute || attribute->size() == 0 || !find_type(attribute->data_type(), &values->type))
        return false;
    if (!attribute->is_mapping_identity() && attribute->indices_map_size() < mesh->point_count)
        return false;
    values->data = attribute->GetAddress(draco::AttributeValueIndex(0));
    values->count = attribute->size();
    values->width = attribute->num_components();
    values->stride = attribute->byte_stride();
    for (uint32_t point = 0; point < mesh->point_count; point++) {
        rows[point] = attribute->mapped_index(draco::PointIndex(point)).value();
        if (rows[point] >= values->count)
            return false;
    }
    return true;
}
