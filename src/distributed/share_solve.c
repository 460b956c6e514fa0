/* A distributed substitution. Each rank has x at its own pivots.
 *
 * A top front's vector is started by its head, the owner of its first band, from the children's
 * update vectors. It then passes from one band's owner to the next, and ends as the front's own
 * update vector with its tail, the owner of the last. Going back, it takes the reverse path with
 * the solution. Only a crowd of sends waits for its receivers, and all ranks receive in one order.
 */
#include "backend/staging.h"
#include "distributed/share.h"

typedef struct sweeper {
    lr_share *share;
    const lr_mapping *mapping;
    lr_front_solve job;
    int rank;
    int64_t row_bytes;
    bool is_paced;
} sweeper;

static int head_of_parent(const lr_mapping *mapping, const lr_node *child) {
    return mapping->bands[mapping->nodes[child->front.parent].first_band].owner;
}

static int tail_of(const lr_mapping *mapping, const lr_node *node) {
    return lr_is_stump(node) ? node->owner : mapping->bands[node->end_pivot_band - 1].owner;
}

static bool has_own_pivots(const lr_share *share, const lr_node *node) {
    for (int32_t band = node->first_band; band < node->end_pivot_band; band++)
        if (lr_owns_band(share, band))
            return true;
    return false;
}

void lr_place_vectors(lr_share *share) {
    const lr_mapping *mapping = &share->mapping;
    int rank = share->team->rank;
    share->vector_rows = share->tree.update_row_count;
    for (int32_t index = 0; index < mapping->sizes.nodes; index++) {
        const lr_node *node = &mapping->nodes[index];
        lr_node_state *state = &share->node_states[index];
        state->vector_row = share->vector_rows;
        if (has_own_pivots(share, node))
            share->vector_rows += lr_front_order(&node->front);
        state->update_row = state->vector_row + node->front.pivots;
        if (node->owner == rank)
            state->update_row = share->tree.fronts[node->local_front].first_update;
        state->inbox_row = state->update_row;
        if (node->front.parent < 0 || head_of_parent(mapping, node) != rank ||
            tail_of(mapping, node) == rank)
            continue;
        state->inbox_row = share->vector_rows;
        share->vector_rows += node->front.updates;
    }
}

static char *rows_at(const sweeper *sweep, int64_t row) {
    return sweep->share->solve_zone.memory + row * sweep->row_bytes;
}

static lr_strided block_of(const sweeper *sweep, void *values, const int32_t *rows) {
    return (lr_strided){values, sweep->job.width, 1, rows};
}

static void move_rows(const sweeper *sweep, int32_t count, lr_strided to, lr_strided from,
                      bool adds) {
    lr_device *device = sweep->share->device;
    lr_move move = {.rows = count,
                    .columns = sweep->job.width,
                    .to = to,
                    .from = from,
                    .addend = adds ? to.values : NULL};
    device->vector[sweep->share->brief.scalar]->move(device, &move);
}

static void send_rows(const sweeper *sweep, lr_node_state *state, int64_t row, int32_t count,
                      int peer) {
    lr_share *share = sweep->share;
    int64_t bytes = count * sweep->row_bytes;
    if (peer == sweep->rank)
        return;
    lr_complete(&state->send);
    const void *source = lr_zone_source(&share->solve_zone, rows_at(sweep, row), bytes);
    if (sweep->is_paced)
        lr_post_paced_send(share->team, source, bytes, peer, LR_VECTOR_TAG, &state->send);
    else
        lr_post_send(share->team, source, bytes, peer, LR_VECTOR_TAG, &state->send);
}

static void receive_rows(const sweeper *sweep, lr_node_state *state, int64_t row, int32_t count,
                         int peer) {
    lr_share *share = sweep->share;
    int64_t bytes = count * sweep->row_bytes;
    MPI_Request receipt = MPI_REQUEST_NULL;
    if (peer == sweep->rank)
        return;
    lr_complete(&state->send);
    lr_post_receive(share->team, lr_zone_target(&share->solve_zone, rows_at(sweep, row)), bytes,
                    peer, LR_VECTOR_TAG, &receipt);
    lr_complete(&receipt);
    lr_zone_accept(&share->solve_zone, rows_at(sweep, row), bytes);
}

/* The vector of a child's parent, at the child's update rows. */
static lr_strided landing_of(const sweeper *sweep, const lr_node *child) {
    const lr_share *share = sweep->share;
    return block_of(sweep, rows_at(sweep, share->node_states[child->front.parent].vector_row),
                    share->band_factors.positions + child->front.first_update);
}

static void pass_updates_up(const sweeper *sweep, int32_t first, int32_t end) {
    const lr_mapping *mapping = sweep->mapping;
    lr_node_state *states = sweep->share->node_states;
    for (int32_t index = first; index < end; index++) {
        const lr_node *child = &mapping->nodes[index];
        if (tail_of(mapping, child) == sweep->rank)
            send_rows(sweep, &states[index], states[index].update_row, child->front.updates,
                      head_of_parent(mapping, child));
    }
    for (int32_t index = first; index < end; index++) {
        const lr_node *child = &mapping->nodes[index];
        if (head_of_parent(mapping, child) != sweep->rank)
            continue;
        receive_rows(sweep, &states[index], states[index].inbox_row, child->front.updates,
                     tail_of(mapping, child));
        move_rows(sweep, child->front.updates, landing_of(sweep, child),
                  block_of(sweep, rows_at(sweep, states[index].inbox_row), NULL), true);
    }
}

/* A piece reads the solution at its update rows from x. */
static void pass_solutions_down(const sweeper *sweep, int32_t first, int32_t end) {
    const lr_mapping *mapping = sweep->mapping;
    lr_node_state *states = sweep->share->node_states;
    for (int32_t index = first; index < end; index++) {
        const lr_node *child = &mapping->nodes[index];
        if (head_of_parent(mapping, child) != sweep->rank)
            continue;
        move_rows(sweep, child->front.updates,
                  block_of(sweep, rows_at(sweep, states[index].inbox_row), NULL),
                  landing_of(sweep, child), false);
        send_rows(sweep, &states[index], states[index].inbox_row, child->front.updates,
                  tail_of(mapping, child));
    }
    for (int32_t index = first; index < end; index++) {
        const lr_node *child = &mapping->nodes[index];
        const int32_t *steps = sweep->share->band_factors.update_rows + child->front.first_update;
        if (tail_of(mapping, child) != sweep->rank)
            continue;
        receive_rows(sweep, &states[index], states[index].update_row, child->front.updates,
                     head_of_parent(mapping, child));
        if (lr_is_stump(child))
            move_rows(sweep, child->front.updates, block_of(sweep, sweep->job.x, steps),
                      block_of(sweep, rows_at(sweep, states[index].update_row), NULL), false);
    }
}

/* Going forward x is added to the vector, and going back it holds what the forward sweep found. */
static void solve_band(const sweeper *sweep, const lr_band *band, int64_t row) {
    const lr_share *share = sweep->share;
    lr_front_solve job = sweep->job;
    char *own_x = (char *)sweep->job.x + band->trailing.first_column * sweep->row_bytes;
    job.x = rows_at(sweep, row);
    job.update_vectors = NULL;
    move_rows(sweep, band->columns, block_of(sweep, job.x, NULL), block_of(sweep, own_x, NULL),
              job.sweeps == LR_FORWARD);
    share->kernels->bands->solve(share->device, &share->band_factors, band, &job);
    move_rows(sweep, band->columns, block_of(sweep, own_x, NULL), block_of(sweep, job.x, NULL),
              false);
}

static void take_turn(const sweeper *sweep, int32_t index) {
    const lr_dealt_band *bands = sweep->mapping->bands;
    const lr_node *node = lr_node_of(sweep->mapping, index);
    lr_node_state *state = &sweep->share->node_states[bands[index].node];
    lr_band band = lr_own_band(sweep->share, index);
    int64_t row = state->vector_row + band.first;
    int32_t count = lr_front_order(&band.trailing);
    int previous = index > node->first_band ? bands[index - 1].owner : sweep->rank;
    int next = index + 1 < node->end_pivot_band ? bands[index + 1].owner : sweep->rank;
    if (sweep->job.sweeps == LR_FORWARD) {
        receive_rows(sweep, state, row, count, previous);
        solve_band(sweep, &band, row);
        send_rows(sweep, state, row + band.columns, count - band.columns, next);
    } else {
        receive_rows(sweep, state, row + band.columns, count - band.columns, next);
        solve_band(sweep, &band, row);
        send_rows(sweep, state, row, count, previous);
    }
}

static void take_turns(const sweeper *sweep, const lr_level *level) {
    int32_t count = level[1].first_turn - level->first_turn;
    for (int32_t taken = 0; taken < count; taken++) {
        int32_t turn = sweep->job.sweeps == LR_FORWARD ? taken : count - 1 - taken;
        int32_t band = sweep->mapping->turns[level->first_turn + turn];
        if (lr_owns_band(sweep->share, band))
            take_turn(sweep, band);
    }
}

static void sweep_pieces(const sweeper *sweep) {
    const lr_share *share = sweep->share;
    if (share->tree.front_count > 0)
        share->kernels->solve(share->device, &share->factors, &sweep->job);
}

static void complete_sends(const sweeper *sweep, int32_t first, int32_t end) {
    for (int32_t node = first; node < end; node++)
        lr_complete(&sweep->share->node_states[node].send);
}

/* Between a level's nodes and their parents. */
static void pass_vectors(sweeper sweep, const lr_level *children) {
    sweep.is_paced = children[1].first_node - children->first_node > LR_WINDOW;
    for (int32_t first = children->first_node; first < children[1].first_node;) {
        int32_t end = (int32_t)lr_min((int64_t)first + LR_WINDOW, children[1].first_node);
        if (sweep.job.sweeps == LR_FORWARD)
            pass_updates_up(&sweep, first, end);
        else
            pass_solutions_down(&sweep, first, end);
        if (sweep.is_paced)
            complete_sends(&sweep, first, end);
        first = end;
    }
}

static void sweep_forward(sweeper *sweep) {
    const lr_share *share = sweep->share;
    const lr_mapping *mapping = sweep->mapping;
    int64_t piece_rows = share->tree.update_row_count;
    sweep->job.sweeps = LR_FORWARD;
    share->device->services->zero(share->device, rows_at(sweep, piece_rows),
                                  (size_t)((share->vector_rows - piece_rows) * sweep->row_bytes));
    sweep_pieces(sweep);
    for (int32_t level = mapping->sizes.levels - 1; level >= 0; level--) {
        take_turns(sweep, &mapping->levels[level]);
        if (level > 0)
            pass_vectors(*sweep, &mapping->levels[level]);
    }
    complete_sends(sweep, 0, mapping->sizes.nodes);
}

static void sweep_backward(sweeper *sweep) {
    const lr_mapping *mapping = sweep->mapping;
    sweep->job.sweeps = LR_BACKWARD;
    for (int32_t level = 0; level < mapping->sizes.levels; level++) {
        if (level > 0)
            pass_vectors(*sweep, &mapping->levels[level]);
        take_turns(sweep, &mapping->levels[level]);
    }
    complete_sends(sweep, 0, mapping->sizes.nodes);
    sweep_pieces(sweep);
}

linrail_status lr_solve_share(lr_share *share, const lr_front_solve *job) {
    LR_TRY(lr_widen_solves(share, job->width));
    sweeper sweep = {.share = share,
                     .mapping = &share->mapping,
                     .job = *job,
                     .rank = share->team->rank,
                     .row_bytes = job->width * lr_entry_bytes(share)};
    sweep.job.x = share->plan ? job->x : share->x;
    sweep.job.update_vectors = share->solve_zone.memory;
    lr_scatter_steps(share, sweep.job.x, sweep.row_bytes);
    sweep_forward(&sweep);
    sweep_backward(&sweep);
    lr_gather_steps(share, sweep.job.x, sweep.row_bytes);
    return lr_team_agree(share->team, lr_synchronize(share->device));
}
