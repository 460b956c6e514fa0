#include "support/testing.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *path_in_data(const char *relative) {
    static char path[PATH_MAX];
    const char *folder = getenv("LINRAIL_TEST_DATA");
    snprintf(path, sizeof path, "%s/%s", folder ? folder : DEFAULT_TEST_DATA, relative);
    return path;
}

bool has_data(const char *relative) {
    return access(path_in_data(relative), R_OK) == 0;
}

const char *data_path(const char *relative) {
    const char *path = path_in_data(relative);
    if (access(path, R_OK) == 0)
        return path;
    print_message("%s is absent; set LINRAIL_TEST_DATA\n", path);
    if (getenv("CI"))
        fail();
    skip();
    return path;
}

void check_status(const linrail_context *context, linrail_status status, linrail_status expected,
                  const char *file, int line) {
    if (status == expected)
        return;
    print_error("expected %s, got %s: %s\n", linrail_status_name(expected),
                linrail_status_name(status), linrail_context_message(context));
    _fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" lacks \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}

void check_at_most(double value, double bound, const char *name, const char *file, int line) {
    if (value <= bound)
        return;
    print_error("%s is %g, not at most %g\n", name, value, bound);
    _fail(file, line);
}
