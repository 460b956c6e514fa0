/* Refused memory, cancellation and a full disk, for the jobs whose areas do not sweep them. */
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "faults/jobs.h"

static void each_allocation_may_fail(void **state) {
    check_jobs(*state, jobs_to_sweep(tested_trait(), SWEPT_BY_ITS_AREA), check_failing_allocations);
}

static void any_report_of_progress_may_cancel(void **state) {
    check_jobs(*state, jobs_with(tested_trait(), SWEPT_BY_ITS_AREA), check_cancellation);
}

static struct stat facts_of_file(const char *path) {
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return facts;
}

/* Hidden ones too. */
static size_t files_beside(const char *path) {
    char *pattern = scratch_copy(path, (int64_t)strlen(path) + 1, 1);
    memcpy(strrchr(pattern, '/'), "/*", sizeof "/*");
    glob_t found;
    assert_int_equal(glob(pattern, GLOB_PERIOD, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* The limit on a file's size stands in for the end of the disk. */
static linrail_status run_with_space(errand *work, linrail_context *context, off_t bytes) {
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)bytes, usual.rlim_max});
    linrail_status status = run_errand(work, context);
    setrlimit(RLIMIT_FSIZE, &usual);
    return status;
}

/* An h5ad holds a report, whose length varies, so only the others are cut at their last byte. */
static void check_full_disk(errand work, linrail_context *context) {
    uint64_t expected = digest_of(work, context);
    const char *path = path_written_by(&work);
    struct stat old = facts_of_file(path);
    size_t file_count = files_beside(path);
    int64_t held = held_bytes(context);
    errand *running = begin_errand(work);
    const off_t last = strstr(path, ".h5ad") ? old.st_size * 3 / 4 : old.st_size - 1;
    const off_t spaces[] = {0, 1, 100, old.st_size / 2, last};
    for (size_t at = 0; at < LR_COUNT(spaces); at++) {
        assert_status(context, run_with_space(running, context, spaces[at]), LINRAIL_IO_ERROR);
        assert_contains(linrail_context_message(context), path);
        assert_int_equal(facts_of_file(path).st_ino, old.st_ino);
        assert_int_equal(facts_of_file(path).st_size, old.st_size);
        assert_int_equal(files_beside(path), file_count);
    }
    assert_gives(running, context, expected);
    end_errand(running);
    assert_int_equal(held_bytes(context), held);
}

static void a_full_disk_leaves_the_old_file_and_no_other(void **state) {
    check_jobs(*state, jobs_with(tested_trait() | WRITES_A_FILE, 0), check_full_disk);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(any_report_of_progress_may_cancel),
        cmocka_unit_test(a_full_disk_leaves_the_old_file_and_no_other),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
