/* Roots of aggregates: a maximal set of nodes that are more than two links apart. In each round a
 * node whose priority is the highest within two links becomes a root. */

#define FOR_NODE(team, entry, job, node)                                                           \
    FOR_LANE(team, entry, (job)->level.matrix.starts[(node) * (job)->block],                       \
             (job)->level.matrix.starts[((node) + 1) * (job)->block])

/* A permutation of the 31-bit numbers, so no two nodes tie. */
ROW_FUNCTION uint32_t priority_of(int64_t node) {
    const uint32_t low_bits = 0x7fffffffU;
    uint32_t bits = ((uint32_t)node * 0x2c1b3c6dU) & low_bits;
    bits = ((bits ^ bits >> 15) * 0x297a2d39U) & low_bits;
    return 1 + (bits ^ bits >> 16);
}

ROW_FUNCTION uint32_t largest_linked(row_team team, int64_t node, const lr_aggregation_job *job,
                                     const uint32_t *keys) {
    uint32_t largest = keys[node];
    FOR_NODE(team, entry, job, node) {
        int32_t other = job->links[entry];
        uint32_t key = other >= 0 ? keys[other] : COVERED_KEY;
        largest = key > largest ? key : largest;
    }
    return (uint32_t)team_most(team, largest);
}

/* A node without links is no root. */
ROW_FUNCTION void seed_root(row_team team, int64_t node, const lr_aggregation_job *job) {
    int64_t links = 0;
    FOR_NODE(team, entry, job, node) {
        links += job->links[entry] >= 0;
    }
    links = team_total(team, links);
    if (team.lane > 0)
        return;
    job->keys[node] = links > 0 ? priority_of(node) : COVERED_KEY;
    job->nearby_keys[node] = links > 0 ? priority_of(node) : COVERED_KEY;
}

/* Once a root is nearby, or nothing undecided is, that cannot change. */
ROW_FUNCTION void spread_keys(row_team team, int64_t node, const lr_aggregation_job *job) {
    uint32_t nearby = job->nearby_keys[node];
    if (nearby == ROOT_KEY || nearby == COVERED_KEY)
        return;
    nearby = largest_linked(team, node, job, job->keys);
    if (team.lane == 0)
        job->nearby_keys[node] = nearby;
}

/* Raises the total to the last round that left a node undecided. */
ROW_FUNCTION void elect_root(row_team team, int64_t node, const lr_aggregation_job *job) {
    uint32_t key = job->keys[node];
    if (key == ROOT_KEY || key == COVERED_KEY)
        return;
    uint32_t largest = largest_linked(team, node, job, job->nearby_keys);
    if (team.lane > 0)
        return;
    if (largest == key || largest == ROOT_KEY)
        job->keys[node] = largest == key ? ROOT_KEY : COVERED_KEY;
    else
        raise_fact(job->facts + LR_FACT_TOTAL, job->round);
}

ROW_FUNCTION void count_root(row_team team, int64_t node, const lr_aggregation_job *job) {
    (void)team;
    job->numbers[node] = job->keys[node] == ROOT_KEY;
}

/* A root and the nodes that are linked to it start an aggregate. */
ROW_FUNCTION void join_root(row_team team, int64_t node, const lr_aggregation_job *job) {
    int64_t root = -1;
    FOR_NODE(team, entry, job, node) {
        int32_t other = job->links[entry];
        root = other >= 0 && job->keys[other] == ROOT_KEY ? other : root;
    }
    root = (int64_t)team_most(team, (double)root);
    root = job->keys[node] == ROOT_KEY ? node : root;
    if (team.lane == 0)
        job->aggregates[node] = root < 0 ? (int32_t)LR_NO_AGGREGATE : (int32_t)job->numbers[root];
}
