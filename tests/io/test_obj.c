#include "io/loading.h"
#include "support/random.h"

#define CORNERS "v 0 0 0\nv 1 0 0\nv 0 1 0\n"

/* Seams and materials neither split vertices nor reorder faces. */
static void vertex_and_face_order_is_preserved(void **state) {
    (void)state;
    assert_ok(load_text("a.obj",
                        "v 0 0 0\nv 1 0 0\nv 2 1 0\nv 3 3 0\nv 4 9 0\n"
                        "vt 0 0\nvt 1 0\nvt 2 0\nvt 3 0\nvt 4 0\nvt 5 0\nvt 6 0\nvt 7 0\nvt 8\n"
                        "usemtl a\nf 1/1 2/2 3/3\nusemtl b\nf 1/4 3/5 4/6\n"
                        "usemtl a\nf 1/7 4/8 5/9\n"));
    assert_int_equal(model->mesh.positions.count, 5);
    assert_ints_equal(model->mesh.faces, 0, 1, 2, 0, 2, 3, 0, 3, 4);
    assert_null(model->face_polygon);
    for (size_t corner = 0; corner < 9; corner++)
        assert_exactly_equal(UV(corner, 0), corner);
}

static void large_coordinates_keep_double_precision(void **state) {
    (void)state;
    assert_ok(load_text("a.obj", "v 500000.225 5400000.275 2\n" CORNERS "f 1 2 3"));
    assert_exactly_equal(POSITION(0, 0), 500000.225);
    assert_exactly_equal(POSITION(0, 1), 5400000.275);
}

static void syntax_variants_load_identically(void **state) {
    (void)state;
    static const char *const variants[] = {
        "\xef\xbb\xbfv 0 0 0\r\nv 1.5 0 0\r\nv 0 1 0\r\nf 1 2 3\r\n",
        "\xef\xbb\xbfo a\r\nv 0 0 0\r\nv 1.5 0 0\r\nv 0 1 0\r\nf 1 2 3",
        "v 0 0 0\rv 1.5 0 0\rv 0 1 0\rf 1 2 3\r\x1a",
        "# C:\\\n\n\tv\t0  0 0 # one\n V +15E-1 0. .0 1\nv 0 1 0\nf 1 \\\n2\\ \r\n 3#end",
        "v 0 0 0\nv 1,5 0,0 0\nv 0 1D0 0\nf -3 -2 -1\n",
        "f 1// 2// 3//\nv 0 0 0\nv 1.5 0 0\nv 0 1 0\n"};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        assert_ok(load_text("A.OBJ", variants[i]));
        assert_int_equal(model->mesh.positions.count, 3);
        assert_int_equal(model->warning_count, 0);
        assert_ints_equal(model->mesh.faces, 0, 1, 2);
        assert_exactly_equal(compute_face_area(0), 0.75);
    }
    static const uint_least16_t utf16_text[] = u"\uFEFFo \u00e9\n" CORNERS "f 1 2 3";
    assert_ok(load_bytes("a.obj", utf16_text, sizeof utf16_text - sizeof *utf16_text));
    assert_string_equal(model->part_names[0], "\xc3\xa9");
}

static void write_random_number(uint64_t *seed, char text[64]) {
    int digits = 1 + random_below(seed, 24);
    int point = random_below(seed, digits + 1);
    char *cursor = text;
    for (int i = 0; i < digits; i++)
        cursor += sprintf(cursor, "%s%d", i == point ? "." : "", random_below(seed, 10));
    if (random_below(seed, 2))
        sprintf(cursor, "e%d",
                random_below(seed, 8) ? random_below(seed, 60) - 30
                                      : random_below(seed, 620) - 340);
}

static void number_rounding_matches_strtod(void **state) {
    (void)state;
    enum { COUNT = 100000 };
    static const char *const edge_cases[] = {"9007199254740993",
                                             "9007199254740993.0000000000000000000001",
                                             "4503599627370497.5",
                                             "2.4703282292062328e-324",
                                             "1.7976931348623157e308",
                                             "0.000000000000000000001",
                                             "0e999"};
    static double expected[COUNT];
    uint64_t seed = 1;
    memory_file file;
    fputs("f 1 2 3\n", open_memory_stream(&file));
    for (size_t i = 0; i < COUNT; i++) {
        char text[64];
        write_random_number(&seed, text);
        const char *number = i < COUNT_OF(edge_cases) ? edge_cases[i] : text;
        expected[i] = strtod(number, NULL);
        fprintf(file.stream, "v %s -%s 0\n", number, number);
    }
    assert_ok(load_memory_file("a.obj", &file));
    for (size_t i = 0; i < COUNT; i++) {
        assert_exactly_equal(get_array_value(&model->mesh.positions, i, 0), expected[i]);
        assert_exactly_equal(get_array_value(&model->mesh.positions, i, 1), -expected[i]);
    }
    assert_ok(load_text("a.obj", "v -1.#IND00 -inf NaN\n" CORNERS "f 1 2 3 4"));
    assert_true(isnan(POSITION(0, 0)) && POSITION(0, 1) == -INFINITY && isnan(POSITION(0, 2)));
}

static void missing_values_get_defaults(void **state) {
    (void)state;
    assert_ok(load_text("a.obj", "v 0 0 0\nv 1 0 0 255 51 0\nv 0 1 0\nvn 0 0 1\nvt .5 .5\n"
                                 "f 1 2 3\nf 1//1 2//1 3//1\nf 1/1 2/1 3/1\n"));
    assert_true(NORMAL(0, 2) == 0 && NORMAL(3, 2) == 1 && NORMAL(6, 2) == 0);
    assert_true(UV(3, 0) == 0 && UV(6, 0) == 0.5);
    assert_true(COLOR(0, 1) == 1 && COLOR(1, 1) == 0.2F && COLOR(2, 2) == 1);
    assert_int_equal(model->mesh.colors.width, 3);
}

static void mrgb_comments_give_vertex_colors(void **state) {
    (void)state;
    static const char *const variants[] = {
        CORNERS "# The MRGB block\n#MRGB ffc8643200010203\r\n#MRGB 80FFFEfd\nf 1 2 3\n",
        "#MRGB ffc86432 00010203 80fffefd\n#MRGB block follows\n" CORNERS "f 1 2 3\n"};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        assert_ok(load_text("a.obj", variants[i]));
        assert_int_equal(model->warning_count, 0);
        assert_int_equal(model->mesh.colors.width, 3);
        assert_memory_equal(model->mesh.colors.data, "\xc8\x64\x32\1\2\3\xff\xfe\xfd", 9);
    }
    assert_ok(load_text("a.obj", CORNERS "f 1 2 3\n" CORNERS "#MRGB ff010000ff020000ff030000\n"
                                         "f 4 5 6\n" CORNERS "f 7 8 9\n"));
    assert_true(COLOR(2, 0) == 255 && COLOR(3, 0) == 1 && COLOR(5, 0) == 3 && COLOR(6, 0) == 255);
    assert_warned("only 3 of 9 vertices");
    assert_ok(load_text("a.obj", CORNERS "#MRGB ff010000ff020000ff030000ff040000\nf 1 2 3\n"));
    assert_int_equal(model->mesh.colors.count, 0);
    assert_warned("more colors than");
}

static void mrgb_block_may_span_chunks(void **state) {
    (void)state;
    enum { VERTEX_COUNT = 30000 };
    memory_file file;
    fputs("f 1 2 3\n" CORNERS, open_memory_stream(&file));
    for (int i = 0; i < 2 * VERTEX_COUNT; i++)
        fprintf(file.stream, i < VERTEX_COUNT ? "v %d 0 0\n" : "#MRGB ff%06x\n", i);
    assert_ok(load_memory_file("a.obj", &file));
    for (size_t i = 0; i < VERTEX_COUNT; i++)
        assert_exactly_equal(get_array_value(&model->mesh.colors, 3 + i, 2),
                             (VERTEX_COUNT + i) % 256);
}

static void parts_are_objects_or_else_groups(void **state) {
    (void)state;
    assert_ok(load_text("a.obj",
                        CORNERS "f 1 2 3\no empty\no left arm \ng x\nf 1 2 3\ng y\nf 1 2 3\n"
                                "o Box #2\nf 1 2 3\no left arm\nf 1 2 3\n"));
    assert_int_equal(model->part_count, 3);
    assert_ints_equal(model->face_part, 0, 1, 1, 2, 1);
    assert_string_equal(model->part_names[0], "");
    assert_string_equal(model->part_names[1], "left arm");
    assert_string_equal(model->part_names[2], "Box #2");
    assert_ok(load_text("a.obj", CORNERS "g b\nf 1 2 3\ng a\nf 1 2 3\n"));
    assert_ints_equal(model->face_part, 0, 1);
}

static void omitted_statements_give_warnings(void **state) {
    (void)state;
    assert_ok(load_text("a.obj", CORNERS
                        "l 1 \\\n2\nl 2 3\np 1\ncurv 0 1 1 2\nfoo\nf 1 2\nf 1/1 2/2 3/3\n"));
    assert_warned("a.obj: line 4: lines such as \"l\" are omitted (2 in total)");
    assert_warned("line 7: points");
    assert_warned("line 8: curves");
    assert_warned("\"foo\"");
    assert_warned("fewer than 3 corners");
    assert_warned("no UVs");
    assert_ints_equal(model->face_polygon, 1);
}

static void errors_name_the_line_and_the_cause(void **state) {
    (void)state;
    assert_rejected("a.obj", CORNERS "f 1 2 4\n", "a.obj: line 4: vertex index 4 is out of range");
    assert_rejected("a.obj", CORNERS "f 1 2 -4\n",
                    "line 4: vertex index -4 is out of range: only 3");
    assert_rejected("a.obj", CORNERS "f 0 1 2\n", "line 4: vertex index 0");
    assert_rejected("a.obj", CORNERS "f 1 2 18446744073709551619\n", "out of range");
    assert_rejected("a.obj", CORNERS "vn 0 0 1\nf 1//1 2//1 3//2\n", "line 5: normal index 2");
    assert_rejected("a.obj", CORNERS "f 1 2 3\nf 1 2", "line 5: expected another corner");
    assert_rejected("a.obj", "v 1 2\n", "line 1: expected a number, but the line ends");
    assert_rejected("a.obj", "\r\nv 1,2,3\n", "line 2: expected a number, but found \"1,2,3\"");
    assert_rejected("a.obj", CORNERS, "3 points but no faces");
    assert_rejected("a.obj", "\x89PNG\r\n", "is not an OBJ statement");
}

enum { FACE_COUNT = 30000 };

/* The second half has relative indices, line continuations, and normal indices that differ from the
 * position indices. */
static void write_large_file(memory_file *file, const char *line_end) {
    open_memory_stream(file);
    for (int i = 0; i < FACE_COUNT; i++) {
        fprintf(file->stream, "o p%d%svn %d 0 0%s", i / 7 % 5, line_end, i, line_end);
        fprintf(file->stream, "v %d 0 0%s", i, line_end);
        if (i < FACE_COUNT / 2)
            fprintf(file->stream, "f %d//%d 1//1 1//1%s", i + 1, i + 1, line_end);
        else
            fprintf(file->stream, "f -1//-1 \\%s -9000//2 1//1%s", line_end, line_end);
    }
}

static void chunks_merge_at_every_thread_count(void **state) {
    (void)state;
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    for (int variant = 0; variant < 3; variant++) {
        memory_file file;
        bary_set_threads(context, 1 + 2 * variant);
        write_large_file(&file, line_ends[variant]);
        assert_ok(load_memory_file("a.obj", &file));
        assert_int_equal(model->mesh.face_count, FACE_COUNT);
        for (size_t i = 0; i < FACE_COUNT; i++) {
            assert_true(POSITION(3 * i, 0) == i && NORMAL(3 * i, 0) == i);
            assert_exactly_equal(POSITION(3 * i + 1, 0), i < FACE_COUNT / 2 ? 0 : i - 8999);
            assert_exactly_equal(NORMAL(3 * i + 1, 0), i >= FACE_COUNT / 2);
            assert_int_equal(model->face_part[i], i / 7 % 5);
        }
        write_large_file(&file, line_ends[variant]);
        fputs("v x", file.stream);
        assert_fails(load_memory_file("a.obj", &file), BARY_FORMAT_ERROR, "line 135001:");
    }
}

static void corruption_gives_model_or_error(void **state) {
    (void)state;
    static const char text[] = "o a\nv 0 0 0 1 0 0\nv 4 0 0\nv 4 4e0 0\nv 2 1 0\nv 0 4 0\nvt 0 1\n"
                               "vn 0 0 1\nf 1/1/1 2/1/1 \\\n3/1/1\ng b\nf -5 -4 -3 -2 -1\nl 1 2\n";
    check_corrupt_inputs("a.obj", text, sizeof text - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vertex_and_face_order_is_preserved),
        cmocka_unit_test(large_coordinates_keep_double_precision),
        cmocka_unit_test(syntax_variants_load_identically),
        cmocka_unit_test(number_rounding_matches_strtod),
        cmocka_unit_test(missing_values_get_defaults),
        cmocka_unit_test(mrgb_comments_give_vertex_colors),
        cmocka_unit_test(mrgb_block_may_span_chunks),
        cmocka_unit_test(parts_are_objects_or_else_groups),
        cmocka_unit_test(omitted_statements_give_warnings),
        cmocka_unit_test(errors_name_the_line_and_the_cause),
        cmocka_unit_test(chunks_merge_at_every_thread_count),
        cmocka_unit_test(corruption_gives_model_or_error),
    };
    return RUN_TESTS(tests);
}
