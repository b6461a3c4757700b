#include "support/configurations.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FACE_COUNT = 11, VERTEX_COUNT = 3 * FACE_COUNT, LAYER_COUNT = 2, SENTINEL_BYTE = 0x5a };

/* Arrays have exact sizes, so that a sanitizer detects any out-of-bounds access. */
typedef struct field_case {
    bary_hits hits;
    bary_field field;
    int32_t faces[3 * FACE_COUNT];
    size_t out_pitch, out_bytes;
} field_case;

static double get_value(const void *data, bary_type type, size_t i) {
    return type == BARY_FLOAT64 ? ((const double *)data)[i] : ((const float *)data)[i];
}

static void *make_random_values(uint64_t *seed, bary_type type, size_t count,
                                double special_value) {
    void *data = malloc(count * bary_type_size(type));
    assert_non_null(data);
    for (size_t i = 0; i < count; i++) {
        double value = random_below(seed, 12) ? random_between(seed, 0.1, 1) : special_value;
        if (type == BARY_FLOAT64)
            ((double *)data)[i] = value;
        else
            ((float *)data)[i] = (float)value;
    }
    return data;
}

static void init_field_case(uint64_t *seed, int channels, bary_type type, size_t width,
                            field_case *test_case) {
    size_t pitch = width + random_below(seed, 2), samples = 3 * pitch;
    bary_type weight_type = (bary_type)random_below(seed, 2);
    test_case->hits = (bary_hits){width,
                                  3,
                                  malloc(samples * sizeof(int32_t)),
                                  make_random_values(seed, weight_type, 3 * samples, 0),
                                  NULL,
                                  weight_type,
                                  .pitch = pitch};
    assert_non_null(test_case->hits.face);
    for (size_t i = 0; i < samples; i++)
        test_case->hits.face[i] = i / 40 % 3 == 1 ? -1 : random_below(seed, FACE_COUNT + 1) - 1;
    for (int i = 0; i < 3 * FACE_COUNT; i++)
        test_case->faces[i] = random_below(seed, VERTEX_COUNT);
    void *values = make_random_values(seed, type, LAYER_COUNT * VERTEX_COUNT * channels, NAN);
    test_case->field = (bary_field){{values, VERTEX_COUNT, channels, type, 0},
                                    random_below(seed, 4) ? test_case->faces : NULL,
                                    FACE_COUNT,
                                    LAYER_COUNT,
                                    0};
    test_case->out_pitch = width + random_below(seed, 2);
    test_case->out_bytes = LAYER_COUNT * 3 * test_case->out_pitch * channels * bary_type_size(type);
}

static void free_field_case(field_case *test_case) {
    free(test_case->hits.face);
    free(test_case->hits.weights);
    free((void *)test_case->field.values.data);
}

static double compute_expected_value(const field_case *test_case, size_t layer, size_t sample,
                                     size_t channel) {
    const bary_array *values = &test_case->field.values;
    int32_t face = test_case->hits.face[sample];
    double sum = 0, total = 0;
    for (int k = 0; k < 3 && face >= 0; k++) {
        double weight =
            get_value(test_case->hits.weights, test_case->hits.weight_type, 3 * sample + k);
        size_t row = test_case->field.faces ? test_case->faces[3 * face + k] : 3 * face + k;
        size_t offset = (layer * VERTEX_COUNT + row) * values->width + channel;
        sum += weight == 0 ? 0 : weight * get_value(values->data, values->type, offset);
        total += weight;
    }
    return face < 0 ? -7 : values->type == BARY_FLOAT64 ? sum / total : sum;
}

static void check_output(const field_case *test_case, const unsigned char *out) {
    bary_type type = test_case->field.values.type;
    size_t channels = test_case->field.values.width, size = bary_type_size(type);
    for (size_t i = 0; i < test_case->out_bytes / size; i++) {
        size_t column = i / channels % test_case->out_pitch,
               row = i / channels / test_case->out_pitch;
        if (column >= test_case->hits.width) {
            assert_int_equal(out[i * size], SENTINEL_BYTE);
            continue;
        }
        double expected = compute_expected_value(
            test_case, row / 3, row % 3 * test_case->hits.pitch + column, i % channels);
        if (isnan(expected))
            assert_true(isnan(get_value(out, type, i)));
        else
            assert_near(get_value(out, type, i), expected, type == BARY_FLOAT64 ? 1e-15 : 1e-6);
    }
}

static void check_interpolation(uint64_t seed, int channels, bary_type type, size_t width) {
    field_case test_case;
    init_field_case(&seed, channels, type, width, &test_case);
    unsigned char *outputs[2] = {malloc(test_case.out_bytes), malloc(test_case.out_bytes)};
    assert_true(outputs[0] && outputs[1]);
    FOR_EACH_CONFIGURATION(configuration) {
        unsigned char *out = memset(outputs[configuration > 0], SENTINEL_BYTE, test_case.out_bytes);
        assert_ok(bary_interpolate(context, &test_case.hits, &test_case.field, -7, out,
                                   test_case.out_pitch));
        assert_true(memcmp(out, outputs[0], test_case.out_bytes) == 0);
    }
    check_output(&test_case, outputs[0]);
    free(outputs[0]);
    free(outputs[1]);
    free_field_case(&test_case);
}

static void every_channel_count_matches_the_formula(void **state) {
    (void)state;
    for (int variant = 0; variant < 6 * 36; variant++)
        check_interpolation(variant, 1 + variant / 6, (bary_type)(variant % 2),
                            1 + variant * 53 % 300);
    check_interpolation(1, 601, BARY_FLOAT32, 99);
    check_interpolation(2, 1000, BARY_FLOAT64, 45);
}

static void large_outputs_are_streamed_intact(void **state) {
    (void)state;
    check_interpolation(3, 15, BARY_FLOAT64, 12001);
}

static const int32_t one_face[3] = {0, 1, 2};

static void large_coordinates_stay_accurate_with_float32_weights(void **state) {
    (void)state;
    const double northings[3] = {5400000, 5400001, 5400002};
    bary_hits hits = {1, 1, (int32_t[]){0}, (float[]){0.1F, 0.2F, 0.7F},
                      .weight_type = BARY_FLOAT32};
    bary_field field = {{northings, 3, 1, BARY_FLOAT64, 0}, one_face, 1, 0, 0};
    double out;
    assert_ok(bary_interpolate(context, &hits, &field, 0, &out, 0));
    assert_near(out, 5400001.6, 1e-6);
}

static void strided_layers_need_no_copy(void **state) {
    (void)state;
    const float table[3][2] = {{10, 1}, {20, 2}, {NAN, 4}};
    bary_hits hits = {2, 1, (int32_t[]){0, 0}, (double[]){0.5, 0.5, 0, 0, 0.5, 0.5},
                      .weight_type = BARY_FLOAT64};
    bary_field field = {
        {table, 3, 1, BARY_FLOAT32, sizeof table[0]}, one_face, 1, 2, sizeof(float)};
    float out[4];
    assert_ok(bary_interpolate(context, &hits, &field, 0, out, 0));
    assert_memory_equal(out, ((float[]){15, NAN, 1.5F, 3}), sizeof out);
}

static void pick_selects_the_corner_of_maximum_weight(void **state) {
    (void)state;
    int32_t faces[5] = {0, 0, -1, 0, 0};
    double weights[5][3] = {{.5, .3, .2}, {.2, .4, .4}, {0}, {0, .5 - 1e-12, .5}, {.4, .2, .4}};
    const bary_hits hits = {5, 1, faces, weights, .weight_type = BARY_FLOAT64};
    const int64_t large_values[3] = {INT64_MAX, INT64_MAX - 1, 5};
    const uint8_t colors[3][2] = {{1, 2}, {3, 4}, {5, 6}};
    FOR_EACH_CONFIGURATION(configuration) {
        int64_t labels[5];
        uint8_t picked[5][2];
        bary_field field = {{large_values, 3, 1, BARY_INT64, 0}, one_face, 1, 0, 0};
        assert_ok(bary_pick(context, &hits, &field, NULL, labels, 0));
        assert_memory_equal(labels,
                            ((int64_t[]){large_values[0], large_values[1], -1, 5, large_values[0]}),
                            sizeof labels);
        field.values = (bary_array){colors, 3, 2, BARY_UINT8, 0};
        assert_ok(bary_pick(context, &hits, &field, &(uint8_t){9}, picked, 0));
        assert_memory_equal(picked, ((uint8_t[]){1, 2, 3, 4, 9, 9, 5, 6, 1, 2}), sizeof picked);
        float picked_floats[5];
        field.values = (bary_array){(float[]){1, 2, 3}, 3, 1, BARY_FLOAT32, 0};
        assert_ok(bary_pick(context, &hits, &field, NULL, picked_floats, 0));
        assert_true(picked_floats[1] == 2 && isnan(picked_floats[2]));
    }
}

static void face_labels_need_no_weights(void **state) {
    (void)state;
    enum { COUNT = 40003 };
    static int32_t faces[COUNT];
    static int16_t out[2][COUNT];
    const int16_t labels[2][3] = {{10, 11, 12}, {20, 21, 22}};
    for (int i = 0; i < COUNT; i++)
        faces[i] = i % 4 - 1;
    const bary_hits hits = {.width = COUNT, .height = 1, .face = faces};
    const bary_field field = {.values = {labels, 3, 1, BARY_INT16, 0}, .layers = 2};
    FOR_EACH_CONFIGURATION(configuration) {
        memset(out, 0, sizeof out);
        assert_ok(bary_pick(context, &hits, &field, NULL, out, 0));
        for (int i = 0; i < COUNT; i++)
            assert_true(out[0][i] == (i % 4 ? 9 + i % 4 : -1) &&
                        out[1][i] == (i % 4 ? 19 + i % 4 : -1));
    }
}

static void reports_invalid_indices_and_arguments(void **state) {
    (void)state;
    float values[4] = {0}, weights[6] = {0}, out[2];
    int32_t faces[2] = {-1, 1};
    bary_hits hits = {2, 1, faces, weights, .weight_type = BARY_FLOAT32};
    bary_field field = {{values, 3, 1, BARY_FLOAT32, 0}, one_face, 1, 0, 0};
    const bary_status invalid = BARY_INVALID_ARGUMENT;
    assert_fails(bary_interpolate(context, &hits, &field, 0, out, 0), invalid,
                 "hits.face[0][1] is 1");
    assert_fails(bary_pick(context, &hits, &field, NULL, out, 0), invalid, "hits.face[0][1] is 1");
    faces[1] = 0;
    field.values.count = 2;
    assert_fails(bary_interpolate(context, &hits, &field, 0, out, 0), invalid, "faces[0][2] is 2");
    assert_fails(bary_interpolate(context, &hits, &field, 0, out, 1), invalid, "a pitch of only 1");
    field.faces = NULL;
    assert_fails(bary_interpolate(context, &hits, &field, 0, out, 0), invalid, "a multiple of 3");
    field.values.count = 0;
    assert_fails(bary_interpolate(context, &hits, &field, 0, out, 0), invalid, "range for 0 faces");
    faces[1] = -1;
    assert_ok(bary_interpolate(context, &hits, &field, 3, out, 0));
    assert_true(out[0] == 3 && out[1] == 3);
    hits.weights = NULL;
    assert_fails(bary_interpolate(context, &hits, &field, 0, out, 0), invalid,
                 "hits.weights is NULL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_channel_count_matches_the_formula),
        cmocka_unit_test(large_outputs_are_streamed_intact),
        cmocka_unit_test(large_coordinates_stay_accurate_with_float32_weights),
        cmocka_unit_test(strided_layers_need_no_copy),
        cmocka_unit_test(pick_selects_the_corner_of_maximum_weight),
        cmocka_unit_test(face_labels_need_no_weights),
        cmocka_unit_test(reports_invalid_indices_and_arguments),
    };
    return RUN_TESTS(tests);
}
