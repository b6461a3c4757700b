/* Compares bary_scatter() with a naive sum in long double. */
#include "support/configurations.h"
#include "support/faults.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct scatter_case {
    bary_hits hits;
    int32_t *faces;
    size_t face_count, vertex_count;
    bary_array samples;
} scatter_case;

static double get_value(const void *values, bary_type type, size_t i) {
    return type == BARY_FLOAT64 ? ((const double *)values)[i] : ((const float *)values)[i];
}

/* Each value is `special_value` with probability 1 / period. The allocation has the exact size, so
 * that a sanitizer detects any overrun. */
static void *make_random_values(uint64_t *seed, bary_type type, size_t count, double special_value,
                                int period) {
    void *values = malloc(count * bary_type_size(type));
    assert_non_null(values);
    for (size_t i = 0; i < count; i++) {
        double value =
            random_below(seed, period) ? (1 + random_below(seed, 9999)) / 8192.0 : special_value;
        if (type == BARY_FLOAT64)
            ((double *)values)[i] = value;
        else
            ((float *)values)[i] = (float)value;
    }
    return values;
}

static scatter_case make_scatter_case(uint64_t seed, size_t height, size_t vertex_count,
                                      int channels) {
    bary_type type = seed & 1 ? BARY_FLOAT64 : BARY_FLOAT32;
    scatter_case test_case = {.hits = {331, height,
                                       .weight_type = seed & 2 ? BARY_FLOAT64 : BARY_FLOAT32,
                                       .pitch = seed & 4 ? 340 : 331},
                              .face_count = 2 * vertex_count,
                              .vertex_count = vertex_count};
    size_t capacity = test_case.hits.pitch * height;
    test_case.faces = test_malloc(test_case.face_count * sizeof(int32_t[3]));
    for (size_t i = 0; i < 3 * test_case.face_count; i++)
        test_case.faces[i] = random_below(&seed, (int)vertex_count);
    test_case.hits.face = test_malloc(capacity * sizeof(int32_t));
    for (size_t i = 0; i < capacity; i++) {
        int32_t new_face =
            random_below(&seed, 4) ? random_below(&seed, (int)test_case.face_count) : -1;
        test_case.hits.face[i] = i > 0 && random_below(&seed, 1 + (int)(i / 999 % 30))
                                     ? test_case.hits.face[i - 1]
                                     : new_face;
    }
    test_case.hits.weights =
        make_random_values(&seed, test_case.hits.weight_type, 3 * capacity, 0, 200);
    test_case.samples =
        (bary_array){make_random_values(&seed, type, 331 * height * channels, NAN, 20000),
                     331 * height, channels, type, 0};
    return test_case;
}

static void free_scatter_case(scatter_case *test_case) {
    test_free(test_case->faces);
    test_free(test_case->hits.face);
    free(test_case->hits.weights);
    free((void *)test_case->samples.data);
}

static long double *compute_reference_sums(const scatter_case *test_case) {
    size_t channels = (size_t)test_case->samples.width;
    long double *sums = test_calloc(test_case->vertex_count * channels, sizeof *sums);
    for (size_t sample = 0; sample < test_case->samples.count; sample++) {
        size_t hit =
            sample / test_case->hits.width * test_case->hits.pitch + sample % test_case->hits.width;
        double weights[3];
        for (int k = 0; k < 3; k++)
            weights[k] =
                get_value(test_case->hits.weights, test_case->hits.weight_type, 3 * hit + k);
        double weight_sum =
            test_case->samples.type == BARY_FLOAT64 ? weights[0] + weights[1] + weights[2] : 1;
        for (int k = 0; k < 3 && test_case->hits.face[hit] >= 0; k++)
            for (size_t i = 0; i < channels && weights[k] != 0; i++)
                sums[test_case->faces[3 * test_case->hits.face[hit] + k] * channels + i] +=
                    weights[k] / weight_sum *
                    get_value(test_case->samples.data, test_case->samples.type,
                              sample * channels + i);
    }
    return sums;
}

static bary_status run_scatter(bary_context *scatter_context, const scatter_case *test_case,
                               void *out) {
    return bary_scatter(scatter_context, &test_case->hits, test_case->faces, test_case->face_count,
                        &test_case->samples, test_case->vertex_count, out);
}

static void check_scatter_case(scatter_case test_case, double float32_error) {
    bary_type type = test_case.samples.type;
    size_t count = test_case.vertex_count * (size_t)test_case.samples.width,
           bytes = count * bary_type_size(type);
    void *actual = test_malloc(bytes), *repeated = test_malloc(bytes);
    long double *sums = compute_reference_sums(&test_case);
    assert_ok(run_scatter(context, &test_case, actual));
    for (size_t i = 0; i < count; i++)
        if (isnan(sums[i]))
            assert_true(isnan(get_value(actual, type, i)));
        else
            assert_near(get_value(actual, type, i), (double)sums[i],
                        (double)sums[i] * (type == BARY_FLOAT64 ? 1e-14 : float32_error));
    FOR_EACH_CONFIGURATION(configuration) {
        bary_set_threads(context, 1 + configuration);
        assert_ok(run_scatter(context, &test_case, repeated));
        assert_memory_equal(actual, repeated, bytes);
    }
    test_free(sums);
    test_free(actual);
    test_free(repeated);
    free_scatter_case(&test_case);
}

static void matches_reference_for_any_type_width_and_pitch(void **state) {
    (void)state;
    const int channels[] = {1, 2, 3, 4, 5, 8, 16, 23, 32};
    for (uint64_t variant = 0; variant < 8 * COUNT_OF(channels); variant++)
        check_scatter_case(
            make_scatter_case(variant, 3, variant % 3 ? 400 : 7, channels[variant / 8]), 1e-6);
}

/* Enough samples for the threads to divide the samples, the vertices, or both. */
static void matches_reference_with_few_or_many_samples_per_vertex(void **state) {
    (void)state;
    for (uint64_t variant = 0; variant < 4; variant++)
        check_scatter_case(
            make_scatter_case(variant, 200, variant < 2 ? 40 : 1500, 3 + (int)(variant % 3)), 1e-6);
    check_scatter_case(make_scatter_case(4, 1600, 70000, 1), 1e-6);
    check_scatter_case(make_scatter_case(5, 1600, 15000, 1), 1e-6);
}

static void zero_weight_does_not_propagate_nan(void **state) {
    (void)state;
    bary_hits hits = {3, 1, (int32_t[]){0, -1, 0},
                      (float[]){1, 0, 0, NAN, 0, 0, 0.5F, 0.25F, 0.25F},
                      .weight_type = BARY_FLOAT32};
    bary_array samples = {(float[]){NAN, 9, NAN, 9, 8}, 3, 1, BARY_FLOAT32, sizeof(float[2])};
    float out[3];
    assert_ok(bary_scatter(context, &hits, NULL, 0, &samples, 3, out));
    assert_memory_equal(out, ((float[]){NAN, 2, 2}), sizeof out);
}

static void failures_are_reported(void **state) {
    (void)state;
    scatter_case test_case = make_scatter_case(0, 1, 5, 3);
    float out[5][3];
    bary_context *new_context = bary_context_create();
    fail_allocation_after(0);
    assert_int_equal(run_scatter(new_context, &test_case, out), BARY_OUT_OF_MEMORY);
    reset_faults();
    bary_context_destroy(new_context);
    assert_fails(run_scatter(context, &test_case, NULL), BARY_INVALID_ARGUMENT, "out is NULL");
    test_case.hits.face[330] = 10;
    assert_fails(run_scatter(context, &test_case, out), BARY_INVALID_ARGUMENT,
                 "hits.face[0][330] is 10");
    test_case.samples.count--;
    assert_fails(run_scatter(context, &test_case, out), BARY_INVALID_ARGUMENT,
                 "samples has 330 rows");
    free_scatter_case(&test_case);
}

/* A naive float32 sum of these equal terms would have a relative error of 1e-4 or more. */
static void long_float32_sums_stay_accurate(void **state) {
    (void)state;
    scatter_case test_case = make_scatter_case(0, 200, 30000, 1);
    for (size_t i = 0; i < test_case.samples.count; i++) {
        test_case.hits.face[i] = (int32_t)(i % 2);
        memcpy((float *)test_case.hits.weights + 3 * i, (float[]){0.1F, 0.3F, 0.6F},
               sizeof(float[3]));
        ((float *)test_case.samples.data)[i] = 1;
    }
    check_scatter_case(test_case, 3e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_reference_for_any_type_width_and_pitch),
        cmocka_unit_test(matches_reference_with_few_or_many_samples_per_vertex),
        cmocka_unit_test(zero_weight_does_not_propagate_nan),
        cmocka_unit_test(failures_are_reported),
        cmocka_unit_test(long_float32_sums_stay_accurate),
    };
    return RUN_TESTS(tests);
}
