#include "base/machine.h"

#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/integers.h"

enum {
    LINE_CAPACITY = 256,
    USUAL_MEGAHERTZ = 2500
};

/* Finds the first line of a system file that starts with `key`, and keeps what follows it. */
static bool read_entry(const char *path, const char *key, char *value, size_t capacity) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[LINE_CAPACITY];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    if (!found)
        return false;
    const char *rest = line + strlen(key);
    rest += strspn(rest, " \t:");
    snprintf(value, capacity, "%.*s", (int)strcspn(rest, "\n"), rest);
    return true;
}

/* The positive whole number after `key`, or `otherwise`. */
static int64_t read_number(const char *path, const char *key, int64_t otherwise) {
    char value[LINE_CAPACITY];
    int64_t number = read_entry(path, key, value, sizeof value) ? strtoll(value, NULL, 10) : 0;
    return number > 0 ? number : otherwise;
}

int64_t lr_machine_core_quota(void) {
    char value[LINE_CAPACITY];
    if (!read_entry("/sys/fs/cgroup/cpu.max", "", value, sizeof value))
        return INT32_MAX;
    char *rest = NULL;
    int64_t quota = strtoll(value, &rest, 10);
    int64_t period = strtoll(rest, NULL, 10);
    return quota > 0 && period > 0 ? lr_divide_up(quota, period) : INT32_MAX;
}

int lr_machine_cores(void) {
    return (int)lr_min(omp_get_max_threads(), lr_machine_core_quota());
}

int lr_machine_processors(void) {
    return (int)lr_min(omp_get_num_procs(), lr_machine_core_quota());
}

int64_t lr_machine_memory(void) {
    int64_t installed = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    int64_t allowed = read_number("/sys/fs/cgroup/memory/memory.limit_in_bytes", "", installed);
    return lr_min(installed, read_number("/sys/fs/cgroup/memory.max", "", allowed));
}

int64_t lr_machine_free_memory(void) {
    int64_t total = lr_machine_memory();
    int64_t available = 1024 * read_number("/proc/meminfo", "MemAvailable", total / 1024);
    int64_t taken_by_group = read_number("/sys/fs/cgroup/memory.stat", "anon ", 0);
    return lr_max(0, lr_min(available, total - taken_by_group));
}

void lr_machine_model(char *model, size_t capacity) {
    if (!read_entry("/proc/cpuinfo", "model name", model, capacity))
        snprintf(model, capacity, "unknown processor");
}

int lr_machine_vector_doubles(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return 8;
    if (__builtin_cpu_supports("avx2"))
        return 4;
#endif
    return 2;
}

double lr_machine_core_flops(void) {
    int64_t megahertz = read_number("/proc/cpuinfo", "cpu MHz", USUAL_MEGAHERTZ);
    int64_t kilohertz =
        read_number("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", "", 1000 * megahertz);
    return 1e3 * (double)kilohertz * lr_machine_vector_doubles() * 4;
}
