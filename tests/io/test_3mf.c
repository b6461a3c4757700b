/* 3MF packages, built in memory as ZIP archives without compression. */
#include "io/loading.h"
#include "support/faults.h"

#define MODEL(attributes, resources, items)                                                        \
    "<?xml version=\"1.0\"?>\n<model unit=\"inch\" "                                               \
    "xmlns:p=\"http://schemas.microsoft.com/3dmanufacturing/production/2015/06\" " attributes      \
    ">\n<resources>" resources "</resources><build>" items "</build></model>"
#define MESH(triangles)                                                                            \
    "<mesh><vertices>\n<vertex x=\"0\" y=\"0\" z=\"0\"/>\n<vertex x=\"1\" y=\"0\" z=\"0\"/>\n"     \
    "<vertex x=\"0\" y=\"1\" z=\"1\"/>\n</vertices><triangles>" triangles "</triangles></mesh>"
#define FACE(attributes) "<triangle v1=\"0\" v2=\"1\" v3=\"2\" " attributes "/>"
#define OBJECT(id, contents) "<object id=\"" #id "\">" contents "</object>"
#define COMPONENT_REFERENCE(id) "<components><component objectid=\"" #id "\"/></components>"
#define ITEM(id) "<item objectid=\"" #id "\"/>"

typedef struct zip_entry {
    const char *name, *bytes;
    size_t size; /* 0 for text */
} zip_entry;

static void write_integer(FILE *stream, uint64_t number, int size) {
    for (int k = 0; k < size; k++, number >>= 8)
        fputc((int)(number & 255), stream);
}

/* Writes the fields that the local and the central header share. */
static void write_header_fields(FILE *stream, zip_entry file) {
    uint32_t crc = ~0U;
    for (size_t bit = 0; bit < 8 * file.size; bit++)
        crc = crc >> 1 ^ ((crc ^ (uint8_t)file.bytes[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
    write_integer(stream, 10, 10);
    write_integer(stream, ~crc, 4);
    write_integer(stream, file.size << 32 | file.size, 8);
    write_integer(stream, strlen(file.name), 4);
}

static void write_zip(FILE *stream, zip_entry *files, size_t count) {
    long offsets[8];
    for (size_t i = 0; i < count; i++) {
        files[i].size = files[i].size ? files[i].size : strlen(files[i].bytes);
        offsets[i] = ftell(stream);
        fputs("PK\3\4", stream);
        write_header_fields(stream, files[i]);
        fputs(files[i].name, stream);
        fwrite(files[i].bytes, 1, files[i].size, stream);
    }
    long directory_offset = ftell(stream);
    for (size_t i = 0; i < count; i++) {
        fputs("PK\1\2\12\3", stream);
        write_header_fields(stream, files[i]);
        write_integer(stream, 0, 10);
        write_integer(stream, offsets[i], 4);
        fputs(files[i].name, stream);
    }
    long size = ftell(stream) - directory_offset;
    write_integer(stream, 0x06054b50, 8);
    write_integer(stream, count << 16 | count, 4);
    write_integer(stream, size, 4);
    write_integer(stream, directory_offset, 6);
}

static bary_status load_entries(zip_entry *files, size_t count) {
    memory_file file;
    write_zip(open_memory_stream(&file), files, count);
    return load_memory_file("a.3mf", &file);
}

static bary_status load_model(const char *text) {
    return load_entries(&(zip_entry){"3D/3dmodel.model", text, 0}, 1);
}

static void components_in_other_parts_are_instantiated(void **state) {
    (void)state;
    zip_entry files[] = {
        {"_rels/.rels",
         "<Relationships><Relationship Target=\"/3D/Main.model\" Type=\"http://schemas.microsoft."
         "com/3dmanufacturing/2013/01/3dmodel\"/></Relationships>",
         0},
        {"3d/main.model",
         MODEL("requiredextensions=\"p\"",
               "<object id=\"1\" name=\"nut &amp; bolt\"><components><component objectid=\"1\" "
               "p:path=\"/3D/Objects/a.model\" transform=\"1 0 0 0 1 0 0 0 1 2 0 0\"/>"
               "</components></object>",
               "<item objectid=\"1\" transform=\"10 0 0 0 10 0 0 0 10 0 0 0\"/>"
               "<item objectid=\"1\" transform=\"0 1 0 -1 0 0 0 0 1 0 0 5\"/>"),
         0},
        {"3D/Objects/a.model", MODEL("", OBJECT(1, MESH(FACE(""))), ITEM(1)), 0}};
    assert_ok(load_entries(files, COUNT_OF(files)));
    static const double expected[6][3] = {{20, 0, 0}, {30, 0, 0}, {20, 10, 10},
                                          {0, 2, 5},  {0, 3, 5},  {-1, 2, 6}};
    assert_int_equal(model->mesh.face_count, 2);
    for (size_t i = 0; i < 18; i++)
        assert_exactly_equal(POSITION(i / 3, (int)(i % 3)), expected[i / 3][i % 3]);
    assert_true(model->z_up);
    assert_ints_equal(model->face_part, 0, 1);
    assert_string_equal(model->part_names[1], "nut & bolt");
    assert_fails(load_entries(files, 2), BARY_FORMAT_ERROR, "no part \"/3D/Objects/a.model\"");
}

static void part_lookup_ignores_name_escaping(void **state) {
    (void)state;
    zip_entry files[] = {
        {"3D\\3dmodel.model",
         MODEL("xmlns:t=\"http://schemas.microsoft.com/3dmanufacturing/trianglesets/2021/07\" "
               "requiredextensions=\"t\"",
               "<object id=\"2147483647\" type=\"other\"><components><component objectid=\"1\" "
               "p:path=\"/3D/caf\xc3\xa9%201.model\"/></components></object>" OBJECT(
                   2, COMPONENT_REFERENCE(2147483647)),
               ITEM(2)),
         0},
        {"/3D/caf%C3%A9 1.model", MODEL("", OBJECT(1, MESH(FACE(""))), ""), 0}};
    assert_ok(load_entries(files, COUNT_OF(files)));
    assert_true(model->mesh.face_count == 1 && model->warning_count == 0);
}

static void xml_syntax_variants_load_identically(void **state) {
    (void)state;
    assert_ok(load_model(
        "\xef\xbb\xbf<c:model xmlns:c='x'><c:resources><c:object id=' 1 '><mesh><vertices>"
        "<vertex z='0' y='0' x='0'></vertex><!-- > <vertex x=\"9\" y=\"9\" z=\"9\"/> -->"
        "<vertex\r\n\tx=\"15e-1\" y=\"+0\" z=\"0\" /><![CDATA[ ><vertex x=\"9\" y=\"9\" "
        "z=\"9\"/>]]>"
        "<other><vertex x=\"9\" y=\"9\" z=\"9\"/></other><vertex x = \"0\" y=\"&#49;\" z=\"0\"/>"
        "</vertices><triangles>" FACE(
            "paint_color=\"8\" s:x=\"\xc3\xa9>\"") "</triangles></mesh>"
                                                   "</c:object></c:resources><c:build>" ITEM(
                                                       1) "</c:build></c:model>"));
    assert_int_equal(model->mesh.positions.count, 3);
    assert_exactly_equal(compute_face_area(0), 0.75);
}

static zip_entry package_with_properties[] = {
    {"3D/3dmodel.model",
     MODEL("",
           "<basematerials id=\"1\"><base displaycolor=\"#FF000000\"/>"
           "<base displaycolor=\"#00ff0033\"/></basematerials>"
           "<m:colorgroup id=\"2\"><m:color color=\"#010000\"/><m:color color=\"#020000FF\"/>"
           "<m:color color=\"#030000\"/></m:colorgroup><m:texture2d id=\"3\" path=\"/t.png\" "
           "filter=\"linear\" tilestyleu=\"mirror\"/><m:texture2dgroup id=\"4\" texid=\"3\">"
           "<m:tex2coord u=\"0.25\" v=\"0.75\"/></m:texture2dgroup>"
           "<object id=\"5\" pid=\"1\" pindex=\"0\">" MESH(
               FACE("") FACE("p1=\"1\"") FACE("pid=\"2\" p1=\"0\" p2=\"1\" p3=\"2\"") FACE(
                   "pid=\"4\" p1=\"0\" p2=\"9\"") FACE("pid=\"2\" p1=\"3\"") FACE("")) "</object>",
           ITEM(5) "<item objectid=\"5\" transform=\"-1 0 0 0 1 0 0 0 1 0 0 0\"/>"),
     0},
    {"t.png", "\0\0\3\0\0\0\0\0\0\0\0\0\1\0\1\0\10\0\x80", 19}};

static void faces_get_materials_colors_and_textures(void **state) {
    (void)state;
    assert_ok(load_entries(package_with_properties, COUNT_OF(package_with_properties)));
    assert_valid_model();
    assert_ints_equal(model->mesh.face_material, 0, 1, 3, 2, 3, 0, 0, 1, 3, 2, 3, 0);
    assert_memory_equal(get_face_material(0)->color, ((float[]){1, 0, 0, 1}), sizeof(float[4]));
    assert_memory_equal(get_face_material(1)->color, ((float[]){0, 1, 0, 0.2F}), sizeof(float[4]));
    assert_int_equal(get_face_material(1)->alpha_mode, BARY_ALPHA_BLEND);
    assert_true(COLOR(0, 0) == 255 && COLOR(6, 0) == 1 && COLOR(7, 0) == 2 && COLOR(8, 0) == 3);
    assert_true(UV(9, 0) == 0.25 && UV(11, 1) == 0.75);
    assert_non_null(get_face_material(3)->color_map.texture);
    assert_int_equal(get_face_material(3)->color_map.wrap_u, BARY_WRAP_MIRROR);
    assert_int_equal(get_face_material(3)->color_map.filter, BARY_FILTER_LINEAR);
    assert_warned("2 faces are left white");
    /* The mirrored instance still faces outward, and its colors follow their corners. */
    assert_exactly_equal(compute_face_area(8), 0.5);
    assert_true(POSITION(26, 0) == -1 && COLOR(26, 0) == 2);
}

static void errors_name_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {MODEL("xmlns:x=\"urn:solids\" requiredextensions=\"p x\"", "", ""),
         "requires the extension \"urn:solids\""},
        {MODEL("", OBJECT(1, MESH("<triangle v1=\"0\" v2=\"1\" v3=\"3\"/>")), ITEM(1)),
         "a.3mf: 3D/3dmodel.model: line 7: vertex index 3 is out of range"},
        {MODEL("", OBJECT(1, MESH("<triangle v1=\"0\" v2=\"1\"/>")), ""), "v3 is missing"},
        {MODEL("", "", "<item objectid=\"1\" transform=\"1 0 0\"/>"), "not 12 numbers"},
        {MODEL("", OBJECT(1, COMPONENT_REFERENCE(2)) OBJECT(2, COMPONENT_REFERENCE(1)), ITEM(1)),
         "contains itself"},
        {MODEL("", OBJECT(1, "") OBJECT(1, ""), ITEM(1)), "two resources have the id 1"},
        {MODEL("", "", ITEM(7)), "object 7, which is not defined"},
        {MODEL("", OBJECT(1, MESH(FACE(""))), ""), "has no faces"},
        {"<!DOCTYPE model [<!ENTITY a \"b\">]><model/>", "DOCTYPE"},
        {"<model><resources>", "truncated XML"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(load_model(cases[i][0]), BARY_FORMAT_ERROR, cases[i][1]);
    assert_fails(load_entries(&(zip_entry){"a.obj", "v", 0}, 1), BARY_FORMAT_ERROR, "no 3MF model");
}

static void corruption_gives_model_or_error(void **state) {
    (void)state;
    memory_file file;
    const char *text = MODEL("", OBJECT(1, MESH(FACE(""))), ITEM(1));
    write_zip(open_memory_stream(&file), &(zip_entry){"3D/3dmodel.model", text, 0}, 1);
    assert_int_equal(fclose(file.stream), 0);
    for (size_t offset = 0; offset < file.size; offset++) {
        assert_false(try_load_bytes("a.3mf", file.bytes, offset));
        file.bytes[offset] ^= 1;
        bool loaded = load_bytes("a.3mf", file.bytes, file.size) == BARY_OK;
        assert_true(!loaded || (model->mesh.face_count == 1 && compute_face_area(0) == 0.5));
        file.bytes[offset] ^= 1;
    }
    free(file.bytes);
    for (size_t length = 1; length < strlen(text); length++)
        assert_fails(load_entries(&(zip_entry){"3D/3dmodel.model", text, length}, 1),
                     BARY_FORMAT_ERROR, "a.3mf");
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    for (long count = 0, allocation_failed = 1; allocation_failed; count++) {
        fail_allocation_after(count);
        bary_status status =
            load_entries(package_with_properties, COUNT_OF(package_with_properties));
        allocation_failed = reset_faults();
        assert_true(status == BARY_OK || (allocation_failed && status == BARY_OUT_OF_MEMORY));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(components_in_other_parts_are_instantiated),
        cmocka_unit_test(part_lookup_ignores_name_escaping),
        cmocka_unit_test(xml_syntax_variants_load_identically),
        cmocka_unit_test(faces_get_materials_colors_and_textures),
        cmocka_unit_test(errors_name_the_cause),
        cmocka_unit_test(corruption_gives_model_or_error),
        cmocka_unit_test(every_allocation_may_fail),
    };
#if !defined BARY_HAVE_ZIP || !defined BARY_HAVE_EXPAT || !defined BARY_HAVE_STB
    puts("skipped: this build has no libzip, expat or libstb");
    return 0;
#endif
    return RUN_TESTS(tests);
}
