/* Writing an h5ad file, and what a failure leaves. The command's tests check it against scanpy. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "counts.h"

enum {
    CELLS = 40,
    GENES = 30
};

typedef struct workflow {
    linrail_counts_file *file;
    linrail_cells *plan;
} workflow;

static workflow run_on(const char *path) {
    workflow work = {open_counts(path, NULL), NULL};
    assert_ok(context, linrail_cells_create(context, NULL, &work.plan));
    assert_ok(context, linrail_cells_run(work.plan, linrail_counts_of(work.file)));
    return work;
}

static void end_workflow(workflow work) {
    linrail_cells_destroy(work.plan);
    linrail_counts_close(work.file);
}

static linrail_status write_out(const void *data) {
    const workflow *work = data;
    return linrail_write_h5ad(work->file, work->plan, NULL, "out.h5ad");
}

static void save_counts(const char *path, double last) {
    uint64_t seed = 7;
    double values[CELLS * GENES];
    for (int entry = 0; entry < CELLS * GENES; entry++)
        values[entry] = (double)(random_below(&seed, 2) * random_below(&seed, 2 + entry % GENES));
    values[CELLS * GENES - 1] = last;
    linrail_dense matrix = column_of(values, GENES);
    matrix.columns = CELLS;
    assert_ok(context, linrail_write_dense(context, path, &matrix));
}

/* Leaves counts.tsv and in.h5ad in the folder. */
static void save_inputs(double last) {
    save_counts("counts.tsv", last);
    workflow work = run_on("counts.tsv");
    assert_ok(context, linrail_write_h5ad(work.file, work.plan, NULL, "in.h5ad"));
    end_workflow(work);
}

static const char *const inputs[] = {"counts.tsv", "in.h5ad"};

static void counts_read_back_exactly(NO_STATE) {
    const double lasts[] = {3, 16777217, 0.1};
    for (size_t trial = 0; trial < LR_COUNT(lasts); trial++) {
        save_inputs(lasts[trial]);
        linrail_counts_file *original = open_counts("counts.tsv", NULL);
        linrail_counts_file *copy = open_counts("in.h5ad", NULL);
        assert_string_equal(linrail_counts_of(copy)->cell_names[CELLS - 1], "cell_40");
        assert_holds(copy, whole_table(original));
        linrail_counts_close(original);
        linrail_counts_close(copy);
    }
    assert_true(lr_stage_seconds(&context->ledger, "write") > 0);
}

static void the_input_is_never_the_output(NO_STATE) {
    save_counts("matrix.mtx", 1);
    FILE *barcodes = fopen("barcodes.tsv", "w");
    FILE *genes = fopen("genes.tsv", "w");
    for (int line = 0; line < CELLS + GENES; line++)
        fprintf(line < CELLS ? barcodes : genes, "n%d\n", line);
    fclose(barcodes);
    fclose(genes);
    assert_int_equal(link("genes.tsv", "hard") + symlink("matrix.mtx", "soft"), 0);
    workflow work = run_on(".");
    const char *const paths[] = {"matrix.mtx", "./barcodes.tsv", "hard", "soft", "."};
    for (const char *const *path = paths; path < paths + LR_COUNT(paths); path++) {
        assert_status(context, linrail_check_h5ad_path(work.file, *path), LINRAIL_INVALID_INPUT);
        assert_status(context, linrail_write_h5ad(work.file, work.plan, NULL, *path),
                      LINRAIL_INVALID_INPUT);
        assert_contains(linrail_context_message(context), "would overwrite the input");
    }
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_status(context, linrail_write_h5ad(work.file, work.plan, NULL, "fifo"),
                  LINRAIL_IO_ERROR);
    assert_status(context, linrail_check_h5ad_path(work.file, "absent/out"), LINRAIL_IO_ERROR);
    assert_ok(context, linrail_check_h5ad_path(work.file, "out.h5ad"));
    assert_int_equal(sweep_folder(false), 6);
    end_workflow(work);
}

static void results_must_be_of_a_whole_run_on_the_file(NO_STATE) {
    save_counts("counts.tsv", 1);
    workflow work = run_on("counts.tsv");
    workflow other = {open_counts("counts.tsv", OPTIONS(.cells_are_rows = 1)), work.plan};
    assert_status(context, write_out(&other), LINRAIL_INVALID_INPUT);
    assert_contains(linrail_context_message(context), "the plan ran on 40 cells");
    linrail_counts_close(other.file);
    assert_ok(context, linrail_cells_select_genes(work.plan, linrail_counts_of(work.file)));
    assert_status(context, write_out(&work), LINRAIL_INVALID_INPUT);
    assert_contains(linrail_context_message(context), "linrail_cells_run");
    end_workflow(work);
}

static void assert_nothing_changed(void) {
    assert_file_holds("out.h5ad", "old");
    assert_int_equal(sweep_folder(false), 3);
}

static void a_full_disk_leaves_nothing(NO_STATE) {
    save_inputs(1);
    save_text("out.h5ad", "old");
    struct stat whole;
    struct rlimit usual;
    assert_int_equal(stat("in.h5ad", &whole) + getrlimit(RLIMIT_FSIZE, &usual), 0);
    for (size_t input = 0; input < LR_COUNT(inputs); input++) {
        workflow work = run_on(inputs[input]);
        for (off_t size = 0; size < whole.st_size * 9 / 10; size += whole.st_size / 12) {
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)size, usual.rlim_max});
            linrail_status status = write_out(&work);
            setrlimit(RLIMIT_FSIZE, &usual);
            assert_status(context, status, LINRAIL_IO_ERROR);
            assert_contains(linrail_context_message(context), "cannot write out.h5ad: File too");
            assert_nothing_changed();
        }
        end_workflow(work);
    }
}

static int count_down(void *data, const char *stage, double fraction) {
    (void)fraction;
    return strcmp(stage, "write") == 0 && --*(int *)data == 0;
}

static void a_cancellation_leaves_nothing(NO_STATE) {
    int polls_left = 0;
    use_context((linrail_context_options){.progress = count_down, .progress_data = &polls_left});
    save_inputs(1);
    for (size_t input = 0; input < LR_COUNT(inputs); input++) {
        save_text("out.h5ad", "old");
        workflow work = run_on(inputs[input]);
        for (int polls = 1; polls_left = polls, write_out(&work) != LINRAIL_OK; polls += 7) {
            assert_int_equal(lr_failure(context), LINRAIL_CANCELLED);
            assert_nothing_changed();
        }
        assert_true(polls_left > 0);
        polls_left = 0;
        end_workflow(work);
    }
}

static void any_allocation_may_fail(NO_STATE) {
    save_counts("counts.tsv", 0.5);
    workflow work = run_on("counts.tsv");
    refuse_each_allocation(write_out, &work);
    end_workflow(work);
    assert_int_equal(sweep_folder(false), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FILE_TEST(counts_read_back_exactly),
        FILE_TEST(the_input_is_never_the_output),
        FILE_TEST(results_must_be_of_a_whole_run_on_the_file),
        FILE_TEST(a_full_disk_leaves_nothing),
        FILE_TEST(a_cancellation_leaves_nothing),
        FILE_TEST(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
