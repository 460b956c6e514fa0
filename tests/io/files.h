/* What the tests of files share: a context, an empty working folder, and tables of small cases. */
#ifndef TESTS_IO_FILES_H
#define TESTS_IO_FILES_H

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/context.h"
#include "base/integers.h"
#include "sparse/view.h"
#include "support/numbers.h"
#include "support/testing.h"

static linrail_context *context;
static char folder[4096];

static inline void use_context(linrail_context_options options) {
    linrail_context_destroy(context);
    options.struct_size = sizeof options;
    options.device = LINRAIL_DEVICE_CPU;
    assert_int_equal(linrail_context_create(&options, &context), LINRAIL_OK);
}

/* Counts the files in the working folder, hidden ones too, and deletes them if asked. */
static inline int sweep_folder(bool deletes) {
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    int count = 0;
    for (const struct dirent *file; (file = readdir(listing));) {
        if (strcmp(file->d_name, ".") == 0 || strcmp(file->d_name, "..") == 0)
            continue;
        count++;
        if (deletes)
            unlinkat(dirfd(listing), file->d_name, 0);
    }
    closedir(listing);
    return count;
}

static inline int make_folder(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/linrail-io-XXXXXX", parent ? parent : "/tmp");
    use_context((linrail_context_options){.threads = 2});
    return !mkdtemp(folder);
}

static inline int enter_folder(void **state) {
    return make_folder(state) || chdir(folder) != 0;
}

static inline int leave_folder(void **state) {
    (void)state;
    linrail_context_destroy(context);
    context = NULL;
    sweep_folder(true);
    return chdir("/") != 0 || rmdir(folder) != 0;
}

#define FILE_TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)
#define NO_STATE __attribute__((unused)) void **state /* NOLINT(bugprone-macro-parentheses) */

static inline void save_bytes(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static inline void save_text(const char *path, const char *text) {
    save_bytes(path, text, strlen(text));
}

static inline size_t load_bytes(const char *path, char *bytes, size_t capacity) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, capacity, file);
    fclose(file);
    assert_true(size < capacity);
    return size;
}

static inline void assert_file_holds(const char *path, const char *expected) {
    char text[1024] = "";
    load_bytes(path, text, sizeof text);
    assert_string_equal(text, expected);
}

static inline void save_utf16(const char *path, const char *ascii, bool is_big_endian) {
    unsigned char wide[1024] = {0};
    wide[is_big_endian] = 0xff;
    wide[!is_big_endian] = 0xfe;
    size_t size = 2;
    for (; *ascii; size += 2)
        wide[size + is_big_endian] = (unsigned char)*ascii++;
    save_bytes(path, wide, size);
}

static inline linrail_dense column_of(double *values, int64_t rows) {
    return (linrail_dense){
        .struct_size = sizeof(linrail_dense), .rows = rows, .columns = 1, .values = values};
}

/* A matrix as "1 2; 3 4+5i", by way of the C library and not the code under test. */
static inline const char *describe(const linrail_dense *matrix) {
    static char text[2048];
    FILE *stream = fmemopen(text, sizeof text, "w");
    text[0] = '\0';
    int parts = matrix->scalar == LINRAIL_COMPLEX128 || matrix->scalar == LINRAIL_COMPLEX64 ? 2 : 1;
    bool is_single = linrail_scalar_size(matrix->scalar) == parts * sizeof(float);
    for (int64_t item = 0; item < matrix->rows * matrix->columns; item++) {
        int64_t column = item % matrix->columns;
        int64_t at =
            item / matrix->columns * lr_row_stride(matrix) + column * lr_column_stride(matrix);
        fputs(item == 0 ? "" : column == 0 ? "; " : " ", stream);
        for (int64_t part = at * parts; part < (at + 1) * parts; part++)
            fprintf(stream, part % parts ? "%+.12gi" : "%.12g",
                    is_single ? ((float *)matrix->values)[part] : ((double *)matrix->values)[part]);
    }
    fclose(stream);
    return text;
}

/* `warning` is part of the first one expected, or NULL if there must be none. */
static inline void assert_reads_as(const char *path, const linrail_read_options *options,
                                   const char *expected, const char *warning) {
    int64_t used = context->host_memory.used;
    context->ledger.warning_count = 0;
    linrail_dense matrix = {.struct_size = sizeof matrix};
    assert_ok(context, linrail_read_dense(context, path, options, &matrix));
    assert_string_equal(describe(&matrix), expected);
    linrail_dense_free(context, &matrix);
    const char *given = context->ledger.warning_count > 0 ? context->ledger.warnings[0] : "";
    if (warning)
        assert_contains(given, warning);
    else
        assert_string_equal(given, "");
    assert_int_equal(context->host_memory.used, used);
}

static inline void assert_refused(const char *path, const linrail_read_options *options,
                                  const char *cause) {
    int64_t used = context->host_memory.used;
    linrail_sparse matrix = {.struct_size = sizeof matrix, .values = &matrix};
    assert_status(context, linrail_read_sparse(context, path, options, &matrix),
                  LINRAIL_INVALID_INPUT);
    assert_null(matrix.values);
    linrail_sparse_free(context, &matrix);
    assert_contains(linrail_context_message(context), path);
    assert_contains(linrail_context_message(context), cause);
    assert_int_equal(context->host_memory.used, used);
}

typedef struct reading {
    const char *text;
    const char *matrix;
    const char *warning;
} reading;

typedef struct refusal {
    const char *text;
    const char *cause;
} refusal;

#define READS(file, expected)                                                                      \
    { file, expected, NULL }

static inline void assert_readings(const char *path, const reading *cases, size_t count) {
    for (const reading *next = cases; next < cases + count; next++) {
        save_text(path, next->text);
        assert_reads_as(path, NULL, next->matrix, next->warning);
    }
}

static inline void assert_refusals(const char *path, const refusal *cases, size_t count) {
    for (const refusal *next = cases; next < cases + count; next++) {
        save_text(path, next->text);
        assert_refused(path, NULL, next->cause);
    }
}

static inline uint64_t random_bits(uint64_t *seed) {
    uint64_t bits = 0;
    for (int quarter = 0; quarter < 4; quarter++)
        bits = bits << 16 | (uint64_t)random_below(seed, 1 << 16);
    return bits;
}

/* Random bit patterns that are finite both as doubles and as floats. */
static inline void *random_values(size_t words, uint64_t seed) {
    uint64_t *values = malloc(words * sizeof *values);
    assert_non_null(values);
    for (size_t word = 0; word < words; word++) {
        values[word] = random_bits(&seed);
        for (int exponent_shift = 23; exponent_shift < 64; exponent_shift += 32)
            if ((values[word] >> exponent_shift & 0xff) == 0xff)
                values[word] ^= (uint64_t)1 << exponent_shift;
    }
    return values;
}

#endif
