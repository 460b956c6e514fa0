/* Opening files of counts: tables, 10x folders, and the samples of every format. */
#include <sys/wait.h>

#include "counts.h"

#define SAMPLE(name) data_path("cells/formats/" name)

static const char market[] = "%%MatrixMarket matrix coordinate integer general\n"
                             "3 2 4\n3 1 5\n1 1 1\n2 2 7\n3 2 2\n";

/* As "cells / features / values", with a dash before a feature that is no gene. */
static void assert_opens_as(const char *path, const linrail_counts_options *options,
                            const char *expected, const char *warning) {
    context->ledger.warning_count = 0;
    linrail_counts_file *file = open_counts(path, options);
    const linrail_counts *counts = linrail_counts_of(file);
    linrail_dense table = {.rows = counts->matrix->rows,
                           .columns = counts->matrix->columns,
                           .values = whole_table(file),
                           .leading_dimension = counts->matrix->columns,
                           .layout = LINRAIL_ROW_MAJOR};
    char text[512] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    for (int64_t cell = 0; cell < table.rows; cell++)
        fprintf(stream, "%s ", counts->cell_names[cell]);
    fputs("/ ", stream);
    for (int64_t feature = 0; feature < table.columns; feature++)
        fprintf(stream, "%s%s ", counts->is_gene && !counts->is_gene[feature] ? "-" : "",
                counts->feature_names[feature]);
    fprintf(stream, "/ %s", describe(&table));
    fclose(stream);
    free(table.values);
    linrail_counts_close(file);
    assert_string_equal(text, expected);
    assert_int_equal(context->ledger.warning_count, warning != NULL);
    if (warning)
        assert_contains(context->ledger.warnings[0], warning);
}

static void tables_give_their_names(NO_STATE) {
    const char *const usual = "a b / G H / 1 0; 0 4";
    const char *const numbered = "cell_1 cell_2 / G H / 1 0; 0 4";
    const reading cases[] = {
        READS("gene\ta\tb\nG\t1\t0\nH\t0\t4\n", usual),
        READS(",a,b\r\nG,1,0.0\r\nH,0,4\r\n", usual),
        READS("\"a\" \"b\"\n\"G\" 1 0\n\"H\" 0 4\n", usual),
        READS("#gene a b\nG 1 0\nH 0 4\n", usual),
        READS("A title\n\n;id;a;b\n;G;1;0\n;H;0;4\n", usual),
        READS("id,symbol,a,b\nG,x,1,0\nH,y,0,4\n", usual),
        READS("Gene_ID,a,b\n7157,1,0\n672,0,4\n", "a b / 7157 672 / 1 0; 0 4"),
        READS("a\tb\n7157\t1\t0\n672\t0\t4\n", "a b / 7157 672 / 1 0; 0 4"),
        READS("gene,11,12\nG,1,0\nH,0,4\n", "11 12 / G H / 1 0; 0 4"),
        READS(",a,a\nG,1,0\nnan,0,4\nG,2,2\n", "a a / G nan G / 1 0 2; 0 4 2"),
        READS(",\"a,\"\"\",\xe9\n\xc3\xa9,1,0\nH,0,4\n", "a,\" \xc3\xa9 / \xc3\xa9 H / 1 0; 0 4"),
        READS("1 0\n0 4\n", "cell_1 cell_2 / feature_1 feature_2 / 1 0; 0 4"),
        READS("cell,a,b\ngene,,\nG,1,0\nH,0,4\n", usual),
        {"gene,a,b\n-,x,x\nG,1,0\nH,0,4\n", usual, "line 2 may be a header too"},
        {"G,1,0\nH,0,4\n", numbered, "there is no header"},
        READS("NCBI gene ID,a,b\n7157,1,0\n672,0,4\n", "a b / 7157 672 / 1 0; 0 4"),
        {"Hugo_Symbol,Entrez_Gene_Id,a,b\nG,7157,1,0\nH,672,0,4\n", usual, "taken for names"},
        {"a,b\n1.0,0\n0.0,4\n", "a b / feature_1 feature_2 / 1 0; 0 4", "no row names"},
        {"x,0,1,2,3,4,5,6,7\nG,1,0,0,0,0,0,0,2\n", "0 1 2 3 4 5 6 7 / G / 1; 0; 0; 0; 0; 0; 0; 2",
         "line 1 is skipped"},
        {",G,H\ns_AACCTGAGAAGG-1,1,0\nb,0,4\n", "G H / s_AACCTGAGAAGG-1 b / 1 0; 0 4",
         "seems transposed"},
        {"counts\nG,1,0\nH,0,4\n", numbered, "the columns are numbered instead"},
    };
    for (const reading *next = cases; next < cases + LR_COUNT(cases); next++) {
        save_text("table", next->text);
        assert_opens_as("table", NULL, next->matrix, next->warning);
    }
    save_text("table", ",G,H,I\na,1,2,3\nb,0,5,0\n");
    assert_opens_as("table", OPTIONS(.cells_are_rows = 1), "a b / G H I / 1 2 3; 0 5 0", NULL);
}

static void plain_matrices_have_genes_as_rows(NO_STATE) {
    const char *const expected = "cell_1 cell_2 / feature_1 feature_2 feature_3 / 1 0 5; 0 7 2";
    save_text("a.mtx", market);
    assert_opens_as("a.mtx", NULL, expected, NULL);
    assert_opens_as("a.mtx", OPTIONS(.cells_are_rows = 1),
                    "cell_1 cell_2 cell_3 / feature_1 feature_2 / 1 0; 0 7; 5 2", NULL);
    linrail_dense dense = column_of((double[]){1, 0, 5, 0, 7, 2}, 3);
    dense.columns = 2;
    assert_ok(context, linrail_write_dense(context, "a.npy", &dense));
    assert_opens_as("a.npy", NULL, expected, NULL);
    save_text("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 1\n2 1 3\n");
    assert_opens_as("a.mtx", NULL, "cell_1 cell_2 / feature_1 feature_2 / 1 3; 3 0", NULL);
    save_text("a.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1\n3\n0\n");
    assert_opens_as("a.mtx", NULL, "cell_1 cell_2 / feature_1 feature_2 / 1 3; 3 0", NULL);
    save_text("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 3\n2 1 3\n");
    assert_opens_as("a.mtx", NULL, "cell_1 cell_2 / feature_1 feature_2 / 0 3; 3 0",
                    "each pair counts once");
    save_text("a.mtx", "%%MatrixMarket matrix coordinate real skew-symmetric\n"
                       "2 2 2\n1 1 0\n2 1 3\n");
    assert_opens_as("a.mtx", NULL, "cell_1 cell_2 / feature_1 feature_2 / 0 3; -3 0", NULL);
}

static void a_table_is_never_dense_in_memory(NO_STATE) {
    const int side = 600;
    FILE *file = fopen("table", "w");
    for (int item = 0; item < side * side; item++)
        fprintf(file, "%d%c", item % 97 == 0, (item + 1) % side ? ' ' : '\n');
    fclose(file);
    linrail_counts_close(open_counts("table", NULL));
    assert_true(context->host_memory.peak < (int64_t)side * side * 4);
}

static void nor_is_a_symmetric_file(NO_STATE) {
    save_text("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n"
                       "3000 3000 2\n1 1 1\n3000 1 3\n");
    linrail_counts_close(open_counts("a.mtx", NULL));
    assert_true(context->host_memory.peak < (int64_t)3000 * 3000);
}

static void what_is_not_counts_is_refused(NO_STATE) {
    const refusal cases[] = {
        {"1+2i 0\n0 1\n", "complex"},
        {",a,b\nG,1,0\nH,NA,4\n", "line 3"},
        {"%%MatrixMarket matrix coordinate real general\n3 0 0\n", "has no cells"},
        {"%%MatrixMarket matrix coordinate real general\n3 2000000000 0\n", "2000000000 columns"},
    };
    for (const refusal *next = cases; next < cases + LR_COUNT(cases); next++) {
        save_text("a", next->text);
        assert_counts_refused("a", NULL, next->cause);
    }
    save_text("a", ",a,b\nG,1,0\n");
    assert_counts_refused("a", OPTIONS(.layer = "counts"), "has no layers");
    assert_counts_refused("a", OPTIONS(.genome = "mm10"), "the file has none");
    assert_counts_refused("a", OPTIONS(.layer = "counts", .raw = 1), "choose one");
    assert_counts_refused(NULL, NULL, "NULL");
}

static void a_folder_gives_symbols_and_types(NO_STATE) {
    assert_counts_refused(".", NULL, "not a 10x folder");
    save_text("matrix.mtx", market);
    assert_counts_refused(".", NULL, "has no barcodes.tsv");
    save_text("barcodes.tsv", "A-1\r\nC-1\r\n\r\n");
    save_text("genes.tsv", "e1\tG\ne2\tG\ne3\tI");
    assert_opens_as(".", NULL, "A-1 C-1 / G G I / 1 0 5; 0 7 2", NULL);
    assert_counts_refused(".", OPTIONS(.cells_are_rows = 1), "seems transposed");
    save_text("features.tsv", "e1\tG\tGene Expression\nx\tH\tCustom\ne3\tI\tgene\xc2\xa0"
                              "expression\n");
    assert_opens_as("./", NULL, "A-1 C-1 / G -H I / 1 0 5; 0 7 2", NULL);
    assert_opens_as("matrix.mtx", OPTIONS(.all_features = 1), "A-1 C-1 / G H I / 1 0 5; 0 7 2",
                    NULL);
    const refusal cases[] = {
        {"a\tG\tPeaks\nb\tH\tPeaks\nc\tI\tCustom\n", "there are: \"Peaks\", \"Custom\""},
        {"id\tname\na\tG\nb\tH\nc\tI\n", "features.tsv: there are 4 lines, but the matrix has 3"},
        {"a\tG\nb\nc\tI\n", "features.tsv, line 2"},
        {"a G\nb H\nc I\n", "separated by tabs"},
    };
    for (const refusal *next = cases; next < cases + LR_COUNT(cases); next++) {
        save_text("features.tsv", next->text);
        assert_counts_refused(".", NULL, next->cause);
    }
}

static void tables_may_share_a_prefix_with_their_matrix(NO_STATE) {
    save_text("S1_matrix.mtx", market);
    save_text("S1_barcodes.tsv", "A\nC\n");
    save_text("S1_genes.tsv", "G\nH\nI\n");
    assert_opens_as("S1_matrix.mtx", NULL, "A C / G H I / 1 0 5; 0 7 2", NULL);
    assert_counts_refused(".", NULL, "try ./S1_matrix.mtx");
}

static void assert_same_counts(linrail_counts_file *first, linrail_counts_file *second) {
    const linrail_counts *one = linrail_counts_of(first);
    const linrail_counts *other = linrail_counts_of(second);
    assert_int_equal(one->matrix->rows, other->matrix->rows);
    assert_int_equal(one->matrix->columns, other->matrix->columns);
    for (int64_t cell = 0; cell < one->matrix->rows; cell++)
        assert_string_equal(one->cell_names[cell], other->cell_names[cell]);
    for (int64_t feature = 0; feature < one->matrix->columns; feature++)
        assert_string_equal(one->feature_names[feature], other->feature_names[feature]);
    assert_holds(first, whole_table(second));
    linrail_counts_close(first);
    linrail_counts_close(second);
}

static void samples_agree_across_formats(NO_STATE) {
    linrail_counts_file *file = open_counts(SAMPLE("10x_v3.h5"), NULL);
    assert_string_equal(linrail_counts_format(file), "10x-hdf5");
    assert_same_counts(file, open_counts(SAMPLE("10x_v3_folder"), NULL));
    file = open_counts(SAMPLE("10x_v2_two_genomes.h5"), OPTIONS(.genome = "hg19_chr21"));
    assert_same_counts(file, open_counts(SAMPLE("10x_v2_folder"), NULL));
    const char *mini = SAMPLE("mini_0.10.9.h5ad");
    assert_same_counts(open_counts(mini, NULL), open_counts(mini, OPTIONS(.layer = "dense")));
    assert_same_counts(open_counts(mini, NULL), open_counts(mini, OPTIONS(.layer = "transpose")));
}

static void samples_say_what_there_is_to_choose(NO_STATE) {
    assert_counts_refused(SAMPLE("10x_v2_two_genomes.h5"), NULL,
                          "\"another_genome\", \"hg19_chr21\"");
    assert_counts_refused(SAMPLE("10x_v3.h5"), OPTIONS(.genome = "mm10"), "has \"GRCh38_chr21\"");
    assert_counts_refused(SAMPLE("anndata_0.11.4.h5ad"), NULL, "there is no X, nor any other");
    assert_counts_refused(SAMPLE("anndata_0.7.0.h5ad"), OPTIONS(.layer = "counts"),
                          "X, raw (--raw), and these layers (--layer): \"array\", \"sparse\"");
}

/* Little room makes for short chunks. */
static linrail_counts_file *open_in_short_chunks(int64_t threads, double **expected) {
    linrail_counts_file *file = open_counts(SAMPLE("anndata_0.5_pbmc68k.h5ad"), OPTIONS(.raw = 1));
    *expected = new_table(file);
    assert_int_equal(add_rest(file, 0, *expected), 1);
    linrail_counts_close(file);
    use_context((linrail_context_options){.threads = threads, .memory_limit = 4 << 20});
    return open_counts(SAMPLE("anndata_0.5_pbmc68k.h5ad"), OPTIONS(.raw = 1));
}

static void a_pass_may_be_abandoned(NO_STATE) {
    for (int64_t threads = 1; threads <= 4; threads += 3) {
        use_context((linrail_context_options){0});
        double *expected = NULL;
        linrail_counts_file *file = open_in_short_chunks(threads, &expected);
        const linrail_rows *matrix = linrail_counts_of(file)->matrix;
        double *scratch = new_table(file);
        assert_true(add_rest(file, 0, scratch) > 8);
        for (int chunks = 1; chunks <= 3; chunks++)
            for (int64_t row = 0, chunk = 0; chunk < chunks; chunk++)
                row += add_chunk(matrix, row, scratch);
        assert_holds(file, expected);
        assert_true(add_chunk(matrix, 0, scratch) > 0);
        linrail_counts_close(file);
        free(scratch);
    }
}

static void a_forked_child_finishes_a_pass(NO_STATE) {
#ifdef __SANITIZE_ADDRESS__
    skip(); /* its malloc, unlike the C library's, hangs in a child if another thread was in it */
#endif
    double *expected = NULL;
    linrail_counts_file *file = open_in_short_chunks(4, &expected);
    const linrail_rows *matrix = linrail_counts_of(file)->matrix;
    double *table = new_table(file);
    int64_t first = add_chunk(matrix, 0, table);
    pid_t child = fork();
    bool agrees = add_rest(file, first, table) > 0 &&
                  memcmp((char *)table, (char *)expected,
                         (size_t)(matrix->rows * matrix->columns) * sizeof *table) == 0;
    if (child == 0)
        _exit(!agrees);
    int ending = -1;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_int_equal(ending, 0);
    assert_true(agrees);
    linrail_counts_close(file);
    free(table);
    free(expected);
}

typedef struct sample {
    const char *path;
    const char *layer;
} sample;

static linrail_status read_sample(const void *data) {
    const sample *chosen = data;
    int64_t used = context->host_memory.used;
    linrail_counts_file *file = NULL;
    linrail_status status =
        linrail_counts_open(context, chosen->path, OPTIONS(.layer = chosen->layer), &file);
    if (status == LINRAIL_OK) {
        double *table = new_table(file);
        status = add_rest(file, 0, table) > 0 ? LINRAIL_OK : lr_failure(context);
        free(table);
    }
    linrail_counts_close(file);
    assert_int_equal(context->host_memory.used, used);
    return status;
}

static void any_allocation_may_fail(NO_STATE) {
    save_text("table", ",a,b\nG,1,0\nH,0,4\n");
    refuse_each_allocation(read_sample, &(sample){"table", NULL});
    refuse_each_allocation(read_sample, &(sample){SAMPLE("10x_v3_folder_multitype"), NULL});
    refuse_each_allocation(read_sample, &(sample){SAMPLE("10x_v2.h5"), NULL});
    refuse_each_allocation(read_sample, &(sample){SAMPLE("anndata_0.7.0.h5ad"), "array"});
    refuse_each_allocation(read_sample, &(sample){SAMPLE("mini_0.10.9.h5ad"), "transpose"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(tables_give_their_names),
        FILE_TEST(plain_matrices_have_genes_as_rows),
        FILE_TEST(a_table_is_never_dense_in_memory),
        FILE_TEST(nor_is_a_symmetric_file),
        FILE_TEST(what_is_not_counts_is_refused),
        FILE_TEST(a_folder_gives_symbols_and_types),
        FILE_TEST(tables_may_share_a_prefix_with_their_matrix),
        FILE_TEST(samples_agree_across_formats),
        FILE_TEST(samples_say_what_there_is_to_choose),
        FILE_TEST(a_pass_may_be_abandoned),
        FILE_TEST(a_forked_child_finishes_a_pass),
        FILE_TEST(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
