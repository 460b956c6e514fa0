/* Where the writers write, and what a failure leaves. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "io/files.h"

static double zeros[100000];
static bool lacks_unnamed_files;

/* Takes the place of the C library's open, to play a file system without O_TMPFILE. */
int open_for_test(const char *path, int flags, mode_t mode) __asm__("open");

int open_for_test(const char *path, int flags, mode_t mode) {
    if (lacks_unnamed_files && (flags & O_TMPFILE) == O_TMPFILE) {
        errno = EOPNOTSUPP;
        return -1;
    }
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

static linrail_status write_zeros(const char *path, int64_t count) {
    linrail_dense vector = column_of(zeros, count);
    return linrail_write_dense(context, path, &vector);
}

static mode_t mode_of(const char *path) {
    struct stat facts;
    assert_int_equal(lstat(path, &facts), 0);
    return facts.st_mode;
}

static void assert_only_the_old_file_remains(void) {
    assert_file_holds("x.txt", "old");
    assert_int_equal(sweep_folder(false), 1);
}

static void permissions_and_links_are_kept(NO_STATE) {
    umask(022);
    assert_int_equal(symlink("x.txt", "near") | symlink("./near", "far"), 0);
    assert_ok(context, write_zeros("far", 1));
    assert_int_equal(mode_of("x.txt"), S_IFREG | 0644);
    assert_int_equal(chmod("x.txt", 0660), 0);
    assert_ok(context, write_zeros("far", 2));
    assert_file_holds("x.txt", "0.0\n0.0\n");
    assert_int_equal(mode_of("x.txt"), S_IFREG | 0660);
    assert_true(S_ISLNK(mode_of("far")));
    assert_int_equal(sweep_folder(false), 3);
}

/* The file size limit stands in for a full disk. */
static void a_failed_write_leaves_the_old_file(NO_STATE) {
    save_text("x.txt", "old");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, usual.rlim_max});
    linrail_status status = write_zeros("x.txt", LR_COUNT(zeros));
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_status(context, status, LINRAIL_IO_ERROR);
    assert_contains(linrail_context_message(context), "cannot write x.txt");
    assert_only_the_old_file_remains();
}

static int cancel_in_turn(void *calls_left, const char *stage, double fraction) {
    assert_string_equal(stage, "write");
    assert_at_most(fraction, 1);
    return (*(int *)calls_left)-- == 0;
}

static void cancelling_at_any_point_leaves_the_old_file(NO_STATE) {
    save_text("x.txt", "old");
    int calls_left = 0;
    use_context((linrail_context_options){
        .threads = 1, .progress = cancel_in_turn, .progress_data = &calls_left});
    int turn = 0;
    for (; write_zeros("x.txt", 30000) == LINRAIL_CANCELLED; calls_left = ++turn)
        assert_only_the_old_file_remains();
    assert_true(turn > 3);
    assert_ok(context, lr_failure(context));
}

static int die_midway(void *data, const char *stage, double fraction) {
    (void)data;
    (void)stage;
    return fraction > 0.5 ? raise(SIGKILL) : 0;
}

static void a_killed_writer_leaves_nothing_behind(NO_STATE) {
    int unnamed = open(".", O_TMPFILE | O_WRONLY, 0600);
    if (unnamed < 0)
        skip();
    close(unnamed);
    save_text("x.txt", "old");
    use_context((linrail_context_options){.progress = die_midway});
    pid_t child = fork();
    if (child == 0)
        _exit(write_zeros("x.txt", LR_COUNT(zeros)));
    int outcome = 0;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_true(WIFSIGNALED(outcome));
    assert_only_the_old_file_remains();
}

static void the_same_holds_without_unnamed_files(void **state) {
    const CMUnitTestFunction tests[] = {permissions_and_links_are_kept,
                                        a_failed_write_leaves_the_old_file,
                                        cancelling_at_any_point_leaves_the_old_file};
    lacks_unnamed_files = true;
    for (size_t test = 0; test < LR_COUNT(tests); test++) {
        tests[test](state);
        sweep_folder(true);
    }
    lacks_unnamed_files = false;
}

static void a_fifo_is_written_directly(NO_STATE) {
    assert_int_equal(mkfifo("fifo", 0600), 0);
    int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    assert_ok(context, write_zeros("fifo", 2));
    char text[16] = "";
    assert_int_equal(read(reader, text, sizeof text), 8);
    assert_string_equal(text, "0.0\n0.0\n");
    assert_true(S_ISFIFO(mode_of("fifo")));
    int calls_left = 8; /* enough to fill the pipe, which nobody empties */
    use_context(
        (linrail_context_options){.progress = cancel_in_turn, .progress_data = &calls_left});
    fcntl(reader, F_SETPIPE_SZ, 4096);
    assert_status(context, write_zeros("fifo", 10000), LINRAIL_CANCELLED);
    close(reader);
    calls_left = 2;
    assert_status(context, write_zeros("fifo", 1), LINRAIL_CANCELLED);
}

static linrail_status write_to_descriptor(int descriptor) {
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    linrail_status status = write_zeros(path, 1);
    close(descriptor);
    return status;
}

static void an_open_descriptor_is_written_where_it_stands(NO_STATE) {
    save_text("x.txt", "old");
    assert_ok(context, write_to_descriptor(open("x.txt", O_WRONLY | O_APPEND)));
    assert_file_holds("x.txt", "old0.0\n");
}

static void places_that_cannot_be_written_are_errors(NO_STATE) {
    assert_int_equal(symlink("loop", "loop"), 0);
    const char *const paths[] = {"absent/x.txt", ".", "loop"};
    for (size_t path = 0; path < LR_COUNT(paths); path++)
        assert_status(context, write_zeros(paths[path], 1), LINRAIL_IO_ERROR);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    assert_status(context, write_to_descriptor(ends[1]), LINRAIL_IO_ERROR);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(permissions_and_links_are_kept),
        FILE_TEST(a_failed_write_leaves_the_old_file),
        FILE_TEST(cancelling_at_any_point_leaves_the_old_file),
        FILE_TEST(a_killed_writer_leaves_nothing_behind),
        FILE_TEST(the_same_holds_without_unnamed_files),
        FILE_TEST(a_fifo_is_written_directly),
        FILE_TEST(an_open_descriptor_is_written_where_it_stands),
        FILE_TEST(places_that_cannot_be_written_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
