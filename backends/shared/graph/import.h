/* Takes a caller's pattern as it is stored. Any fault means only that it needs more work. */

ROW_FUNCTION int64_t given_index(const void *array, int32_t type, int64_t position) {
    return type == LINRAIL_INDEX64 ? ((const int64_t *)array)[position]
                                   : ((const int32_t *)array)[position];
}

/* For each of the rows + 1 offsets. */
ROW_FUNCTION void import_starts(row_team team, int64_t row, const lr_import_job *job) {
    (void)team;
    const linrail_sparse *view = &job->view;
    int64_t offset = given_index(view->offsets, view->offset_type, row);
    int64_t previous =
        row == 0 ? view->index_base : given_index(view->offsets, view->offset_type, row - 1);
    bool is_sound = previous >= view->index_base && offset >= previous &&
                    offset - previous <= (row == 0 ? 0 : view->rows);
    if (!is_sound) {
        raise_fact(job->facts + LR_FACT_FAULT, 1);
        return;
    }
    job->matrix.starts[row] = offset - view->index_base;
    raise_fact(job->facts + LR_FACT_LARGEST, offset - previous);
    if (row == view->rows)
        job->facts[LR_FACT_TOTAL] = offset - view->index_base;
}

ROW_FUNCTION void import_indices(row_team team, int64_t row, const lr_import_job *job) {
    const linrail_sparse *view = &job->view;
    int64_t first = job->matrix.starts[row];
    FOR_ROW(team, entry, job->matrix, row) {
        int64_t index = given_index(view->indices, view->index_type, entry);
        bool is_sound =
            index >= view->index_base && index < view->rows + view->index_base &&
            (entry == first || index > given_index(view->indices, view->index_type, entry - 1));
        job->matrix.indices[entry] = (int32_t)(is_sound ? index - view->index_base : row);
        if (!is_sound)
            raise_fact(job->facts + LR_FACT_FAULT, 1);
    }
}

ROW_FUNCTION void check_mirrors(row_team team, int64_t row, const lr_matrix_job *job) {
    FOR_ROW(team, entry, job->matrix, row) {
        int32_t column = job->matrix.indices[entry];
        if (column != row && lr_entry_at(&job->matrix, column, row) < 0)
            raise_fact(job->facts + LR_FACT_FAULT, 1);
    }
}
