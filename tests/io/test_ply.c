#include "io/loading.h"

#define XYZ "element vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
#define FACE "element face 1\nproperty list uchar int vertex_indices\n"
#define START "ply\nformat ascii 1.0\n"
#define POINTS "end_header\n0.1 0 0\n1 0 0\n0 1 0\n"

static void ascii_positions_are_float64_and_extras_keep_their_types(void **state) {
    (void)state;
    static const char text[] =
        "\xef\xbb\xbfply\r\nformat ascii 1.0\r\ncomment \\\r\n" XYZ
        "property uchar red\nproperty uchar green\nproperty uchar blue\nproperty short label\n"
        "property float nx\nproperty float ny\nproperty float nz\nproperty float s\nproperty float "
        "t\n" FACE "element edge 1\nproperty int a\nend_header\n"
        "0.1 0 0 1 2 3 -7 0 0 1 0 0\n\n1 0 0 4 5 6 8 0 1 0 1 0\n0 1 0 7 8 9 9 1 0 0 0 .5\n3 2 0 "
        "1\n5";
    assert_int_equal(check_corrupt_inputs("a.ply", text, sizeof text - 1), sizeof text - 1);
    assert_ints_equal(model->mesh.faces, 2, 0, 1);
    assert_true(POSITION(1, 0) == 0.1 && COLOR(0, 2) == 9 && NORMAL(0, 0) == 1 && UV(0, 1) == 0.5);
    assert_int_equal(model->vertex_data_count, 1);
    assert_string_equal(model->vertex_data[0].name, "label");
    assert_int_equal(model->vertex_data[0].values.type, BARY_INT16);
    assert_memory_equal(model->vertex_data[0].values.data, ((int16_t[]){-7, 8, 9}), 6);
    assert_warned("1 \"edge\" records are omitted");
}

static void faces_have_colors_and_uvs(void **state) {
    (void)state;
    assert_ok(
        load_text("a.ply", START XYZ
                  "element face 2\nproperty list uchar int vertex_index\n"
                  "property list uchar float texcoord\nproperty uchar red\nproperty uchar green\n"
                  "property uchar blue\nproperty int flags\n" POINTS
                  "3 0 1 2 0 9 9 9 0\n3 0 2 1 6 0 0 1 0 .25 .75 10 20 30 0\n"));
    assert_true(COLOR(2, 0) == 9 && COLOR(3, 0) == 10 && COLOR(5, 2) == 30);
    assert_true(UV(2, 1) == 0 && UV(5, 0) == 0.25 && UV(5, 1) == 0.75);
    assert_warned("\"flags\"");
}

#define RGB "property uchar red\nproperty uchar green\nproperty uchar blue\n"
#define COLORED(vertex, last_vertex, face, last_face)                                              \
    load_text("a.ply",                                                                             \
              START XYZ RGB "element face 2\nproperty list uchar int vertex_index\n" RGB           \
                            "end_header\n0 0 0 " vertex "\n1 0 0 " vertex "\n0 1 0 " last_vertex   \
                            "\n3 0 1 2 " face "\n3 0 1 2 " last_face "\n")

static void placeholder_colors_are_discarded(void **state) {
    (void)state;
    assert_ok(COLORED("255 255 255", "255 255 255", "7 0 0", "7 0 0"));
    assert_true(COLOR(0, 0) == 7 && model->warning_count == 0);
    assert_ok(COLORED("99 99 99", "99 99 99", "7 0 0", "8 0 0"));
    assert_true(COLOR(0, 0) == 7 && COLOR(3, 0) == 8 && model->warning_count == 0);
    assert_ok(COLORED("1 0 0", "2 0 0", "99 99 99", "99 99 99"));
    assert_true(COLOR(0, 0) == 1 && COLOR(5, 0) == 2 && model->warning_count == 0);
    assert_ok(COLORED("1 0 0", "2 0 0", "7 0 0", "8 0 0"));
    assert_true(COLOR(0, 0) == 1 && COLOR(5, 0) == 2);
    assert_warned("the face colors are omitted");
}

static void strips_keep_their_winding(void **state) {
    (void)state;
    assert_ok(load_text("a.ply", START XYZ
                        "element tristrips 1\nproperty list int int vertex_indices\n" POINTS
                        "8 0 1 2 0 -1 2 1 0\n"));
    assert_ints_equal(model->mesh.faces, 0, 1, 2, 2, 1, 0, 2, 1, 0);
}

static void write_integer(FILE *stream, uint64_t bits, int size, bool big_endian) {
    for (int i = 0; i < size; i++)
        fputc((int)(bits >> 8 * (big_endian ? size - 1 - i : i) & 255), stream);
}

static void both_byte_orders_keep_the_files_types(void **state) {
    (void)state;
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        memory_file file;
        fprintf(open_memory_stream(&file),
                "ply\nformat binary_%s_endian 1.0\n" FACE XYZ
                "property double t\nproperty char k\nend_header\n",
                big_endian ? "big" : "little");
        write_integer(file.stream, 3, 1, big_endian);
        for (int i = 0; i < 3; i++)
            write_integer(file.stream, 2 - i, 4, big_endian);
        for (int i = 0; i < 3; i++) {
            for (int k = 0; k < 3; k++)
                write_integer(file.stream, i == k ? 0x3fc00000 : 0, 4, big_endian);
            write_integer(file.stream, 0xc004000000000000, 8, big_endian);
            write_integer(file.stream, 0xfe, 1, big_endian);
        }
        fclose(file.stream);
        assert_int_equal(check_corrupt_inputs("a.ply", file.bytes, file.size), file.size);
        free(file.bytes);
        assert_int_equal(model->mesh.positions.type, BARY_FLOAT32);
        assert_true(POSITION(0, 2) == 1.5 && POSITION(2, 0) == 1.5 && POSITION(2, 1) == 0);
        assert_exactly_equal(get_array_value(&model->vertex_data[0].values, 2, 0), -2.5);
        assert_true(((const int8_t *)model->vertex_data[1].values.data)[2] == -2);
    }
}

#define HEADER START XYZ FACE "end_header\n"

static void records_may_share_or_span_lines(void **state) {
    (void)state;
    static const char *const texts[] = {
        HEADER "1 0 0 3 0 0 1 1 0 3 2 0 1", HEADER "1 0 0\n3 0 0\n1 1 0\n3\n2 0 1\n",
        HEADER "1 0 0\n3 0 0 1 1 0\n3 2 0 1\n", HEADER "1 0 0 3 0\n0 1 1 0 3\n2 0 1\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        (void)check_corrupt_inputs("a.ply", texts[i], strlen(texts[i]));
        assert_ints_equal(model->mesh.faces, 2, 0, 1);
        assert_true(compute_face_area(0) == 1 && model->warning_count == 0);
    }
}

static void multiline_records_may_span_chunks(void **state) {
    (void)state;
    memory_file file;
    fputs(START XYZ "element face 90000\nproperty list uchar int vertex_indices\n" POINTS,
          open_memory_stream(&file));
    for (int i = 0; i < 90000; i++)
        fputs(i < 40000 ? "3 0 1 2\n" : "3\n0 1\n2\n", file.stream);
    assert_ok(load_memory_file("a.ply", &file));
    assert_near(compute_total_area(), 0.45 * 90000, 1e-3);
}

static void regrouping_does_not_mask_corrupt_line(void **state) {
    (void)state;
    assert_rejected("a.ply", HEADER "1 0 0\n3 0\n1 1 0\n3 2 0 1\n", "line 11: too few numbers");
    assert_rejected("a.ply", HEADER "1 0 0\n3 0\n1 1 0 0\n3 2 0 1\n", "line 11: too few numbers");
    assert_ok(load_text("a.ply", HEADER "1 0 0\n3 0 0 9\n1 1 0\n3 2 0 1\n"));
    assert_true(compute_face_area(0) == 1);
    assert_warned("1 numbers that the header does not declare");
}

static void errors_name_the_location_and_the_cause(void **state) {
    (void)state;
    assert_rejected("a.ply", START XYZ FACE POINTS "3 0 1 3\n",
                    "line 13: vertex index 3 is out of range");
    assert_rejected("a.ply", START XYZ FACE POINTS "3 0 1", "line 13: too few numbers");
    assert_rejected("a.ply", START XYZ FACE POINTS, "truncated");
    assert_rejected("a.ply", START XYZ POINTS, "3 points but no faces");
    assert_rejected("a.ply",
                    START XYZ
                    "element face 2000000000\nproperty list uchar int vertex_indices\n" POINTS,
                    "too small for the 2000000000 \"face\"");
    assert_rejected("a.ply", START "element vertex 1\nproperty real x\n",
                    "line 4: expected a type");
    assert_rejected("a.ply", START XYZ, "no end_header");
    assert_rejected("a.ply", START XYZ "propety int a\n",
                    "line 7: \"propety\" is not a PLY keyword");
    assert_rejected("a.ply", START "element\xc2\xa0vertex 3\n", "no-break space");
    assert_rejected("a.ply", "solid", "not a PLY file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ascii_positions_are_float64_and_extras_keep_their_types),
        cmocka_unit_test(faces_have_colors_and_uvs),
        cmocka_unit_test(placeholder_colors_are_discarded),
        cmocka_unit_test(strips_keep_their_winding),
        cmocka_unit_test(both_byte_orders_keep_the_files_types),
        cmocka_unit_test(records_may_share_or_span_lines),
        cmocka_unit_test(multiline_records_may_span_chunks),
        cmocka_unit_test(regrouping_does_not_mask_corrupt_line),
        cmocka_unit_test(errors_name_the_location_and_the_cause),
    };
    return RUN_TESTS(tests);
}
