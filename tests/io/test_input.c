/* Where the readers read from, and how they fail: gzip, pipes, memory and cancellation. */
#include <sys/stat.h>
#include <sys/wait.h>
#include <zlib.h>

#include "io/files.h"

static void append_member(const char *path, const char *text, int copies) {
    gzFile file = gzopen(path, "ab");
    for (int copy = 0; copy < copies; copy++)
        gzputs(file, text);
    assert_int_equal(gzclose(file), Z_OK);
}

static void gzip_is_known_by_content_and_may_have_several_members(NO_STATE) {
    append_member("a", "1 2\n3", 1);
    append_member("a", "", 1);
    append_member("a", " ", 300000);
    append_member("a", "4\n", 1);
    assert_reads_as("a", NULL, "1 2; 3 4", NULL);
    save_text("b.gz", "5\n");
    assert_reads_as("b.gz", NULL, "5", NULL);
}

static void damaged_gzip_is_refused(NO_STATE) {
    append_member("a", "1 2\n3 4\n", 1);
    char bytes[64] = "";
    size_t size = load_bytes("a", bytes, sizeof bytes);
    for (size_t kept = 2; kept < size; kept++) {
        save_bytes("a", bytes, kept);
        assert_refused("a", NULL, "the gzip stream is truncated");
    }
    save_bytes("a", bytes, size + 9);
    assert_reads_as("a", NULL, "1 2; 3 4", NULL);
    bytes[size] = '5';
    save_bytes("a", bytes, size + 1);
    assert_refused("a", NULL, "other data follows");
    bytes[size - 8] ^= 1;
    save_bytes("a", bytes, size);
    assert_refused("a", NULL, "corrupt");
}

static void a_pipe_is_read_to_its_end(NO_STATE) {
    assert_int_equal(mkfifo("fifo", 0600), 0);
    pid_t child = fork();
    if (child == 0) {
        FILE *file = fopen("fifo", "w");
        fprintf(file, "1%*s2\n", 300000, "");
        _exit(fclose(file));
    }
    assert_reads_as("fifo", NULL, "1 2", NULL);
    assert_int_equal(waitpid(child, NULL, 0), child);
}

static void absent_files_and_bad_arguments_are_errors(NO_STATE) {
    linrail_dense matrix = {.struct_size = sizeof matrix};
    assert_status(context, linrail_read_dense(context, ".", NULL, &matrix), LINRAIL_IO_ERROR);
    assert_status(context, linrail_read_dense(context, "absent", NULL, &matrix), LINRAIL_IO_ERROR);
    linrail_dense_free(context, &matrix);
    linrail_dense_free(context, NULL);
    assert_contains(linrail_context_message(context), "cannot open absent");
    save_text("a", "1");
    linrail_read_options options = {sizeof options, .precision = 3};
    assert_status(context, linrail_read_dense(context, "a", &options, &matrix),
                  LINRAIL_INVALID_INPUT);
    assert_status(context, linrail_read_dense(context, NULL, NULL, &matrix), LINRAIL_INVALID_INPUT);
    assert_status(context, linrail_read_dense(context, "a", NULL, NULL), LINRAIL_INVALID_INPUT);
    matrix.struct_size = 0;
    assert_status(context, linrail_read_dense(context, "a", NULL, &matrix), LINRAIL_INVALID_INPUT);
    assert_reads_as("a", NULL, "1", NULL);
    assert_string_equal(linrail_context_message(context), "");
    assert_string_equal(context->ledger.stages[context->ledger.stage_count - 1].name, "read");
}

static const char *const samples[] = {"both.mtx", "sorted.mtx", "array.mtx", "late.csv",
                                      "a.npy.gz"};

static void save_samples(void) {
    append_member("both.mtx",
                  "%%MatrixMarket matrix coordinate real skew-symmetric\n"
                  "2 2 2\n2 1 1\n1 2 -1\n",
                  1);
    save_text("sorted.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1\n");
    save_text("array.mtx", "%%MatrixMarket matrix array real general\n1 1\n1\n");
    save_utf16("late.csv", "1\n2\n3+4i\n", false);
    linrail_dense vector = column_of((double[]){1, 2}, 2);
    assert_ok(context, linrail_write_dense(context, "a.npy.gz", &vector));
}

/* Reads a file in both forms and writes both, as far as that goes. Nothing may stay allocated. */
static linrail_status copy_file(const char *path) {
    int64_t used = context->host_memory.used;
    linrail_sparse sparse = {.struct_size = sizeof sparse};
    linrail_dense dense = {.struct_size = sizeof dense};
    linrail_status status = linrail_read_sparse(context, path, NULL, &sparse);
    if (status == LINRAIL_OK)
        status = linrail_read_dense(context, path, NULL, &dense);
    if (status == LINRAIL_OK)
        status = linrail_write_sparse(context, "copy.mtx.gz", &sparse);
    if (status == LINRAIL_OK)
        status = linrail_write_dense(context, "copy.csv", &dense);
    linrail_sparse_free(context, &sparse);
    linrail_dense_free(context, &dense);
    assert_int_equal(context->host_memory.used, used);
    return status;
}

static void every_allocation_may_fail(NO_STATE) {
    save_samples();
    lr_account *account = &context->host_memory;
    for (size_t trial = 0; trial < 2 * LR_COUNT(samples); trial++) {
        for (int64_t refused = 1;; refused++) {
            account->requests = 0;
            account->first_refused = refused;
            account->last_refused = trial % 2 ? INT64_MAX : refused;
            linrail_status status = copy_file(samples[trial / 2]);
            bool was_refused = account->requests >= refused;
            assert_status(context, status, was_refused ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK);
            if (!was_refused)
                break;
            assert_contains(linrail_context_message(context), "memory");
        }
    }
}

static void a_file_beyond_the_memory_limit_is_refused(NO_STATE) {
    append_member("large", "1\n", 1 << 20);
    use_context((linrail_context_options){.memory_limit = 1 << 20});
    assert_status(context, copy_file("large"), LINRAIL_OUT_OF_MEMORY);
    assert_contains(linrail_context_message(context), "the limit is 1.00 MiB");
}

/* As a signal handler would, and not by the callback's result. */
static int request_cancel(void *calls_left, const char *stage, double fraction) {
    (void)stage;
    assert_at_most(fraction, 1);
    if ((*(int *)calls_left)-- == 0)
        linrail_context_cancel(context);
    return 0;
}

static void reading_can_be_cancelled_at_any_point(NO_STATE) {
    save_samples();
    int calls_left = 0;
    use_context(
        (linrail_context_options){.progress = request_cancel, .progress_data = &calls_left});
    for (size_t sample = 0; sample < LR_COUNT(samples); sample++) {
        for (int turn = 0; turn == 0 || calls_left < 0; turn++) {
            calls_left = turn;
            linrail_status status = copy_file(samples[sample]);
            assert_status(context, status, calls_left < 0 ? LINRAIL_CANCELLED : LINRAIL_OK);
        }
    }
    assert_int_equal(mkfifo("silent", 0600), 0);
    calls_left = 4;
    assert_status(context, copy_file("silent"), LINRAIL_CANCELLED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(gzip_is_known_by_content_and_may_have_several_members),
        FILE_TEST(damaged_gzip_is_refused),
        FILE_TEST(a_pipe_is_read_to_its_end),
        FILE_TEST(absent_files_and_bad_arguments_are_errors),
        FILE_TEST(every_allocation_may_fail),
        FILE_TEST(a_file_beyond_the_memory_limit_is_refused),
        FILE_TEST(reading_can_be_cancelled_at_any_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
