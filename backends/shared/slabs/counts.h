/* Cells' totals, and the normalized counts of chosen genes. */

ROW_FUNCTION void total_row(row_team team, int64_t row, const lr_totals_job *job) {
    const lr_slab *slab = &job->slab;
    int64_t start = lr_slab_start(slab, row);
    double total = 0;
    double largest = 0;
    bool has_fraction = false;
    FOR_SLAB_ROW(team, entry, slab, row) {
        int64_t column = lr_slab_column(slab, start, entry);
        double count = !job->is_gene || job->is_gene[column] ? slab->values[entry] : 0;
        if (count < 0)
            raise_fact(&job->facts[LR_SLAB_NEGATIVE], lr_place_mark(slab->first_row + row, column));
        has_fraction |= fabs(count) < 0x1p52 && count != (double)(int64_t)count;
        largest = count > largest ? count : largest;
        total += count;
    }
    total = team_sum(team, total);
    largest = team_most(team, largest);
    if (has_fraction)
        raise_fact(&job->facts[LR_SLAB_HAS_FRACTION], 1);
    if (team.lane > 0)
        return;
    job->totals[slab->first_row + row] = total;
    raise_fact(&job->facts[LR_SLAB_LARGEST_COUNT], lr_magnitude_mark(largest));
}

ROW_FUNCTION int32_t selected_place(const lr_selection_job *job, int64_t start, int64_t entry) {
    int32_t place = job->places[lr_slab_column(&job->slab, start, entry)];
    return place >= 0 && job->slab.values[entry] != 0 ? place : -1;
}

ROW_FUNCTION void count_selected(row_team team, int64_t row, const lr_selection_job *job) {
    int64_t start = lr_slab_start(&job->slab, row);
    int64_t count = 0;
    FOR_SLAB_ROW(team, entry, &job->slab, row) {
        count += selected_place(job, start, entry) >= 0;
    }
    count = team_total(team, count);
    if (team.lane == 0)
        job->to.starts[row] = count;
}

/* The entries are gathered first, so that all lanes have a logarithm to take. */
ROW_FUNCTION void copy_selected(row_team team, int64_t row, const lr_selection_job *job) {
    int64_t start = lr_slab_start(&job->slab, row);
    int64_t end = lr_slab_start(&job->slab, row + 1);
    int64_t next = job->to.starts[row];
    for (int64_t first = start; first < end; first += team.lanes) {
        int64_t entry = first + team.lane;
        int32_t column = entry < end ? selected_place(job, start, entry) : -1;
        int64_t place = team_place(team, column >= 0, &next);
        if (column >= 0) {
            job->to.indices[place] = column;
            job->to.values[place] = job->slab.values[entry];
        }
    }
    team_sync(team);
    double total = job->map.totals[job->slab.first_row + row];
    FOR_SLAB_ROW(team, entry, &job->to, row) {
        job->to.values[entry] =
            lr_normalized(job->to.values[entry], total, job->map.target_sum, job->map.takes_log);
    }
}
