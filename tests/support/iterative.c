#include "support/iterative.h"

#include <math.h>
#include <string.h>

typedef long double complex wide;

linrail_krylov_options pairing(int method, int preconditioner) {
    return (linrail_krylov_options){.struct_size = sizeof(linrail_krylov_options),
                                    .method = method,
                                    .preconditioner = preconditioner};
}

linrail_krylov_options usual_pairing(int preconditioner) {
    bool is_lu = preconditioner == LINRAIL_PRECONDITIONER_ILU0 ||
                 preconditioner == LINRAIL_PRECONDITIONER_ILU0_COLOR ||
                 preconditioner == LINRAIL_PRECONDITIONER_ILU0_MATCHED;
    return pairing(is_lu ? LINRAIL_KRYLOV_GMRES : LINRAIL_KRYLOV_CG, preconditioner);
}

bool method_needs_hermitian(int method) {
    return method == LINRAIL_KRYLOV_CG || method == LINRAIL_KRYLOV_MINRES;
}

bool preconditioner_needs_hermitian(int preconditioner) {
    return preconditioner == LINRAIL_PRECONDITIONER_IC0 ||
           preconditioner == LINRAIL_PRECONDITIONER_IC0_COLOR ||
           preconditioner == LINRAIL_PRECONDITIONER_FSAI;
}

bool is_valid_pairing(linrail_krylov_options options) {
    return options.preconditioner != LINRAIL_PRECONDITIONER_ILU0_MATCHED ||
           !method_needs_hermitian(options.method);
}

model hardest_variant(const model *a, linrail_krylov_options options) {
    bool must_stay = method_needs_hermitian(options.method) ||
                     preconditioner_needs_hermitian(options.preconditioner);
    return must_stay ? *a : unsymmetric_variant(a);
}

void begin_pairing(const char *name, linrail_scalar scalar, linrail_krylov_options options) {
    begin_case("%s, %s, %s with %s", name, linrail_scalar_name(scalar),
               linrail_krylov_method_name(options.method),
               linrail_preconditioner_name(options.preconditioner));
}

void check_methods(linrail_context *context, int preconditioner, pairing_check check) {
    for (int method = LINRAIL_KRYLOV_CG; method < METHOD_COUNT; method++) {
        linrail_krylov_options options = pairing(method, preconditioner);
        for (int scalar = 0; scalar < LR_SCALAR_TYPES && is_valid_pairing(options); scalar++) {
            begin_pairing("pairing", scalar, options);
            check(context, scalar, options);
            end_case();
        }
    }
}

void check_pairings(linrail_context *context, pairing_check check) {
    for (int preconditioner = 0; preconditioner < BUILT_IN_COUNT; preconditioner++)
        check_methods(context, preconditioner, check);
}

static void destroy_plan(void *plan) {
    linrail_krylov_destroy(plan);
}

iterative new_iterative(linrail_context *context, model a, sparse_form form,
                        linrail_krylov_options options) {
    iterative s = {.context = context, .options = options, .a = a, .form = form};
    s.view = sparse_view(context, &a, form);
    assert_ok(context, linrail_krylov_create(context, &options, &s.plan));
    defer(destroy_plan, s.plan);
    return s;
}

iterative ready_iterative(linrail_context *context, model a, linrail_krylov_options options) {
    sparse_form form = {
        .stored = BOTH_TRIANGLES, .index_memory = tested_memory(), .value_memory = tested_memory()};
    iterative s = new_iterative(context, a, form, options);
    assert_ok(context, set_up_matrix(&s));
    return s;
}

linrail_status set_up_matrix(const iterative *s) {
    return linrail_krylov_setup(s->plan, &s->view);
}

linrail_status renew_values(iterative *s, model a) {
    s->a = a;
    s->view = sparse_view(s->context, &a, s->form);
    return linrail_krylov_set_values(s->plan, s->view.values, s->view.value_memory);
}

linrail_krylov_result krylov_result(const iterative *s) {
    linrail_krylov_result result = {.struct_size = sizeof result};
    assert_ok(s->context, linrail_krylov_get_result(s->plan, &result));
    if (result.history)
        result.history = scratch_copy(result.history, result.history_length, sizeof(double));
    return result;
}

const linrail_figure *krylov_figure(const iterative *s, const char *name) {
    linrail_report report = {.struct_size = sizeof report};
    assert_ok(s->context, linrail_krylov_report(s->plan, &report));
    int32_t figure = 0;
    while (figure + 1 < report.figure_count && strcmp(report.figures[figure]->name, name) != 0)
        figure++;
    assert_string_equal(report.figures[figure]->name, name);
    return report.figures[figure];
}

double default_tolerance(linrail_scalar scalar) {
    return lr_is_single(scalar) ? 1e-5 : 1e-8;
}

static long double square_of(wide value) {
    return creall(value) * creall(value) + cimagl(value) * cimagl(value);
}

long double column_norm(const block *b, int32_t column) {
    long double sum = 0;
    for (int32_t row = 0; row < b->rows; row++)
        sum += square_of(block_column(b, column)[row]);
    return sqrtl(sum);
}

/* Zero over zero is zero. */
static double ratio(long double above, long double below) {
    return above == 0 ? 0 : (double)(above / below);
}

double relative_distance(const block *found, const block *expected) {
    assert_int_equal(block_size(found), block_size(expected));
    block difference = zero_block(found->scalar, found->rows, found->columns);
    for (int64_t position = 0; position < block_size(found); position++)
        difference.values[position] = found->values[position] - expected->values[position];
    long double worst = 0;
    for (int32_t column = 0; column < found->columns; column++)
        worst =
            worse(worst, ratio(column_norm(&difference, column), column_norm(expected, column)));
    return (double)worst;
}

/* Both are relative to |b|. */
typedef struct residual_figures {
    double residual;
    double rounding; /* by which a residual that is computed in the matrix's type may be off */
} residual_figures;

static residual_figures measure(const model *a, const block *b, const block *x, int32_t column) {
    const double complex *found = block_column(x, column);
    wide *sums = SCRATCH(wide, a->order);
    long double terms = 0;
    for (const triplet *e = a->entries; e < a->entries + a->count; e++) {
        const triplet images[] = {*e, mirror_image(a, *e)};
        for (int image = 0; image <= has_mirror_image(a, *e); image++) {
            wide term = (wide)images[image].value * found[images[image].column];
            sums[images[image].row] += term;
            terms += square_of(term);
        }
    }
    long double squares = 0;
    for (int32_t row = 0; row < a->order; row++)
        squares += square_of(block_column(b, column)[row] - sums[row]);
    long double b_norm = column_norm(b, column);
    return (residual_figures){ratio(sqrtl(squares), b_norm),
                              4 * lr_epsilon(a->scalar) * ratio(sqrtl(terms), b_norm)};
}

static double promised_residual(const iterative *s, long double b_norm) {
    double relative = s->options.relative_tolerance;
    if (relative == 0 && s->options.absolute_tolerance == 0)
        return default_tolerance(s->a.scalar);
    return fmax(relative, ratio(s->options.absolute_tolerance, b_norm));
}

static void audit(const iterative *s, const block *b, outcome *found) {
    double rounding = 0;
    for (int32_t column = 0; column < b->columns; column++) {
        residual_figures own = measure(&s->a, b, &found->x, column);
        if (found->status == LINRAIL_OK)
            assert_at_most(own.residual, 1.01 * promised_residual(s, column_norm(b, column)));
        found->residual = (double)worse(found->residual, own.residual);
        rounding = fmax(rounding, own.rounding);
    }
    assert_at_most(fabs(found->result.relative_residual - found->residual),
                   1e-4 * found->residual + rounding);
}

outcome attempt_views(const iterative *s, const linrail_dense *b, const linrail_dense *x) {
    block given = block_of(s->context, b);
    outcome found = {.status = linrail_krylov_solve(s->plan, b, x), .residual = NAN};
    const char *message = linrail_context_message(s->context);
    found.message = scratch_copy(message, (int64_t)strlen(message) + 1, 1);
    found.result = krylov_result(s);
    found.x = block_of(s->context, x);
    if (b->values != x->values) {
        block afterwards = block_of(s->context, b);
        assert_same_bits(&afterwards, &given);
    }
    if (found.status == LINRAIL_OK || found.status == LINRAIL_NOT_CONVERGED ||
        (found.status == LINRAIL_BREAKDOWN && given.columns == 1)) {
        found.residual = 0;
        audit(s, &given, &found);
    }
    return found;
}

outcome attempt(const iterative *s, const block *b, const block *guess) {
    dense_form form = {.memory = tested_memory()};
    linrail_dense b_view = dense_view(s->context, b, form);
    linrail_dense x_view =
        guess ? dense_view(s->context, guess, form) : blank_view(s->context, b, form);
    return attempt_views(s, &b_view, &x_view);
}

void assert_outcome(const outcome *found, linrail_status expected) {
    if (found->status != expected)
        fail_msg("expected %s, got %s: %s", linrail_status_name(expected),
                 linrail_status_name(found->status), found->message);
}

outcome converge(const iterative *s, const block *b) {
    outcome found = attempt(s, b, NULL);
    assert_outcome(&found, LINRAIL_OK);
    return found;
}

block preconditioned(const iterative *s, const block *r) {
    linrail_dense r_view = dense_view(s->context, r, (dense_form){.memory = tested_memory()});
    linrail_dense z_view = blank_view(s->context, r, (dense_form){LINRAIL_ROW_MAJOR, .gap = 1});
    assert_ok(s->context, linrail_krylov_precondition(s->plan, &r_view, &z_view));
    return block_of(s->context, &z_view);
}

int64_t iterations_with(linrail_context *context, model a, linrail_krylov_options options) {
    iterative s = ready_iterative(context, a, options);
    block b = random_block(&a, 1);
    return converge(&s, &b).result.iterations;
}

static wide inner_product(const block *left, int32_t one, const block *right, int32_t other) {
    wide sum = 0;
    for (int32_t row = 0; row < left->rows; row++)
        sum += conj(block_column(left, one)[row]) * (wide)block_column(right, other)[row];
    return sum;
}

void assert_is_hermitian_and_positive(const iterative *s) {
    block r = random_block(&s->a, 3);
    block z = preconditioned(s, &r);
    for (int32_t one = 0; one < r.columns; one++) {
        assert_true(creall(inner_product(&r, one, &z, one)) > 0);
        for (int32_t other = 0; other <= one; other++) {
            wide skew = inner_product(&r, one, &z, other) - inner_product(&z, one, &r, other);
            long double size = column_norm(&r, one) * column_norm(&z, other);
            assert_at_most((double)(cabsl(skew) / size), 100 * lr_epsilon(r.scalar));
        }
    }
}
