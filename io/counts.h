/* A file of counts, as its readers fill it. */
#ifndef LR_IO_COUNTS_H
#define LR_IO_COUNTS_H

#include <sys/stat.h>

#include "contents.h"
#include "hdf5_seam.h"
#include "names.h"
#include "text.h"

enum {
    LR_MOST_INPUT_FILES = 4 /* a 10x folder and its three */
};

struct linrail_counts_file {
    linrail_context *context;
    const char *format;
    linrail_counts_options options;
    lr_name_store store;
    lr_labels labels;
    linrail_rows rows;
    linrail_counts counts;
    int input_count;
    struct stat inputs[LR_MOST_INPUT_FILES];
    lr_contents contents; /* cells x features, unless the plug-in serves them */
    const lr_hdf5_plugin *plugin;
    lr_hdf5_access access;
    lr_hdf5_input *input;
    lr_hdf5_counts stored;
    linrail_source source; /* over the stored one */
};

extern const lr_hdf5_services lr_services_for_hdf5;

linrail_status lr_load_hdf5(lr_task *task, const lr_hdf5_plugin **plugin);

/* Notes the task's file as one that no output may replace. */
void lr_note_input(const lr_task *task, linrail_counts_file *file);

/* The task's file, in any format but HDF5, into `contents`, `rows` and `labels`. */
linrail_status lr_read_plain_counts(lr_task *task, linrail_counts_file *file);

linrail_status lr_read_10x_folder(lr_task *task, linrail_counts_file *file);

/* Reads the two tables beside the task's PREFIXmatrix.mtx, if both are there. */
linrail_status lr_read_tables_beside(lr_task *task, linrail_counts_file *file);

bool lr_has_gene_type(const lr_labels *labels, int64_t feature);

/* Labels the genomes by the prefixes of ids or symbols, unless the file has its own labels. */
linrail_status lr_infer_genomes(lr_task *task, linrail_counts_file *file);

/* Sets `is_gene` from the labels and the options, if any feature is not a gene. */
linrail_status lr_mark_genes(lr_task *task, linrail_counts_file *file);

#endif
