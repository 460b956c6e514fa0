#include "report/units.h"

#include <inttypes.h>
#include <stdbool.h>

#include "process/arena.h"

const char *count_text(int64_t count) {
    if (count < 1000)
        return arena_format("%" PRId64, count);
    return arena_format("%s,%03" PRId64, count_text(count / 1000), count % 1000);
}

/* Three significant digits, with the largest of the NULL-terminated `prefixes` that fits. */
static const char *scaled_text(double amount, double step, const char *const *prefixes,
                               const char *unit) {
    for (; amount >= 999.5 && prefixes[1]; prefixes++)
        amount /= step;
    int decimals = (amount < 99.95) + (amount < 9.995);
    bool is_whole_count = !**prefixes && amount == (double)(int64_t)amount;
    return arena_format("%.*f %s%s", is_whole_count ? 0 : decimals, amount, *prefixes, unit);
}

const char *seconds_text(double seconds) {
    static const char *const prefixes[] = {"u", "m", "", NULL};
    return scaled_text(1e6 * seconds, 1000, prefixes, "s");
}

const char *bytes_text(double bytes) {
    static const char *const prefixes[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", NULL};
    return scaled_text(bytes, 1024, prefixes, "B");
}

const char *metric_text(double amount, const char *unit) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E", NULL};
    return scaled_text(amount, 1000, prefixes, unit);
}

const char *percent_text(double part, double whole) {
    double percent = whole > 0 ? 100 * part / whole : 0;
    if (percent > 0 && percent < 0.05)
        return "<0.1%";
    return arena_format("%.*f%%", percent < 9.95, percent);
}
