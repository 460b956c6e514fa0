#include "support/cleanup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/testing.h"

typedef struct duty {
    void (*release)(void *);
    void *object;
    struct duty *earlier;
} duty;

static _Thread_local duty *latest;
static _Thread_local duty *latest_before_case;
static _Thread_local char case_description[256];

static void *allocate_or_abort(size_t bytes) {
    void *memory = calloc(bytes > 0 ? bytes : 1, 1);
    if (!memory)
        abort();
    return memory;
}

void defer(void (*release)(void *), void *object) {
    duty *added = allocate_or_abort(sizeof *added);
    *added = (duty){.release = release, .object = object, .earlier = latest};
    latest = added;
}

void *scratch(int64_t count, size_t size) {
    void *memory = allocate_or_abort((size_t)count * size);
    defer(free, memory);
    return memory;
}

void *scratch_copy(const void *from, int64_t count, size_t size) {
    return memcpy(scratch(count, size), from, (size_t)count * size);
}

static void release_back_to(const duty *kept) {
    while (latest != kept) {
        duty due = *latest;
        free(latest);
        latest = due.earlier;
        due.release(due.object);
    }
}

void begin_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(case_description, sizeof case_description, format, arguments);
    va_end(arguments);
    latest_before_case = latest;
}

void end_case(void) {
    release_back_to(latest_before_case);
    case_description[0] = '\0';
}

void end_test(void) {
    if (case_description[0])
        print_error("stopped in the case: %s\n", case_description);
    case_description[0] = '\0';
    release_back_to(NULL);
}
