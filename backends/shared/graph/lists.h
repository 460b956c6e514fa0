/* Counts and lists from which derived patterns are made. */

ROW_FUNCTION void measure_rows(row_team team, int64_t row, const lr_matrix_job *job) {
    (void)team;
    raise_fact(job->facts + LR_FACT_LARGEST, lr_row_length(&job->matrix, row));
    if (row == 0)
        job->facts[LR_FACT_TOTAL] = job->matrix.starts[job->matrix.rows];
}

ROW_FUNCTION void number_in_order(row_team team, int64_t item, const lr_numbering_job *job) {
    (void)team;
    job->to[item] = (int32_t)item;
}

/* A negative number becomes `count`, so that it sorts last. */
ROW_FUNCTION void divide_numbers(row_team team, int64_t item, const lr_numbering_job *job) {
    (void)team;
    job->to[item] = job->from[item] < 0 ? (int32_t)job->count : job->from[item] / job->divisor;
}

ROW_FUNCTION void invert_order(row_team team, int64_t item, const lr_numbering_job *job) {
    (void)team;
    job->to[job->from[item]] = (int32_t)item;
}

/* Where each key starts among the sorted ones. */
ROW_FUNCTION void find_starts(row_team team, int64_t key, const lr_numbering_job *job) {
    (void)team;
    job->starts[key] = lr_lower_bound(job->from, 0, job->count, (int32_t)key);
}

ROW_FUNCTION void count_permuted(row_team team, int64_t row, const lr_transposition *job) {
    (void)team;
    job->to.starts[row] = lr_row_length(&job->from, job->order[row]);
}

/* Lists (column, row) by rows. Sorting that by columns transposes a pattern, and so sorts the rows
 * of a symmetric one. */
ROW_FUNCTION void list_entries(row_team team, int64_t row, const lr_transposition *job) {
    int64_t source = job->order ? job->order[row] : row;
    int64_t shift = job->order ? job->to.starts[row] - job->from.starts[source] : 0;
    FOR_ROW(team, entry, job->from, source) {
        int32_t column = job->from.indices[entry];
        job->keys[entry + shift] = job->order ? job->places[column] : column;
        job->items[entry + shift] = (int32_t)row;
    }
}

/* A slice's padded size, and how far from the diagonal its entries lie. */
ROW_FUNCTION void measure_slice(row_team team, int64_t slice, const lr_slicing_job *job) {
    const lr_csr *matrix = &job->layout.matrix;
    int64_t longest = 0;
    int64_t reach = 0;
    FOR_LANE(team, row, slice * LR_SLICE_ROWS, lr_min(matrix->rows, (slice + 1) * LR_SLICE_ROWS)) {
        if (lr_row_length(matrix, row) == 0)
            continue;
        longest = lr_max(longest, lr_row_length(matrix, row));
        reach = lr_max(reach, row - matrix->indices[matrix->starts[row]]);
        reach = lr_max(reach, matrix->indices[matrix->starts[row + 1] - 1] - row);
    }
    longest = (int64_t)team_most(team, (double)longest);
    raise_fact(job->facts + LR_FACT_FAULT, reach > INT16_MAX);
    if (team.lane == 0)
        job->layout.slice_starts[slice] = longest * LR_SLICE_ROWS;
}

ROW_FUNCTION void count_terms(row_team team, int64_t place, const lr_sweep_job *job) {
    const lr_triangle *triangle = &job->sweep.triangle;
    int32_t row = job->sweep.rows ? job->sweep.rows[place] : (int32_t)place;
    lr_entry_range side = lr_side_of_row(triangle, row);
    int64_t count = side.end - side.first;
    if (triangle->sources) {
        count = 0;
        FOR_LANE(team, entry, side.first, side.end) {
            count += lr_is_term(triangle, row, entry);
        }
        count = team_total(team, count);
    }
    if (team.lane == 0)
        job->sweep.terms.starts[place] = count;
}

ROW_FUNCTION void count_fsai_row(row_team team, int64_t row, const lr_fsai_job *job) {
    (void)team;
    int64_t lower = lr_entry_at(&job->matrix, row, row) + 1 - job->matrix.starts[row];
    job->factor.starts[row] = lr_min(lower, LR_FSAI_WIDTH);
}
