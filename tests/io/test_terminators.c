/* Text models that end in a NUL terminator, or in a zero-filled tail. */
#include "io/loading.h"

#define VERTICES "0 0 0\n1 0 0\n0 1 0\n"

static const char *const files[][2] = {
    {"a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3"},
    {"a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n# a comment"},
    {"a.off", "OFF\n3 1 0\n" VERTICES "3 0 1 2"},
    {"a.ply", "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
              "property float z\nelement face 1\nproperty list uchar int vertex_indices\n"
              "end_header\n" VERTICES "3 0 1 2"},
    {"a.stl", "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\n"
              "endloop\nendfacet\nendsolid"},
};

/* Appends `tail`, in which each '0' stands for a NUL. */
static bary_status load_with_tail(size_t index, const char *tail) {
    memory_file file;
    fputs(files[index][1], open_memory_stream(&file));
    for (; *tail; tail++)
        fputc(*tail == '0' ? '\0' : *tail, file.stream);
    return load_memory_file(files[index][0], &file);
}

static void one_nul_is_ignored(void **state) {
    (void)state;
    static const char *const tails[] = {"0", "\n0", "\r\n\r\n0", "\n0\n", "\n0\r\n"};
    for (size_t i = 0; i < COUNT_OF(files) * COUNT_OF(tails); i++) {
        assert_ok(load_with_tail(i / COUNT_OF(tails), tails[i % COUNT_OF(tails)]));
        assert_int_equal(model->warning_count, 0);
        assert_exactly_equal(compute_total_area(), 0.5);
    }
}

static void zero_filled_tail_is_an_error(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_fails(load_with_tail(i, "00"), BARY_FORMAT_ERROR, "truncated");
        assert_fails(load_with_tail(i, "\n00000000"), BARY_FORMAT_ERROR, "truncated");
    }
}

#ifdef BARY_HAVE_CJSON
static void gltf_may_have_a_line_end_after_nul(void **state) {
    (void)state;
    memory_file file;
    fputs("{\"asset\":{\"version\":\"2.0\"}}", open_memory_stream(&file));
    fwrite("\n\0\r\n", 1, 4, file.stream);
    assert_fails(load_memory_file("a.gltf", &file), BARY_FORMAT_ERROR, "no faces");
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_nul_is_ignored),
        cmocka_unit_test(zero_filled_tail_is_an_error),
#ifdef BARY_HAVE_CJSON
        cmocka_unit_test(gltf_may_have_a_line_end_after_nul),
#endif
    };
    return RUN_TESTS(tests);
}
