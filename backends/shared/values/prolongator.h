/* The two factors of a smoothed prolongator, (I - damping M^-1 A) T. */

/* T starts as the near-null space, with each aggregate in columns of its own. */
ROW_FUNCTION void start_tentative(row_team team, int64_t row, const lr_prolongation_job *job) {
    (void)team;
    int32_t aggregate = (int32_t)lr_max(0, job->aggregates[(int32_t)row / job->block]);
    for (int32_t vector = 0; vector < job->vectors; vector++) {
        int64_t entry = row * job->vectors + vector;
        scalar constant = narrow(wide_of((int32_t)row % job->block == vector));
        job->tentative.indices[entry] = aggregate * job->vectors + vector;
        ((scalar *)job->tentative.values)[entry] =
            job->null_space ? VALUES(job->null_space)[entry] : constant;
    }
    job->tentative.starts[row + 1] = (row + 1) * job->vectors;
    if (row == 0)
        job->tentative.starts[0] = 0;
}

/* Row `turn` of all that the aggregates' members have in T. */
ROW_FUNCTION scalar *member_row(const lr_prolongation_job *job, int64_t turn) {
    int64_t row = (int64_t)job->members[turn / job->block] * job->block + turn % job->block;
    return VALUES(job->tentative.values) + row * job->vectors;
}

#define FOR_MEMBER_ROW(team, turn, job, aggregate)                                                 \
    FOR_LANE(team, turn, (job)->member_starts[aggregate] * (job)->block,                           \
             (job)->member_starts[(aggregate) + 1] * (job)->block)

ROW_FUNCTION wide local_product(row_team team, const lr_prolongation_job *job, int64_t aggregate,
                                int32_t left, int32_t right) {
    wide sum = wide_of(0);
    FOR_MEMBER_ROW(team, turn, job, aggregate) {
        const scalar *own = member_row(job, turn);
        sum = sum + widen(conjugate(own[left])) * widen(own[right]);
    }
    return team_sum_wide(team, sum);
}

/* Gram-Schmidt on one aggregate's part of T. The triangle is the coarse near-null space. A vector
 * that depends on earlier ones becomes zero. */
ROW_FUNCTION void orthonormalize(row_team team, int64_t aggregate, const lr_prolongation_job *job) {
    int32_t vectors = job->vectors;
    scalar *triangle = VALUES(job->coarse_null_space) + aggregate * vectors * vectors;
    for (int32_t vector = 0; vector < vectors; vector++) {
        double before = sqrt(real_part(local_product(team, job, aggregate, vector, vector)));
        for (int32_t earlier = 0; earlier < vector; earlier++) {
            scalar share = narrow(local_product(team, job, aggregate, earlier, vector));
            FOR_MEMBER_ROW(team, turn, job, aggregate) {
                scalar *own = member_row(job, turn);
                own[vector] = own[vector] - own[earlier] * share;
            }
            if (team.lane == 0) {
                triangle[earlier * vectors + vector] = share;
                triangle[vector * vectors + earlier] = narrow(wide_of(0));
            }
        }
        double norm = sqrt(real_part(local_product(team, job, aggregate, vector, vector)));
        norm = norm > job->least_share * before ? norm : 0;
        FOR_MEMBER_ROW(team, turn, job, aggregate) {
            scalar *own = member_row(job, turn) + vector;
            *own = narrow(widen(*own) * (norm > 0 ? 1 / norm : 0));
        }
        if (team.lane == 0)
            triangle[vector * vectors + vector] = narrow(wide_of(norm));
    }
}

/* The smoother's pattern. A row without an aggregate stays empty. */
ROW_FUNCTION void filter_row(row_team team, int64_t row, const lr_prolongation_job *job) {
    const lr_csr *matrix = &job->matrix;
    double largest = 0;
    FOR_ROW(team, entry, *matrix, row) {
        if (matrix->indices[entry] != row)
            largest = fmax(largest, magnitude(VALUES(matrix->values)[entry]));
    }
    double bar = job->damping > 0 ? job->threshold * team_most(team, largest) : INFINITY;
    bool is_empty = job->aggregates[(int32_t)row / job->block] < 0;
    FOR_ROW(team, entry, *matrix, row) {
        int32_t index = matrix->indices[entry];
        if (index != row && magnitude(VALUES(matrix->values)[entry]) < bar)
            index = LR_WEAK_ENTRY;
        else if (is_empty || job->aggregates[index / job->block] < 0)
            index = LR_UNUSED_ENTRY;
        job->smoother.indices[entry] = index;
    }
}

/* Weak entries move to the diagonal, which keeps the row's sum and so the constant vector. M is
 * then the filtered row's own l1 norm. */
ROW_FUNCTION void fill_smoother(row_team team, int64_t row, const lr_prolongation_job *job) {
    const lr_csr *matrix = &job->matrix;
    wide diagonal = wide_of(0);
    double others = 0;
    FOR_ROW(team, entry, *matrix, row) {
        wide value = widen(VALUES(matrix->values)[entry]);
        if (matrix->indices[entry] == row || job->smoother.indices[entry] == LR_WEAK_ENTRY)
            diagonal = diagonal + value;
        else
            others += magnitude(value);
    }
    diagonal = team_sum_wide(team, diagonal);
    double norm = magnitude(diagonal) + team_sum(team, others);
    wide weight = widen(VALUES(job->weights)[row]);
    if (job->threshold > 0 && norm > 0 && magnitude(weight) > 0)
        weight = weight * (1 / (magnitude(weight) * norm));
    weight = weight * job->damping;
    scalar *values = VALUES(job->smoother.values);
    FOR_ROW(team, entry, *matrix, row) {
        values[entry] =
            narrow(matrix->indices[entry] == row ? wide_of(1) - weight * diagonal
                                                 : -weight * widen(VALUES(matrix->values)[entry]));
    }
}
