/* Looks up the materials that an OBJ file references in its MTL libraries. */
#include "io/formats/obj/mtl.h"

#include "base/scalar_math.h"
#include "io/model/assets.h"
#include "io/model/materials.h"
#include "io/util/source.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_WARNINGS = 100, MAX_PATH_BYTES = 4096 };

typedef struct material_reference {
    string_view name;
    int32_t index;
    bool is_defined;
} material_reference;

typedef struct mtl_reader {
    builder *model;
    dynamic_array references; /* sorted by name */
    dynamic_array transforms; /* of mtl_uv_transform, by material index */
    dynamic_array text;
    bool has_read_library, has_missing_library;
} mtl_reader;

static int compare_names(const void *a, const void *b) {
    string_view left = ((const material_reference *)a)->name;
    string_view right = ((const material_reference *)b)->name;
    int order = memcmp(left.start, right.start, min_size(left.length, right.length));
    return order ? order : (left.length > right.length) - (left.length < right.length);
}

static bool collect_references(mtl_reader *reader, const dynamic_array *names) {
    model_material default_material = make_default_material();
    for (size_t i = 0; i < names->count; i++) {
        const char *name = *(const char **)dynarray_get(names, i);
        material_reference reference = {{name, strlen(name)}, (int32_t)i, false};
        if (!bary_dynarray_append(&reader->references, &reference, 1))
            return false;
    }
    if (reader->references.items)
        qsort(reader->references.items, reader->references.count, sizeof(material_reference),
              compare_names);
    return bary_dynarray_pad(&reader->model->materials, &default_material, names->count) &&
           bary_dynarray_pad(&reader->transforms, &IDENTITY_UV_TRANSFORM, names->count);
}

/* Creates a default material for each name that has faces. A library may then define it. */
static bool assign_material_indices(mtl_reader *reader, const face_groups *materials) {
    builder *model = reader->model;
    face_groups merged = {materials->runs, materials->text, true};
    dynamic_array names = DYNARRAY_OF(const char *);
    int32_t *face_materials = calloc(get_built_face_count(model), sizeof *face_materials);
    bool ok =
        face_materials &&
        bary_index_face_groups(&merged, get_built_face_count(model), face_materials, &names) &&
        collect_references(reader, &names) && bary_use_material(model, 0, 0);
    for (size_t i = 0; ok && i < merged.runs.count; i++) {
        size_t face = ((const face_group_run *)dynarray_get(&merged.runs, i))->first_face;
        ok = face == get_built_face_count(model) ||
             bary_use_material(model, face, face_materials[face]);
    }
    free(face_materials);
    bary_dynarray_free(&names);
    return ok;
}

static bary_status define_material(mtl_reader *reader, material_reference *reference,
                                   const mtl_entry *entry, const char *library) {
    if (!reference || reference->is_defined)
        return BARY_OK;
    reference->is_defined = true;
    model_material *material = dynarray_get(&reader->model->materials, reference->index);
    return bary_convert_mtl(reader->model, entry, library, material,
                            dynarray_get(&reader->transforms, reference->index));
}

static material_reference *find_reference(const mtl_reader *reader, string_view name) {
    if (reader->references.count == 0)
        return NULL;
    return bsearch(&(material_reference){.name = name}, reader->references.items,
                   reader->references.count, sizeof(material_reference), compare_names);
}

/* A malformed statement is a warning, because the geometry does not depend on it. */
static bary_status warn_about_statement(builder *model, scanner *text, const char *library) {
    bary_status status = model->warnings.count < MAX_WARNINGS
                             ? bary_report_scan_error(model->context, text, library, 1)
                             : BARY_OK;
    text->status = BARY_OK;
    return bary_downgrade_to_warning(model, status);
}

static bary_status parse_library(mtl_reader *reader, scanner text, const char *library) {
    mtl_entry entry = DEFAULT_MTL_ENTRY;
    material_reference *current = NULL;
    for (; text.cursor < text.end; scan_next_line(&text)) {
        string_view keyword = bary_scan_token(&text);
        if (reader->model->options.on_reference)
            TRY(bary_record_asset(reader->model, bary_parse_mtl_file_name(keyword, text), library));
        if (equals_ignore_case(keyword, "newmtl")) {
            TRY(define_material(reader, current, &entry, library));
            current = find_reference(reader, bary_trim_mtl_name(bary_scan_rest_of_line(&text)));
            entry = DEFAULT_MTL_ENTRY;
        } else if (current ? !bary_parse_mtl_statement(&entry, keyword, &text)
                           : !bary_validate_mtl_keyword(keyword, &text)) {
            TRY(warn_about_statement(reader->model, &text, library));
        }
    }
    return define_material(reader, current, &entry, library);
}

static bary_status read_library(mtl_reader *reader, bary_source file) {
    bary_context *context = reader->model->context;
    dynamic_array decoded = DYNARRAY_OF(char);
    scanner text;
    bary_status status = bary_decode_utf16(context, &file, &decoded);
    if (status == BARY_OK)
        status = bary_downgrade_to_warning(reader->model, bary_trim_terminator(context, &file));
    if (status == BARY_OK)
        status = bary_report_source_error(
            context, &file, bary_source_scan(&file, 0, file.size, &reader->text, &text));
    bary_dynarray_free(&decoded);
    return status == BARY_OK ? parse_library(reader, text, file.name) : status;
}

static bary_status open_library(mtl_reader *reader, string_view name, const char *extension) {
    builder *model = reader->model;
    char path[MAX_PATH_BYTES];
    (void)snprintf(path, sizeof path, "%.*s%s", (int)min_size(name.length, sizeof path), name.start,
                   extension);
    bary_source file;
    size_t previous_file_count = model->files.count;
    TRY(bary_open_asset(model, path, NULL, &file));
    reader->has_read_library = true;
    bary_status status =
        model->files.count > previous_file_count ? read_library(reader, file) : BARY_OK;
    bary_close_asset(model, &file);
    return status;
}

/* Names may contain whitespace, so a name ends only at whitespace after its extension. */
static string_view parse_library_name(const char **line) {
    const char *start = *line + strspn(*line, " \t\"");
    const char *end = start;
    while (*end && *end != '"' &&
           !(is_blank(*end) && end - start > 4 &&
             equals_ignore_case((string_view){end - 4, 4}, ".mtl")))
        end++;
    *line = end;
    return (string_view){start, *start == '#' ? 0 : (size_t)(end - start)};
}

static bary_status read_libraries(mtl_reader *reader, const char *line) {
    for (string_view name; (name = parse_library_name(&line)).length > 0;) {
        bary_status status = open_library(reader, name, "");
        reader->has_missing_library |= status != BARY_OK;
        TRY(bary_downgrade_to_warning(reader->model, status));
    }
    return BARY_OK;
}

/* Tries the library with the model's base name: renaming both files leaves `mtllib` stale. */
static bary_status try_default_library(mtl_reader *reader) {
    const char *path = reader->model->name;
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *dot = strrchr(name, '.');
    bary_status status =
        dot ? open_library(reader, (string_view){name, dot - name}, ".mtl") : BARY_OK;
    return status == BARY_FILE_ERROR ? BARY_OK : bary_downgrade_to_warning(reader->model, status);
}

static bary_status warn_about_undefined_materials(const mtl_reader *reader) {
    size_t count = 0;
    for (size_t i = 0; i < reader->references.count; i++) {
        const material_reference *reference = dynarray_get(&reader->references, i);
        string_view name = reference->name;
        bool is_null_name = name.length == 0 || equals_ignore_case(name, "none") ||
                            equals_ignore_case(name, "(null)");
        if (!reference->is_defined && !is_null_name && count++ < MAX_WARNINGS)
            TRY(bary_warn(reader->model, "the material %s is not defined",
                          bary_quote_string(name).text));
    }
    if (count <= MAX_WARNINGS)
        return BARY_OK;
    return bary_warn(reader->model, "%zu more materials are not defined", count - MAX_WARNINGS);
}

static bary_status read_materials(mtl_reader *reader, const face_groups *materials,
                                  const face_groups *libraries) {
    builder *model = reader->model;
    if (materials->runs.count > 0)
        TRY(check_allocation(model, assign_material_indices(reader, materials)));
    const char *previous = "";
    for (size_t i = 0; i < libraries->runs.count; i++) {
        const face_group_run *run = dynarray_get(&libraries->runs, i);
        const char *line = dynarray_get(&libraries->text, run->name);
        if (strcmp(line, previous) != 0)
            TRY(read_libraries(reader, line));
        previous = line;
    }
    if (!reader->has_read_library && reader->references.count > 0)
        TRY(try_default_library(reader));
    if (reader->has_read_library ||
        !reader->has_missing_library) /* otherwise the missing library's warning suffices */
        TRY(warn_about_undefined_materials(reader));
    return check_allocation(model, bary_apply_mtl_uv_transforms(model, reader->transforms.items));
}

bary_status bary_read_obj_materials(builder *model, const face_groups *materials,
                                    const face_groups *libraries) {
    mtl_reader reader = {.model = model,
                         .references = DYNARRAY_OF(material_reference),
                         .transforms = DYNARRAY_OF(mtl_uv_transform),
                         .text = DYNARRAY_OF(char)};
    bary_status status = read_materials(&reader, materials, libraries);
    bary_dynarray_free(&reader.references);
    bary_dynarray_free(&reader.transforms);
    bary_dynarray_free(&reader.text);
    return status;
}
