/* .npy files, built byte by byte. */
#include "io/files.h"

#define HEADER(type, order, shape)                                                                 \
    "{'descr': " type ", 'fortran_order': " order ", 'shape': " shape ", }\n"
#define VECTOR(type) HEADER("'" type "'", "False", "(2,)")
#define BYTES(literal) literal, sizeof(literal) - 1

typedef struct npy_case {
    const char *header;
    const char *values;
    size_t size;
    const char *outcome;
} npy_case;

static size_t save_npy(int version, const npy_case *array) {
    char bytes[256] = "\x93NUMPY";
    bytes[6] = (char)version;
    bytes[8] = (char)strlen(array->header);
    char *end = stpcpy(bytes + (version == 1 ? 10 : 12), array->header);
    size_t size = (size_t)((char *)mempcpy(end, array->values, array->size) - bytes);
    save_bytes("a.npy", bytes, size);
    return size;
}

static const npy_case readable[] = {
    {VECTOR("<f8"), BYTES("\0\0\0\0\0\0\xf8\x3f\0\0\0\0\0\0\0\xc0"), "1.5; -2"},
    {VECTOR(">f8"), BYTES("\x3f\xf8\0\0\0\0\0\0\xc0\0\0\0\0\0\0\0"), "1.5; -2"},
    {VECTOR(">f4"), BYTES("\x3f\xc0\0\0\xc0\0\0\0"), "1.5; -2"},
    {VECTOR("<f2"), BYTES("\0\xbe\x01\0"), "-1.5; 5.96046447754e-08"},
    {VECTOR("<i8"), BYTES("\xfe\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\x01\0\0\0"), "-2; 4294967296"},
    {VECTOR(">i2"), BYTES("\xff\xfe\x01\0"), "-2; 256"},
    {VECTOR("<u4"), BYTES("\xff\xff\xff\xff\x01\0\0\0"), "4294967295; 1"},
    {VECTOR("|i1"), BYTES("\xff\x7f"), "-1; 127"},
    {VECTOR("|b1"), BYTES("\x01\0"), "1; 0"},
    {HEADER("'>c8'", "False", "()"), BYTES("\x3f\xc0\0\0\xc0\0\0\0"), "1.5-2i"},
    {HEADER("'|u1'", "False", "(2, 3)"), BYTES("\1\2\3\4\5\6"), "1 2 3; 4 5 6"},
    {HEADER("'|u1'", "True", "(2L, 3L)"), BYTES("\1\2\3\4\5\6"), "1 3 5; 2 4 6"},
    {HEADER("'<f8'", "False", "(0, 3)"), BYTES(""), ""},
    {"{\"shape\":(1,),\"fortran_order\":False,\"descr\":\"u1\"}\n", BYTES("\7"), "7"},
};

static void every_version_type_and_order_is_read(NO_STATE) {
    for (int version = 1; version <= 3; version++) {
        for (const npy_case *array = readable; array < readable + LR_COUNT(readable); array++) {
            save_npy(version, array);
            assert_reads_as("a.npy", NULL, array->outcome, NULL);
        }
    }
}

static void the_precision_is_the_files_own_unless_another_is_asked_for(NO_STATE) {
    const linrail_scalar expected[] = {LINRAIL_FLOAT32, LINRAIL_FLOAT64, LINRAIL_FLOAT32};
    save_npy(1, &(npy_case){VECTOR("<f4"), BYTES("\0\0\0\0\0\0\0\0"), NULL});
    for (int precision = 0; precision <= LINRAIL_PRECISION_SINGLE; precision++) {
        linrail_read_options options = {sizeof options, .precision = precision};
        linrail_dense matrix = {.struct_size = sizeof matrix};
        assert_ok(context, linrail_read_dense(context, "a.npy", &options, &matrix));
        assert_int_equal(matrix.scalar, expected[precision]);
        linrail_dense_free(context, &matrix);
    }
    linrail_read_options single = {sizeof single, .precision = LINRAIL_PRECISION_SINGLE};
    save_npy(1, &(npy_case){HEADER("'>f8'", "False", "()"), BYTES("\x7f\0\0\0\0\0\0\0"), NULL});
    assert_refused("a.npy", &single, "overflows single precision");
}

static void other_arrays_are_refused(NO_STATE) {
    static const npy_case cases[] = {
        {VECTOR("|O"), BYTES(""), "Python objects"},
        {VECTOR("<U8"), BYTES(""), "dtype \"<U8\""},
        {VECTOR("<f16"), BYTES(""), "dtype \"<f16\""},
        {HEADER("[('x', '<f8')]", "False", "(1,)"), BYTES(""), "named fields"},
        {HEADER("'<f8'", "False", "(1, 1, 1)"), BYTES(""), "3 dimensions"},
        {HEADER("'<f8'", "False", "(-1,)"), BYTES(""), "no valid 'shape'"},
        {HEADER("'<f8'", "Maybe", "(1,)"), BYTES(""), "no valid 'fortran_order'"},
        {HEADER("'<f8'", "False", "(1000000000000,)"), BYTES(""), "at most 2147483646"},
        {HEADER("'<f8'", "False", "(1000000, 1000000)"), BYTES(""), "truncated"},
        {VECTOR(">f4"), BYTES("\0\0\0\0\x7f\xc0\0\0"),
         "row 2, column 1 (counting from 1) is not finite"},
    };
    for (const npy_case *array = cases; array < cases + LR_COUNT(cases); array++) {
        save_npy(1, array);
        assert_refused("a.npy", NULL, array->outcome);
    }
    save_npy(4, readable);
    assert_refused("a.npy", NULL, "version 4");
}

static void a_file_cut_anywhere_is_refused(NO_STATE) {
    for (off_t size = (off_t)save_npy(2, readable) - 1; size >= 6; size--) {
        assert_int_equal(truncate("a.npy", size), 0);
        assert_refused("a.npy", NULL, "truncated");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(every_version_type_and_order_is_read),
        FILE_TEST(the_precision_is_the_files_own_unless_another_is_asked_for),
        FILE_TEST(other_arrays_are_refused),
        FILE_TEST(a_file_cut_anywhere_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
