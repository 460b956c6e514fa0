/* Slabs from other forms and into them, and changes of their values. */

ROW_FUNCTION void convert_entry(row_team team, int64_t entry, const lr_entry_conversion *job) {
    (void)team;
    if (job->values)
        job->to.values[entry] = job->values[entry];
    if (!job->indices)
        return;
    int64_t index = job->index_type == LINRAIL_INDEX64 ? ((const int64_t *)job->indices)[entry]
                                                       : ((const int32_t *)job->indices)[entry];
    bool is_inside = index >= job->index_base && index - job->index_base < job->to.columns;
    job->to.indices[entry] = is_inside ? (int32_t)(index - job->index_base) : -1;
}

ROW_FUNCTION void widen_entry(row_team team, int64_t entry, const lr_widening_job *job) {
    (void)team;
    int64_t offset = lr_offset_of(&job->from, entry / job->from.columns, entry % job->from.columns);
    job->to[entry] = ((const float *)job->from.values)[offset];
}

ROW_FUNCTION void densify_row(row_team team, int64_t row, const lr_densifying_job *job) {
    const lr_slab *slab = &job->slab;
    double *to = job->to.values + row * job->to.pitch;
    int64_t start = lr_slab_start(slab, row);
    FOR_LANE(team, column, 0, slab->columns) {
        double value = slab->starts ? 0 : slab->values[start + column];
        to[column] = job->means ? value - job->means[column] : value;
    }
    if (!slab->starts)
        return;
    team_sync(team);
    FOR_SLAB_ROW(team, entry, slab, row) {
        if (slab->values[entry] != 0)
            to[slab->indices[entry]] += slab->values[entry];
    }
}

ROW_FUNCTION void append_row(row_team team, int64_t row, const lr_appending_job *job) {
    const lr_slab *slab = &job->slab;
    int64_t start = lr_slab_start(slab, row);
    FOR_SLAB_ROW(team, entry, slab, row) {
        job->to.indices[job->first + entry] = (int32_t)lr_slab_column(slab, start, entry);
        job->to.values[job->first + entry] = slab->values[entry];
    }
    if (team.lane == 0)
        job->to.starts[slab->first_row + row + 1] = job->first + lr_slab_start(slab, row + 1);
}

ROW_FUNCTION void clip_row(row_team team, int64_t row, const lr_clipping_job *job) {
    const lr_slab *slab = &job->slab;
    int64_t start = lr_slab_start(slab, row);
    FOR_SLAB_ROW(team, entry, slab, row) {
        int64_t column = lr_slab_column(slab, start, entry);
        double value = slab->values[entry];
        bool is_above = job->ceilings && value > job->ceilings[column];
        double clipped = is_above ? job->ceilings[column] : value;
        job->values[entry] = value == 0 ? 0 : clipped - job->shifts[column];
    }
}

/* For one lane, and with fused sums, so that all devices and forms give the same bits. */
ROW_FUNCTION bool make_unit_length(double *values, int64_t count) {
    double largest = 0;
    for (int64_t entry = 0; entry < count; entry++)
        largest = fmax(largest, fabs(values[entry]));
    if (largest == 0)
        return false;
    double square = 0;
    for (int64_t entry = 0; entry < count; entry++) {
        values[entry] /= largest;
        square = fma(values[entry], values[entry], square);
    }
    double length = sqrt(square);
    for (int64_t entry = 0; entry < count; entry++)
        values[entry] /= length;
    return true;
}

ROW_FUNCTION void rescale_row(row_team team, int64_t row, const lr_rescaling_job *job) {
    const lr_slab *slab = &job->slab;
    int64_t start = lr_slab_start(slab, row);
    if (!job->to_unit_length) {
        FOR_SLAB_ROW(team, entry, slab, row) {
            slab->values[entry] = ldexp(slab->values[entry], job->exponent);
        }
    } else if (!make_unit_length(slab->values + start, lr_slab_start(slab, row + 1) - start)) {
        raise_fact(job->zero_row, slab->rows - row);
    }
}
