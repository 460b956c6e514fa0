/* Seeded random systems of every symmetry, under every method and way of pivoting. */
#include <math.h>

#include "support/pivoted.h"
#include "support/trials.h"

enum {
    TRIALS = 500,
    SCALING_TRIALS = 300,
    TRIALS_ACROSS_DEVICES = 40
};

/* The rule by which one trial's matrices are drawn. */
typedef struct recipe {
    model pattern;
    linrail_symmetry symmetry;
    bool is_shuffled;
} recipe;

static model random_pattern(uint64_t *seed) {
    const int32_t bounds[] = {3, 12, 40, 140};
    linrail_scalar scalar = random_below(seed, LR_SCALAR_TYPES);
    int32_t order = random_below(seed, bounds[random_below(seed, LR_COUNT(bounds))]);
    int32_t degree = random_below(seed, 6);
    model a = random_model(scalar, order, degree, *seed);
    if (order == 0 || random_below(seed, 4) > 0)
        return a;
    model bordered = arrow_model(scalar, order);
    for (const triplet *e = a.entries + order; e < a.entries + a.count; e++)
        if (e->row < order - 1)
            put_entry(&bordered, e->row, e->column, e->value);
    bordered.seed = *seed;
    return bordered;
}

static recipe random_recipe(uint64_t *seed) {
    recipe drawn = {.pattern = random_pattern(seed)};
    drawn.symmetry = random_below(seed, 3);
    drawn.is_shuffled = drawn.symmetry == LINRAIL_GENERAL && random_flag(seed);
    return drawn;
}

/* All matrices of a recipe have one pattern. */
static model draw(recipe *rule, model (*variant)(const model *, linrail_symmetry)) {
    rule->pattern.seed += 100;
    model a = variant(&rule->pattern, rule->symmetry);
    return rule->is_shuffled ? with_rows_shuffled(&a) : a;
}

static model draw_dominant(recipe *rule, uint64_t *seed) {
    return draw(rule, random_below(seed, 4) == 0 ? signed_variant : paired_variant);
}

/* Static pivoting alone is promised only where something is dominant. */
static model draw_sound(recipe *rule, const linrail_direct_options *options, uint64_t *seed) {
    if (options->pivoting == LINRAIL_PIVOTING_STATIC || random_flag(seed))
        return draw_dominant(rule, seed);
    model a = draw(rule, wild_variant);
    bool is_sound = facts_of(&a).condition < 1e-3 / lr_epsilon(a.scalar);
    return is_sound ? a : draw_dominant(rule, seed);
}

static linrail_direct_options random_options(const recipe *rule, uint64_t *seed) {
    const linrail_direct_method methods[] = {LINRAIL_DIRECT_AUTO, pivoted_method(rule->symmetry),
                                             LINRAIL_DIRECT_AUTO, LINRAIL_DIRECT_LU};
    linrail_direct_options options = {.want_inertia = 1};
    options.method = methods[random_below(seed, LR_COUNT(methods))];
    options.pivoting = random_below(seed, 3);
    options.ordering = named_orderings[random_below(seed, named_ordering_count)];
    if (random_below(seed, 5) == 0)
        options.factor_precision = LINRAIL_PRECISION_SINGLE;
    return options;
}

static void assert_method(const solver *s, linrail_direct_method asked, const facts *known) {
    linrail_direct_method expected = LINRAIL_DIRECT_LU;
    if (asked != LINRAIL_DIRECT_AUTO)
        expected = asked;
    else if (known->negative_eigenvalues == 0)
        expected = LINRAIL_DIRECT_CHOLESKY;
    else if (known->is_hermitian || known->is_symmetric)
        expected = LINRAIL_DIRECT_LDL;
    assert_int_equal(result_of(s).method, expected);
}

static facts check_factorization(const solver *s, uint64_t *seed) {
    facts known = facts_of(&s->a);
    assert_ok(s->context, factor(s));
    assert_facts(s, &known);
    check_random_solve(s, seed);
    assert_false(warns_of(s, "singular"));
    return known;
}

static void check_random_system(linrail_context *context, uint64_t *seed) {
    recipe rule = random_recipe(seed);
    linrail_direct_options options = random_options(&rule, seed);
    model a = draw_sound(&rule, &options, seed);
    sparse_form form = random_sparse_form(seed, &a);
    form.omits_zero_diagonal = random_flag(seed);
    solver s = new_solver(context, a, form, options);
    assert_ok(context, random_flag(seed) ? analyze(&s) : analyze_without_values(&s));
    facts known = check_factorization(&s, seed);
    assert_method(&s, options.method, &known);
    if (form.omits_zero_diagonal)
        return;
    form.value_memory = random_memory(seed);
    replace_matrix(&s, draw_sound(&rule, &options, seed), form);
    check_factorization(&s, seed);
}

static void any_view_of_any_system_is_solved(void **state) {
    run_trials(*state, TRIALS, check_random_system);
}

static void data_may_lie_elsewhere_than_the_plan_runs(void **state) {
    (void)state;
    run_trials(new_context((linrail_context_options){.device = LINRAIL_DEVICE_CPU}),
               TRIALS_ACROSS_DEVICES, check_random_system);
}

/* Solves (R A C) y = R b, where the exponents of R and C are these shares of that of 1e150, or of
 * 1e15 in single precision. A few large rows dominate that system's backward error, so it is the
 * determinant that vouches for the others. Half of the plans have factored A itself before. */
static void check_scaled(linrail_context *context, uint64_t *seed, double least, double most) {
    recipe rule = random_recipe(seed);
    linrail_direct_options options = random_options(&rule, seed);
    model a = draw_dominant(&rule, seed);
    double extreme = lr_is_single(a.scalar) ? 50 : 500;
    int32_t range[] = {(int32_t)(least * extreme), (int32_t)(most * extreme)};
    const double *rows = random_scales(seed, a.order, range[0], range[1]);
    const double *columns =
        a.symmetry == LINRAIL_GENERAL ? random_scales(seed, a.order, range[0], range[1]) : rows;
    facts known = facts_of(&a);
    int64_t exponent = 0;
    for (int32_t row = 0; row < a.order; row++)
        exponent += ilogb(rows[row]) + ilogb(columns[row]);
    known.log_determinant += (double)exponent * log(2);

    solver s = new_solver(context, a, (sparse_form){0}, options);
    bool is_refactored = random_flag(seed);
    if (is_refactored)
        analyze_and_factor(&s);
    replace_matrix(&s, scaled_model(&a, rows, columns), (sparse_form){0});
    if (!is_refactored)
        assert_ok(context, analyze(&s));
    assert_ok(context, factor(&s));
    block b = random_block(&a, 1);
    for (int32_t row = 0; row < a.order; row++)
        b.values[row] *= rows[row];
    block y = solve(&s, &b);
    assert_at_most(backward_error(&s.a, LINRAIL_PLAIN, &b, &y), promised_error(a.scalar));
    assert_false(warns_of(&s, "singular"));
    if (is_refactored) /* a kept scaling may cost digits, but no more than the estimate owns to */
        known.condition = (double)worse(known.condition, result_of(&s).condition_estimate);
    assert_facts(&s, &known);
}

static void check_uniform_scaling(linrail_context *context, uint64_t *seed) {
    double share = random_flag(seed) ? 0.5 : -0.5;
    check_scaled(context, seed, share, share);
}

static void check_wide_entries(linrail_context *context, uint64_t *seed) {
    check_scaled(context, seed, -0.5, 0.5);
}

static void check_wide_scales(linrail_context *context, uint64_t *seed) {
    check_scaled(context, seed, -1, 1);
}

static void every_entry_is_huge_or_tiny(void **state) {
    run_trials(*state, SCALING_TRIALS, check_uniform_scaling);
}

static void the_entries_span_300_decades(void **state) {
    run_trials(*state, SCALING_TRIALS, check_wide_entries);
}

static void the_scales_of_rows_and_columns_span_300_decades(void **state) {
    run_trials(*state, SCALING_TRIALS, check_wide_scales);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(any_view_of_any_system_is_solved),
        cmocka_unit_test(data_may_lie_elsewhere_than_the_plan_runs),
        cmocka_unit_test(every_entry_is_huge_or_tiny),
        cmocka_unit_test(the_entries_span_300_decades),
        cmocka_unit_test(the_scales_of_rows_and_columns_span_300_decades),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
