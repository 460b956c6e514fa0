/* The real matrices, against their manifest. */
#include "io/files.h"

typedef struct census {
    int64_t nonzeros; /* in both triangles, without stored zeros */
    int64_t zero_diagonals;
} census;

static census take_census(const linrail_sparse *matrix) {
    census counts = {.zero_diagonals = matrix->rows};
    int64_t parts = matrix->scalar == LINRAIL_COMPLEX128 ? 2 : 1;
    for (int64_t row = 0, entry = 0; row < matrix->rows; row++) {
        for (int64_t previous = -1; entry < lr_line_start(matrix, row + 1); entry++) {
            int64_t column = lr_entry_index(matrix, entry);
            assert_true(column > previous);
            assert_true(column <= row || matrix->symmetry == LINRAIL_GENERAL);
            previous = column;
            const double *value = (const double *)matrix->values + parts * entry;
            if (value[0] == 0 && value[parts - 1] == 0)
                continue;
            counts.nonzeros += column != row && matrix->symmetry != LINRAIL_GENERAL ? 2 : 1;
            counts.zero_diagonals -= column == row;
        }
    }
    return counts;
}

static void assert_survives_a_copy(const linrail_sparse *matrix) {
    char path[sizeof folder + 16];
    snprintf(path, sizeof path, "%s/copy.mtx", folder);
    linrail_sparse copy = {.struct_size = sizeof copy};
    assert_ok(context, linrail_write_sparse(context, path, matrix));
    assert_ok(context, linrail_read_sparse(context, path, NULL, &copy));
    size_t entries = (size_t)lr_line_start(matrix, matrix->rows);
    assert_int_equal(copy.symmetry, matrix->symmetry);
    assert_memory_equal(copy.offsets, matrix->offsets,
                        (size_t)(matrix->rows + 1) * sizeof(int64_t));
    assert_memory_equal(copy.indices, matrix->indices, entries * sizeof(int32_t));
    assert_memory_equal(copy.values, matrix->values, entries * linrail_scalar_size(copy.scalar));
    linrail_sparse_free(context, &copy);
}

enum manifest_column {
    NAME,
    KIND,
    ORDER,
    NONZEROS,
    GROUP,
    CONDITION,
    ZERO_DIAGONALS,
    COLUMNS
};

static void check_matrix(char *line) {
    const char *fields[COLUMNS];
    for (int column = 0; column < COLUMNS; column++)
        fields[column] = strsep(&line, "\t");
    char name[128];
    snprintf(name, sizeof name, "matrices/%s.mtx.gz", fields[NAME]);
    linrail_sparse matrix = {.struct_size = sizeof matrix};
    assert_ok(context, linrail_read_sparse(context, data_path(name), NULL, &matrix));
    assert_int_equal(matrix.rows, strtoll(fields[ORDER], NULL, 10));
    assert_int_equal(matrix.columns, matrix.rows);
    assert_int_equal(matrix.scalar == LINRAIL_COMPLEX128, strstr(fields[KIND], "complex") != NULL);
    census counts = take_census(&matrix);
    assert_int_equal(counts.nonzeros, strtoll(fields[NONZEROS], NULL, 10));
    assert_int_equal(counts.zero_diagonals, strtoll(fields[ZERO_DIAGONALS], NULL, 10));
    assert_survives_a_copy(&matrix);
    linrail_sparse_free(context, &matrix);
}

static void every_matrix_matches_the_manifest(NO_STATE) {
    FILE *manifest = fopen(data_path("matrices/MANIFEST.tsv"), "r");
    assert_non_null(manifest);
    char line[512];
    int count = 0;
    while (fgets(line, sizeof line, manifest))
        if (count++ > 0)
            check_matrix(line);
    fclose(manifest);
    assert_true(count > 1);
}

/* The data's path may be relative, so this test stays where it was started. */
int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_matrix_matches_the_manifest, make_folder,
                                        leave_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
