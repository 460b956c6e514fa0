/* Text tables as spreadsheets, NumPy, pandas, R, Julia and MATLAB save them. */
#include "io/files.h"

#define CLEAN "1.5 -2; 3000 4.25"

static void forms_read_like_the_clean_table(NO_STATE) {
    static const char *const files[] = {
        "1.5,-2\n3000,4.25\n",
        "1.5, -2\r\n3e3, 4.25",
        "1.5\t-2\r3000\t4.25\r",
        "   1.5  \t -2\n 3000 4.25 \n",
        "1.5 -2\n3000\t4.25\n",
        "1,5;-2\n3000;4,25\n",
        "1.5;-2;\n3000;4.25;\n",
        "1,5\t-2\n3000\t4,25\n",
        "1,5 -2\n3000 4,25\n",
        "\"1,5\",-2\n3000,\"4,25\"\n",
        "\"1.5\",\"-2\"\n\"3000\",\"4.25\"\n",
        "1.5,\342\210\2222\n3000\xc2\xa0,4.25\n",
        "\357\273\2771.5,-2\n\n,\n\"\",\"\"\n3000,4.25\n,\n",
        "# x y\n1.5 -2\n% note\n3000 4.25\n",
        "x,y\n1.5,-2\n3000,4.25\n",
        "sep=;\nResults of run 3, May\n\nx;y\n1,5;-2\n3000;4,25\n",
        "Date:,2024\nx,y\n1.5,-2\n3000,4.25\n",
        "My matrix\n1.5 -2\n3000 4.25\n",
        "name,x,y\n\"a, \"\"b\"\"\",1.5,-2\nc d,3000,4.25\n",
        "Sample 1\t1.5\t-2\nSample 2\t3000\t4.25\n",
        "a,one,1.5,-2\nb,two,3000,4.25\n",
        ",,1.5,-2\n,,3000,4.25\n",
        ",0,1\n0,1.5,-2\n1,3000,4.25\n",
        ",x,y\n17,1.5,-2\n42,3000,4.25\n",
        ",2020,2025\na,1.5,-2\nb,3000,4.25\n",
        "\"\";\"V1\";\"V2\"\n\"1\";1,5;-2\n\"2\";3000;4,25\n",
        "\"V1\" \"V2\"\n\"1\" 1.5 -2\n\"2\" 3000 4.25\n",
        "     [,1] [,2]\n[1,] 1.5 -2\n[2,] 3000 4.25\n",
    };
    for (size_t file = 0; file < LR_COUNT(files); file++) {
        save_text("a.csv", files[file]);
        assert_reads_as("a.csv", NULL, CLEAN, NULL);
    }
    save_utf16("a.txt", "x\xe9\ty\r\n1.5\t-2\r\n3000\t4.25\r\n", false);
    assert_reads_as("a.txt", NULL, CLEAN, NULL);
}

static void vectors_and_complex_values_are_read(NO_STATE) {
    static const reading cases[] = {
        READS("7", "7"),
        READS("1 2 3\n", "1 2 3"),
        READS("b\n1\n2\n", "1; 2"),
        READS(",0\n0,7\n1,8\n", "7; 8"),
        READS("x,y\n1,5\n3,25\n", "1 5; 3 25"),
        READS("1,5\n2,-25\n", "1 5; 2 -25"),
        READS("1,5\n3\n2,05\n", "1.5; 3; 2.05"),
        READS("1,234;2,345\n", "1.234 2.345"),
        READS(" (1.0e+00+2.0e+00j)  (3.0e+00+-4.0e+00j)\n", "1+2i 3-4i"),
        READS("1.5-100j,2j,3\n", "1.5-100i 0+2i 3+0i"),
        READS("\"x\"\n\"1\" 1+ 2i\n\"2\" 3-14i\n", "1+2i; 3-14i"),
        READS("1,5+2,25i;3\n", "1.5+2.25i 3+0i"),
        READS("1.0 + 2.0im\t3.0f0 - 4.0f-1im\n", "1+2i 3-0.4i"),
        READS("   1.0000 + 2.0000i  -3.0000 - 4.0000i\n", "1+2i -3-4i"),
        READS("(1,2) (3.5,-4)\n", "1+2i 3.5-4i"),
        READS("1\n2\n3+1i\n", "1+0i; 2+0i; 3+1i"),
    };
    assert_readings("a.csv", cases, LR_COUNT(cases));
}

static void guesses_come_with_a_warning(NO_STATE) {
    static const reading cases[] = {
        {" \"\"\n7\n", "7", "line 1 is skipped as a title"},
        {"1,5;-2\n3.000,0;4,25\n", CLEAN, "thousands marks"},
        {"1.5,-2\n\"3,000\",4.25\n", CLEAN, "thousands marks"},
        {"1,5;-2\n3 000;4,25\n", CLEAN, "thousands marks"},
        {"1.234;2\n", "1.234 2", "not thousands"},
        {"b\n1,5\n2,25\n", "1.5; 2.25", "decimal comma"},
        {"x y\n1 1.5 -2\n2 3000 4.25\n", CLEAN, "taken for row names"},
        {"id,x\n1,7.5\n2,8\n", "1 7.5; 2 8", "read as values"},
        {"0,1\n1.5,2.5\n", "0 1; 1.5 2.5", "counts the columns"},
        {"2024-01-01,1.5,-2\n2024-01-02,3000,4.25\n", CLEAN, "taken for row names"},
        {"Run 3\n1\n2\n", "1; 2", "line 1 is skipped"},
        {"$1\n2\n", "2", "line 1 is skipped"},
        {"x,y,z\n1.5,-2,\n3000,4.25,\n", CLEAN, "\"z\" is empty"},
        {"a,1\nb,2\nTotal,3\n", "1; 2; 3", "line 3 is named \"Total\""},
    };
    assert_readings("a.csv", cases, LR_COUNT(cases));
}

static void flawed_and_ambiguous_tables_are_refused(NO_STATE) {
    static const refusal cases[] = {
        {"\n# nothing\n", "empty"},
        {"x,y\n", "no row of numbers"},
        {"1,5\n2,25\n", "line 1: \"1,5\" is ambiguous: it may be two columns"},
        {"3\n4\n5\n1,5\n", "line 4: \"1,5\" is ambiguous"},
        {"a 1,5\nb 2,25\n", "may end the row's name"},
        {"1,234\t2\n3\t4\n", "decimals or thousands"},
        {"1,5;2\n3;4.5\n", "mixes decimal points and decimal commas"},
        {"1,2,3\n4,5\n6,7,8\n", "line 2: this row has 2 columns, but line 1 has 3"},
        {"1,2\n3,4,5\n6,7,8\n", "line 1: this row has 2 columns"},
        {"a,1\nb,2,3\nc,4,5\n", "line 1: this row has 2 columns"},
        {"1,,3\n4,5,6\n", "row 1, column 2 is empty"},
        {",2,3\n4,5,6\n7,8,9\n", "row 1, column 1 is empty"},
        {"4,5,6\n,2,3\n,8,9\n", "row 2, column 1 is empty"},
        {"1\t\t3\n4\t\t6\n", "is empty"},
        {"x\n1\n\"\"\n2\n", "line 3: the value \"\" in row 2, column 1 is empty"},
        {"x,y\n1.5,NA\n2,3\n", "line 2: the value \"NA\" in row 1, column 2 is missing"},
        {"1\n#N/A\n", "line 2"},
        {"nan\n1\n", "not finite"},
        {"1.5,abc\n2,3\n4,5\n", "line 1: the value \"abc\""},
        {"1.5x\n2\n3\n", "line 1: the value \"1.5x\""},
        {"1.5,2\nabc,3\n", "line 2: the value \"abc\""},
        {"1.5,2\nx,y\n3,4\n5,6\n", "line 2: the value \"x\""},
        {"1e999\n", "overflows"},
        {"PK\x03\x04", "zip archive"},
    };
    assert_refusals("a.csv", cases, LR_COUNT(cases));
}

static void a_table_gives_its_nonzeros_as_a_sparse_matrix(NO_STATE) {
    save_text("a.txt", "0 5 0\n0 0 0\n6 0 7\n");
    linrail_sparse matrix = {.struct_size = sizeof matrix};
    assert_ok(context, linrail_read_sparse(context, "a.txt", NULL, &matrix));
    assert_memory_equal(matrix.offsets, ((int64_t[]){1, 2, 2, 4}), 4 * sizeof(int64_t));
    assert_memory_equal(matrix.indices, ((int32_t[]){2, 1, 3}), 3 * sizeof(int32_t));
    assert_memory_equal(matrix.values, ((double[]){5, 6, 7}), 3 * sizeof(double));
    linrail_sparse_free(context, &matrix);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(forms_read_like_the_clean_table),
        FILE_TEST(vectors_and_complex_values_are_read),
        FILE_TEST(guesses_come_with_a_warning),
        FILE_TEST(flawed_and_ambiguous_tables_are_refused),
        FILE_TEST(a_table_gives_its_nonzeros_as_a_sparse_matrix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
