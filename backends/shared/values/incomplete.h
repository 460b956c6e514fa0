/* Incomplete factorization without fill, row by row. Of a Hermitian matrix it gives U = D L^H,
 * which is incomplete Cholesky without the square roots. */

/* Subtracts `multiplier` times the entries `theirs` from the entries `ours` of `row`, wherever both
 * have a column, by searching the longer list. Returns this lane's share for the diagonal. */
ROW_FUNCTION scalar subtract_row(row_team team, const lr_incomplete_job *job, int64_t row,
                                 lr_entry_range ours, lr_entry_range theirs, scalar multiplier) {
    const int32_t *indices = job->matrix.indices;
    scalar *factors = VALUES(job->factors);
    bool walks_theirs = theirs.end - theirs.first <= (int64_t)2 * (ours.end - ours.first) + 32;
    lr_entry_range walked = walks_theirs ? theirs : ours;
    lr_entry_range searched = walks_theirs ? ours : theirs;
    scalar on_diagonal = narrow(wide_of(0));
    FOR_LANE(team, entry, walked.first, walked.end) {
        int32_t column = indices[entry];
        int64_t match = lr_lower_bound(indices, searched.first, searched.end, column);
        if (match == searched.end || indices[match] != column)
            continue;
        scalar change = multiplier * load_published(factors + (walks_theirs ? entry : match));
        int64_t target = walks_theirs ? match : entry;
        if (column == row)
            on_diagonal = change;
        else
            factors[target] = factors[target] - change;
    }
    return on_diagonal;
}

/* A lost pivot is reported, and the diagonal entry takes its place so that later rows can end. */
ROW_FUNCTION void settle_pivot(const lr_incomplete_job *job, int64_t row, wide diagonal,
                               wide change) {
    wide pivot = diagonal * (1 + job->shift) - change;
    pivot = job->is_definite ? wide_of(real_part(pivot)) : pivot;
    double size = job->is_definite ? real_part(pivot) : magnitude(narrow(pivot));
    if (!(size > job->least_pivot * magnitude(diagonal) && size < INFINITY)) {
        raise_fact(job->facts + LR_FACT_FAULT, job->matrix.rows - row);
        pivot = diagonal;
    }
    VALUES(job->pivots)[row] = narrow(pivot);
}

/* Every diagonal entry must be in the pattern. */
ROW_FUNCTION void factor_row(row_team team, int64_t turn, const lr_incomplete_job *job) {
    const lr_csr *matrix = &job->matrix;
    scalar *factors = VALUES(job->factors);
    int64_t row = job->order ? job->order[turn] : turn;
    int64_t diagonal = lr_entry_at(matrix, row, row);
    FOR_ROW(team, entry, *matrix, row) {
        factors[entry] = VALUES(matrix->values)[entry];
    }
    wide change = wide_of(0);
    for (int64_t entry = matrix->starts[row]; entry < diagonal; entry++) {
        int32_t other = matrix->indices[entry];
        lr_entry_range ours = {entry + 1, matrix->starts[row + 1]};
        lr_entry_range theirs = {lr_entry_at(matrix, other, other) + 1, matrix->starts[other + 1]};
        await_row(team, job->ready + other);
        team_sync(team);
        wide pivot = widen(load_published(VALUES(job->pivots) + other));
        scalar multiplier = narrow(widen(factors[entry]) * inverse_of(pivot));
        change = change + widen(subtract_row(team, job, row, ours, theirs, multiplier));
        team_sync(team);
        if (team.lane == 0)
            factors[entry] = multiplier;
    }
    change = team_sum_wide(team, change);
    if (team.lane == 0)
        settle_pivot(job, row, widen(VALUES(matrix->values)[diagonal]), change);
    publish_row(team, job->ready + row);
}
