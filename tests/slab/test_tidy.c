/* Sorting, summing and checking slabs. Values are small integers, so sums have no order. */
#include <float.h>
#include <stdlib.h>

#include "slabs.h"

typedef struct tidied {
    int32_t *indices;
    double *values;
    int64_t *facts;
} tidied;

static tidied tidy_after(linrail_context *context, lr_slab slab, const int64_t *earlier_facts) {
    int64_t longest = 0;
    for (int64_t row = 0; row < slab.rows; row++)
        longest = lr_max(longest, lr_slab_start(&slab, row + 1) - lr_slab_start(&slab, row));
    lr_device *device = device_of(context);
    lr_slab placed = slab_on_device(context, slab);
    int64_t *facts = on_device(context, earlier_facts, LR_SLAB_FACTS, sizeof *facts);
    void *work = dirty_work(context, device->slab->tidy_bytes(device, &placed, longest));
    device->slab->tidy(device, &placed, longest, facts, work);
    tidied result = {.facts = from_device(context, facts, LR_SLAB_FACTS, sizeof *facts),
                     .values = from_device(context, placed.values, slab.entries, sizeof(double))};
    if (slab.starts)
        result.indices = from_device(context, placed.indices, slab.entries, sizeof(int32_t));
    return result;
}

static tidied tidy(linrail_context *context, lr_slab slab) {
    return tidy_after(context, slab, SCRATCH(int64_t, LR_SLAB_FACTS));
}

static void assert_facts(tidied result, int64_t bad_index, int64_t not_finite, double largest) {
    assert_int_equal(result.facts[LR_SLAB_BAD_INDEX], bad_index);
    assert_int_equal(result.facts[LR_SLAB_NOT_FINITE], not_finite);
    assert_int_equal(result.facts[LR_SLAB_LARGEST], lr_magnitude_mark(largest));
}

static int compare_indices(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

enum {
    RISING,
    FALLING,
    SHUFFLED,
    RISING_BUT_THE_LAST,
    ORDERS
};

/* A row with more entries than columns has duplicates in any order. */
static void fill_row(uint64_t *seed, const lr_slab *slab, int64_t row, int order) {
    int64_t start = slab->starts[row];
    int64_t length = slab->starts[row + 1] - start;
    for (int64_t place = 0; place < length; place++) {
        int64_t rank = order == FALLING ? length - place : place + 1;
        int64_t index = (slab->columns - 1) * rank / length;
        if (order == SHUFFLED || (order == RISING_BUT_THE_LAST && place == length - 1))
            index = random_below(seed, (int32_t)slab->columns);
        slab->indices[start + place] = (int32_t)index;
        slab->values[start + place] = random_below(seed, 2001) - 1000;
    }
}

/* The slab's tidy form, by plain loops. Returns the largest magnitude. */
static double tidy_plainly(const lr_slab *slab, int32_t *indices, double *values) {
    for (int64_t row = 0; row < slab->rows; row++) {
        int64_t start = slab->starts[row];
        int64_t end = slab->starts[row + 1];
        qsort(indices + start, (size_t)(end - start), sizeof *indices, compare_indices);
        for (int64_t entry = start; entry < end; entry++)
            values[lr_lower_bound(indices, start, end, slab->indices[entry])] +=
                slab->values[entry];
    }
    double largest = 0;
    for (int64_t entry = 0; entry < slab->entries; entry++)
        largest = fmax(largest, fabs(values[entry]));
    return largest;
}

static void check_sorting(linrail_context *context, slab_shape shape, int order) {
    uint64_t seed = 1;
    lr_slab slab = blank_slab(&seed, shape);
    for (int64_t row = 0; row < slab.rows; row++)
        fill_row(&seed, &slab, row, order < ORDERS ? order : (int)(row % ORDERS));
    int32_t *indices = scratch_copy(slab.indices, slab.entries, sizeof *indices);
    double *values = SCRATCH(double, slab.entries);
    double largest = tidy_plainly(&slab, indices, values);
    tidied result = tidy(context, slab);
    assert_memory_equal(result.indices, indices, slab.entries * sizeof *indices);
    for (int64_t entry = 0; entry < slab.entries; entry++)
        assert_true(result.values[entry] == values[entry]);
    assert_facts(result, 0, 0, largest);
}

static void rows_are_sorted_and_duplicates_summed(void **state) {
    (void)state;
    const slab_shape shapes[] = {{1, 1, 1},         {5, 1, 70},          {65536, 3, 4},
                                 {900, 200, 90},    {60, 33000, 3000},   {300, 10000000, 400},
                                 {3, 65537, 70000}, {40, INT32_MAX, 100}};
    linrail_context *context = context_with_threads(3);
    for (size_t shape = 0; shape < LR_COUNT(shapes); shape++)
        for (int order = 0; order <= ORDERS; order++) {
            begin_case("shape %zu, order %d", shape, order);
            check_sorting(context, shapes[shape], order);
            end_case();
        }
}

static void a_slab_without_entries_raises_nothing(void **state) {
    lr_slab slab = {.rows = 3,
                    .columns = 5,
                    .starts = (int64_t[4]){0},
                    .indices = (int32_t[1]){0},
                    .values = (double[1]){0}};
    assert_facts(tidy(*state, slab), 0, 0, 0);
}

static void a_row_with_a_bad_index_becomes_zeros(void **state) {
    const int32_t bad_indices[] = {-1, 6, INT32_MIN, INT32_MAX};
    for (size_t bad = 0; bad < LR_COUNT(bad_indices); bad++) {
        lr_slab slab = {.first_row = FIRST_ROW,
                        .rows = 4,
                        .columns = 6,
                        .entries = 8,
                        .starts = (int64_t[]){0, 2, 5, 6, 8},
                        .indices =
                            (int32_t[]){5, 0, 1, bad_indices[bad], 3, bad_indices[bad], 2, 4},
                        .values = (double[]){1, 2, 90, 91, 92, 93, -7, 3}};
        tidied result = tidy(*state, slab);
        const int32_t indices[] = {0, 5, 0, 0, 0, 0, 2, 4};
        const double values[] = {2, 1, 0, 0, 0, 0, -7, 3};
        assert_memory_equal(result.indices, indices, sizeof indices);
        assert_memory_equal(result.values, values, sizeof values);
        assert_facts(result, lr_place_mark(FIRST_ROW + 1, 0), 0, 7);
    }
}

static void sparse_values_and_sums_that_are_not_finite_become_zero(void **state) {
    lr_slab slab = {.first_row = FIRST_ROW,
                    .rows = 3,
                    .columns = 9,
                    .entries = 8,
                    .starts = (int64_t[]){0, 1, 6, 8},
                    .indices = (int32_t[]){8, 7, 4, 2, 4, 6, 0, 1},
                    .values = (double[]){3, NAN, DBL_MAX, -5, DBL_MAX, 1, -INFINITY, 2}};
    tidied result = tidy(*state, slab);
    const double values[] = {3, -5, 0, 0, 1, 0, 0, 2};
    assert_memory_equal(result.values, values, sizeof values);
    assert_facts(result, 0, lr_place_mark(FIRST_ROW + 1, 4), 5);
}

static void dense_values_are_checked(void **state) {
    const slab_shape shapes[] = {{2, 4, 0}, {65536, 3, 0}, {3, 70001, 0}, {300, 301, 0}};
    uint64_t seed = 2;
    for (size_t shape = 0; shape < LR_COUNT(shapes); shape++) {
        begin_case("shape %zu", shape);
        lr_slab slab = blank_slab(&seed, shapes[shape]);
        for (int64_t entry = 0; entry < slab.entries; entry++)
            slab.values[entry] = random_below(&seed, 100);
        int64_t first_bad = slab.entries / 2 + 1;
        slab.values[first_bad - 1] = -DBL_MAX;
        assert_facts(tidy(*state, slab), 0, 0, DBL_MAX);
        slab.values[first_bad] = NAN;
        slab.values[slab.entries - 1] = INFINITY;
        tidied result = tidy(*state, slab);
        int64_t mark =
            lr_place_mark(FIRST_ROW + first_bad / slab.columns, first_bad % slab.columns);
        assert_facts(result, 0, mark, DBL_MAX);
        slab.values[first_bad] = 0;
        slab.values[slab.entries - 1] = 0;
        assert_memory_equal(result.values, slab.values, slab.entries * sizeof *slab.values);
        end_case();
    }
}

static void facts_of_earlier_slabs_stay(void **state) {
    lr_slab slab = {.first_row = FIRST_ROW,
                    .rows = 2,
                    .columns = 2,
                    .entries = 3,
                    .starts = (int64_t[]){0, 2, 3},
                    .indices = (int32_t[]){0, 1, 2},
                    .values = (double[]){NAN, 4, 1}};
    const int64_t earlier[LR_SLAB_FACTS] = {[LR_SLAB_BAD_INDEX] = lr_place_mark(7, 0),
                                            [LR_SLAB_NOT_FINITE] = lr_place_mark(8, 1),
                                            [LR_SLAB_NEGATIVE] = lr_place_mark(9, 1),
                                            [LR_SLAB_LARGEST] = lr_magnitude_mark(5)};
    assert_memory_equal(tidy_after(*state, slab, earlier).facts, earlier, sizeof earlier);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_sorted_and_duplicates_summed),
        cmocka_unit_test(a_slab_without_entries_raises_nothing),
        cmocka_unit_test(a_row_with_a_bad_index_becomes_zeros),
        cmocka_unit_test(sparse_values_and_sums_that_are_not_finite_become_zero),
        cmocka_unit_test(dense_values_are_checked),
        cmocka_unit_test(facts_of_earlier_slabs_stay),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
