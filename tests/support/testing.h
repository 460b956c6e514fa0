/* What every test program includes: cmocka, Linrail, and the way to the real data. */
#ifndef TESTS_SUPPORT_TESTING_H
#define TESTS_SUPPORT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <linrail/linrail.h>

/* The path of a file under LINRAIL_TEST_DATA, valid until the next call. Where the data is absent
 * the test is skipped, or under CI fails. */
const char *data_path(const char *relative);
bool has_data(const char *relative);

/* Fails, showing the context's message, unless `call` returns `expected`. */
#define assert_status(context, call, expected)                                                     \
    check_status(context, call, expected, __FILE__, __LINE__)
#define assert_ok(context, call) assert_status(context, call, LINRAIL_OK)

/* Fails unless `text` contains `part`. */
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

/* Fails unless value <= bound, so also on NaN. */
#define assert_at_most(value, bound) check_at_most(value, bound, #value, __FILE__, __LINE__)

void check_status(const linrail_context *context, linrail_status status, linrail_status expected,
                  const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);
void check_at_most(double value, double bound, const char *name, const char *file, int line);

#endif
