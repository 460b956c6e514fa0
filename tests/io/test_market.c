/* Matrix Market files in the forms in which they occur. */
#include "io/files.h"

#define COORDINATE "%%MatrixMarket matrix coordinate "
#define ARRAY "%%MatrixMarket matrix array "
#define GENERAL COORDINATE "real general\n"
#define SYMMETRIC COORDINATE "real symmetric\n"
#define SKEW COORDINATE "real skew-symmetric\n"
#define HERMITIAN COORDINATE "complex hermitian\n"
#define BODY "2 2 3\n1 1 4\n2 1 -1.5\n2 2 3\n"
#define CLEAN "4 -1.5; -1.5 3"

static void spellings_read_like_the_clean_file(NO_STATE) {
    static const char *const files[] = {
        SYMMETRIC BODY,
        "%%matrixmarket MATRIX Coordinate REAL Symmetric\n" BODY,
        "%MatrixMarket matrix coordinate double symmetric\n" BODY,
        "  " SYMMETRIC BODY,
        "\xef\xbb\xbf" SYMMETRIC BODY,
        "\n% MatrixMarket follows\n" SYMMETRIC BODY,
        COORDINATE "real hermitian\n" BODY,
        SYMMETRIC "\n% caf\xe9\n\n2 2 3\n\n1 1 4\n % \xff\n2 1 -1.5 % why\n \t\n2 2 3\n\n\n",
        COORDINATE "real symmetric\r\n2 2 3\r\n1 1 4\r\n2 1 -1.5\r\n2 2 3\r\n",
        COORDINATE "real symmetric\r2 2 3\r1 1 4\r2 1 -1.5\r2 2 3\r",
        SYMMETRIC "2\t2\t3\n\t1\t1\t4\n2 \t 1\t-1.5\t\n2 2 3",
        SYMMETRIC "2 2 3\n1 1 4\n2 1 -1.5\n2 2 3 ",
        SYMMETRIC "2 2 3\n1 1 +4.\n2 1 -.15D+01\n2 2 300d-2\n",
        SYMMETRIC "2 2 3\n1.0 1.0e+00 4\n+2 01 -1.5\n2. 0.2e1 3\n",
        SYMMETRIC "2 2 4\n2 2 1\n2 1 -1.5\n1 1 4\n2 2 2\n",
        SYMMETRIC "2 2 3\n1 1 4\n1 2 -1.5\n2 2 3\n",
        ARRAY "real symmetric\n2 2\n4\n-1.5\n3\n",
        ARRAY "real general\n2 2 4\n4\n-1.5\n-1.5\n3\n",
    };
    for (size_t file = 0; file < LR_COUNT(files); file++) {
        save_text("a.mtx", files[file]);
        assert_reads_as("a.mtx", NULL, CLEAN, NULL);
    }
    for (int is_big_endian = 0; is_big_endian < 2; is_big_endian++) {
        save_utf16("a.mtx", SYMMETRIC BODY, is_big_endian);
        assert_reads_as("a.mtx", NULL, CLEAN, NULL);
    }
}

static void each_kind_of_matrix_is_read(NO_STATE) {
    static const reading cases[] = {
        READS(GENERAL "1 3 3\n1 1 1.5-100\n1 2 1.5+100\n1 3 1e-999\n", "1.5e-100 1.5e+100 0"),
        READS(GENERAL "1 1 3\n1 1 1e16\n1 1 1\n1 1 -1e16\n", "0"),
        READS(GENERAL "1 1 3\n1 1 1e16\n1 1 -1e16\n1 1 1\n", "1"),
        READS(GENERAL "2 1 0\n", "0; 0"),
        READS(GENERAL "0 0 0\n", ""),
        READS(SKEW "2 2 2\n2 1 5\n1 1 0\n", "0 -5; 5 0"),
        READS(SKEW "2 2 1\n1 2 5\n", "0 5; -5 0"),
        READS(HERMITIAN "2 2 2\n1 1 2 1e-17\n1 2 3 4\n", "2+0i 3+4i; 3-4i 0+0i"),
        READS(COORDINATE "complex symmetric\n2 2 2\n1 1 2 1\n1 2 3 4\n", "2+1i 3+4i; 3+4i 0+0i"),
        READS(COORDINATE "complex skew-symmetric\n2 2 1\n2 1 3 4\n", "0+0i -3-4i; 3+4i 0+0i"),
        READS(COORDINATE "integer general\n1 1 1\n1 1 -7\n", "-7"),
        READS(ARRAY "real general\n2 3\n1\n2\n3\n4\n5\n6\n", "1 3 5; 2 4 6"),
        READS(ARRAY "real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", "1 2 3; 2 4 5; 3 5 6"),
        READS(ARRAY "real symmetric\n2 2\n0\n2\n3\n", "0 2; 2 3"),
        READS(ARRAY "real skew-symmetric\n3 3\n1\n2\n3\n", "0 -1 -2; 1 0 -3; 2 3 0"),
        READS(ARRAY "complex hermitian\n2 2\n1 0\n2 3\n4 0\n", "1+0i 2-3i; 2+3i 4+0i"),
        READS("%%MatrixMarket vector array real general\n2\n7\n8\n", "7; 8"),
        READS("%%MatrixMarket vector coordinate real general\n3 1\n2 7\n", "0; 7; 0"),
        {SYMMETRIC "2 2 4\n1 1 4\n1 2 -1.5\n2 1 -1.5\n2 2 3\n", CLEAN, "each pair counts once"},
        {SYMMETRIC "2 2 3\n1 2 1\n2 1 3\n1 2 2\n", "0 3; 3 0", "each pair counts once"},
        {SYMMETRIC "3 3 2\n2 1 1\n2 3 2\n", "0 1 0; 1 0 2; 0 2 0", "both triangles"},
        {SKEW "2 2 2\n1 2 1\n2 1 -1\n", "0 1; -1 0", "each pair counts once"},
        {HERMITIAN "2 2 2\n1 2 1 2\n2 1 1 -2\n", "0+0i 1+2i; 1-2i 0+0i", "each pair"},
        {ARRAY "real symmetric\n2 2\n4\n-1.5\n-1.5\n3\n", CLEAN, "each pair counts once"},
        {COORDINATE "integer symmetric\n" BODY, CLEAN, "read as real"},
        {COORDINATE "pattern symmetric\n2 2 1\n2 1\n", "0 1; 1 0", "read as 1"},
        {COORDINATE "real\n" BODY, "4 0; -1.5 3", "read as general"},
    };
    assert_readings("a.mtx", cases, LR_COUNT(cases));
}

static void bad_headers_are_refused(NO_STATE) {
    static const refusal cases[] = {
        {"", "empty"},
        {BODY, "line 1: there is no Matrix Market banner"},
        {"title   key\n 3 1 1 1 0\nRSA 2 2 3 0\n(16I5)\n", "Harwell-Boeing"},
        {"\x89HDF\r\n\x1a\n", "HDF5"},
        {"%%MatrixMarket tensor coordinate real general\n", "line 1: the banner's object"},
        {COORDINATE "\n", "field is missing"},
        {COORDINATE "real symetric\n" BODY, "\"symetric\""},
        {COORDINATE "real general symmetric\n" BODY, "goes on"},
        {ARRAY "pattern general\n1 1\n", "cannot have the field pattern"},
        {GENERAL "% only this\n", "line 2: the file ends before its size line"},
        {GENERAL "2 2\n", "line 2: the size line is \"2 2\""},
        {GENERAL "2 -2 0\n", "\"-2\" for the number of columns"},
        {GENERAL "3000000000 2 0\n", "at most 2147483646"},
        {GENERAL "2000000000 2000000000 1\n1 1 1\n", "rows for only 1 entries"},
        {SYMMETRIC "2 3 0\n", "must be square"},
        {ARRAY "real general\n2 2 3\n", "third number is 3"},
    };
    assert_refusals("a.mtx", cases, LR_COUNT(cases));
    char archive[1024] = "a.mtx";
    memcpy(archive + 257, "ustar", sizeof "ustar");
    save_bytes("a.mtx", archive, sizeof archive);
    assert_refused("a.mtx", NULL, "tar archive");
    save_text("a.txt", BODY);
    assert_refused("a.txt", NULL, "no Matrix Market banner");
}

static void bad_entries_are_refused(NO_STATE) {
    static const refusal cases[] = {
        {GENERAL "2 2 1\n2 1 1,5\n",
         "line 3: the value \"1,5\" in row 2, column 1 has a decimal comma"},
        {GENERAL "2 2 1\n2 1 1e999\n", "overflows double precision"},
        {GENERAL "2 2 2\n2 1 1e308\n\n2 1 1e308\n", "line 5: the sum of the entries in row 2"},
        {GENERAL "2 2 1\r\n\r\n1 2 NaN\r\n",
         "line 4: the value \"NaN\" in row 1, column 2 is not finite"},
        {ARRAY "real symmetric\n2 2\n1\n-inf\n1\n", "in row 2, column 1 is not finite"},
        {GENERAL "2 2 1\n2 1 1.5x\n", "is not a number"},
        {GENERAL "2 2 1\n2 1 0x10\n", "is not a number"},
        {GENERAL "2 2 1\n2 1 1e\n", "is not a number"},
        {SYMMETRIC "2 2 2\n2 1 1\n1 2 2\n", "line 4: the banner says symmetric"},
        {HERMITIAN "2 2 2\n2 1 1 2\n1 2 1 2\n", "is 1+2j and row 2, column 1 is 1+2j"},
        {SKEW "2 2 1\n2 2 1\n", "line 3: the diagonal entry of row 2 is not zero"},
        {HERMITIAN "2 2 1\n1 1 1 1e-6\n", "row 1 is complex"},
        {GENERAL "2 2 1\n1 1 1 0\n", "has 4 columns, but the banner calls for 3"},
        {GENERAL "2 2 1\n1\n", "has 1 column,"},
        {HERMITIAN "2 2 1\n1 1 1\n", "has 3 columns, but the banner calls for 4"},
        {COORDINATE "pattern general\n2 2 1\n1 1 1\n", "has 3 columns"},
        {ARRAY "real general\n2 2\n1 2\n3 4\n", "line 3: \"1 2\" has 2 columns"},
        {ARRAY "real general\n0 2\n1\n", "calls for 0 entries"},
        {GENERAL "2 2 1\n1 1 1\n%\n2 2 1\n", "line 5: the size line (line 2) calls for 1 entries"},
        {GENERAL "2 2 3\n1 1 1\n", "calls for 3 entries, but the file has 1"},
        {GENERAL "2 2 1\n1 3 1\n", "column index \"3\" is out of the range 1 to 2"},
        {GENERAL "2 2 1\n18446744073709551617 1 1\n", "out of the range"},
        {GENERAL "2 2 1\n-1 1 1\n", "out of the range"},
        {GENERAL "2 2 1\n0 1 1\n", "--index-base 0"},
        {GENERAL "2 2 1\n1.5 1 1\n", "row index \"1.5\" is not a whole number"},
    };
    assert_refusals("a.mtx", cases, LR_COUNT(cases));
}

static void a_header_alone_takes_no_memory(NO_STATE) {
    static const refusal cases[] = {
        {GENERAL "1000000 1000000 1000000000000\n1 1 1\n", "calls for 1000000000000 entries"},
        {ARRAY "real general\n1000000 1000000\n1\n", "calls for 1000000000000 entries"},
    };
    int64_t peak = context->host_memory.peak;
    assert_refusals("a.mtx", cases, LR_COUNT(cases));
    assert_at_most((double)(context->host_memory.peak - peak), 4096);
}

static void the_result_is_the_sorted_lower_triangle(NO_STATE) {
    save_text("a.mtx", SYMMETRIC "3 3 5\n2 2 9\n0 2 7\n0 0 1\n1 2 0\n0 0 2\n");
    linrail_read_options options = {.struct_size = sizeof options, .zero_based = 1};
    linrail_sparse matrix = {.struct_size = sizeof matrix};
    assert_ok(context, linrail_read_sparse(context, "a.mtx", &options, &matrix));
    assert_int_equal(matrix.symmetry, LINRAIL_SYMMETRIC);
    assert_int_equal(matrix.index_base, 0);
    assert_memory_equal(matrix.offsets, ((int64_t[]){0, 1, 1, 4}), 4 * sizeof(int64_t));
    assert_memory_equal(matrix.indices, ((int32_t[]){0, 0, 1, 2}), 4 * sizeof(int32_t));
    assert_memory_equal(matrix.values, ((double[]){3, 7, 0, 9}), 4 * sizeof(double));
    linrail_sparse_free(context, &matrix);
    options.as_complex = 1;
    assert_ok(context, linrail_read_sparse(context, "a.mtx", &options, &matrix));
    assert_int_equal(matrix.symmetry, LINRAIL_HERMITIAN);
    assert_memory_equal(matrix.values, ((double[]){3, 0, 7, 0}), 4 * sizeof(double));
    linrail_sparse_free(context, &matrix);
}

static void single_precision_must_hold_the_values(NO_STATE) {
    linrail_read_options single = {sizeof single, .precision = LINRAIL_PRECISION_SINGLE};
    save_text("a.mtx", GENERAL "1 2 2\n1 1 0.1\n1 2 3.4028235e38\n");
    assert_reads_as("a.mtx", &single, "0.10000000149 3.40282346639e+38", NULL);
    save_text("a.mtx", GENERAL "1 1 1\n1 1 3.4028236e38\n");
    assert_refused("a.mtx", &single, "overflows single precision");
}

static void lines_may_have_any_length(NO_STATE) {
    FILE *file = fopen("a.mtx", "w");
    fprintf(file, "%s%%%*s\n1 1 1\n1%*s1 2.%0*d\n", GENERAL, 1 << 20, "", 1 << 20, "", 1 << 20, 1);
    fclose(file);
    assert_reads_as("a.mtx", NULL, "2", NULL);
}

enum {
    ORDER = 150,
    ENTRIES = 200000
};

/* Random entries, most of them duplicates. Those from `first_bad` on, in steps, are malformed. */
static void save_shuffled(double sums[ORDER][ORDER], int first_bad) {
    uint64_t seed = 1;
    FILE *file = fopen("a.mtx", "w");
    fprintf(file, "%s%d %d %d\n", GENERAL, ORDER, ORDER, ENTRIES);
    for (int entry = 0; entry < ENTRIES; entry++) {
        int row = (int)(random_bits(&seed) % ORDER);
        int column = (int)(random_bits(&seed) % ORDER);
        double value = (double)random_bits(&seed) / 3e18;
        sums[column][row] += value;
        bool is_bad = entry >= first_bad && (entry - first_bad) % 5000 == 0;
        fprintf(file, "%d %d %.17g%s\n\n", row + 1, column + 1, value, is_bad ? "?" : "");
    }
    fclose(file);
}

static void sums_and_errors_are_the_same_at_any_thread_count(NO_STATE) {
    static double sums[ORDER][ORDER];
    const int thread_counts[] = {1, 2, 16};
    save_shuffled(sums, ENTRIES);
    for (size_t count = 0; count < LR_COUNT(thread_counts); count++) {
        use_context((linrail_context_options){.threads = thread_counts[count]});
        linrail_dense matrix = {.struct_size = sizeof matrix};
        assert_ok(context, linrail_read_dense(context, "a.mtx", NULL, &matrix));
        assert_memory_equal(matrix.values, sums, sizeof sums);
        linrail_dense_free(context, &matrix);
    }
    save_shuffled(sums, 70000);
    for (size_t count = 0; count < LR_COUNT(thread_counts); count++) {
        use_context((linrail_context_options){.threads = thread_counts[count]});
        assert_refused("a.mtx", NULL, "line 140003:");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(spellings_read_like_the_clean_file),
        FILE_TEST(each_kind_of_matrix_is_read),
        FILE_TEST(bad_headers_are_refused),
        FILE_TEST(bad_entries_are_refused),
        FILE_TEST(a_header_alone_takes_no_memory),
        FILE_TEST(the_result_is_the_sorted_lower_triangle),
        FILE_TEST(single_precision_must_hold_the_values),
        FILE_TEST(lines_may_have_any_length),
        FILE_TEST(sums_and_errors_are_the_same_at_any_thread_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
