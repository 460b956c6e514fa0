/* Copies of a matrix's values in other arrangements. */

ROW_FUNCTION void gather_transposed(row_team team, int64_t row, const lr_transposition *job) {
    const scalar *from = VALUES(job->from.values);
    scalar *to = VALUES(job->to.values);
    FOR_ROW(team, entry, job->to, row) {
        int32_t column = job->to.indices[entry];
        to[entry] = job->order ? from[lr_entry_at(&job->from, job->order[row], job->order[column])]
                               : conjugate(from[lr_entry_at(&job->from, column, row)]);
    }
}

/* One lane a row, for the rows of whole slices. Padding is a zero in a column that exists. */
ROW_FUNCTION void fill_slice(row_team team, int64_t row, const lr_slicing_job *job) {
    (void)team;
    const lr_layout *layout = &job->layout;
    const lr_csr *matrix = &layout->matrix;
    int64_t entry = matrix->starts[lr_min(row, matrix->rows)];
    int64_t end = matrix->starts[lr_min(row + 1, matrix->rows)];
    int64_t slice = row / LR_SLICE_ROWS;
    int64_t slice_end = layout->slice_starts[slice + 1];
    int64_t place = layout->slice_starts[slice] + row % LR_SLICE_ROWS;
    for (; place < slice_end; place += LR_SLICE_ROWS, entry++) {
        int64_t column = entry < end ? matrix->indices[entry] : lr_min(row, matrix->columns - 1);
        scalar value = entry < end ? VALUES(matrix->values)[entry] : narrow(wide_of(0));
        VALUES(layout->slice_values)[place] = value;
        if (layout->has_offsets)
            ((int16_t *)layout->slice_indices)[place] = (int16_t)(column - row);
        else
            ((int32_t *)layout->slice_indices)[place] = (int32_t)column;
    }
}

ROW_FUNCTION void fill_terms(row_team team, int64_t place, const lr_sweep_job *job) {
    const lr_sweep *sweep = &job->sweep;
    const lr_triangle *triangle = &sweep->triangle;
    const scalar *values = VALUES(job->values);
    int32_t row = sweep->rows ? sweep->rows[place] : (int32_t)place;
    lr_entry_range side = lr_side_of_row(triangle, row);
    int64_t next = sweep->terms.starts[place];
    for (int64_t done = 0; done < side.end - side.first; done += team.lanes) {
        int64_t turn = done + team.lane;
        int64_t entry = triangle->is_lower ? side.first + turn : side.end - 1 - turn;
        bool is_term = turn < side.end - side.first && lr_is_term(triangle, row, entry);
        int64_t term = team_place(team, is_term, &next);
        if (!is_term)
            continue;
        int32_t needed = triangle->pattern.neighbors[entry];
        sweep->terms.indices[term] = sweep->places ? sweep->places[needed] : needed;
        VALUES(sweep->terms.values)[term] = values[lr_source_of_term(triangle, row, entry)];
    }
    if (team.lane > 0 || !sweep->diagonal)
        return;
    scalar *diagonal = VALUES(sweep->diagonal);
    diagonal[place] = job->diagonal ? VALUES(job->diagonal)[row]
                                    : values[lr_find_entry(&triangle->pattern, row, row)];
}
