/* The matrix and labels of an h5ad file of any generation. */
#include <string.h>

#include "input.h"

lr_h5_name lr_sparse_encoding(hid_t group) {
    lr_h5_name format = lr_h5_text(group, "h5sparse_format");
    return *format.text ? lr_h5_print("%s_matrix", format.text)
                        : lr_h5_text(group, "encoding-type");
}

linrail_status lr_read_sparse_shape(const lr_h5 *file, hid_t group, int64_t shape[2]) {
    const char *name = H5Aexists(group, "h5sparse_shape") > 0 ? "h5sparse_shape" : "shape";
    if (H5Aexists(group, name) > 0) {
        LR_SCOPED attribute = H5Aopen(group, name, H5P_DEFAULT);
        LR_SCOPED space = H5Aget_space(attribute);
        if (H5Sget_simple_extent_npoints(space) == 2 &&
            H5Aread(attribute, H5T_NATIVE_INT64, shape) >= 0)
            return LINRAIL_OK;
    }
    return LR_H5_REFUSE(file, "%s has no attribute `shape` of two numbers", lr_h5_path(group).text);
}

static linrail_status open_matrix(lr_hdf5_input *input, const char *path) {
    const lr_h5 *file = &input->file;
    LR_SCOPED matrix = H5I_INVALID_HID;
    LR_TRY(lr_h5_member(file, file->root, path, H5I_BADID, &matrix));
    if (!lr_h5_is_group(matrix))
        return lr_open_dense(input, file->root, path);
    lr_h5_name encoding = lr_sparse_encoding(matrix);
    bool is_csc = strcmp(encoding.text, "csc_matrix") == 0;
    if (!is_csc && strcmp(encoding.text, "csr_matrix") != 0)
        return LR_H5_REFUSE(file, "%s has the encoding \"%s\", and not that of a matrix", path,
                            encoding.text);
    int64_t shape[2];
    LR_TRY(lr_read_sparse_shape(file, matrix, shape));
    return lr_open_sparse(input, matrix, is_csc ? LR_STORED_CSC : LR_STORED_CSR, shape[0],
                          shape[1]);
}

/* Newer files mark a missing matrix by an element without values. */
static bool has_matrix(const lr_h5 *file, const char *path) {
    if (!lr_h5_has(file, file->root, path))
        return false;
    LR_SCOPED matrix = H5Oopen(file->root, path, file->link_access);
    return strcmp(lr_h5_text(matrix, "encoding-type").text, "null") != 0;
}

static const char *raw_path(const lr_h5 *file) {
    return has_matrix(file, "raw.X") ? "raw.X" : "raw/X";
}

static bool list_layer(void *layers, const char *name) {
    lr_h5_list_name(layers, name);
    return true;
}

static linrail_status refuse_missing(const lr_h5 *file, const linrail_counts_options *options) {
    lr_h5_name layers = {""};
    if (lr_h5_has(file, file->root, "layers")) {
        LR_SCOPED group = H5Oopen(file->root, "layers", file->link_access);
        lr_h5_visit_members(group, list_layer, &layers);
    }
    bool has_x = has_matrix(file, "X");
    bool has_raw = has_matrix(file, raw_path(file));
    LR_TRY(lr_h5_check(file, "the root group"));
    lr_h5_name missing = options->layer ? lr_h5_print("layer \"%s\"", options->layer)
                                        : lr_h5_print("%s", options->raw ? "raw" : "X");
    if (!has_x && !has_raw && !*layers.text)
        return LR_H5_REFUSE(file, "there is no %s, nor any other matrix of counts", missing.text);
    return LR_H5_REFUSE(file, "there is no %s; the file has %s%s%s%s", missing.text,
                        has_x ? "X, " : "", has_raw ? "raw (--raw), " : "no raw, ",
                        *layers.text ? "and these layers (--layer): " : "and no layers",
                        layers.text);
}

static bool holds_strings(hid_t dataset, const char *field) {
    LR_SCOPED type = lr_h5_value_type(dataset, field);
    return H5Tget_class(type) == H5T_STRING;
}

static linrail_status name_codes(const lr_h5 *file, hid_t dataset, const int64_t *codes,
                                 lr_strings categories, lr_strings *column) {
    column->items = file->access.core->new_names(file->access.store, column->count);
    if (!column->items)
        return LINRAIL_OUT_OF_MEMORY;
    for (int64_t row = 0; row < column->count; row++) {
        if (codes[row] >= categories.count)
            return LR_H5_REFUSE(file,
                                "%s has the code %" PRId64 ", but only %" PRId64 " categories",
                                lr_h5_path(dataset).text, codes[row], categories.count);
        column->items[row] = codes[row] < 0 ? "" : categories.items[codes[row]];
    }
    return LINRAIL_OK;
}

/* Reads a dataset or field of strings, or of codes for the strings at `path` from `parent`. Of any
 * other it gives only the length. */
static linrail_status read_values(const lr_h5 *file, hid_t dataset, const char *field, hid_t parent,
                                  const char *path, lr_strings *column) {
    if (holds_strings(dataset, field))
        return lr_h5_read_strings(file, dataset, field, column);
    LR_TRY(lr_h5_length(file, dataset, &column->count));
    if (!lr_h5_has(file, parent, path))
        return LINRAIL_OK;
    LR_SCOPED list = H5I_INVALID_HID;
    LR_TRY(lr_h5_member(file, parent, path, H5I_DATASET, &list));
    if (!holds_strings(list, NULL))
        return LINRAIL_OK;
    lr_strings categories;
    LR_TRY(lr_h5_read_strings(file, list, NULL, &categories));
    int64_t *codes = NULL;
    linrail_status status = lr_h5_read_integers(file, dataset, field, &column->count, &codes);
    if (status == LINRAIL_OK)
        status = name_codes(file, dataset, codes, categories, column);
    lr_h5_free(file, codes);
    return status;
}

static linrail_status read_column(const lr_h5 *file, hid_t table, const char *name,
                                  lr_strings *column) {
    if (!lr_h5_is_group(table))
        return read_values(file, table, name, file->root,
                           lr_h5_print("uns/%s_categories", name).text, column);
    LR_SCOPED member = H5I_INVALID_HID;
    LR_TRY(lr_h5_member(file, table, name, H5I_BADID, &member));
    if (!lr_h5_is_group(member))
        return read_values(file, member, NULL, table, lr_h5_print("__categories/%s", name).text,
                           column);
    LR_SCOPED values = H5I_INVALID_HID;
    LR_TRY(lr_h5_member(file, member, lr_h5_has(file, member, "codes") ? "codes" : "values",
                        H5I_DATASET, &values));
    return read_values(
        file, values, NULL, member,
        lr_h5_has(file, member, "categories/values") ? "categories/values" : "categories", column);
}

static bool has_column(const lr_h5 *file, hid_t table, const char *name) {
    if (lr_h5_is_group(table))
        return lr_h5_has(file, table, name);
    LR_SCOPED compound = H5Dget_type(table);
    for (int field = 0; field < H5Tget_nmembers(compound); field++)
        if (strcmp(lr_h5_field_name(compound, field).text, name) == 0)
            return true;
    return false;
}

static lr_h5_name index_name(hid_t table) {
    if (lr_h5_is_group(table))
        return lr_h5_text(table, "_index");
    LR_SCOPED type = H5Dget_type(table);
    return H5Tget_class(type) == H5T_COMPOUND ? lr_h5_field_name(type, 0) : (lr_h5_name){""};
}

/* Reads the column `name`, or by default the index. The count is -1 if there is none. */
static linrail_status read_from_table(const lr_h5 *file, const char *path, const char *name,
                                      lr_strings *column) {
    *column = (lr_strings){.count = -1};
    if (!lr_h5_has(file, file->root, path))
        return LINRAIL_OK;
    LR_SCOPED table = H5I_INVALID_HID;
    LR_TRY(lr_h5_member(file, file->root, path, H5I_BADID, &table));
    lr_h5_name index = index_name(table);
    LR_TRY(lr_h5_check(file, path));
    if (!*index.text)
        return LR_H5_REFUSE(file, "%s is not a table with an index", path);
    if (name && !has_column(file, table, name))
        return LINRAIL_OK;
    return read_column(file, table, name ? name : index.text, column);
}

static linrail_status read_labels(lr_hdf5_input *input, const char *path, const char *name,
                                  const char ***labels) {
    lr_strings column;
    LR_TRY(read_from_table(&input->file, path, name, &column));
    if (column.count < 0)
        return LINRAIL_OK;
    return lr_adopt_labels(input, path, column, strcmp(path, "obs") == 0, labels);
}

/* In the singular, the column may hold biotypes such as "lncRNA", which are all genes. */
static linrail_status read_types(lr_hdf5_input *input, const char *var, lr_labels *labels) {
    const char **types = NULL;
    LR_TRY(read_labels(input, var, "feature_types", &labels->types));
    if (!labels->types)
        LR_TRY(read_labels(input, var, "feature_type", &types));
    for (int64_t feature = 0; types && !labels->types && feature < input->features; feature++)
        if (strcmp(types[feature], "Gene Expression") == 0)
            labels->types = types;
    return LINRAIL_OK;
}

static linrail_status compare_with_var(const lr_hdf5_input *input, lr_hdf5_counts *counts) {
    lr_strings genes;
    LR_TRY(read_from_table(&input->file, "var", NULL, &genes));
    const char **own = counts->labels.features;
    bool are_same = own && genes.items && genes.count == input->features;
    for (int64_t gene = 0; are_same && gene < genes.count; gene++)
        are_same = strcmp(own[gene], genes.items[gene]) == 0;
    counts->has_genes_of_var = are_same;
    return LINRAIL_OK;
}

linrail_status lr_open_h5ad(lr_hdf5_input *input, const linrail_counts_options *options,
                            lr_hdf5_counts *counts) {
    const lr_h5 *file = &input->file;
    lr_h5_name path = options->layer ? lr_h5_print("layers/%s", options->layer)
                                     : lr_h5_print("%s", options->raw ? raw_path(file) : "X");
    if (!has_matrix(file, path.text))
        return refuse_missing(file, options);
    LR_TRY(open_matrix(input, path.text));
    /* The separator of "raw/X" or "raw.X". */
    lr_h5_name var = options->raw ? lr_h5_print("%.4svar", path.text) : lr_h5_print("var");
    LR_TRY(read_labels(input, "obs", NULL, &counts->labels.cells));
    LR_TRY(read_labels(input, var.text, NULL, &counts->labels.features));
    LR_TRY(read_types(input, var.text, &counts->labels));
    LR_TRY(read_labels(input, var.text, "genome", &counts->labels.genomes));
    return options->raw ? compare_with_var(input, counts) : LINRAIL_OK;
}
