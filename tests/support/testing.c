#include "support/testing.h"

#include "support/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bary_context *context;
uint64_t test_seed;

/* Runs before main, which may generate inputs before it starts the tests. */
__attribute__((constructor)) static void read_test_seed(void) {
    const char *text = getenv("BARY_TEST_SEED");
    test_seed = text ? strtoull(text, NULL, 10) : 0;
}

int create_context(void **state) {
    (void)state;
    context = bary_context_create();
    return context ? 0 : -1;
}

int destroy_context(void **state) {
    (void)state;
    bary_context_destroy(context);
    return 0;
}

void check_ok(bary_status status, const char *file, int line) {
    if (status != BARY_OK)
        fail_msg("%s:%d: %s", file, line, bary_error(context));
}

void check_fails(bary_status status, bary_status expected, const char *fragment, const char *file,
                 int line) {
    if (status != expected || !strstr(bary_error(context), fragment))
        fail_msg("%s:%d: expected status %d and \"%s\", but got %d and \"%s\"", file, line,
                 expected, fragment, status, status == BARY_OK ? "" : bary_error(context));
}

void check_near(double value, double expected, double tolerance, const char *file, int line) {
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%s:%d: %.17g is not within %g of %.17g", file, line, value, tolerance, expected);
}
