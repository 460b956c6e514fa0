/* The kernels for bands against those for whole fronts: a plan's matrix is factored again and
 * solved, with every front cut into bands. */
#include <string.h>

#include "direct/plan.h"
#include "support/pivoted.h"

enum {
    RUN_COLUMNS = 100 /* of a child's, that are added at once */
};

typedef struct banded {
    linrail_context *context;
    const lr_front_tree *tree;
    lr_device *device;
    const lr_direct_kernels *kernels;
    lr_factors factors;
    linrail_scalar scalar;
    lr_band **bands; /* of each front, up to one without columns */
} banded;

static void *on_device(const banded *job, int64_t bytes) {
    char *garbage = memset(SCRATCH(char, bytes), 0xff, (size_t)bytes);
    return place(job->context, tested_memory(), garbage, bytes);
}

static lr_band *cut_front(const banded *job, lr_front front, int32_t band_tiles) {
    const lr_front_shape *layout = &job->kernels->shape;
    front.gap = (int32_t)lr_round_up(front.pivots, layout->alignment) - front.pivots;
    front.stride =
        front.pivots + front.gap + (int32_t)lr_round_up(front.updates, layout->alignment);
    int32_t pivot_tiles = lr_pivot_tiles(&front, layout->tile);
    int32_t tiles = lr_tile_rows(&front, layout->tile);
    lr_band *bands = SCRATCH(lr_band, tiles + 1);
    for (int32_t first = 0, count = 0; first < tiles; count++) {
        int32_t end =
            (int32_t)lr_min(first + band_tiles, first < pivot_tiles ? pivot_tiles : tiles);
        int halves = first < pivot_tiles ? lr_panel_halves(job->factors.kind, layout)
                                         : lr_update_halves(job->factors.kind);
        bands[count] = lr_band_of(&front, layout->tile, first, end);
        bands[count].values = on_device(job, halves * bands[count].half_entries *
                                                 (int64_t)linrail_scalar_size(job->scalar));
        first = end;
    }
    return bands;
}

static void add_columns(const banded *job, const lr_band *source, const lr_band *target) {
    const lr_front *child = &source->trailing;
    const int32_t *positions = job->tree->positions + child->first_update;
    int64_t size = (int64_t)linrail_scalar_size(job->scalar);
    int64_t first = lr_lower_bound(positions, 0, source->columns, target->first);
    int64_t end = lr_lower_bound(positions, 0, source->columns, target->first + target->columns);
    for (; first < end; first += RUN_COLUMNS) {
        lr_update_columns run = {(char *)source->values + first * (child->stride + 1) * size,
                                 source->half_entries,
                                 child->stride,
                                 child->updates - (int32_t)first,
                                 (int32_t)lr_min(RUN_COLUMNS, end - first),
                                 job->factors.positions + child->first_update + first};
        job->kernels->bands->add(job->device, &job->factors, &run, target);
    }
}

static void make_band(const banded *job, int32_t index, const lr_band *band) {
    const lr_band_kernels *kernels = job->kernels->bands;
    const lr_front *front = &job->tree->fronts[index];
    kernels->start(job->device, &job->factors, band);
    for (int32_t slot = 0; slot < front->child_count; slot++)
        for (const lr_band *source = job->bands[job->tree->children[front->first_child + slot]];
             source->columns > 0; source++)
            if (source->trailing.pivots == 0)
                add_columns(job, source, band);
    for (const lr_band *left = job->bands[index]; left < band && left->trailing.pivots > 0; left++)
        kernels->subtract(job->device, &job->factors, left, band);
    if (band->trailing.pivots > 0)
        kernels->finish(job->device, &job->factors, band);
}

static banded factor_by_bands(const solver *s, int32_t band_tiles) {
    const linrail_direct *plan = s->plan;
    banded job = {s->context,
                  &plan->tree,
                  plan->journal.choice.device,
                  lr_plan_kernels(plan),
                  plan->factors,
                  lr_factor_scalar(plan),
                  SCRATCH(lr_band *, plan->tree.front_count)};
    job.factors.counter_count =
        lr_band_counters(&(lr_front){.pivots = plan->size, .updates = 1}, job.kernels->shape.tile);
    job.factors.counters = on_device(&job, job.factors.counter_count * (int64_t)sizeof(int32_t));
    job.factors.diagonal = on_device(&job, plan->size * (int64_t)sizeof(double));
    job.factors.step_data = on_device(&job, plan->size * job.kernels->shape.step_bytes + 1);
    for (int32_t index = 0; index < plan->tree.front_count; index++) {
        job.bands[index] = cut_front(&job, plan->tree.fronts[index], band_tiles);
        for (const lr_band *band = job.bands[index]; band->columns > 0; band++)
            make_band(&job, index, band);
    }
    return job;
}

/* The band's vector is x at its trailing front's rows. */
static void sweep_band(const banded *job, const lr_band *band, lr_front_solve sweep, void *vector) {
    const lr_front *front = &band->trailing;
    int32_t rows = front->pivots + front->updates;
    int32_t *steps = SCRATCH(int32_t, rows);
    for (int32_t row = 0; row < rows; row++)
        steps[row] = lr_step_of_row(front, job->tree->update_rows, row);
    lr_strided in_x = {sweep.x, sweep.width, 1,
                       place(job->context, tested_memory(), steps, rows * (int64_t)sizeof *steps)};
    lr_strided packed = {vector, sweep.width, 1, NULL};
    const lr_vector_kernels *vectors = job->device->vector[job->scalar];
    sweep.x = vector;
    vectors->move(job->device, &(lr_move){rows, sweep.width, .to = packed, .from = in_x});
    job->kernels->bands->solve(job->device, &job->factors, band, &sweep);
    vectors->move(job->device, &(lr_move){rows, sweep.width, .to = in_x, .from = packed});
}

static void solve_by_bands(const banded *job, lr_front_solve sweep) {
    void *vector =
        on_device(job, (int64_t)linrail_scalar_size(job->scalar) * job->tree->size * sweep.width);
    sweep.sweeps = LR_FORWARD;
    for (int32_t index = 0; index < job->tree->front_count; index++)
        for (const lr_band *band = job->bands[index]; band->trailing.pivots > 0; band++)
            sweep_band(job, band, sweep, vector);
    sweep.sweeps = LR_BACKWARD;
    for (int32_t index = job->tree->front_count - 1; index >= 0; index--)
        for (int32_t slot = lr_pivot_tiles(&job->tree->fronts[index], job->kernels->shape.tile) - 1;
             slot >= 0; slot--)
            if (job->bands[index][slot].trailing.pivots > 0)
                sweep_band(job, &job->bands[index][slot], sweep, vector);
}

/* Returns the bands' solution. */
static block compare_solves(const solver *s, const banded *job, bool adjoint, int32_t width) {
    dense_form form = {.layout = LINRAIL_ROW_MAJOR, .memory = tested_memory()};
    block b = random_block(&s->a, width);
    linrail_dense whole = dense_view(s->context, &b, form);
    linrail_dense cut = dense_view(s->context, &b, form);
    lr_solve_space space;
    assert_ok(s->context, lr_plan_solve_space(s->plan, width, &space));
    lr_front_solve sweep = {LR_BOTH_SWEEPS, adjoint, width, whole.values, space.update_vectors};
    assert_ok(s->context, s->plan->engine->substitute(s->plan, &sweep));
    solve_by_bands(job, (lr_front_solve){.adjoint = adjoint, .width = width, .x = cut.values});
    block expected = block_of(s->context, &whole);
    block x = block_of(s->context, &cut);
    double largest = 0;
    for (int64_t entry = 0; entry < block_size(&x); entry++)
        largest = fmax(largest, cabs(expected.values[entry]));
    for (int64_t entry = 0; entry < block_size(&x); entry++)
        assert_at_most(cabs(x.values[entry] - expected.values[entry]),
                       1000 * lr_epsilon(x.scalar) * largest);
    return x;
}

/* A GPU rounds differently in bands, and so may take a tile's pivots in another order. */
static void compare_pivots(const solver *s, const banded *job) {
    int64_t bytes = s->a.order * (int64_t)sizeof(double);
    const double *whole = retrieve(s->context, tested_memory(), s->plan->factors.diagonal, bytes);
    const double *cut = retrieve(s->context, tested_memory(), job->factors.diagonal, bytes);
    double log_ratio = 0;
    for (int32_t step = 0; step < s->a.order; step++)
        log_ratio += log(cut[step] / whole[step]);
    assert_at_most(fabs(log_ratio), 10 * lr_epsilon(job->scalar) * s->a.order);
    if (!testing_gpu())
        assert_memory_equal(cut, whole, bytes);
}

static block check_bands(linrail_context *context, model a, int32_t band_tiles) {
    linrail_direct_options options = {.ordering = LINRAIL_ORDERING_NATURAL, .skip_condition = 1};
    solver s = factored_solver(context, a, options);
    banded job = factor_by_bands(&s, band_tiles);
    compare_pivots(&s, &job);
    compare_solves(&s, &job, false, 1);
    compare_solves(&s, &job, true, 1);
    compare_solves(&s, &job, false, 8);
    return compare_solves(&s, &job, true, 8);
}

static void check_definite(linrail_context *context, model a) {
    check_bands(context, a, 1);
    block x = check_bands(context, a, 2);
    if (!testing_gpu())
        context =
            new_context((linrail_context_options){.device = LINRAIL_DEVICE_CPU, .threads = 5});
    block other_x = check_bands(context, a, 2);
    assert_same_bits(&x, &other_x);
}

/* Small enough for a race checker. */
static void one_matrix_in_single_tiles(void **state) {
    check_bands(*state, clover_model(LINRAIL_FLOAT64, 90), 1);
}

static void cholesky_on_any_threads(void **state) {
    check_shapes(*state, &(shape)SHAPE(clover, 261), 1, check_definite);
}

static void check_pivoted(linrail_context *context, const model *pattern,
                          linrail_symmetry symmetry) {
    check_bands(context, paired_variant(pattern, symmetry), lr_is_single(pattern->scalar) ? 1 : 2);
}

static void ldl_and_lu(void **state) {
    check_variants(*state, &(shape)SHAPE(clover, 261), 1, check_pivoted);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(one_matrix_in_single_tiles),
        cmocka_unit_test(cholesky_on_any_threads),
        cmocka_unit_test(ldl_and_lu),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
