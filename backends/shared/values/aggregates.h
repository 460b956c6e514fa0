/* Which nodes are strongly tied, and where those go that no root reaches. */

ROW_FUNCTION bool is_hub(const lr_aggregation_job *job, int64_t node) {
    const int64_t *starts = job->level.matrix.starts + node * job->block;
    return starts[job->block] - starts[0] > job->hub_length * job->block;
}

/* An entry of the matrix with a unit diagonal is strong if it is not much below the largest of its
 * row, nor of its column. */
ROW_FUNCTION void link_row(row_team team, int64_t row, const lr_aggregation_job *job) {
    const lr_weighing_job *level = &job->level;
    int32_t node = (int32_t)row / job->block;
    bool may_have_hubs = level->matrix.longest > job->hub_length;
    FOR_ROW(team, entry, level->matrix, row) {
        int32_t column = level->matrix.indices[entry];
        double size = magnitude(VALUES(level->matrix.values)[entry]);
        float strength = (float)(size * level->roots[row] * level->roots[column]);
        float bar = job->threshold * fmaxf(level->strongest[row], level->strongest[column]);
        bool ties_hub = may_have_hubs && (is_hub(job, node) || is_hub(job, column / job->block));
        bool is_link = strength > bar && column / job->block != node && !ties_hub;
        job->links[entry] = is_link ? column / job->block : (int32_t)LR_WEAK_ENTRY;
    }
}

/* Whether smoothing alone settles a row: its diagonal entry far outweighs the others, as it
 * is and with a unit diagonal. */
ROW_FUNCTION bool is_dominant(row_team team, int64_t row, const lr_weighing_job *level) {
    const double most_share = 1.2;
    double sum = 0;
    FOR_ROW(team, entry, level->matrix, row) {
        double root = fmax(level->roots[row], level->roots[level->matrix.indices[entry]]);
        sum += magnitude(VALUES(level->matrix.values)[entry]) * root;
    }
    return team_sum(team, sum) * level->roots[row] < most_share;
}

/* A node without an aggregate joins that of its largest entry, where a link outranks the rest. */
ROW_FUNCTION void attach_node(row_team team, int64_t node, const lr_aggregation_job *job) {
    const double weak_share = 0x1p-60;
    const lr_csr *matrix = &job->level.matrix;
    int64_t first_row = node * job->block;
    int32_t chosen = job->joined[node];
    if (chosen < 0 && !is_hub(job, node) && !is_dominant(team, first_row, &job->level)) {
        double pull = 0;
        FOR_LANE(team, entry, matrix->starts[first_row], matrix->starts[first_row + job->block]) {
            int32_t offered = job->joined[matrix->indices[entry] / job->block];
            double size = magnitude(VALUES(matrix->values)[entry]);
            size *= job->links[entry] >= 0 ? 1 : weak_share;
            if (offered >= 0 && size > 0 && (size > pull || (size == pull && offered > chosen))) {
                pull = size;
                chosen = offered;
            }
        }
        bool pulls_most = pull == team_most(team, pull);
        chosen = (int32_t)team_most(team, pulls_most ? chosen : (int32_t)LR_NO_AGGREGATE);
    }
    if (team.lane == 0)
        job->aggregates[node] = chosen;
}
