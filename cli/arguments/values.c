#include "arguments/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "process/arena.h"
#include "process/failure.h"
#include "process/outputs.h"

linrail_status refuse_value(const option *self, const char *text, const char *expected) {
    return FAIL(LINRAIL_INVALID_INPUT, "%s must be %s, not '%s'", self->name, expected, text);
}

linrail_status parse_text(const option *self, const char *text) {
    *(const char **)self->target = text;
    return LINRAIL_OK;
}

linrail_status parse_input(const option *self, const char *text) {
    outputs_spare(text);
    return parse_text(self, text);
}

linrail_status parse_name_ending(const option *self, const char *text, const char *extension) {
    const char *ending = strrchr(text, '.');
    if (!ending || strcasecmp(ending, extension) != 0)
        return refuse_value(self, text, arena_format("a name that ends in %s", extension));
    return parse_text(self, text);
}

const char *choice_names(const choice *choices) {
    const char *names = "";
    for (const choice *row = choices; row->name; row++)
        names = arena_format("%s%s%s", names, *names ? "|" : "", row->name);
    return names;
}

linrail_status parse_choice(const option *self, const char *text) {
    const choice *row = self->choices;
    while (row->name && strcmp(row->name, text) != 0)
        row++;
    if (!row->name)
        return refuse_value(self, text, choice_names(self->choices));
    *(int32_t *)self->target = row->value;
    return LINRAIL_OK;
}

bool read_whole_number(const char *text, int64_t largest, int64_t *number) {
    char *rest = NULL;
    errno = 0;
    *number = strtoll(text, &rest, 10);
    return isdigit((unsigned char)*text) && !*rest && errno == 0 && *number <= largest;
}

linrail_status parse_count(const option *self, const char *text) {
    int64_t *count = self->target;
    if (read_whole_number(text, self->largest, count) && *count > 0)
        return LINRAIL_OK;
    return refuse_value(self, text,
                        arena_format("a whole number from 1 to %" PRId64, self->largest));
}

static bool read_finite_number(const char *text, double *number) {
    char *rest = NULL;
    *number = strtod(text, &rest);
    return !*rest && isfinite(*number);
}

linrail_status parse_positive(const option *self, const char *text) {
    double *number = self->target;
    if (read_finite_number(text, number) && *number > 0)
        return LINRAIL_OK;
    return refuse_value(self, text, "a positive number, such as 1e-10");
}

linrail_status parse_nonnegative(const option *self, const char *text) {
    double *number = self->target;
    if (read_finite_number(text, number) && *number >= 0)
        return LINRAIL_OK;
    return refuse_value(self, text, "0 or a positive number, such as 1e-10");
}

linrail_status parse_fraction(const option *self, const char *text) {
    TRY(parse_positive(self, text));
    if (*(const double *)self->target >= 1)
        return refuse_value(self, text, "below 1, such as 1e-10");
    return LINRAIL_OK;
}

linrail_status parse_bound(const option *self, const char *text) {
    double *number = self->target;
    *number = INFINITY;
    if (strcmp(text, "none") == 0 || (read_finite_number(text, number) && *number > 0))
        return LINRAIL_OK;
    return refuse_value(self, text, "a positive number, or none");
}

/* Bytes in the unit "", "B", "K", "KB", "KiB", "M" and so on; 0 for anything else. */
static double unit_bytes(const char *unit) {
    static const char prefixes[] = "KMGTP";
    if (!*unit || strcasecmp(unit, "B") == 0)
        return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit));
    const char *rest = unit + 1;
    bool is_known = prefix && (!*rest || strcasecmp(rest, "B") == 0 || strcasecmp(rest, "iB") == 0);
    return is_known ? pow(1024, (double)(prefix - prefixes + 1)) : 0;
}

linrail_status parse_size(const option *self, const char *text) {
    char *unit = NULL;
    double bytes = strtod(text, &unit);
    bytes *= unit_bytes(unit + strspn(unit, " "));
    bool is_in_range = bytes >= 1 && bytes < 0x1p63;
    if (!is_in_range)
        return refuse_value(self, text, "a size such as 512M or 8G");
    *(int64_t *)self->target = (int64_t)bytes;
    return LINRAIL_OK;
}
