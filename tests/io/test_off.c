#include "io/loading.h"

#define POINTS "0 0 0\n0.1 0 0\n0 1 0\n"

static void header_variants_are_accepted(void **state) {
    (void)state;
    static const char *const headers[] = {
        "OFF\n3 1 0\n",     "OFF3 1 0\n",
        "3 1 3\n",          "OFF 3 1\n",
        "OFF\n3\n1\n0\n",   "OFF 3 1 0 ",
        "nOFF\n3\n3 1 0\n", "\xef\xbb\xbf# handwritten\r\nOFF\r\n\r\n# counts\r3 1 0\r"};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        memory_file file;
        fprintf(open_memory_stream(&file), "%s" POINTS "3 2 0 1 # last", headers[i]);
        assert_ok(load_memory_file("a.off", &file));
        assert_ints_equal(model->mesh.faces, 2, 0, 1);
        assert_exactly_equal(POSITION(2, 0), 0.1);
    }
}

static void vertices_have_normals_colors_and_uvs(void **state) {
    (void)state;
    static const char text[] =
        "STCNOFF\n3 1 0\n0 0 0 0 0 1 255 0 0 255 0 0\n1 0 0 0 1 0 0 255 0 51 1 0\n"
        "0 1 0 1 0 0 0 0 255 255 .25 .75\n3 0 1 2";
    assert_int_equal(check_corrupt_inputs("a.off", text, sizeof text - 1), sizeof text - 1);
    assert_true(NORMAL(1, 1) == 1 && COLOR(1, 1) == 1 && COLOR(1, 3) == 0.2F && UV(2, 1) == 0.75);
}

static void faces_have_colors(void **state) {
    (void)state;
    static const char text[] = "OFF\n4 2 0\n" POINTS "1 1 0\n3 0 1 2\n4 0 1 3 2 .5 0 1\n";
    check_corrupt_inputs("a.off", text, sizeof text - 1);
    assert_true(COLOR(0, 1) == 1 && COLOR(3, 0) == 0.5 && COLOR(8, 1) == 0);
    assert_ints_equal(model->face_polygon, 0, 1, 1);
}

static void errors_name_the_line_and_the_cause(void **state) {
    (void)state;
    assert_rejected("a.off", "OFF\n3 1 0\n" POINTS "3 0 1 3\n",
                    "line 6: vertex index 3 is out of range");
    assert_rejected("a.off", "OFF\n3 1 0\n" POINTS "4 0 1 2\n",
                    "line 6: a face declares 4 corners");
    assert_rejected("a.off", "OFF\n3 2 0\n" POINTS "3 0 1 2\n", "ends after 1 of 2 faces");
    assert_rejected("a.off", "OFF\n2000000000 1 0\n" POINTS, "cannot hold 2000000000 vertices");
    assert_rejected("a.off", "OFF\n3 0 0\n" POINTS, "3 points but no faces");
    assert_rejected("a.off", "OFF BINARY\n", "binary OFF");
    assert_rejected("a.off", "4OFF\n3 1 0\n", "but found \"4OFF\"");
    assert_rejected("a.off", "nOFF\n2\n3 1 0\n", "in 2 dimensions");
    assert_rejected("a.off", "ply\n", "expected OFF");
}

static void records_may_share_or_span_lines(void **state) {
    (void)state;
    static const char *const texts[] = {
        "OFF 3 2 0 0 0 0 0.1 0 0 0 1 0 3 0 1 2 3 2 1 0",
        "OFF\n3 2 0\n0 0 0 0.1 0 0\n0 1 0\n3 0 1 2\n3 2 1 0\n",
        ("OFF\n3 2 0\n" POINTS "3 0 1 2 3 2 1 0\n"),
        "OFF\n3 2\n0 0\n0\n0.1 0 0\n0 1 0\n3\n0 1 2\n3 2 1 0\n",
        "COFF 3 2 0\n0 0 0\n1 0 0 1\n0.1 0 0\n1 0 0 1\n0 1 0\n0 0 1 1\n3 0 1 2\n3 2 1 0\n",
        "COFF 3 2 0\n0 0 0 1 0 0 0.1 0 0 1 0 0 0 1 0 0 0 1\n3 0 1 2 3 2 1 0\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_ok(load_text("a.off", texts[i]));
        assert_ints_equal(model->mesh.faces, 0, 1, 2, 2, 1, 0);
        assert_true(model->mesh.positions.count == 3 && compute_face_area(0) == 0.05);
        assert_true(texts[i][0] == 'C' ? COLOR(2, 2) == 1 : model->mesh.colors.count == 0);
    }
    check_corrupt_inputs("a.off", texts[0], strlen(texts[0]));
    assert_rejected("a.off", "OFF\n3 2 0\n" POINTS "3 0 1 2 1 0 0 1\n", "truncated");
    /* One line lacks a number, and the next has one too many. */
    assert_rejected("a.off", "OFF\n3 1 0\n0 0\n1 0 0 0\n0 1 0\n3 0 1 2\n",
                    "line 3: a vertex has 2");
}

/* Line by line, the fourth is a colored face, and the fifth is an error. */
static void regrouping_discards_state_of_failed_pass(void **state) {
    (void)state;
    assert_ok(load_text("a.off", "COFF 3 2 0\n0 0 0\n1 1 1\n1 0 0\n3 0 1 2 0 1 0\n"
                                 "0.5 1\n3 0 1 2 3 2 1 0\n"));
    assert_ints_equal(model->mesh.faces, 0, 1, 2, 2, 1, 0);
    assert_int_equal(model->mesh.colors.count, 3);
    assert_null(model->mesh.color_faces);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(header_variants_are_accepted),
        cmocka_unit_test(vertices_have_normals_colors_and_uvs),
        cmocka_unit_test(faces_have_colors),
        cmocka_unit_test(errors_name_the_line_and_the_cause),
        cmocka_unit_test(records_may_share_or_span_lines),
        cmocka_unit_test(regrouping_discards_state_of_failed_pass),
    };
    return RUN_TESTS(tests);
}
