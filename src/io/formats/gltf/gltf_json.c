/* Access to glTF's JSON objects and their members. */
#include "io/formats/gltf/gltf.h"
#include "io/formats/readers.h"

#ifdef BARY_HAVE_CJSON

static const char *const table_names[TABLE_COUNT] = {
    "accessors", "buffers",  "bufferViews", "images", "materials", "meshes",
    "nodes",     "samplers", "scenes",      "skins",  "textures"};

void bary_gltf_prefix_error(gltf_object object) {
    const builder *model = get_builder(object);
    const char *cause = bary_error(model->context);
    if (object.entry)
        bary_set_error(model->context, "%s: %s[%td]: %s", model->name,
                       table_names[object.entry->kind],
                       object.entry - object.reader->tables[object.entry->kind], cause);
    else
        bary_set_error(model->context, "%s: %s", model->name, cause);
}

bary_status bary_gltf_get_array(gltf_object object, const char *key, const cJSON **first) {
    const cJSON *member = get_member(object, key).json;
    *first = member ? member->child : NULL;
    return !member || cJSON_IsArray(member)
               ? BARY_OK
               : FAIL_OBJECT(object, "\"%s\" must be a JSON array", key);
}

bary_status bary_gltf_index_tables(gltf_object root) {
    gltf_reader *reader = root.reader;
    for (table_kind kind = 0; kind < TABLE_COUNT; kind++) {
        const cJSON *item;
        TRY(bary_gltf_get_array(root, table_names[kind], &item));
        size_t count = (size_t)cJSON_GetArraySize(get_member(root, table_names[kind]).json);
        TRY(ALLOCATE_ITEMS(root, reader->tables[kind], count));
        for (; item; item = item->next) {
            table_entry *entry = &reader->tables[kind][reader->counts[kind]++];
            *entry = (table_entry){.json = item, .kind = kind};
            if (!cJSON_IsObject(item))
                return FAIL_OBJECT(((gltf_object){item, reader, entry}), "must be a JSON object");
        }
    }
    return BARY_OK;
}

static bary_status read_size(gltf_object object, const char *key, const cJSON *member,
                             size_t *value) {
    if (!member)
        return FAIL_OBJECT(object, "\"%s\" is missing", key);
    if (!cJSON_IsNumber(member))
        return FAIL_OBJECT(object, "\"%s\" must be a number", key);
    if (!is_index(member->valuedouble, SIZE_MAX / 4))
        return FAIL_OBJECT(object, "\"%s\" must be a non-negative integer, not %.15g", key,
                           member->valuedouble);
    *value = (size_t)member->valuedouble;
    return BARY_OK;
}

bary_status bary_gltf_read_size(gltf_object object, const char *key, size_t *value) {
    const cJSON *member = get_member(object, key).json;
    return member || *value == REQUIRED ? read_size(object, key, member, value) : BARY_OK;
}

bary_status bary_gltf_read_numbers(gltf_object object, const char *key, int count,
                                   double *numbers) {
    const cJSON *member = get_member(object, key).json;
    if (!member)
        return BARY_OK;
    if (count == 1 && !cJSON_IsNumber(member))
        return FAIL_OBJECT(object, "\"%s\" must be a number", key);
    if (count == 1)
        *numbers = member->valuedouble;
    else if (!bary_json_read_numbers(member, count, numbers))
        return FAIL_OBJECT(object, "\"%s\" must be a JSON array of %d numbers", key, count);
    for (int k = 0; k < count; k++)
        if (!isfinite(numbers[k]))
            return FAIL_OBJECT(object, "\"%s\" is too large", key);
    return BARY_OK;
}

bary_status bary_gltf_resolve_index(gltf_object object, const char *key, const cJSON *index,
                                    table_kind kind, gltf_object *target) {
    size_t entry_index;
    TRY(read_size(object, key, index, &entry_index));
    if (entry_index >= object.reader->counts[kind])
        return FAIL_OBJECT(object, "\"%s\" references %s[%zu], but the file has %zu", key,
                           table_names[kind], entry_index, object.reader->counts[kind]);
    *target = get_table_object(object.reader, kind, entry_index);
    return BARY_OK;
}

bary_status bary_gltf_read_once(gltf_object object, object_reader *read, size_t size,
                                void *pointer) {
    if (!object.entry->parsed) {
        void *parsed;
        TRY(bary_scene_allocate(&object.reader->contents, 1, size, (void *)&parsed));
        TRY(read(object, parsed));
        object.entry->parsed = parsed;
    }
    memcpy(pointer, (const void *)&object.entry->parsed, sizeof object.entry->parsed);
    return BARY_OK;
}

#endif
