#include "io/loading.h"
#include "support/faults.h"

#define FACET                                                                                      \
    "facet normal 0 0 1\n outer loop\n  vertex 0 0 0\n  vertex 0.1 0 0\n  vertex 0 1 0\n "         \
    "endloop\nendfacet\n"

enum { ONE_FACE_FILE_BYTES = 134 };

/* The face (0, 0, 0), (1, 0, 0), (0, 1, 0). */
static void write_binary(unsigned char *bytes, const char *header, int count, unsigned attribute) {
    memset(bytes, 0, ONE_FACE_FILE_BYTES);
    snprintf((char *)bytes, 81, "%-80s", header);
    bytes[80] = (unsigned char)count;
    bytes[110] = bytes[126] = 0x80;
    bytes[111] = bytes[127] = 0x3f;
    bytes[132] = attribute & 255;
    bytes[133] = attribute >> 8;
}

static void binary_file_may_start_with_solid(void **state) {
    (void)state;
    unsigned char bytes[ONE_FACE_FILE_BYTES];
    write_binary(bytes, "solid bracket", 1, 0x2020);
    assert_int_equal(check_corrupt_inputs("a.stl", bytes, sizeof bytes), sizeof bytes);
    assert_int_equal(model->mesh.face_count, 1);
    assert_exactly_equal(compute_face_area(0), 0.5);
    assert_int_equal(model->mesh.positions.type, BARY_FLOAT32);
    assert_true(model->z_up && !model->mesh.normals.count && !model->mesh.colors.count);
}

static void face_count_is_validated_against_file_size(void **state) {
    (void)state;
    unsigned char bytes[ONE_FACE_FILE_BYTES + 5] = {0};
    write_binary(bytes, "solid", 2, 0);
    assert_fails(load_bytes("a.stl", bytes, ONE_FACE_FILE_BYTES), BARY_FORMAT_ERROR,
                 "2 faces, but its size allows 1");
    write_binary(bytes, "solid", 0, 0);
    assert_ok(load_bytes("a.stl", bytes, ONE_FACE_FILE_BYTES));
    assert_warned("the file contains 1");
    write_binary(bytes, "solid", 1, 0);
    assert_ok(load_bytes("a.stl", bytes, sizeof bytes));
    assert_warned("5 bytes after");
}

static void viscam_and_materialise_colors_are_read(void **state) {
    (void)state;
    unsigned char bytes[ONE_FACE_FILE_BYTES];
    write_binary(bytes, "VisCAM", 1, 0x801f);
    assert_ok(load_bytes("a.stl", bytes, sizeof bytes));
    assert_true(COLOR(0, 0) == 0 && COLOR(0, 2) == 255);
    write_binary(bytes, "COLOR=ABCD", 1, 0x001f);
    assert_ok(load_bytes("a.stl", bytes, sizeof bytes));
    assert_true(COLOR(0, 0) == 255 && COLOR(0, 2) == 0);
    write_binary(bytes, "COLOR=ABCD", 1, 0);
    assert_ok(load_bytes("a.stl", bytes, sizeof bytes));
    assert_exactly_equal(COLOR(2, 1), 'B');
}

static void placeholder_attributes_give_no_colors(void **state) {
    (void)state;
    unsigned char bytes[ONE_FACE_FILE_BYTES];
    write_binary(bytes, "exporter", 1, 0x8000);
    assert_ok(load_bytes("a.stl", bytes, sizeof bytes));
    assert_int_equal(model->mesh.colors.count, 0);
    write_binary(bytes, "COLOR=ABCD", 1, 0x8000);
    assert_ok(load_bytes("a.stl", bytes, sizeof bytes));
    assert_exactly_equal(COLOR(0, 0), 'A');
    memset(bytes + strlen("COLOR="), 0, 4);
    assert_ok(load_bytes("a.stl", bytes, sizeof bytes));
    assert_int_equal(model->mesh.colors.count, 0);
}

static void each_solid_is_a_part(void **state) {
    (void)state;
    static const char text[] =
        "SOLID left arm\r\n" FACET "endsolid\nsolid\n" FACET FACET "END SOLID x";
    assert_int_equal(check_corrupt_inputs("a.stl", text, sizeof text - 1),
                     strstr(text, "\nsolid") - text);
    assert_ints_equal(model->mesh.faces, 0, 1, 2, 3, 4, 5, 6, 7, 8);
    assert_ints_equal(model->face_part, 0, 1, 1);
    assert_string_equal(model->part_names[0], "left arm");
    assert_exactly_equal(POSITION(7, 0), 0.1);
}

static void keywords_may_share_a_line(void **state) {
    (void)state;
    static const char text[] =
        "solid a\ncolor 1 0 0\n"
        "facet normal 0 0 1 outer loop vertex 0 0 0\nvertex 2 0 0 VERTEX 0 1 0 "
        "endloop endfacet facet normal nan nan nan outer loop vertex 0 0 0 "
        "vertex 4 0 0 vertex 0 1 0 end loop end facet endsolid a b\n";
    (void)check_corrupt_inputs("a.stl", text, sizeof text - 1);
    assert_int_equal(model->mesh.face_count, 2);
    assert_true(compute_face_area(0) == 1 && compute_face_area(1) == 2);
    assert_warned("color statements are omitted");
    assert_rejected("a.stl", "solid\nvertex 0 0 0 1\n", "line 2: \"1\" is not an STL keyword");
}

static void file_may_be_one_line(void **state) {
    (void)state;
    static const char text[] =
        "solid facet #1 facet normal 0 0 1 outer loop vertex 0 0 0 vertex 2 0 0 vertex 0 1 0 "
        "endloop endfacet endsolid facet #1 solid b facet normal 0 0 1 outer loop vertex 0 0 0 "
        "vertex 4 0 0 vertex 0 1 0 endloop endfacet endsolid a solid name";
    (void)check_corrupt_inputs("a.stl", text, sizeof text - 1);
    assert_int_equal(model->mesh.face_count, 2);
    assert_true(compute_face_area(0) == 1 && compute_face_area(1) == 2);
    assert_string_equal(model->part_names[0], "facet #1");
    assert_string_equal(model->part_names[1], "b");
    assert_ok(load_text("a.stl", "solid facet normal view\n" FACET "endsolid facet normal view"));
    assert_string_equal(model->part_names[0], "facet normal view");
}

static void memory_is_linear_in_line_length(void **state) {
    (void)state;
    memory_file file;
    fputs("solid ", open_memory_stream(&file));
    for (int i = 0; i < 20000; i++)
        fputs("facet normal 0 0 1 vertex 0 0 0 vertex 2 0 0 vertex 0 1 0 endloop ", file.stream);
    fputs("endsolid", file.stream);
    fail_allocations_over(4 * (size_t)ftell(file.stream));
    bary_status status = load_memory_file("a.stl", &file);
    reset_faults();
    assert_ok(status);
    assert_int_equal(model->mesh.face_count, 20000);
}

static void facets_may_span_chunks(void **state) {
    (void)state;
    memory_file file;
    fputs("solid\n", open_memory_stream(&file));
    for (int i = 0; i < 20000; i++)
        fputs(FACET, file.stream);
    fputs("endsolid\n", file.stream);
    assert_ok(load_memory_file("a.stl", &file));
    assert_near(compute_total_area(), 1000, 1e-6);
}

static void errors_name_the_line_and_the_cause(void **state) {
    (void)state;
    assert_rejected("a.stl", "solid\n" FACET, "line 8: the file is truncated");
    assert_rejected("a.stl", "solid\nvertex 0 0 0\nendloop\n", "line 3: a facet has 1 vertices");
    assert_rejected("a.stl", "solid\nendsolid\n", "has no faces");
    assert_rejected("a.stl", "<html>\n", "\"<html>\" is not an STL keyword");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binary_file_may_start_with_solid),
        cmocka_unit_test(face_count_is_validated_against_file_size),
        cmocka_unit_test(viscam_and_materialise_colors_are_read),
        cmocka_unit_test(placeholder_attributes_give_no_colors),
        cmocka_unit_test(each_solid_is_a_part),
        cmocka_unit_test(keywords_may_share_a_line),
        cmocka_unit_test(file_may_be_one_line),
        cmocka_unit_test(memory_is_linear_in_line_length),
        cmocka_unit_test(facets_may_span_chunks),
        cmocka_unit_test(errors_name_the_line_and_the_cause),
    };
    return RUN_TESTS(tests);
}
