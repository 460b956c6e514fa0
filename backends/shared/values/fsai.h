/* The factored sparse approximate inverse G^H G. Row i of G lies on a set J of columns that ends in
 * i, and is the last row of L^-1, where A(J, J) = L L^H. */

ROW_FUNCTION double fsai_strength(const lr_fsai_job *job, int64_t entry) {
    return magnitude(VALUES(job->matrix.values)[entry]) * job->roots[job->matrix.indices[entry]];
}

/* How many of the entries in [first, end) outrank this one. */
ROW_FUNCTION int64_t fsai_rank(const lr_fsai_job *job, int64_t entry, int64_t first, int64_t end) {
    double strength = fsai_strength(job, entry);
    int64_t rank = 0;
    for (int64_t other = first; other < end; other++) {
        double others = fsai_strength(job, other);
        rank += others > strength || (others == strength && other > entry);
    }
    return rank;
}

/* J is the row's lower triangle, or the strongest of its entries that are nearest the diagonal. */
ROW_FUNCTION void list_fsai_row(row_team team, int64_t row, const lr_fsai_job *job) {
    const int64_t most_candidates = (int64_t)8 * LR_FSAI_WIDTH;
    int64_t end = lr_entry_at(&job->matrix, row, row);
    int64_t first = lr_max(job->matrix.starts[row], end - most_candidates);
    int64_t wanted = lr_row_length(&job->factor, row) - 1;
    int64_t next = job->factor.starts[row];
    for (int64_t done = first; done < end; done += team.lanes) {
        int64_t entry = done + team.lane;
        bool is_kept =
            entry < end && (end - first == wanted || fsai_rank(job, entry, first, end) < wanted);
        int64_t place = team_place(team, is_kept, &next);
        if (is_kept)
            job->factor.indices[place] = job->matrix.indices[entry];
    }
    if (team.lane == 0)
        job->factor.indices[next] = (int32_t)row;
}

ROW_FUNCTION scalar *packed_row(row_team team, int64_t row) {
    return VALUES(team.scratch) + row * (row + 1) / 2;
}

/* Leaves L in the scratch, with the reciprocals on its diagonal. False if a pivot is lost. */
ROW_FUNCTION bool factor_locally(row_team team, const lr_fsai_job *job, const int32_t *set,
                                 int64_t size) {
    for (int64_t step = 0; step < size; step++) {
        const scalar *pivot_row = packed_row(team, step);
        FOR_LANE(team, below, step, size) {
            scalar *own = packed_row(team, below);
            int64_t entry = lr_entry_at(&job->matrix, set[step], set[below]);
            scalar sum =
                entry < 0 ? narrow(wide_of(0)) : conjugate(VALUES(job->matrix.values)[entry]);
            for (int64_t earlier = 0; earlier < step; earlier++)
                sum = sum - own[earlier] * conjugate(pivot_row[earlier]);
            own[step] = sum;
        }
        team_sync(team);
        double pivot = real_part(widen(pivot_row[step]));
        double root = job->roots[set[step]];
        team_sync(team);
        if (!(pivot * root * root > job->least_pivot))
            return false;
        double inverse = 1 / sqrt(pivot);
        FOR_LANE(team, below, step, size) {
            scalar *own = packed_row(team, below) + step;
            *own = below == step ? narrow(wide_of(inverse)) : *own * (real)inverse;
        }
        team_sync(team);
    }
    return true;
}

/* Solves g L = e^T from its last entry down. Without an L, the row is Jacobi's. */
ROW_FUNCTION void fill_fsai_row(row_team team, int64_t row, const lr_fsai_job *job) {
    int64_t size = lr_row_length(&job->factor, row);
    scalar *result = VALUES(job->factor.values) + job->factor.starts[row];
    if (!factor_locally(team, job, job->factor.indices + job->factor.starts[row], size)) {
        FOR_LANE(team, place, 0, size) {
            result[place] = narrow(wide_of(place == size - 1 ? job->roots[row] : 0));
        }
        return;
    }
    scalar *side = packed_row(team, size);
    FOR_LANE(team, place, 0, size) {
        side[place] = narrow(wide_of(place == size - 1));
    }
    for (int64_t step = size - 1; step >= 0; step--) {
        team_sync(team);
        const scalar *own = packed_row(team, step);
        scalar unknown = side[step] * own[step];
        FOR_LANE(team, place, 0, step) {
            side[place] = side[place] - unknown * own[place];
        }
        if (team.lane == 0)
            result[step] = unknown;
    }
}
