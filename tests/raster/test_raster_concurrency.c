/* The rasterizer under threads, fork(), repeated calls, and allocation and thread creation
 * failures. */
#include "support/faults.h"
#include "support/frames.h"
#include "support/testing.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef __has_feature
#define __has_feature(name)                                                                        \
    0 /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)                          \
       */
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
enum { THREAD_SANITIZER = 1, ADDRESS_SANITIZER = 0 };
#elif defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { THREAD_SANITIZER = 0, ADDRESS_SANITIZER = 1 };
#else
enum { THREAD_SANITIZER = 0, ADDRESS_SANITIZER = 0 };
#endif

/* Enough work for every thread, with faces that take every path. */
static test_scene create_large_scene(uint64_t seed) {
    test_scene scene = create_test_scene(VIEW_PERSPECTIVE, 530, 330, seed);
    add_height_field(&scene, 200, 120, 1.5);
    for (face_kind kind = 0; kind < FACE_KIND_COUNT; kind++)
        add_random_faces(&scene, kind, kind < FACES_HUGE ? 200 : 3);
    return scene;
}

static bool is_drawn_identically(bary_context *call_context, const test_scene *scene,
                                 const bary_hits *expected) {
    bary_hits hits = create_hits(scene->camera.width, scene->camera.height);
    bool same =
        draw_scene_into(call_context, scene, &hits) == BARY_OK && are_hits_equal(&hits, expected);
    free_hits(&hits);
    return same;
}

static bary_context *create_threaded_context(int threads) {
    bary_context *new_context = bary_context_create();
    if (!new_context)
        abort();
    bary_set_threads(new_context, threads);
    return new_context;
}

static void thread_counts_give_identical_results(void **state) {
    (void)state;
    static const int counts[] = {1, 2, 3, 7, 32, BARY_MAX_THREADS};
    test_scene scene = create_large_scene(1);
    shuffle_faces(&scene);
    bary_hits expected = draw_scene(&scene);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        bary_context *local_context = create_threaded_context(counts[i]);
        assert_true(is_drawn_identically(local_context, &scene, &expected));
        bary_context_destroy(local_context);
    }
    free_hits(&expected);
    free_test_scene(&scene);
}

typedef struct caller {
    pthread_t thread;
    const test_scene *scene;
    const bary_hits *expected;
    int match_count;
} caller;

static void *call_repeatedly(void *argument) {
    caller *self = argument;
    bary_context *local_context = create_threaded_context(2);
    for (int i = 0; i < 3; i++)
        self->match_count += is_drawn_identically(local_context, self->scene, self->expected);
    bary_context_destroy(local_context);
    return NULL;
}

static void threads_with_their_own_contexts_share_a_mesh(void **state) {
    (void)state;
    test_scene scene = create_large_scene(2);
    bary_hits expected = draw_scene(&scene);
    caller callers[3];
    for (int i = 0; i < 3; i++) {
        callers[i] = (caller){.scene = &scene, .expected = &expected};
        assert_int_equal(pthread_create(&callers[i].thread, NULL, call_repeatedly, &callers[i]), 0);
    }
    for (int i = 0; i < 3; i++) {
        pthread_join(callers[i].thread, NULL);
        assert_int_equal(callers[i].match_count, 3);
    }
    free_hits(&expected);
    free_test_scene(&scene);
}

static pid_t draw_in_child(bary_context *inherited, const test_scene *scene,
                           const bary_hits *expected) {
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        bool same = is_drawn_identically(inherited, scene, expected);
        bary_context_destroy(inherited);
        _exit(!same);
    }
    return child;
}

static void forked_children_draw_with_the_parents_context(void **state) {
    (void)state;
    if (THREAD_SANITIZER)
        skip(); /* it aborts when a forked child starts threads */
    test_scene scene = create_large_scene(3);
    bary_hits expected = draw_scene(&scene);
    bary_context *local_context = create_threaded_context(4);
    assert_true(is_drawn_identically(local_context, &scene, &expected));
    pid_t children[2];
    for (int i = 0; i < 2; i++)
        children[i] = draw_in_child(local_context, &scene, &expected);
    for (int i = 0; i < 2; i++) {
        int status = -1;
        assert_true(children[i] > 0 && waitpid(children[i], &status, 0) == children[i]);
        assert_int_equal(status, 0);
    }
    assert_true(is_drawn_identically(local_context, &scene, &expected));
    bary_context_destroy(local_context);
    free_hits(&expected);
    free_test_scene(&scene);
}

/* If an allocation fails, the call returns BARY_OUT_OF_MEMORY or the correct result, and its
 * context remains usable. Returns whether one failed. */
static bool check_allocation_failure(const test_scene *scene, const bary_hits *expected,
                                     int threads, long allowed) {
    bary_context *local_context = create_threaded_context(threads);
    bary_hits hits = create_hits(scene->camera.width, scene->camera.height);
    fail_allocation_after(allowed);
    bary_status status = draw_scene_into(local_context, scene, &hits);
    bool has_failed = reset_faults();
    if (status == BARY_OK) {
        assert_true(are_hits_equal(&hits, expected));
    } else {
        assert_true(has_failed && status == BARY_OUT_OF_MEMORY && bary_error(local_context)[0]);
        assert_true(is_drawn_identically(local_context, scene, expected));
    }
    free_hits(&hits);
    bary_context_destroy(local_context);
    return has_failed;
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    test_scene scene = create_large_scene(4);
    bary_hits expected = draw_scene(&scene);
    for (int threads = 1; threads <= 3; threads += 2) {
        long allowed = 0;
        while (check_allocation_failure(&scene, &expected, threads, allowed))
            allowed++;
        assert_true(allowed > 0);
    }
    fail_allocation_after(0);
    assert_null(bary_context_create());
    reset_faults();
    free_hits(&expected);
    free_test_scene(&scene);
}

static void threads_may_fail_to_start(void **state) {
    (void)state;
    test_scene scene = create_large_scene(5);
    bary_hits expected = draw_scene(&scene);
    for (long allowed = 0; allowed < 3; allowed++) {
        bary_context *local_context = create_threaded_context(4);
        fail_threads_after(allowed);
        bool same = is_drawn_identically(local_context, &scene, &expected);
        assert_true(reset_faults() && same);
        assert_true(is_drawn_identically(local_context, &scene, &expected));
        bary_context_destroy(local_context);
    }
    free_hits(&expected);
    free_test_scene(&scene);
}

static long get_peak_kilobytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* It runs first, before larger scenes have raised the peak. */
static void repeated_calls_keep_results_and_do_not_leak(void **state) {
    (void)state;
    if (THREAD_SANITIZER || ADDRESS_SANITIZER)
        skip(); /* they quarantine freed memory */
    test_scene scene = create_test_scene(VIEW_PIXELS, 4, 4, 6);
    add_height_field(&scene, 1, 1, 1);
    bary_hits expected = draw_scene(&scene);
    long baseline = 0;
    for (int iteration = 0; iteration < 200000; iteration++) {
        assert_true(is_drawn_identically(context, &scene, &expected));
        if (iteration % 20 == 0) {
            bary_context *local_context = create_threaded_context(2);
            assert_true(is_drawn_identically(local_context, &scene, &expected));
            bary_context_destroy(local_context);
        }
        if (iteration == 1000)
            baseline = get_peak_kilobytes();
    }
    assert_in_range(get_peak_kilobytes() - baseline, 0, 5000);
    free_hits(&expected);
    free_test_scene(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeated_calls_keep_results_and_do_not_leak),
        cmocka_unit_test(thread_counts_give_identical_results),
        cmocka_unit_test(threads_with_their_own_contexts_share_a_mesh),
        cmocka_unit_test(forked_children_draw_with_the_parents_context),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(threads_may_fail_to_start),
    };
    return RUN_TESTS(tests);
}
