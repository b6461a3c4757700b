/* cmocka, the library, and checks that every test program uses. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <bary/bary.h>
#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The context that RUN_TESTS creates for the whole program. */
extern bary_context *context;

int create_context(void **state);
int destroy_context(void **state);

#define RUN_TESTS(tests) cmocka_run_group_tests(tests, create_context, destroy_context)

void check_ok(bary_status status, const char *file, int line);
void check_fails(bary_status status, bary_status expected, const char *fragment, const char *file,
                 int line);
void check_near(double value, double expected, double tolerance, const char *file, int line);

#define assert_ok(call) check_ok(call, __FILE__, __LINE__)
/* Asserts that `call` returns `expected`, with an error message that contains `fragment`. */
#define assert_fails(call, expected, fragment)                                                     \
    check_fails(call, expected, fragment, __FILE__, __LINE__)
#define assert_near(value, expected, tolerance)                                                    \
    check_near(value, expected, tolerance, __FILE__, __LINE__)

#endif
