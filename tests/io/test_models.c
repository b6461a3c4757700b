/* Behavior common to all formats, and the real files in ../shared/models. */
#include "io/loading.h"

#include <errno.h>
#include <locale.h>
#include <unistd.h>

#define MODELS BARY_SOURCE_DIR "/../shared/models/"

/* Each has (1.5, -0.25, 2) for its first corner. The rows of expected.tsv that have one of these
 * extensions are checked. */
static const struct {
    const char *format, *text;
} samples[] = {
    {"obj", "v 1.5 -0.25 2.000000000000000000000000\nv 0 0 0\nv 1 1 1\nf 1 2 3\n"},
    {"off", "OFF\n3 1 0\n1.5 -0.25 2\n0 0 0\n1 1 1\n3 0 1 2\n"},
    {"stl",
     "solid\nfacet normal 0 0 0\nouter loop\nvertex 1.5 -0.25 2\nvertex 0 0 0\nvertex 1 1 1\n"
     "endloop\nendfacet\nendsolid\n"},
    {"ply", "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
            "property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
            "1.5 -0.25 2\n0 0 0\n1 1 1\n3 0 1 2\n"},
    {"gltf", "{\"asset\":{},\"nodes\":[{\"mesh\":0,\"translation\":[1.5,-0.25,2]}],"
             "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0}}]}],"
             "\"accessors\":[{\"componentType\":5126,\"count\":3,\"type\":\"VEC3\"}]}"},
};

static bary_status load_file(const char *path) {
    bary_model_destroy(model);
    return bary_load(context, path, NULL, &model);
}

static void check_samples(void) {
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        assert_ok(load_text("upload", samples[i].text));
        assert_string_equal(model->format, samples[i].format);
        assert_true(POSITION(0, 0) == 1.5 && POSITION(0, 1) == -0.25 && POSITION(0, 2) == 2);
    }
}

static void format_is_detected_from_content(void **state) {
    (void)state;
    check_samples();
    assert_rejected("a.txt", "hello", "a.txt: not a model format");
    assert_rejected("a.obj", "", "a.obj: the file is empty");
    assert_rejected("a.obj", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
                    "a.obj: the file is a Git LFS pointer");
    bary_source source = {
        .name = "a.stl", .size = strlen(samples[0].text), .bytes = samples[0].text};
    assert_ok(bary_load_source(context, &source, &(bary_load_options){.format = "obj"}, &model));
}

static bool write_to_stream(void *stream, const void *bytes, size_t count) {
    return fwrite(bytes, 1, count, stream) == count;
}

static void decimal_comma_locale_has_no_effect(void **state) {
    (void)state;
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) {
        print_message("the locale de_DE.UTF-8 is not installed\n");
        skip();
    }
    check_samples();
    memory_file file;
    bary_camera camera = bary_camera_pixels(1, 1);
    assert_ok(bary_write_camera(
        context, &camera, &(bary_sink){"c.json", write_to_stream, open_memory_stream(&file)}));
    fclose(file.stream);
    assert_non_null(strstr(file.bytes, "[1, 0, -0.5]"));
    free(file.bytes);
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_ALL, "C");
}

static bool read_then_shrink(void *user, size_t offset, void *buffer, size_t count) {
    (void)user;
    memset(buffer, '\n', count);
    errno = 0;
    return offset + count < 3000000;
}

static void file_truncated_during_read_is_an_error(void **state) {
    (void)state;
    bary_source source = {.name = "a.obj", .size = 5000000, .read = read_then_shrink};
    bary_model *loaded;
    assert_fails(bary_load_source(context, &source, NULL, &loaded), BARY_FILE_ERROR,
                 "a.obj: the file shrank");
    assert_null(loaded);
}

static void pipe_is_read_and_invalid_path_is_reported(void **state) {
    (void)state;
    int pipe_fds[2];
    char path[32];
    assert_int_equal(pipe(pipe_fds), 0);
    assert_true(write(pipe_fds[1], samples[0].text, strlen(samples[0].text)) > 0);
    close(pipe_fds[1]);
    snprintf(path, sizeof path, "/dev/fd/%d", pipe_fds[0]);
    assert_ok(load_file(path));
    close(pipe_fds[0]);
    assert_string_equal(model->files[0], path);
    assert_fails(load_file("no such.obj"), BARY_FILE_ERROR, "no such.obj: No such file");
    assert_int_equal(errno, ENOENT);
    assert_fails(load_file("."), BARY_FILE_ERROR, "directory");
}

static void skip_without_models(void) {
    if (access(MODELS "expected.tsv", R_OK) != 0) {
        print_message("../shared/models is absent\n");
        skip();
    }
}

/* Checks a row of expected.tsv: a path, a triangle count and six bounds. Returns false if its
 * format is skipped. */
static bool check_row(char *row) {
    char path[4096];
    char *numbers = strchr(row, '\t');
    *numbers++ = '\0';
    bool is_supported = strstr(row, ".glb");
#if defined BARY_HAVE_ZIP && defined BARY_HAVE_EXPAT
    is_supported |= strstr(row, ".3mf") != NULL;
#endif
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        is_supported |= strcmp(strrchr(row, '.') + 1, samples[i].format) == 0;
    if (!is_supported)
        return false;
    snprintf(path, sizeof path, MODELS "%s", row);
    assert_ok(load_file(path));
    assert_valid_model();
    assert_int_equal(model->mesh.face_count, strtol(numbers, &numbers, 10));
    double bounds[2][3];
    assert_ok(bary_mesh_bounds(context, &model->mesh, bounds));
    double max_magnitude = 0;
    for (int k = 0; k < 6; k++)
        max_magnitude = fmax(max_magnitude, fabs(bounds[k / 3][k % 3]));
    for (int k = 0; k < 6; k++)
        assert_near(bounds[k / 3][k % 3], strtod(numbers, &numbers), 1e-5 * max_magnitude);
    return true;
}

static void real_files_match_independent_readers(void **state) {
    (void)state;
    skip_without_models();
    char *table;
    size_t size;
    int checked_count = 0;
    assert_ok(bary_read_file(context, MODELS "expected.tsv", &table, &size));
    for (char *row = strtok(strchr(table, '\n'), "\n"); row; row = strtok(NULL, "\n"))
        checked_count += check_row(row);
    free(table);
    assert_true(checked_count >= 31);
    assert_fails(load_file(MODELS "pond_points/pond.0.ply"), BARY_FORMAT_ERROR,
                 "70051 points but no faces");
}

static void real_keyhole_polygon_has_expected_area(void **state) {
    (void)state;
    skip_without_models();
    assert_ok(load_file(MODELS "concave_polygon/concave_polygon.obj"));
    double area = 0;
    for (size_t a = 0; a < 3 * model->mesh.face_count; a += 3)
        area += fabs((POSITION(a + 1, 1) - POSITION(a, 1)) * (POSITION(a + 2, 2) - POSITION(a, 2)) -
                     (POSITION(a + 1, 2) - POSITION(a, 2)) * (POSITION(a + 2, 1) - POSITION(a, 1)));
    assert_near(area / 2, 0.245497, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_is_detected_from_content),
        cmocka_unit_test(decimal_comma_locale_has_no_effect),
        cmocka_unit_test(file_truncated_during_read_is_an_error),
        cmocka_unit_test(pipe_is_read_and_invalid_path_is_reported),
        cmocka_unit_test(real_files_match_independent_readers),
        cmocka_unit_test(real_keyhole_polygon_has_expected_area),
    };
    return RUN_TESTS(tests);
}
