/* Columns' moments of tidy slabs, against plain loops. */
#include "slabs.h"

static const slab_shape SHAPES[] = {{1, 1, 0},        {65536, 3, 0},     {130, 1001, 0},
                                    {2, 40000, 0},    {1, 1, 1},         {65536, 3, 3},
                                    {2000, 700, 150}, {90, 33000, 2000}, {40, 300000, 30}};

/* The options of a job. */
enum {
    NORMALIZES = 1,
    TAKES_LOG = 2,
    HAS_FRACTIONS = 4,
    SHIFTS = 8,
    CLIPS = 16
};

/* Mostly small counts, with stored zeros and, in a sparse slab, repeated indices. */
static lr_slab random_counts(uint64_t *seed, slab_shape shape, bool has_fractions) {
    lr_slab slab = blank_slab(seed, shape);
    for (int64_t row = 0; row < slab.rows; row++) {
        int64_t start = lr_slab_start(&slab, row);
        int64_t length = lr_slab_start(&slab, row + 1) - start;
        for (int64_t entry = start; entry < start + length; entry++) {
            slab.values[entry] = random_below(seed, entry % 5 ? 4 : 130);
            if (has_fractions && entry % 3 == 0)
                slab.values[entry] /= 7;
            if (!slab.starts)
                continue;
            int64_t spot = (entry - start) * slab.columns + random_below(seed, shape.columns);
            slab.indices[entry] = (int32_t)(spot / length);
            if (entry > start && slab.indices[entry] == slab.indices[entry - 1])
                slab.values[entry] = 0;
        }
    }
    return slab;
}

static const double *random_integers(uint64_t *seed, int64_t count, int32_t bound, double least) {
    double *values = SCRATCH(double, count);
    for (int64_t item = 0; item < count; item++)
        values[item] = least + random_below(seed, bound);
    return values;
}

/* In host memory. Some totals are zero, and the moments have earlier sums. */
static lr_moments_job random_job(slab_shape shape, int options) {
    uint64_t seed = 1;
    lr_moments_job job = {.slab = random_counts(&seed, shape, options & HAS_FRACTIONS),
                          .moments = SCRATCH(lr_moments, shape.columns)};
    if (options & NORMALIZES) {
        job.map.totals = random_integers(&seed, FIRST_ROW + shape.rows, 50, 0);
        job.map.target_sum = 10;
        job.map.takes_log = options & TAKES_LOG;
    }
    if (options & SHIFTS)
        job.shifts = random_integers(&seed, shape.columns, 5, -1);
    if (options & CLIPS)
        job.ceilings = random_integers(&seed, shape.columns, 5, shape.columns > 3 ? -1 : 1);
    for (int32_t column = 0; column < shape.columns; column += 2)
        job.moments[column] = (lr_moments){3, 5, 2, 1};
    return job;
}

static lr_moments *run(linrail_context *context, lr_moments_job job) {
    lr_device *device = device_of(context);
    int64_t columns = job.slab.columns;
    job.slab = slab_on_device(context, job.slab);
    job.map.totals = on_device(context, job.map.totals, FIRST_ROW + job.slab.rows, sizeof(double));
    job.shifts = on_device(context, job.shifts, columns, sizeof(double));
    job.ceilings = on_device(context, job.ceilings, columns, sizeof(double));
    job.moments = on_device(context, job.moments, columns, sizeof(lr_moments));
    job.work = dirty_work(context, device->slab->moments_bytes(device, &job));
    device->slab->add_moments(device, &job);
    return from_device(context, job.moments, columns, sizeof(lr_moments));
}

static void add_plainly(const lr_moments_job *job, int64_t row, int64_t entry) {
    int64_t column = lr_slab_column(&job->slab, lr_slab_start(&job->slab, row), entry);
    double value = job->slab.values[entry];
    if (job->map.totals) {
        double total = job->map.totals[FIRST_ROW + row];
        value = total == 0 ? 0 : value / total * job->map.target_sum;
        value = job->map.takes_log ? log1p(value) : value;
    }
    if (value == 0)
        return;
    lr_moments *moments = &job->moments[column];
    if (job->ceilings && value > job->ceilings[column]) {
        moments->clipped++;
        return;
    }
    value -= job->shifts ? job->shifts[column] : 0;
    moments->sum += value;
    moments->squares += value * value;
    moments->count++;
}

static void check_moments(linrail_context *context, int options, double tolerance) {
    for (size_t shape = 0; shape < LR_COUNT(SHAPES); shape++) {
        begin_case("shape %zu, options %d", shape, options);
        lr_moments_job job = random_job(SHAPES[shape], options);
        const lr_moments *found = run(context, job);
        for (int64_t row = 0; row < job.slab.rows; row++)
            for (int64_t entry = lr_slab_start(&job.slab, row);
                 entry < lr_slab_start(&job.slab, row + 1); entry++)
                add_plainly(&job, row, entry);
        for (int64_t column = 0; column < job.slab.columns; column++) {
            lr_moments expected = job.moments[column];
            double bound = tolerance * (expected.squares + expected.count);
            assert_at_most(fabs(found[column].sum - expected.sum), bound);
            assert_at_most(fabs(found[column].squares - expected.squares), bound);
            assert_int_equal(found[column].count, expected.count);
            assert_int_equal(found[column].clipped, expected.clipped);
        }
        end_case();
    }
}

static void integers_are_summed_exactly(void **state) {
    check_moments(*state, 0, 0);
    check_moments(*state, SHIFTS, 0);
    check_moments(*state, CLIPS, 0);
    check_moments(*state, SHIFTS | CLIPS, 0);
}

static void values_are_mapped_before_they_are_clipped_and_shifted(void **state) {
    check_moments(*state, HAS_FRACTIONS, 1e-11);
    check_moments(*state, NORMALIZES, 1e-11);
    check_moments(*state, NORMALIZES | TAKES_LOG, 1e-11);
    check_moments(*state, NORMALIZES | TAKES_LOG | HAS_FRACTIONS | SHIFTS | CLIPS, 1e-11);
}

static void any_number_of_threads_gives_the_same_bits(void **state) {
    (void)state;
    linrail_context *serial = context_with_threads(1);
    linrail_context *parallel = context_with_threads(11);
    for (size_t shape = 0; shape < LR_COUNT(SHAPES); shape++) {
        begin_case("shape %zu", shape);
        lr_moments_job job = random_job(SHAPES[shape], NORMALIZES | TAKES_LOG | HAS_FRACTIONS);
        assert_memory_equal(run(serial, job), run(parallel, job),
                            job.slab.columns * sizeof(lr_moments));
        end_case();
    }
}

static void a_slab_without_entries_adds_nothing(void **state) {
    lr_moments_job job = random_job((slab_shape){3, 5, 1}, 0);
    job.slab.starts = SCRATCH(int64_t, 4);
    job.slab.entries = 0;
    assert_memory_equal(run(*state, job), job.moments, 5 * sizeof(lr_moments));
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_summed_exactly),
        cmocka_unit_test(values_are_mapped_before_they_are_clipped_and_shifted),
        cmocka_unit_test(any_number_of_threads_gives_the_same_bits),
        cmocka_unit_test(a_slab_without_entries_adds_nothing),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
