/* Files, names and arguments that the readers and writers seldom meet. */
#include <limits.h>

#include "io/counts.h"

static void text_that_is_not_what_it_seems(NO_STATE) {
    save_bytes("binary.txt", "1 2\0\0\0 3\n", 9);
    assert_refused("binary.txt", NULL, "binary data");
    save_bytes("wide.txt", "\xff\xfe\x31\0\x32", 5);
    assert_refused("wide.txt", NULL, "truncated within a character");
    save_text("named.npy", "1 2\n3 4\n");
    assert_refused("named.npy", NULL, "does not start as an .npy file");
}

static void a_short_row_names_the_separator(NO_STATE) {
    static const refusal cases[] = {{"1;2;3\n4;5;6\n7;8\n", "semicolons"},
                                    {"1\t2\t3\n4\t5\t6\n7\t8\n", "tabs"},
                                    {"1 2 3\n4 5 6\n7 8\n", "blanks"}};
    assert_refusals("table", cases, LR_COUNT(cases));
}

static void the_end_mark_of_dos_is_no_value(NO_STATE) {
    save_text("table", "1 2\r\n3 4\r\n\x1a");
    assert_reads_as("table", NULL, "1 2; 3 4", NULL);
}

static void negative_indices_keep_their_sign(NO_STATE) {
    const int32_t indices[] = {-1, INT32_MIN, 0, INT32_MAX};
    assert_ok(context, linrail_write_indices(context, "i.csv", 2, 2, indices));
    assert_file_holds("i.csv", "-1,-2147483648\n0,2147483647\n");
}

static void a_writer_checks_its_arrays_before_it_makes_a_file(NO_STATE) {
    const int32_t numbers[] = {0, 1};
    linrail_sparse pattern = {sizeof pattern, 1, 1, .offsets = numbers, .indices = numbers};
    assert_status(context, linrail_write_sparse(context, "a.mtx", &pattern), LINRAIL_INVALID_INPUT);
    assert_contains(linrail_context_message(context), "values is NULL");
    assert_status(context, linrail_write_indices(context, "i.csv", 1, 1, NULL),
                  LINRAIL_INVALID_INPUT);
    assert_contains(linrail_context_message(context), "indices is NULL");
    assert_status(context, linrail_write_indices(context, "i.csv", -1, 1, numbers),
                  LINRAIL_INVALID_INPUT);
    assert_int_equal(sweep_folder(false), 0);
}

static void a_path_that_is_too_long_is_refused(NO_STATE) {
    char path[2 * PATH_MAX] = "";
    memset(path, 'a', sizeof path - 1);
    assert_status(context, linrail_write_indices(context, path, 1, 1, (int32_t[]){0}),
                  LINRAIL_IO_ERROR);
    assert_int_equal(sweep_folder(false), 0);
}

static void counts_need_a_file_and_a_place_for_it(NO_STATE) {
    linrail_counts_file *file = NULL;
    assert_status(context, linrail_counts_open(context, "absent", NULL, &file), LINRAIL_IO_ERROR);
    assert_contains(linrail_context_message(context), "absent");
    assert_null(file);
    save_text("table", "1 2\n3 4\n");
    assert_status(context, linrail_counts_open(context, "table", NULL, NULL),
                  LINRAIL_INVALID_INPUT);
}

static void a_10x_folder_needs_its_features(NO_STATE) {
    save_text("matrix.mtx", "%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 1\n");
    save_text("barcodes.tsv", "AAAC\n");
    linrail_counts_file *file = NULL;
    assert_int_not_equal(linrail_counts_open(context, ".", NULL, &file), LINRAIL_OK);
    assert_contains(linrail_context_message(context), "features.tsv or genes.tsv");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(text_that_is_not_what_it_seems),
        FILE_TEST(a_short_row_names_the_separator),
        FILE_TEST(the_end_mark_of_dos_is_no_value),
        FILE_TEST(negative_indices_keep_their_sign),
        FILE_TEST(a_writer_checks_its_arrays_before_it_makes_a_file),
        FILE_TEST(a_path_that_is_too_long_is_refused),
        FILE_TEST(counts_need_a_file_and_a_place_for_it),
        FILE_TEST(a_10x_folder_needs_its_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
