/* The scale of stored colors, and placeholder colors, in OBJ, PLY and OFF. */
#include "io/loading.h"

static const char *const formats[] = {"a.obj", "a.ply", "a.off"};

/* Loads a triangle of `color`, and an unreferenced vertex of `last_color`. `type` is PLY's. */
static void load_colors(const char *name, const char *type, const char *color,
                        const char *last_color) {
    static const char *const channels[] = {"red", "green", "blue", "alpha"};
    static const char *const positions[] = {"0 0 0", "1 0 0", "0 1 0", "0 0 1"};
    bool is_obj = strcmp(name, "a.obj") == 0;
    memory_file file;
    FILE *stream = open_memory_stream(&file);
    if (strcmp(name, "a.ply") == 0) {
        fputs("ply\nformat ascii 1.0\nelement vertex 4\n"
              "property float x\nproperty float y\nproperty float z\n",
              stream);
        size_t channel = 0;
        for (const char *cursor = color; cursor; cursor = strchr(cursor + 1, ' '))
            fprintf(stream, "property %s %s\n", type, channels[channel++]);
        fputs("element face 1\nproperty list uchar int vertex_indices\nend_header\n", stream);
    } else if (!is_obj) {
        fputs("COFF\n4 1 0\n", stream);
    }
    for (int i = 0; i < 4; i++)
        fprintf(stream, "%s%s %s\n", is_obj ? "v " : "", positions[i], i < 3 ? color : last_color);
    fputs(is_obj ? "f 1 2 3\n" : "3 0 1 2\n", stream);
    assert_ok(load_memory_file(name, &file));
}

static void assert_first_color(const double expected[4]) {
    double scale = model->mesh.colors.type == BARY_UINT8 ? 255 : 1;
    assert_true(model->mesh.colors.count > 0);
    for (int k = 0; k < model->mesh.colors.width; k++)
        assert_near(COLOR(0, k) / scale, expected[k], 1e-6);
}

typedef struct color_case {
    const char *text;
    double expected[4];
} color_case;

static void one_outlier_changes_no_other_color(void **state) {
    (void)state;
    static const color_case cases[] = {{"255 102 51", {1, 0.4, 0.2}},
                                       {"127.5 0 25.5", {0.5, 0, 0.1}},
                                       {"1 0.4 0.2", {1, 0.4, 0.2}},
                                       {"1 0 0", {1, 0, 0}},
                                       {"65535 26214 0", {1, 0.4, 0}}};
    static const char *const outliers[] = {"0 0 256",  "0 0 255.001", "nan nan nan", "0 inf 0",
                                           "-1 0 0",   "1e30 0 0",    "2 0 0",       "0.5 0.5 0.5",
                                           "200 9 50", "65535 0 0"};
    for (size_t format = 0; format < COUNT_OF(formats); format++) {
        for (size_t i = 0; i < COUNT_OF(cases) * COUNT_OF(outliers); i++) {
            const color_case *color = &cases[i / COUNT_OF(outliers)];
            load_colors(formats[format], "float", color->text, outliers[i % COUNT_OF(outliers)]);
            assert_first_color(color->expected);
        }
        load_colors(formats[format], "float", "1 0 0", "nan -1 0");
        assert_warned("out of range are clamped (2 in all)");
    }
}

static void alpha_has_its_own_scale(void **state) {
    (void)state;
    static const color_case cases[] = {{"255 102 51 1", {1, 0.4, 0.2, 1}},
                                       {"255 102 51 0.5", {1, 0.4, 0.2, 0.5}},
                                       {"1 0.4 0.2 51", {1, 0.4, 0.2, 0.2}},
                                       {"1 0 0 255", {1, 0, 0, 1}},
                                       {"255 102 51 0", {1, 0.4, 0.2, 1}}};
    for (size_t format = 0; format < COUNT_OF(formats); format++) {
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            load_colors(formats[format], "float", cases[i].text, cases[i].text);
            assert_first_color(cases[i].expected);
            load_colors(formats[format], "float", cases[i].text, "0 0 0 256");
            assert_first_color(cases[i].expected);
            assert_int_equal(model->mesh.colors.width, 4);
        }
    }
    load_colors("a.ply", "uchar", "255 102 51 1", "0 0 0 1");
    assert_first_color(cases[0].expected);
    load_colors("a.ply", "uchar", "255 102 51 0", "0 0 0 0");
    assert_first_color(cases[0].expected);
}

static void ply_integers_within_255_are_out_of_255(void **state) {
    (void)state;
    static const char *const types[] = {"uchar", "short", "ushort", "int", "uint"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        load_colors("a.ply", types[i], "255 102 0", "0 0 0");
        assert_first_color((double[4]){1, 0.4, 0});
        assert_int_equal(model->warning_count, 0);
    }
    load_colors("a.ply", "ushort", "255 102 0", "65535 0 0");
    assert_first_color((double[4]){1, 0.4, 0});
    load_colors("a.ply", "ushort", "300 0 0", "0 0 0");
    assert_first_color((double[4]){300.0 / 65535, 0, 0});
}

static void all_zero_rgba_is_dropped_but_opaque_black_is_kept(void **state) {
    (void)state;
    for (size_t format = 0; format < COUNT_OF(formats); format++) {
        load_colors(formats[format], "uchar", "0 0 0 0", "0 0 0 0");
        assert_int_equal(model->mesh.colors.count, 0);
        assert_valid_model();
        load_colors(formats[format], "uchar", "0 0 0 255", "0 0 0 255");
        assert_first_color((double[4]){0, 0, 0, 1});
    }
}

static void few_colors_in_a_large_black_layer_set_its_scale(void **state) {
    (void)state;
    memory_file file;
    fputs("f 1 2 3\nv 0 0 0 0 0 0\nv 0 0 0 255 102 51\n", open_memory_stream(&file));
    for (int i = 0; i < 30000; i++)
        fputs("v 0 0 0 0 0 0\n", file.stream);
    assert_ok(load_memory_file("a.obj", &file));
    assert_near(COLOR(1, 1), 0.4, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_outlier_changes_no_other_color),
        cmocka_unit_test(few_colors_in_a_large_black_layer_set_its_scale),
        cmocka_unit_test(alpha_has_its_own_scale),
        cmocka_unit_test(ply_integers_within_255_are_out_of_255),
        cmocka_unit_test(all_zero_rgba_is_dropped_but_opaque_black_is_kept),
    };
    return RUN_TESTS(tests);
}
