/* The eigensolver when memory is refused, the caller cancels, or no answer exists; and its bits. */
#include "known.h"

enum {
    COUNT = 9,
    LARGE_SIZE = 4100 /* of an operator that LAPACK does not take over */
};

static const int64_t sizes[] = {21, 201, 515}; /* whole, filtered, and on the host by Lanczos */

static double falling(int64_t index, int64_t size) {
    (void)size;
    return index == 0 ? 1e5 : 1 / (double)index;
}

static void refuse_each_request(known *a, bool is_operator, lr_account *account) {
    lr_symmetric matrix = symmetric_of(a, is_operator);
    lr_eigenpairs pairs = wanted_pairs(a->size, COUNT, 1e-12);
    int64_t used = account->used;
    for (int64_t request = 1;; request++) {
        account->first_refused = account->requests + request;
        account->last_refused = account->first_refused;
        lr_clear_failure(a->context);
        linrail_status status = lr_leading_eigenpairs(&matrix, &pairs);
        bool was_refused = account->requests >= account->last_refused;
        account->last_refused = 0;
        assert_status(a->context, status, was_refused ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK);
        assert_int_equal(account->used, used);
        if (!was_refused)
            break;
    }
    check_pairs(a, &pairs);
}

static void survives_refused_memory(void **state) {
    linrail_context *context = *state;
    for (size_t index = 0; index <= LR_COUNT(sizes); index++) {
        begin_case("variant %zu", index);
        bool is_operator = index == LR_COUNT(sizes);
        known a = known_matrix(context, falling, sizes[is_operator ? 0 : index], 1);
        refuse_each_request(&a, is_operator, &context->host_memory);
        if (testing_gpu())
            refuse_each_request(&a, is_operator, &context->device_memory);
        end_case();
    }
}

typedef struct watcher {
    int calls_left;
    double fraction;
} watcher;

static int watch(void *data, const char *stage, double fraction) {
    watcher *seen = data;
    assert_string_equal(stage, "pca");
    assert_true(fraction >= seen->fraction && fraction <= 1);
    seen->fraction = fraction;
    return --seen->calls_left == 0;
}

static void stops_when_cancelled(void **state) {
    (void)state;
    watcher seen;
    linrail_context *context = new_context((linrail_context_options){
        .device = tested_device(), .progress = watch, .progress_data = &seen});
    for (size_t index = 0; index < LR_COUNT(sizes); index++) {
        known a = known_matrix(context, falling, sizes[index], 1);
        lr_symmetric matrix = symmetric_of(&a, true);
        lr_eigenpairs pairs = wanted_pairs(a.size, COUNT, 1e-12);
        linrail_status status = LINRAIL_CANCELLED;
        int calls = 0;
        while (status == LINRAIL_CANCELLED) {
            seen = (watcher){.calls_left = ++calls};
            lr_clear_failure(context);
            status = lr_leading_eigenpairs(&matrix, &pairs);
            assert_status(context, status, seen.calls_left > 0 ? LINRAIL_OK : LINRAIL_CANCELLED);
        }
        assert_true(calls > 2);
        check_pairs(&a, &pairs);
    }
}

static void gives_the_same_bits_on_any_threads(void **state) {
    (void)state;
    for (size_t index = 0; index < LR_COUNT(sizes); index++) {
        lr_eigenpairs pairs[2];
        for (int run = 0; run < 2; run++) {
            linrail_context *context = new_context(
                (linrail_context_options){.device = tested_device(), .threads = 1 + 4 * run});
            known a = known_matrix(context, falling, sizes[index], 1);
            lr_symmetric matrix = symmetric_of(&a, false);
            pairs[run] = wanted_pairs(a.size, COUNT, 1e-12);
            assert_ok(context, lr_leading_eigenpairs(&matrix, &pairs[run]));
        }
        assert_memory_equal(pairs[0].values, pairs[1].values, COUNT * sizeof(double));
        assert_memory_equal(pairs[0].vectors, pairs[1].vectors,
                            sizes[index] * COUNT * sizeof(double));
    }
}

/* A diagonal operator, plus a share of x's next row, which makes it unsymmetric like rounding. */
typedef struct flawed {
    lr_device *device;
    const double *diagonal;
    double flaw;
} flawed;

static linrail_status apply_flawed(void *data, lr_panel x, lr_panel out) {
    const flawed *a = data;
    a->device->pca->combine(
        a->device, &(lr_combination){.c = out, .weight = 1, .row_scales = a->diagonal, .a = x});
    out.rows--;
    lr_panel next_rows = {x.values + x.pitch, out.rows, x.columns, x.pitch};
    a->device->pca->combine(
        a->device,
        &(lr_combination){.c = out, .weight = a->flaw, .a = next_rows, .terms = {{1, out}}});
    return LINRAIL_OK;
}

static linrail_status solve_flawed(linrail_context *context, int64_t size, double flaw,
                                   double least_norm) {
    double *diagonal = SCRATCH(double, size);
    for (int64_t row = 0; row < size; row++)
        diagonal[row] = 1 / (double)(1 + row);
    flawed a = {device_of(context), PLACED(context, diagonal, size), flaw};
    lr_symmetric matrix = {.device = a.device,
                           .size = size,
                           .apply = apply_flawed,
                           .data = &a,
                           .least_norm = least_norm};
    lr_eigenpairs pairs = wanted_pairs(size, 2, 1e-12);
    lr_clear_failure(context);
    return lr_leading_eigenpairs(&matrix, &pairs);
}

static void says_when_it_cannot_converge(void **state) {
    linrail_context *context = *state;
    const int64_t flawed_sizes[] = {21, LARGE_SIZE};
    for (size_t index = 0; index < LR_COUNT(flawed_sizes); index++) {
        int64_t size = flawed_sizes[index];
        assert_status(context, solve_flawed(context, size, 1e-9, 0), LINRAIL_NOT_CONVERGED);
        assert_contains(linrail_context_message(context), "raise the tolerance");
        assert_ok(context, solve_flawed(context, size, 1e-9, 1e6));
        assert_status(context, solve_flawed(context, size, NAN, 0), LINRAIL_NOT_CONVERGED);
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(survives_refused_memory),
        cmocka_unit_test(stops_when_cancelled),
        cmocka_unit_test(gives_the_same_bits_on_any_threads),
        cmocka_unit_test(says_when_it_cannot_converge),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
