/* Every matrix of the test data's manifest. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/pivoted.h"

enum {
    LINE_CAPACITY = 512,
    COLUMN_KIND = 1,
    COLUMN_CONDITION = 5,
    COLUMN_NEGATIVE_EIGENVALUES = 7
};

/* Static pivoting should do below this condition, and no alarm is due below the second. */
static const double ordinary_condition = 1e7;
static const double sound_condition = 1e12;

typedef struct listed_matrix {
    const char *name;
    const char *kind;
    double condition;
    int64_t negative_eigenvalues; /* -1 if none is listed */
} listed_matrix;

static listed_matrix parse_line(char *line) {
    const char *fields[COLUMN_NEGATIVE_EIGENVALUES + 1];
    for (size_t field = 0; field < LR_COUNT(fields); field++)
        fields[field] = line ? strsep(&line, "\t") : "";
    const char *negative = fields[COLUMN_NEGATIVE_EIGENVALUES];
    return (listed_matrix){fields[0], fields[COLUMN_KIND], strtod(fields[COLUMN_CONDITION], NULL),
                           strcmp(negative, "NA") == 0 ? -1 : strtoll(negative, NULL, 10)};
}

static model read_model(linrail_context *context, const char *name) {
    char relative[LINE_CAPACITY];
    snprintf(relative, sizeof relative, "matrices/%s.mtx.gz", name);
    linrail_sparse view = {.struct_size = sizeof view};
    assert_ok(context, linrail_read_sparse(context, data_path(relative), NULL, &view));
    model a = model_of(&view);
    linrail_sparse_free(context, &view);
    return a;
}

/* The listed condition is that of the scaled matrix, so the error is measured in its units. */
static void assert_forward_error_is_explained(const solver *s, double condition) {
    block scaled_truth = random_block(&s->a, 1);
    block truth = random_block(&s->a, 1);
    for (int32_t row = 0; row < s->a.order; row++)
        truth.values[row] /= csqrt(s->a.entries[row].value);
    block b = product(&s->a, &truth);
    block x = solve(s, &b);
    long double error = 0;
    for (int32_t row = 0; row < s->a.order; row++) {
        double complex scaled = x.values[row] * csqrt(s->a.entries[row].value);
        error = worse(error, cabs(scaled - scaled_truth.values[row]));
    }
    assert_at_most((double)error, 10 * condition * lr_epsilon(s->a.scalar));
}

static void assert_condition_is_reported(const solver *s, double condition) {
    assert_at_most(spread(result_of(s).condition_estimate, condition), 10);
    bool is_nearly_singular = condition > 1e-2 / lr_epsilon(s->a.scalar);
    linrail_report report = report_of(s);
    assert_int_equal(report.warning_count, is_nearly_singular);
    if (is_nearly_singular)
        assert_contains(report.warnings[0], "singular");
}

static void assert_gives_the_same(const solver *s, const block *b, const block *x,
                                  const linrail_direct_result *result) {
    block other_x = solve(s, b);
    assert_same_bits(&other_x, x);
    linrail_direct_result other = result_of(s);
    assert_memory_equal(&other.log_determinant, &result->log_determinant, sizeof(double));
    assert_memory_equal(&other.condition_estimate, &result->condition_estimate, sizeof(double));
    assert_memory_equal(&other.backward_error, &result->backward_error, sizeof(double));
}

static solver default_solver(linrail_context *context, model a) {
    return new_solver(context, a, (sparse_form){.omits_zero_diagonal = true},
                      (linrail_direct_options){.want_inertia = 1});
}

static void assert_definite_figures(const solver *s, listed_matrix listed) {
    assert_int_equal(result_of(s).method, LINRAIL_DIRECT_CHOLESKY);
    assert_fill_is_counted(s);
    assert_condition_is_reported(s, listed.condition);
    assert_forward_error_is_explained(s, listed.condition);
}

static void assert_pivoted_figures(const solver *s, listed_matrix listed) {
    if (strcmp(listed.kind, "symindef") == 0)
        assert_int_equal(result_of(s).method, LINRAIL_DIRECT_LDL);
    assert_solves_every_operation(s, 1);
    if (listed.condition < sound_condition)
        assert_false(warns_of(s, "singular"));
    if (listed.condition < ordinary_condition) {
        assert_int_equal(result_of(s).pivoting, LINRAIL_PIVOTING_STATIC);
        assert_in_range(result_of(s).refinement_steps, 0, 3);
    }
}

static void check_matrix(linrail_context *const *contexts, size_t count, listed_matrix listed) {
    model a = read_model(contexts[0], listed.name);
    solver s = default_solver(contexts[0], a);
    if (strcmp(listed.kind, "singular") == 0) {
        assert_is_no_plain_success(&s);
        return;
    }
    analyze_and_factor(&s);
    block b = random_block(&a, 3);
    block x = solve(&s, &b);
    linrail_direct_result result = result_of(&s);
    assert_at_most(backward_error(&a, LINRAIL_PLAIN, &b, &x), 1e-14);
    assert_at_most(result.backward_error, 1e-14);
    if (listed.negative_eigenvalues >= 0)
        assert_inertia(&s, listed.negative_eigenvalues);

    assert_ok(s.context, factor(&s));
    assert_gives_the_same(&s, &b, &x, &result);
    for (size_t context = 1; context < count; context++) {
        solver other = default_solver(contexts[context], a);
        analyze_and_factor(&other);
        assert_gives_the_same(&other, &b, &x, &result);
    }
    if (listed.negative_eigenvalues == 0)
        assert_definite_figures(&s, listed);
    else
        assert_pivoted_figures(&s, listed);
}

static void close_file(void *file) {
    fclose(file);
}

static void every_matrix_at_1_2_and_16_threads(void **state) {
    (void)state;
    FILE *manifest = fopen(data_path("matrices/MANIFEST.tsv"), "r");
    assert_non_null(manifest);
    defer(close_file, manifest);
    linrail_context *contexts[] = {
        new_context((linrail_context_options){.device = tested_device(), .threads = 1}),
        new_context((linrail_context_options){.device = tested_device(), .threads = 2}),
        new_context((linrail_context_options){.device = tested_device(), .threads = 16})};
    int checked = 0;
    char line[LINE_CAPACITY];
    assert_non_null(fgets(line, sizeof line, manifest)); /* the heading */
    while (fgets(line, sizeof line, manifest)) {
        listed_matrix listed = parse_line(line);
        begin_case("%s", listed.name);
        check_matrix(contexts, LR_COUNT(contexts), listed);
        end_case();
        checked++;
    }
    assert_true(checked > 0);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(every_matrix_at_1_2_and_16_threads),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
