/* 10x HDF5: version 3 has the group `matrix`, and version 2 one group for each genome. */
#include <string.h>

#include "input.h"

static linrail_status read_labels(lr_hdf5_input *input, hid_t group, const char *name,
                                  bool are_of_cells, const char ***labels) {
    if (!lr_h5_has(&input->file, group, name))
        return LINRAIL_OK;
    LR_SCOPED dataset = H5I_INVALID_HID;
    lr_strings strings;
    LR_TRY(lr_h5_member(&input->file, group, name, H5I_DATASET, &dataset));
    LR_TRY(lr_h5_read_strings(&input->file, dataset, NULL, &strings));
    return lr_adopt_labels(input, lr_h5_path(dataset).text, strings, are_of_cells, labels);
}

static linrail_status open_matrix(lr_hdf5_input *input, hid_t group) {
    LR_SCOPED dataset = H5I_INVALID_HID;
    LR_TRY(lr_h5_member(&input->file, group, "shape", H5I_DATASET, &dataset));
    int64_t count = 0;
    int64_t *shape = NULL;
    linrail_status status = lr_h5_read_integers(&input->file, dataset, NULL, &count, &shape);
    if (status == LINRAIL_OK && count != 2)
        status = LR_H5_REFUSE(&input->file, "%s must hold two numbers", lr_h5_path(dataset).text);
    if (status == LINRAIL_OK)
        status = lr_open_sparse(input, group, LR_STORED_CSR, shape[1], shape[0]);
    lr_h5_free(&input->file, shape);
    return status;
}

typedef struct genome_search {
    const lr_h5 *file;
    const char *wanted;
    lr_h5_name latest;
    lr_h5_name list;
    int64_t count;
    bool is_found;
} genome_search;

static bool note_genome(void *data, const char *name) {
    genome_search *search = data;
    const lr_h5 *file = search->file;
    if (lr_h5_has(file, file->root, lr_h5_print("%s/indptr", name).text)) {
        search->latest = lr_h5_print("%s", name);
        search->is_found = search->wanted && strcmp(search->wanted, name) == 0;
        search->count++;
        lr_h5_list_name(&search->list, name);
    }
    return lr_h5_check(file, name) == LINRAIL_OK && !search->is_found;
}

static linrail_status choose_genome(const lr_h5 *file, const char *wanted, lr_h5_name *chosen) {
    genome_search search = {.file = file, .wanted = wanted};
    lr_h5_visit_members(file->root, note_genome, &search);
    *chosen = search.latest;
    LR_TRY(lr_h5_check(file, "the root group"));
    if (search.count == 0)
        return LR_H5_REFUSE(file, "this HDF5 file is neither a 10x matrix nor an h5ad; a loom, "
                                  "h5mu or h5Seurat file must be converted to h5ad first");
    if (wanted && !search.is_found)
        return LR_H5_REFUSE(file, "there is no genome \"%s\"; the file has %s", wanted,
                            search.list.text);
    if (!wanted && search.count > 1)
        return LR_H5_REFUSE(
            file, "there are several genomes; choose one with --genome (the option genome): %s",
            search.list.text);
    return LINRAIL_OK;
}

static linrail_status name_genome(lr_hdf5_input *input, const char *genome, lr_labels *labels) {
    const lr_hdf5_access *access = &input->file.access;
    const char *name = access->core->keep_name(access->store, genome, strlen(genome));
    labels->genomes = access->core->new_names(access->store, input->features);
    if (!name || !labels->genomes)
        return LINRAIL_OUT_OF_MEMORY;
    for (int64_t feature = 0; feature < input->features; feature++)
        labels->genomes[feature] = name;
    return LINRAIL_OK;
}

linrail_status lr_open_10x(lr_hdf5_input *input, const linrail_counts_options *options,
                           lr_hdf5_counts *counts) {
    const lr_h5 *file = &input->file;
    lr_labels *labels = &counts->labels;
    lr_h5_name name = {"matrix"};
    bool is_version_3 = lr_h5_has(file, file->root, "matrix/features");
    if (!is_version_3)
        LR_TRY(choose_genome(file, options->genome, &name));
    if (options->layer || options->raw)
        return LR_H5_REFUSE(file, "this is not an h5ad file, so it has no %s",
                            options->raw ? "raw" : "layers");
    if (options->cells_are_rows)
        return LR_H5_REFUSE(file, "a 10x file's cells are its columns; leave out --cells-are-rows");
    LR_SCOPED group = H5I_INVALID_HID;
    LR_TRY(lr_h5_member(file, file->root, name.text, H5I_GROUP, &group));
    LR_TRY(open_matrix(input, group));
    LR_TRY(read_labels(input, group, "barcodes", true, &labels->cells));
    if (!is_version_3) {
        LR_TRY(read_labels(input, group, "gene_names", false, &labels->features));
        LR_TRY(read_labels(input, group, "genes", false, &labels->ids));
        return name_genome(input, name.text, labels);
    }
    LR_TRY(read_labels(input, group, "features/name", false, &labels->features));
    LR_TRY(read_labels(input, group, "features/id", false, &labels->ids));
    LR_TRY(read_labels(input, group, "features/feature_type", false, &labels->types));
    return read_labels(input, group, "features/genome", false, &labels->genomes);
}
