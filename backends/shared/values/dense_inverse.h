/* The inverse of AMG's coarsest matrix. Each program treats one entry of the dense matrix. */

ROW_FUNCTION void spread_dense(row_team team, int64_t entry, const lr_inversion_job *job) {
    (void)team;
    int32_t size = job->matrix.rows;
    int64_t row = entry / size;
    int64_t column = entry % size;
    int64_t source = lr_entry_at(&job->matrix, row, column);
    VALUES(job->to)[entry] = source < 0 ? narrow(wide_of(0)) : VALUES(job->matrix.values)[source];
    job->inverse.indices[entry] = (int32_t)column;
    if (column == 0)
        job->inverse.starts[row + 1] = (row + 1) * size;
    if (entry == 0)
        job->inverse.starts[0] = 0;
}

/* A pivot that has cancelled takes its row and column out, as a singular matrix needs. */
ROW_FUNCTION void eliminate_entry(row_team team, int64_t entry, const lr_inversion_job *job) {
    (void)team;
    const scalar *from = VALUES(job->from);
    int32_t size = job->matrix.rows;
    int32_t step = job->step;
    int32_t row = (int32_t)entry / size;
    int32_t column = (int32_t)entry % size;
    wide pivot = widen(from[step * size + step]);
    double weight = job->is_definite ? real_part(pivot) : magnitude(pivot);
    bool is_sound = weight * job->roots[step] * job->roots[step] > job->least_pivot;
    wide inverse = is_sound ? inverse_of(pivot) : wide_of(0);
    wide across = column == step ? inverse : inverse * widen(from[step * size + column]);
    wide kept = column == step ? wide_of(0) : widen(from[entry]);
    wide result = row == step ? across : kept - widen(from[row * size + step]) * across;
    VALUES(job->to)[entry] = narrow(result);
}
