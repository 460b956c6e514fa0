/* What the writers write. */
#include <zlib.h>

#include "io/files.h"

static void dense_formats_follow_the_name(NO_STATE) {
    double values[] = {1, -2.5, 99, 3, 4e-9, 99};
    linrail_dense matrix = {sizeof matrix, .rows = 2, .columns = 2, .values = values,
                            .leading_dimension = 3};
    static const char *const files[][2] = {
        {"x.csv", "1.0,3.0\n-2.5,4.0e-9\n"},
        {"x.TSV", "1.0\t3.0\n-2.5\t4.0e-9\n"},
        {"x", "1.0 3.0\n-2.5 4.0e-9\n"},
        {"x.mtx", "%%MatrixMarket matrix array real general\n2 2\n1\n-2.5\n3\n4e-9\n"},
    };
    for (size_t file = 0; file < LR_COUNT(files); file++) {
        assert_ok(context, linrail_write_dense(context, files[file][0], &matrix));
        assert_file_holds(files[file][0], files[file][1]);
    }
    assert_ok(context, linrail_write_dense(context, "x.npy", &matrix));
    char bytes[256] = "";
    assert_int_equal(load_bytes("x.npy", bytes, sizeof bytes), 128 + 4 * sizeof(double));
    assert_memory_equal(bytes, "\x93NUMPY\1\0\x76\0", 10);
    assert_contains(bytes + 10, "f8', 'fortran_order': True, 'shape': (2, 2), }  ");
    assert_memory_equal(bytes + 128, ((double[]){1, -2.5, 3, 4e-9}), 4 * sizeof(double));
    assert_string_equal(context->ledger.stages[context->ledger.stage_count - 1].name, "write");
}

static void a_column_major_column_is_a_vector(NO_STATE) {
    const char *const shapes[] = {[LINRAIL_COLUMN_MAJOR] = "(2,)", [LINRAIL_ROW_MAJOR] = "(2, 1)"};
    linrail_dense vector = column_of((double[]){1, 2}, 2);
    for (vector.layout = 0; vector.layout <= LINRAIL_ROW_MAJOR; vector.layout++) {
        assert_ok(context, linrail_write_dense(context, "x.npy", &vector));
        char bytes[256] = "";
        load_bytes("x.npy", bytes, sizeof bytes);
        assert_contains(bytes + 10, shapes[vector.layout]);
    }
}

static void a_triangle_is_written_as_the_lower_one(NO_STATE) {
    int32_t indices[] = {0, 0, 2};
    linrail_sparse matrix = {sizeof matrix,
                             .rows = 3,
                             .columns = 3,
                             .offsets = (int32_t[]){0, 1, 1, 3},
                             .indices = indices,
                             .values = (float[]){1, 0, 2, 0.1F, 3, 0},
                             .scalar = LINRAIL_COMPLEX64,
                             .format = LINRAIL_CSC,
                             .symmetry = LINRAIL_HERMITIAN};
    assert_ok(context, linrail_write_sparse(context, "a.mtx", &matrix));
    assert_file_holds("a.mtx", "%%MatrixMarket matrix coordinate complex hermitian\n"
                               "3 3 3\n1 1 1 0\n3 1 2 -0.1\n3 3 3 0\n");
    indices[0] = 1;
    assert_ok(context, linrail_write_sparse(context, "a.mtx", &matrix));
    assert_file_holds("a.mtx", "%%MatrixMarket matrix coordinate complex general\n"
                               "3 3 3\n2 1 1 0\n1 3 2 0.1\n3 3 3 0\n");
    indices[0] = 3;
    assert_status(context, linrail_write_sparse(context, "a.mtx", &matrix), LINRAIL_INVALID_INPUT);
}

static void a_sparse_matrix_takes_no_dense_formats_name(NO_STATE) {
    linrail_sparse matrix = {sizeof matrix, .rows = 1, .columns = 1, .offsets = (int32_t[]){0, 0}};
    const char *const names[] = {"a.npy", "a.CSV", "a.tsv.gz"};
    for (size_t name = 0; name < LR_COUNT(names); name++) {
        assert_status(context, linrail_write_sparse(context, names[name], &matrix),
                      LINRAIL_INVALID_INPUT);
        assert_contains(linrail_context_message(context), "end its name in .mtx");
    }
    assert_int_equal(sweep_folder(false), 0);
    assert_ok(context, linrail_write_sparse(context, "a.txt", &matrix));
}

static void assert_round_trip(const char *path, const linrail_dense *matrix) {
    bool is_single = matrix->scalar == LINRAIL_FLOAT32 || matrix->scalar == LINRAIL_COMPLEX64;
    linrail_read_options options = {sizeof options,
                                    .precision = is_single ? LINRAIL_PRECISION_SINGLE : 0};
    linrail_dense read = {.struct_size = sizeof read};
    assert_ok(context, linrail_write_dense(context, path, matrix));
    assert_ok(context, linrail_read_dense(context, path, &options, &read));
    assert_int_equal(context->ledger.warning_count, 0);
    assert_int_equal(read.scalar, matrix->scalar);
    assert_int_equal(read.rows, matrix->rows);
    assert_int_equal(read.columns, matrix->columns);
    int64_t size = (int64_t)linrail_scalar_size(read.scalar);
    for (int64_t item = 0; item < read.rows * read.columns; item++) {
        int64_t position =
            item % read.rows * lr_row_stride(&read) + item / read.rows * lr_column_stride(&read);
        assert_memory_equal((char *)read.values + position * size,
                            (char *)matrix->values + item * size, size);
    }
    linrail_dense_free(context, &read);
}

static void every_format_reads_back_to_the_same_bits(NO_STATE) {
    const char *const paths[] = {"x.npy", "x.mtx",    "x.csv",   "x.tsv",
                                 "x.txt", "x.npy.gz", "x.csv.gz"};
    linrail_dense random = {sizeof random, .rows = 7001, .columns = 3};
    random.values = random_values((size_t)(2 * random.rows * random.columns), 6);
    double plain[] = {1, 2, 1, 5, -0.0, 1, 2, -0.0, 1};
    for (size_t path = 0; path < LR_COUNT(paths); path++) {
        for (random.scalar = 0; random.scalar <= LINRAIL_COMPLEX64; random.scalar++)
            assert_round_trip(paths[path], &random);
        for (int64_t order = 1; order <= 3; order++)
            assert_round_trip(paths[path], &(linrail_dense){sizeof random, .rows = order,
                                                            .columns = order, .values = plain});
        assert_round_trip(paths[path],
                          &(linrail_dense){sizeof random, .rows = 4, .columns = 1, .values = plain,
                                           .scalar = LINRAIL_COMPLEX128});
    }
    free(random.values);
}

static void gzip_holds_the_plain_bytes_at_any_thread_count(NO_STATE) {
    static char plain[2 << 20];
    static char unpacked[sizeof plain];
    linrail_dense vector = column_of(random_values(60000, 7), 60000);
    assert_ok(context, linrail_write_dense(context, "x.mtx", &vector));
    size_t size = load_bytes("x.mtx", plain, sizeof plain);
    for (int threads = 1; threads <= 16; threads *= 4) {
        use_context((linrail_context_options){.threads = threads});
        assert_ok(context, linrail_write_dense(context, "x.mtx.gz", &vector));
        gzFile file = gzopen("x.mtx.gz", "rb");
        assert_false(gzdirect(file));
        assert_int_equal(gzread(file, unpacked, sizeof unpacked), size);
        assert_int_equal(gzclose(file), Z_OK);
        assert_memory_equal(unpacked, plain, size);
    }
    free(vector.values);
}

static void bad_arguments_are_refused(NO_STATE) {
    linrail_dense vector = column_of((double[]){1}, 1);
    assert_int_equal(linrail_write_dense(NULL, "x", &vector), LINRAIL_INVALID_INPUT);
    assert_status(context, linrail_write_dense(context, NULL, &vector), LINRAIL_INVALID_INPUT);
    assert_status(context, linrail_write_dense(context, "x", NULL), LINRAIL_INVALID_INPUT);
    vector.memory = LINRAIL_MEMORY_DEVICE;
    assert_status(context, linrail_write_dense(context, "x", &vector), LINRAIL_INVALID_INPUT);
    assert_contains(linrail_context_message(context), "device memory");
    assert_int_equal(sweep_folder(false), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(dense_formats_follow_the_name),
        FILE_TEST(a_column_major_column_is_a_vector),
        FILE_TEST(a_triangle_is_written_as_the_lower_one),
        FILE_TEST(a_sparse_matrix_takes_no_dense_formats_name),
        FILE_TEST(every_format_reads_back_to_the_same_bits),
        FILE_TEST(gzip_holds_the_plain_bytes_at_any_thread_count),
        FILE_TEST(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
