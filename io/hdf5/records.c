/* Turns the lists of compounds of the oldest h5ad files into groups, a field at a time. */
#include <string.h>

#include "lists.h"
#include "writing.h"

/* A field that is an array adds its dimensions to the list's. */
static linrail_status copy_numbers(const lr_h5 *input, hid_t records, const char *field,
                                   hid_t parent, const char *name) {
    int64_t rows = 0;
    LR_TRY(lr_h5_check_list(input, records, &rows));
    LR_SCOPED stored = lr_h5_value_type(records, field);
    LR_SCOPED wanted = lr_h5_field_type(field, stored);
    bool is_array = H5Tget_class(stored) == H5T_ARRAY;
    hsize_t shape[H5S_MAX_RANK + 1] = {(hsize_t)rows};
    int rank = 1 + (is_array ? H5Tget_array_dims2(stored, shape + 1) : 0);
    LR_SCOPED type = is_array ? H5Tget_super(stored) : H5Tcopy(stored);
    LR_SCOPED space = H5Screate_simple(rank, shape, NULL);
    void *values = lr_h5_allocate(input, rows, H5Tget_size(stored));
    /* What values of variable length point to does not outlast a slice, so they are read again. */
    bool is_read = values && lr_h5_read_values(input, records, wanted, values) == LINRAIL_OK;
    if (is_read && lr_h5_has_variable_length(stored))
        is_read = H5Dread(records, wanted, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    if (is_read) {
        lr_new_array(parent, name, type, space, values);
        lr_h5_reclaim(type, space, values);
    }
    lr_h5_free(input, values);
    return lr_h5_check(input, lr_h5_path(records).text);
}

static linrail_status copy_field(const lr_h5 *input, hid_t records, const char *field, hid_t parent,
                                 const char *name) {
    LR_SCOPED stored = lr_h5_value_type(records, field);
    if (H5Tget_class(stored) != H5T_STRING)
        return copy_numbers(input, records, field, parent, name);
    lr_strings strings;
    LR_TRY(lr_h5_read_strings(input, records, field, &strings));
    lr_new_strings(parent, name, 1, strings);
    return lr_h5_check(input, lr_h5_path(records).text);
}

/* obs and var shared one list for each name, which may therefore be the other's. */
static linrail_status check_codes(const lr_h5 *input, hid_t records, const char *field,
                                  const char *list_path, bool *are_codes) {
    LR_SCOPED stored = lr_h5_value_type(records, field);
    if (H5Tget_class(stored) != H5T_INTEGER || !lr_h5_has(input, input->root, list_path))
        return LINRAIL_OK;
    LR_SCOPED list = H5I_INVALID_HID;
    int64_t categories = 0;
    LR_TRY(lr_h5_member(input, input->root, list_path, H5I_DATASET, &list));
    LR_TRY(lr_h5_length(input, list, &categories));
    int64_t rows = 0;
    int64_t *codes = NULL;
    linrail_status status = lr_h5_read_integers(input, records, field, &rows, &codes);
    *are_codes = status == LINRAIL_OK;
    for (int64_t row = 0; *are_codes && row < rows; row++)
        *are_codes = codes[row] >= -1 && codes[row] < categories;
    lr_h5_free(input, codes);
    return status;
}

static linrail_status copy_column(const lr_h5 *input, const lr_h5 *output, hid_t records,
                                  const char *field, hid_t table, const char *name) {
    lr_h5_name list = lr_h5_print("uns/%s_categories", field);
    bool are_codes = false;
    LR_TRY(check_codes(input, records, field, list.text, &are_codes));
    if (!are_codes)
        return copy_field(input, records, field, table, name);
    LR_SCOPED column = lr_new_group(table, name, "categorical");
    lr_set_flag(column, "ordered", false);
    LR_TRY(copy_numbers(input, records, field, column, "codes"));
    if (lr_h5_has(output, output->root, list.text))
        H5Ldelete(output->root, list.text, H5P_DEFAULT);
    return lr_copy_member(input, input->root, list.text, column, "categories", 0);
}

/* A field's name may have slashes, but a member's may not. */
static const char *member_name(const lr_h5 *input, lr_h5_name field) {
    for (char *slash = field.text; (slash = strchr(slash, '/'));)
        *slash = '|';
    return input->access.core->keep_name(input->access.store, field.text, strlen(field.text));
}

linrail_status lr_upgrade_table(const lr_h5 *input, const lr_h5 *output, hid_t records,
                                const char *path) {
    LR_SCOPED compound = H5Dget_type(records);
    LR_SCOPED table = lr_new_group(output->root, path, "dataframe");
    int fields = H5Tget_nmembers(compound);
    const char **names = input->access.core->new_names(input->access.store, lr_max(fields, 1));
    LR_TRY(lr_h5_check(input, path));
    for (int position = 0; position < fields; position++) {
        lr_h5_name field = lr_h5_field_name(compound, position);
        names[position] = member_name(input, field);
        if (!names[position])
            return LINRAIL_OUT_OF_MEMORY;
        LR_TRY(copy_column(input, output, records, field.text, table, names[position]));
    }
    if (fields > 0) {
        lr_set_text(table, "_index", names[0]);
        lr_set_columns(table, (lr_strings){fields - 1, names + 1});
    }
    return lr_h5_check(input, path);
}

linrail_status lr_upgrade_arrays(const lr_h5 *input, const lr_h5 *output, hid_t records,
                                 const char *path) {
    LR_SCOPED compound = H5Dget_type(records);
    LR_SCOPED group = lr_new_group(output->root, path, "dict");
    for (int position = 0; position < H5Tget_nmembers(compound); position++) {
        lr_h5_name field = lr_h5_field_name(compound, position);
        const char *name = member_name(input, field);
        if (!name)
            return LINRAIL_OUT_OF_MEMORY;
        LR_TRY(copy_field(input, records, field.text, group, name));
    }
    return lr_h5_check(input, path);
}
