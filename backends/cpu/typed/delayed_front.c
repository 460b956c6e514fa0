/* A front's way through a workspace: it is assembled from the matrix and its children's updates,
 * and after elimination leaves its factors in storage of its own and its update on a stack. */
#include <string.h>

#include "typed/delayed.h"

enum {
    ALIASING_STRIDE = 64, /* a multiple of this would put a row into few of the cache's sets */
    STRIDE_PADDING = 8
};

typedef struct front_job {
    const lr_delayed_factors *factors;
    const lr_front *shape;
    factored_front *result;
    dense_front *front;
} front_job;

static int32_t child_index(const front_job *job, int32_t slot) {
    return job->factors->analysis.children[job->shape->first_child + slot];
}

static const factored_front *child_at(const front_job *job, int32_t slot) {
    return factored_at(job->factors, child_index(job, slot));
}

/* Where a column starts to be kept. */
static int32_t top_row(const dense_front *front, int32_t column) {
    return front->kind == LR_LU ? 0 : column;
}

/* An update matrix is square for LU, and otherwise a packed lower triangle. */
static scalar *update_column(const front_job *job, const factored_front *owner, int32_t column) {
    int32_t order = owner->order - owner->pivots;
    scalar *stack = branch_at(job->factors, owner->branch)->stack.memory;
    bool is_square = job->front->kind == LR_LU;
    return stack + owner->update +
           (is_square ? (int64_t)column * order : lr_update_column(order, 1, column));
}

static bool lay_out_workspace(dense_front *front, buffer *workspace) {
    int64_t order = front->order;
    int64_t stride = order % ALIASING_STRIDE == 0 ? order + STRIDE_PADDING : order;
    int64_t panel_columns = lr_min(PANEL + 1, front->candidates);
    int64_t values = stride * (order + panel_columns + 4);
    int64_t bytes = values * (int64_t)sizeof(scalar) + 2 * order * (int64_t)sizeof(int32_t);
    if (!lr_delayed_reserve(front->context, workspace, bytes, 0))
        return false;
    front->entries = (block){workspace->memory, stride};
    front->partners = block_at(front->entries, 0, order);
    front->trial[0] = block_at(front->partners, 0, panel_columns).values;
    front->trial[1] = front->trial[0] + stride;
    front->inverse = front->trial[1] + stride;
    front->inverse_below = front->inverse + stride;
    front->row_steps = (int32_t *)(front->inverse_below + stride);
    front->column_steps = front->row_steps + order;
    return true;
}

static void list_steps(const front_job *job) {
    const lr_front *shape = job->shape;
    const dense_front *front = job->front;
    int32_t place = 0;
    for (int32_t slot = 0; slot < shape->child_count; slot++) {
        const factored_front *child = child_at(job, slot);
        for (int32_t i = child->pivots; i < child->pivots + child->delayed; i++, place++) {
            front->row_steps[place] = child->row_steps[i];
            front->column_steps[place] = child->column_steps[i];
        }
    }
    const int32_t *update_rows = job->factors->analysis.update_rows;
    for (int32_t i = 0; place < front->order; i++, place++) {
        int32_t step = i < shape->pivots ? shape->first_column + i
                                         : update_rows[shape->first_update + i - shape->pivots];
        front->row_steps[place] = step;
        front->column_steps[place] = step;
    }
}

/* Adds what a child has for the columns [first, end). Its delayed rows start at `place`. */
static void add_child(const front_job *job, int32_t slot, int32_t place, int32_t first,
                      int32_t end) {
    const lr_factors *analysis = &job->factors->analysis;
    const dense_front *front = job->front;
    const factored_front *child = child_at(job, slot);
    const lr_front *shape = &analysis->fronts[child_index(job, slot)];
    const int32_t *positions = analysis->positions + shape->first_update;
    int32_t delayed = child->delayed;
    int32_t order = delayed + shape->updates;
    for (int32_t j = 0; j < order; j++) {
        int32_t column = j < delayed ? place + j : front->inherited + positions[j - delayed];
        if (column >= end)
            break;
        if (column < first)
            continue;
        const scalar *restrict source = update_column(job, child, j);
        scalar *restrict target = block_at(front->entries, 0, column).values;
        int32_t i = top_row(front, j);
        for (; i < delayed; i++)
            target[place + i] += source[i];
        target += front->inherited;
#pragma GCC unroll 4
        for (; i < order; i++)
            target[positions[i - delayed]] += source[i];
    }
}

static void assemble_strip(const void *argument, int64_t task, int worker) {
    (void)worker;
    const front_job *job = argument;
    const dense_front *front = job->front;
    int32_t first = (int32_t)task * STRIP;
    int32_t end = (int32_t)lr_min(first + STRIP, front->order);
    int32_t top = top_row(front, first);
    for (int32_t column = first; column < end; column++)
        memset(block_at(front->entries, top, column).values, 0,
               sizeof(scalar) * (front->order - top));
    for (int32_t slot = 0, place = 0; slot < job->shape->child_count; slot++) {
        add_child(job, slot, place, first, end);
        place += child_at(job, slot)->delayed;
    }
}

/* Adds A(row, column), scaled. A zero may have no place in the front. */
static void add_entry(const front_job *job, int32_t row, int32_t column, scalar value) {
    if (value == 0)
        return;
    const lr_factors *analysis = &job->factors->analysis;
    int32_t i = lr_front_row(job->shape, analysis->update_rows, analysis->rows.step[row]);
    int32_t j = lr_front_row(job->shape, analysis->update_rows, analysis->columns.step[column]);
    int32_t inherited = job->front->inherited;
    wide scaled = value * analysis->rows.scale[row] * analysis->columns.scale[column];
    *block_at(job->front->entries, inherited + i, inherited + j).values += (scalar)scaled;
}

/* The matrix's column for a step, from the diagonal down. */
static void add_matrix_column(const front_job *job, int32_t step) {
    const lr_factors *analysis = &job->factors->analysis;
    const lr_graph *pattern = &analysis->matrix.pattern;
    const scalar *values = analysis->matrix.values;
    lr_factor_kind kind = job->front->kind;
    int32_t column = analysis->columns.order[step];
    for (int64_t entry = pattern->starts[column]; entry < pattern->starts[column + 1]; entry++) {
        int32_t row = pattern->neighbors[entry];
        if (analysis->rows.step[row] < step)
            continue;
        add_entry(job, row, column,
                  kind == LR_LU ? values[lr_find_entry(pattern, row, column)]
                                : mirror(kind, values[entry]));
    }
}

/* Its row, to the right of the diagonal. */
static void add_matrix_row(const front_job *job, int32_t step) {
    const lr_factors *analysis = &job->factors->analysis;
    const lr_graph *pattern = &analysis->matrix.pattern;
    const scalar *values = analysis->matrix.values;
    int32_t row = analysis->rows.order[step];
    for (int64_t entry = pattern->starts[row]; entry < pattern->starts[row + 1]; entry++)
        if (analysis->columns.step[pattern->neighbors[entry]] > step)
            add_entry(job, row, pattern->neighbors[entry], values[entry]);
}

static void assemble(const front_job *job) {
    list_steps(job);
    run_on_front(job->front, lr_divide_up(job->front->order, STRIP), assemble_strip, job);
    if (lr_should_stop(job->front->context))
        return;
    for (int32_t pivot = 0; pivot < job->shape->pivots; pivot++) {
        add_matrix_column(job, job->shape->first_column + pivot);
        if (job->front->kind == LR_LU)
            add_matrix_row(job, job->shape->first_column + pivot);
    }
}

static bool lay_out_storage(const dense_front *front, factored_front *result) {
    int64_t order = front->order;
    int64_t pivots = front->done;
    int64_t triangle =
        pivots == 0 ? 0 : lr_update_column(front->order, STRIP, front->done - 1) + order;
    bool is_lu = front->kind == LR_LU;
    int64_t values = is_lu ? 2 * triangle : triangle + 2 * pivots;
    int64_t steps = is_lu ? 2 * order : order;
    int64_t bytes = values * (int64_t)sizeof(scalar) + steps * (int64_t)sizeof(int32_t);
    if (!lr_delayed_reserve(front->context, &result->storage, bytes, 0))
        return false;
    result->left = result->storage.memory;
    result->right = is_lu ? result->left + triangle : result->left;
    result->inverse = is_lu ? NULL : result->left + triangle;
    result->inverse_below = is_lu ? NULL : result->inverse + pivots;
    result->row_steps = (int32_t *)(result->left + values);
    result->column_steps = is_lu ? result->row_steps + order : result->row_steps;
    return true;
}

/* The update takes the place of those of the children that are on the same stack. */
static bool push_update(const front_job *job) {
    factored_front *result = job->result;
    branch *owner = branch_at(job->factors, result->branch);
    result->update = owner->stack_entries;
    for (int32_t slot = 0; slot < job->shape->child_count; slot++)
        if (child_at(job, slot)->branch == result->branch)
            result->update = lr_min(result->update, child_at(job, slot)->update);
    int32_t order = result->order - result->pivots;
    bool is_square = job->front->kind == LR_LU;
    owner->stack_entries =
        result->update + (is_square ? (int64_t)order * order : lr_update_entries(order, 1));
    return lr_delayed_reserve(job->front->context, &owner->stack,
                              owner->stack_entries * (int64_t)sizeof(scalar),
                              result->update * (int64_t)sizeof(scalar));
}

static void store_factors(const front_job *job, int32_t first, int32_t count) {
    const dense_front *front = job->front;
    int32_t rows = front->order - first;
    block source = block_at(front->entries, first, first);
    block left = strip_at(job->result->left, front->order, first);
    for (int32_t j = 0; j < count; j++) {
        memcpy(block_at(left, j, j).values, block_at(source, j, j).values,
               sizeof(scalar) * (rows - j));
        *block_at(left, j, j).values = 1;
    }
    if (front->kind != LR_LU)
        return;
    block right = strip_at(job->result->right, front->order, first);
    for (int32_t i = 0; i < rows; i++)
        for (int32_t j = 0; j < count; j++)
            *block_at(right, i, j).values = *block_at(source, j, i).values;
}

static void store_strip(const void *argument, int64_t task, int worker) {
    (void)worker;
    const front_job *job = argument;
    const dense_front *front = job->front;
    int32_t done = front->done;
    int32_t first = (int32_t)task * STRIP;
    int32_t end = (int32_t)lr_min(first + STRIP, front->order);
    if (first < done)
        store_factors(job, first, (int32_t)lr_min(end, done) - first);
    for (int32_t j = (int32_t)lr_max(first - done, 0); j < end - done; j++) {
        int32_t top = top_row(front, j);
        memcpy(update_column(job, job->result, j) + top,
               block_at(front->entries, done + top, done + j).values,
               sizeof(scalar) * (front->order - done - top));
    }
}

/* A delayed column is counted once, by the front that eliminates it. */
static void count_work(const front_job *job, lr_delayed_findings *findings) {
    const dense_front *front = job->front;
    bool is_lu = front->kind == LR_LU;
    for (int32_t pivot = 0; pivot < front->done; pivot++) {
        int64_t length = front->order - pivot;
        findings->nonzeros += is_lu ? 2 * length - 1 : length;
        findings->flops += (double)((is_lu ? 2 : 1) * length * length);
        findings->delayed_pivots += front->column_steps[pivot] < job->shape->first_column;
    }
}

static void store(const front_job *job) {
    const dense_front *front = job->front;
    factored_front *result = job->result;
    result->order = front->order;
    result->pivots = front->done;
    result->delayed = front->candidates - front->done;
    result->findings = front->findings;
    count_work(job, &result->findings);
    if (!lay_out_storage(front, result) || !push_update(job))
        return;
    memcpy(result->row_steps, front->row_steps, sizeof(int32_t) * front->order);
    if (front->kind == LR_LU) {
        memcpy(result->column_steps, front->column_steps, sizeof(int32_t) * front->order);
    } else {
        memcpy(result->inverse, front->inverse, sizeof(scalar) * front->done);
        memcpy(result->inverse_below, front->inverse_below, sizeof(scalar) * front->done);
    }
    run_on_front(front, lr_divide_up(front->order, STRIP), store_strip, job);
}

int32_t lr_delayed_front_order(const lr_delayed_factors *factors, int32_t index) {
    const lr_front *shape = &factors->analysis.fronts[index];
    const int32_t *children = factors->analysis.children + shape->first_child;
    int32_t order = shape->pivots + shape->updates;
    for (int32_t slot = 0; slot < shape->child_count; slot++)
        order += factored_at(factors, children[slot])->delayed;
    return order;
}

void lr_delayed_factor_front(const lr_delayed_factors *factors, int32_t index, buffer *workspace,
                             dense_front front) {
    const lr_front *shape = &factors->analysis.fronts[index];
    front.kind = factors->analysis.kind;
    front.is_root = shape->parent < 0;
    front.order = lr_delayed_front_order(factors, index);
    front.candidates = front.order - shape->updates;
    front.inherited = front.candidates - shape->pivots;
    if (!lay_out_workspace(&front, workspace))
        return;
    front_job job = {factors, shape, factored_at(factors, index), &front};
    assemble(&job);
    lr_delayed_eliminate(&front);
    if (!lr_should_stop(front.context))
        store(&job);
}
