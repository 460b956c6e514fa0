/* What a test takes is given back when it ends, also if an assertion ends it. Any other
 * thread has a list of its own, and calls `end_test` itself. */
#ifndef TESTS_SUPPORT_CLEANUP_H
#define TESTS_SUPPORT_CLEANUP_H

#include <stddef.h>
#include <stdint.h>

/* Has `release(object)` called when the case or the test ends, the latest first. */
void defer(void (*release)(void *), void *object);

/* Zeroed host memory of exactly this size, so that a sanitizer sees any access beyond it. */
void *scratch(int64_t count, size_t size);
void *scratch_copy(const void *from, int64_t count, size_t size);

#define SCRATCH(type, count) ((type *)scratch(count, sizeof(type)))

/* Bracket one round of a test's loop. The description is shown if the test stops inside it. */
void begin_case(const char *format, ...) __attribute__((format(printf, 1, 2)));
void end_case(void);

void end_test(void);

#endif
