/* Each writer in each format, followed by the reader; and the readers of counts. */
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linrail/counts_io.h>

#include "faults/jobs.h"
#include "support/plain_genes.h"

enum {
    CELLS = 30,
    GENES = 24
};

/* A job's variant is its file. */
static const char *const FILE_NAMES[] = {"x.mtx", "x.mtx.gz", "x.npy",  "x.npy.gz",
                                         "x.csv", "x.tsv.gz", "x.h5ad", "x.txt"};

typedef enum file_name {
    MTX,
    MTX_GZ,
    NPY,
    NPY_GZ,
    CSV,
    TSV_GZ,
    H5AD,
    TXT
} file_name;

static const char *const SAMPLES[] = {"cells/formats/10x_v2_folder", "cells/formats/10x_v3_folder",
                                      "cells/formats/10x_v3.h5", "cells/formats/mini_0.10.9.h5ad"};

typedef struct files {
    char folder[PATH_MAX];
    char path[PATH_MAX + NAME_MAX];
    char input[PATH_MAX + NAME_MAX];
    const linrail_sparse *sparse;
    const linrail_dense *dense;
    const int32_t *indices;
} files;

const char *path_written_by(const errand *work) {
    return ((const files *)work->options)->path;
}

static void remove_folder(void *folder) {
    DIR *listing = opendir(folder);
    for (const struct dirent *file; listing && (file = readdir(listing));)
        unlinkat(dirfd(listing), file->d_name, 0);
    if (listing)
        closedir(listing);
    rmdir(folder);
}

static files *new_files(linrail_context *context, file_name name) {
    files *made = SCRATCH(files, 1);
    const char *parent = getenv("TMPDIR");
    snprintf(made->folder, sizeof made->folder, "%s/linrail-faults-XXXXXX",
             parent ? parent : "/tmp");
    assert_non_null(mkdtemp(made->folder));
    defer(remove_folder, made->folder);
    snprintf(made->path, sizeof made->path, "%s/%s", made->folder, FILE_NAMES[name]);
    table counts = count_table(CELLS, GENES, 4);
    uint64_t seed = 5;
    made->sparse = stored(context, &counts, AS_CSR)->sparse;
    made->dense = stored(context, &counts, AS_DENSE)->dense;
    made->indices = random_permutation(&seed, CELLS * GENES);
    return made;
}

static linrail_status read_back(errand *work, linrail_context *context) {
    linrail_sparse sparse = {.struct_size = sizeof sparse};
    linrail_dense dense = {.struct_size = sizeof dense};
    LR_TRY(linrail_read_matrix(context, path_written_by(work), NULL, &sparse, &dense));
    if (sparse.offsets)
        digest_bytes(work, sparse.values, 8 * (((const int64_t *)sparse.offsets)[sparse.rows] - 1));
    else
        digest_dense(work, &dense);
    linrail_sparse_free(context, &sparse);
    linrail_dense_free(context, &dense);
    return LINRAIL_OK;
}

static linrail_status run_sparse(errand *work, linrail_context *context) {
    const files *own = work->options;
    LR_TRY(linrail_write_sparse(context, own->path, own->sparse));
    return read_back(work, context);
}

static linrail_status run_dense(errand *work, linrail_context *context) {
    const files *own = work->options;
    LR_TRY(linrail_write_dense(context, own->path, own->dense));
    return read_back(work, context);
}

static linrail_status run_indices(errand *work, linrail_context *context) {
    const files *own = work->options;
    LR_TRY(linrail_write_indices(context, own->path, CELLS, GENES, own->indices));
    return read_back(work, context);
}

static errand sparse_errand(linrail_context *context, int name) {
    return (errand){run_sparse, destroy_nothing, .options = new_files(context, name)};
}

static errand dense_errand(linrail_context *context, int name) {
    return (errand){run_dense, destroy_nothing, .options = new_files(context, name)};
}

static errand indices_errand(linrail_context *context, int name) {
    return (errand){run_indices, destroy_nothing, .options = new_files(context, name)};
}

/* Normalizing reads every count. With an `output`, the whole workflow is run and written there. */
static linrail_status use_counts(errand *work, linrail_context *context, linrail_counts_file *file,
                                 const char *output) {
    linrail_cells_options options = {sizeof options, .genes = 10, .components = 3, .k = 4};
    linrail_cells *plan = work->plan;
    if (!plan)
        LR_TRY(linrail_cells_create(context, &options, &plan));
    work->plan = plan;
    if (output) {
        LR_TRY(linrail_cells_run(plan, linrail_counts_of(file)));
        return linrail_write_h5ad(file, plan, NULL, output);
    }
    linrail_sparse normalized = {.struct_size = sizeof normalized};
    LR_TRY(linrail_cells_normalize(plan, linrail_counts_of(file), &normalized));
    digest_bytes(work, normalized.values,
                 8 * ((const int64_t *)normalized.offsets)[normalized.rows]);
    linrail_sparse_free(context, &normalized);
    return LINRAIL_OK;
}

static linrail_status open_counts(errand *work, linrail_context *context, const char *input,
                                  const char *output) {
    linrail_counts_file *file = NULL;
    LR_TRY(linrail_counts_open(context, input, NULL, &file));
    linrail_status status = use_counts(work, context, file, output);
    linrail_counts_close(file);
    return status;
}

static linrail_status run_h5ad(errand *work, linrail_context *context) {
    const files *own = work->options;
    LR_TRY(open_counts(work, context, own->input, own->path));
    return open_counts(work, context, own->path, NULL);
}

static linrail_status run_sample(errand *work, linrail_context *context) {
    return open_counts(work, context, work->options, NULL);
}

static void destroy_cells(void *plan) {
    linrail_cells_destroy(plan);
}

static errand h5ad_errand(linrail_context *context, int input_name) {
    files *made = new_files(context, H5AD);
    snprintf(made->input, sizeof made->input, "%s/%s", made->folder, FILE_NAMES[input_name]);
    assert_ok(context, linrail_write_dense(context, made->input, made->dense));
    return (errand){run_h5ad, destroy_cells, .options = made};
}

static errand sample_errand(linrail_context *context, int sample) {
    (void)context;
    const char *path = data_path(SAMPLES[sample]);
    return (errand){run_sample, destroy_cells,
                    .options = scratch_copy(path, (int64_t)strlen(path) + 1, 1)};
}

#define WRITER (FOR_CPU | WRITES_A_FILE)

const job file_jobs[] = {
    {"sparse .mtx", sparse_errand, MTX, WRITER},
    {"sparse .mtx.gz", sparse_errand, MTX_GZ, WRITER | SWEPT_BY_ITS_AREA},
    {"dense .mtx", dense_errand, MTX, WRITER},
    {"dense .npy", dense_errand, NPY, WRITER},
    {"dense .npy.gz", dense_errand, NPY_GZ, WRITER},
    {"dense .csv", dense_errand, CSV, WRITER | SWEPT_BY_ITS_AREA},
    {"dense .tsv.gz", dense_errand, TSV_GZ, WRITER},
    {"indices .npy", indices_errand, NPY, WRITER},
    {"indices .mtx.gz", indices_errand, MTX_GZ, WRITER},
    {"indices .txt", indices_errand, TXT, WRITER},
    {"a table to h5ad", h5ad_errand, CSV, WRITER | FOR_GPU | SWEPT_BY_ITS_AREA | LONG_TO_SWEEP},
    {"10x folder of version 2", sample_errand, 0, FOR_CPU | READS_TEST_DATA},
    {"10x folder of version 3", sample_errand, 1, FOR_CPU | READS_TEST_DATA | LONG_TO_SWEEP},
    {"10x HDF5", sample_errand, 2, FOR_BOTH | READS_TEST_DATA | LONG_TO_SWEEP},
    {"h5ad", sample_errand, 3, FOR_CPU | READS_TEST_DATA},
    {0}};
