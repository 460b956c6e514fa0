/* UMAP's connectivities: a weight for each neighbor, and the fuzzy union of both directions. */

ROW_FUNCTION double membership(double distance, double nearest, double width) {
    return distance > nearest ? exp((nearest - distance) / width) : 1;
}

/* The width at which the memberships add up to log2(k + 1), by UMAP's own steps and tolerance. */
ROW_FUNCTION double fit_width(const double *distances, int64_t k, double nearest) {
    const int most_steps = 64;
    double target = log2((double)k + 1);
    double low = 0;
    double high = INFINITY;
    double width = 1;
    for (int step = 0; step < most_steps; step++) {
        double sum = 0;
        for (int64_t rank = 0; rank < k; rank++)
            sum += membership(distances[rank], nearest, width);
        if (fabs(sum - target) < 1e-5)
            break;
        if (sum > target)
            high = width;
        else
            low = width;
        width = high < INFINITY ? (low + high) / 2 : 2 * width;
    }
    return width;
}

/* If no distance is positive, every weight is 1 whatever the width's floor. */
ROW_FUNCTION void weigh_neighbors(row_team team, int64_t row, const lr_edges_job *job) {
    (void)team;
    const double *distances = job->distances + row * job->k;
    double nearest = INFINITY;
    double mean = 0;
    for (int64_t rank = 0; rank < job->k; rank++) {
        int32_t neighbor = job->neighbors[row * job->k + rank];
        double distance = distances[rank];
        if (neighbor < 0 || neighbor >= job->rows || neighbor == row ||
            !(distance >= 0 && distance < INFINITY))
            raise_fact(job->fault, job->rows - row);
        nearest = distance > 0 && distance < nearest ? distance : nearest;
        mean += distance / ((double)job->k + 1);
    }
    double width = fmax(fit_width(distances, job->k, nearest), 1e-3 * mean);
    for (int64_t rank = 0; rank < job->k; rank++)
        job->weights[row * job->k + rank] = membership(distances[rank], nearest, width);
}

ROW_FUNCTION bool is_reversed(const lr_edges_job *job, int32_t edge) {
    return edge >= job->rows * job->k;
}

ROW_FUNCTION int32_t neighbor_of(const lr_edges_job *job, int32_t edge) {
    return is_reversed(job, edge) ? edge - (int32_t)(job->rows * job->k) : edge;
}

ROW_FUNCTION int32_t end_of_edge(const lr_edges_job *job, int32_t edge, bool is_column) {
    int32_t neighbor = neighbor_of(job, edge);
    return is_column == is_reversed(job, edge) ? neighbor / (int32_t)job->k
                                               : job->neighbors[neighbor];
}

ROW_FUNCTION void key_edge_by_column(row_team team, int64_t edge, const lr_edges_job *job) {
    (void)team;
    job->edges[edge] = (int32_t)edge;
    job->keys[edge] = end_of_edge(job, (int32_t)edge, true);
}

ROW_FUNCTION void key_edge_by_row(row_team team, int64_t place, const lr_edges_job *job) {
    (void)team;
    job->keys[place] = end_of_edge(job, job->edges[place], false);
}

/* From here on the edges are sorted by row, which is their key, then column, then direction. */
ROW_FUNCTION bool repeats_edge(const lr_edges_job *job, int64_t place) {
    return place > 0 && place < 2 * job->rows * job->k &&
           job->keys[place] == job->keys[place - 1] &&
           end_of_edge(job, job->edges[place], true) ==
               end_of_edge(job, job->edges[place - 1], true);
}

/* a + b - a b, for the first edge of a pair. */
ROW_FUNCTION double united_weight(const lr_edges_job *job, int64_t place) {
    double own = job->weights[neighbor_of(job, job->edges[place])];
    bool is_mutual = repeats_edge(job, place + 1);
    double other = is_mutual ? job->weights[neighbor_of(job, job->edges[place + 1])] : 0;
    return own + other - own * other;
}

ROW_FUNCTION void count_edge(row_team team, int64_t place, const lr_edges_job *job) {
    (void)team;
    bool repeats = repeats_edge(job, place);
    if (repeats && !is_reversed(job, job->edges[place]))
        raise_fact(job->fault, job->rows - job->keys[place]);
    job->places[place] = !repeats && united_weight(job, place) > 0;
}

ROW_FUNCTION void place_edge(row_team team, int64_t place, const lr_edges_job *job) {
    (void)team;
    int64_t entry = job->places[place];
    if (job->places[place + 1] == entry)
        return;
    job->graph.indices[entry] = end_of_edge(job, job->edges[place], true);
    job->graph.values[entry] = united_weight(job, place);
}

ROW_FUNCTION void start_edges(row_team team, int64_t row, const lr_edges_job *job) {
    (void)team;
    int64_t first = lr_lower_bound(job->keys, 0, 2 * job->rows * job->k, (int32_t)row);
    job->graph.starts[row] = job->places[first];
}
