/* Facts about the diagonal, and weights made from it. */

ROW_FUNCTION wide diagonal_of(const lr_csr *matrix, int64_t row) {
    int64_t entry = lr_entry_at(matrix, row, row);
    return entry < 0 ? wide_of(0) : widen(VALUES(matrix->values)[entry]);
}

ROW_FUNCTION void inspect_diagonal(row_team team, int64_t row, const lr_matrix_job *job) {
    (void)team;
    wide diagonal = diagonal_of(&job->matrix, row);
    double size = magnitude(diagonal);
    int64_t mark = job->matrix.rows - row;
    if (!(real_part(diagonal) > 0))
        raise_fact(job->facts + LR_FACT_NONPOSITIVE_DIAGONAL, mark);
    if (size == 0)
        raise_fact(job->facts + LR_FACT_ZERO_DIAGONAL, mark);
    if (size == 0 || !(size < INFINITY))
        return;
    raise_fact(job->facts + LR_FACT_HIGHEST_DIAGONAL, LR_EXPONENT_BIAS + ilogb(size));
    raise_fact(job->facts + LR_FACT_LOWEST_DIAGONAL, LR_EXPONENT_BIAS - ilogb(size));
}

/* Counts the sampled rows that look like diffusion: their other entries nearly all oppose the
 * diagonal one, and do not outweigh it. */
ROW_FUNCTION void sample_signs(row_team team, int64_t sample, const lr_matrix_job *job) {
    const double least_share = 0.7;
    const double most_weight = 1.05;
    int64_t row = sample * job->stride;
    wide diagonal = diagonal_of(&job->matrix, row);
    if (magnitude(diagonal) == 0)
        return;
    wide inverse = inverse_of(diagonal);
    double opposing = 0;
    double all = 0;
    FOR_ROW(team, entry, job->matrix, row) {
        if (job->matrix.indices[entry] == row)
            continue;
        wide ratio = widen(VALUES(job->matrix.values)[entry]) * inverse;
        opposing -= real_part(ratio);
        all += magnitude(ratio);
    }
    opposing = team_sum(team, opposing);
    all = team_sum(team, all);
    if (team.lane == 0 && opposing >= least_share * all && opposing <= most_weight)
        add_fact(job->facts + LR_FACT_TOTAL, 1);
}

ROW_FUNCTION void find_root(row_team team, int64_t row, const lr_weighing_job *job) {
    (void)team;
    double size = magnitude(diagonal_of(&job->matrix, row));
    job->roots[row] = size > 0 ? 1 / sqrt(size) : 0;
}

/* What stands for a zero diagonal entry: the size of the Schur complement's, or else of the row. */
ROW_FUNCTION double missing_diagonal(int64_t row, const lr_weighing_job *job) {
    const lr_csr *matrix = &job->matrix;
    double complement = 0;
    double largest = 0;
    for (int64_t entry = matrix->starts[row]; entry < matrix->starts[row + 1]; entry++) {
        double size = magnitude(VALUES(matrix->values)[entry]);
        double scaled = size * job->roots[matrix->indices[entry]];
        complement += scaled * scaled;
        largest = fmax(largest, size);
    }
    if (complement > 0)
        return complement;
    return largest > 0 ? largest : 1;
}

ROW_FUNCTION void weigh_jacobi(row_team team, int64_t row, const lr_weighing_job *job) {
    (void)team;
    wide diagonal = diagonal_of(&job->matrix, row);
    double size = magnitude(diagonal);
    if (job->is_definite)
        diagonal = wide_of(size > 0 ? size : missing_diagonal(row, job));
    VALUES(job->weights)[row] = narrow(inverse_of(diagonal));
}

/* l1-Jacobi of the matrix with a unit diagonal. The eigenvalues of weights times A are then at most
 * 1 in size, so the smoother needs no estimate of them. */
ROW_FUNCTION void weigh_smoother(row_team team, int64_t row, const lr_weighing_job *job) {
    double root = job->roots[row];
    double sum = 0;
    double strongest = 0;
    FOR_ROW(team, entry, job->matrix, row) {
        int32_t column = job->matrix.indices[entry];
        double strength = magnitude(VALUES(job->matrix.values)[entry]) * root * job->roots[column];
        sum += strength;
        strongest = column == row || strength < strongest ? strongest : strength;
    }
    sum = team_sum(team, sum);
    strongest = team_most(team, strongest);
    if (team.lane > 0)
        return;
    wide weight = root > 0 ? inverse_of(diagonal_of(&job->matrix, row) * sum) : wide_of(0);
    VALUES(job->weights)[row] = narrow(weight);
    job->strongest[row] = (float)strongest;
}

ROW_FUNCTION void scale_entry(row_team team, int64_t row, const lr_scaling_job *job) {
    (void)team;
    VALUES(job->y)[row] = VALUES(job->weights)[row] * VALUES(job->x)[row] * (real)job->factor;
}
