/* Jacobi, the incomplete factorizations and FSAI against their dense definitions. */
#include <math.h>

#include "support/indefinite.h"
#include "support/iterative.h"

/* A square matrix by rows, and the pattern of A + A^T. */
typedef struct table {
    int32_t order;
    double complex **values;
    bool **has;
} table;

static table new_table(int32_t order) {
    table t = {order, SCRATCH(double complex *, order), SCRATCH(bool *, order)};
    for (int32_t row = 0; row < order; row++) {
        t.values[row] = SCRATCH(double complex, order);
        t.has[row] = SCRATCH(bool, order);
    }
    return t;
}

static table table_of(const model *a) {
    model whole = written_out(a);
    table t = new_table(a->order);
    for (const triplet *e = whole.entries; e < whole.entries + whole.count; e++) {
        t.values[e->row][e->column] = e->value;
        t.has[e->row][e->column] = true;
        t.has[e->column][e->row] = true;
    }
    return t;
}

static table submatrix(const table *t, const int32_t *set, int32_t size, bool allows_fill) {
    table part = new_table(size);
    for (int32_t row = 0; row < size; row++) {
        for (int32_t column = 0; column < size; column++) {
            part.values[row][column] = t->values[set[row]][set[column]];
            part.has[row][column] = allows_fill || t->has[set[row]][set[column]];
        }
    }
    return part;
}

/* Gaussian elimination that drops whatever falls outside the pattern. */
static void eliminate(const table *t) {
    for (int32_t step = 0; step < t->order; step++) {
        for (int32_t row = step + 1; row < t->order; row++) {
            if (!t->has[row][step])
                continue;
            t->values[row][step] /= t->values[step][step];
            for (int32_t column = step + 1; column < t->order; column++)
                if (t->has[row][column])
                    t->values[row][column] -= t->values[row][step] * t->values[step][column];
        }
    }
}

static void substitute(const table *factors, double complex *x) {
    for (int32_t row = 0; row < factors->order; row++)
        for (int32_t column = 0; column < row; column++)
            x[row] -= factors->values[row][column] * x[column];
    for (int32_t row = factors->order - 1; row >= 0; row--) {
        for (int32_t column = row + 1; column < factors->order; column++)
            x[row] -= factors->values[row][column] * x[column];
        x[row] /= factors->values[row][row];
    }
}

/* Each row takes the least color that no earlier neighbor has. */
static const int32_t *greedy_colors(const table *t) {
    int32_t *colors = SCRATCH(int32_t, t->order);
    for (int32_t row = 0; row < t->order; row++) {
        bool *is_taken = SCRATCH(bool, t->order);
        for (int32_t column = 0; column < row; column++)
            is_taken[colors[column]] |= t->has[row][column];
        while (is_taken[colors[row]])
            colors[row]++;
    }
    return colors;
}

static const int32_t *elimination_order(const table *t, bool is_colored) {
    const int32_t *colors = is_colored ? greedy_colors(t) : SCRATCH(int32_t, t->order);
    int32_t *order = SCRATCH(int32_t, t->order);
    int32_t placed = 0;
    for (int32_t color = 0; placed < t->order; color++)
        for (int32_t row = 0; row < t->order; row++)
            if (colors[row] == color)
                order[placed++] = row;
    return order;
}

/* Of a Hermitian matrix, the incomplete L U is the incomplete L L^H. */
static block incomplete_reference(const model *a, bool is_colored, double shift, const block *r) {
    table whole = table_of(a);
    const int32_t *order = elimination_order(&whole, is_colored);
    table factors = submatrix(&whole, order, a->order, false);
    double complex *permuted = SCRATCH(double complex, a->order);
    for (int32_t row = 0; row < a->order; row++) {
        factors.values[row][row] *= 1 + shift;
        permuted[row] = r->values[order[row]];
    }
    eliminate(&factors);
    substitute(&factors, permuted);
    block z = zero_block(a->scalar, a->order, 1);
    for (int32_t row = 0; row < a->order; row++)
        z.values[order[row]] = permuted[row];
    return z;
}

static double strength(const table *t, int32_t row, int32_t column) {
    return cabs(t->values[row][column]) / sqrt(creal(t->values[column][column]));
}

/* The 31 strongest entries left of the diagonal, and the diagonal. Returns how many they are. */
static int32_t list_fsai_columns(const table *t, int32_t row, int32_t *set) {
    int32_t size = 0;
    for (int32_t column = 0; column < row; column++) {
        int32_t stronger = 0;
        for (int32_t other = 0; other < row && t->has[row][column]; other++)
            stronger += strength(t, row, other) > strength(t, row, column);
        if (t->has[row][column] && stronger < 31)
            set[size++] = column;
    }
    set[size] = row;
    return size + 1;
}

/* G^H G is the sum over the rows i of y y^H / y_i, where A(J, J) y = e_i on the row's set J. */
static block fsai_reference(const model *a, const block *r) {
    table whole = table_of(a);
    block z = zero_block(a->scalar, a->order, 1);
    int32_t *set = SCRATCH(int32_t, a->order);
    for (int32_t row = 0; row < a->order; row++) {
        int32_t size = list_fsai_columns(&whole, row, set);
        table local = submatrix(&whole, set, size, true);
        double complex *y = SCRATCH(double complex, size);
        y[size - 1] = 1;
        eliminate(&local);
        substitute(&local, y);
        double complex weight = 0;
        for (int32_t member = 0; member < size; member++)
            weight += conj(y[member]) * r->values[set[member]] / y[size - 1];
        for (int32_t member = 0; member < size; member++)
            z.values[set[member]] += weight * y[member];
    }
    return z;
}

static block reference_for(const iterative *s, const block *r) {
    int32_t kind = s->options.preconditioner;
    if (kind == LINRAIL_PRECONDITIONER_FSAI)
        return fsai_reference(&s->a, r);
    if (kind > LINRAIL_PRECONDITIONER_JACOBI) {
        bool is_colored =
            kind == LINRAIL_PRECONDITIONER_IC0_COLOR || kind == LINRAIL_PRECONDITIONER_ILU0_COLOR;
        return incomplete_reference(&s->a, is_colored, krylov_result(s).shift, r);
    }
    block z = magnified_block(r, 0);
    for (int32_t row = 0; row < z.rows && kind == LINRAIL_PRECONDITIONER_JACOBI; row++)
        z.values[row] /= s->a.entries[row].value;
    return z;
}

static void assert_matches_reference(const iterative *s, double condition) {
    block r = random_block(&s->a, 1);
    block z = preconditioned(s, &r);
    block expected = reference_for(s, &r);
    assert_at_most(relative_distance(&z, &expected), 30 * condition * lr_epsilon(r.scalar));
}

/* The last shape needs over 64 colors, and has fill to drop. New values come at another scale. */
static void check_definition(linrail_context *context, int kind) {
    linrail_krylov_options options = usual_pairing(kind);
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        const model shapes[] = {cubic_mesh_model(scalar, 6), random_model(scalar, 200, 6, 1),
                                hub_model(scalar, 14), islands_model(scalar, 6),
                                clover_model(scalar, 40)};
        for (size_t index = 0; index < LR_COUNT(shapes); index++) {
            begin_case("%s, type %d, shape %zu", linrail_preconditioner_name(kind), scalar, index);
            iterative s =
                ready_iterative(context, hardest_variant(&shapes[index], options), options);
            assert_matches_reference(&s, 1);
            assert_false(krylov_result(&s).shift > 0);
            model other = redrawn(&shapes[index]);
            other = hardest_variant(&other, options);
            if (kind == LINRAIL_PRECONDITIONER_FSAI)
                other = s.a; /* whose strongest entries the plan keeps */
            assert_ok(context, renew_values(&s, magnified_model(&other, 40)));
            assert_matches_reference(&s, 1);
            end_case();
        }
    }
}

static void none_copies_and_jacobi_divides_by_the_diagonal(void **state) {
    check_definition(*state, LINRAIL_PRECONDITIONER_NONE);
    check_definition(*state, LINRAIL_PRECONDITIONER_JACOBI);
}

static void incomplete_factors_match_dense_elimination(void **state) {
    check_definition(*state, LINRAIL_PRECONDITIONER_IC0);
    check_definition(*state, LINRAIL_PRECONDITIONER_ILU0);
}

static void colored_factors_match_elimination_by_greedy_colors(void **state) {
    check_definition(*state, LINRAIL_PRECONDITIONER_IC0_COLOR);
    check_definition(*state, LINRAIL_PRECONDITIONER_ILU0_COLOR);
}

static void fsai_matches_its_definition(void **state) {
    check_definition(*state, LINRAIL_PRECONDITIONER_FSAI);
}

static void assert_inverts(linrail_context *context, model a, int kind) {
    iterative s = ready_iterative(context, a, usual_pairing(kind));
    block r = random_block(&a, 2);
    block z = preconditioned(&s, &r);
    assert_at_most(backward_error(&a, LINRAIL_PLAIN, &r, &z), 30 * lr_epsilon(a.scalar));
}

static void without_fill_to_drop_the_preconditioner_is_the_inverse(void **state) {
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        begin_case("%s", linrail_scalar_name(scalar));
        const model shapes[] = {tridiagonal_model(scalar, 3000), arrow_model(scalar, 3000),
                                dense_model(scalar, 100)};
        for (size_t index = 0; index < LR_COUNT(shapes); index++) {
            assert_inverts(*state, shapes[index], LINRAIL_PRECONDITIONER_IC0);
            assert_inverts(*state, unsymmetric_variant(&shapes[index]),
                           LINRAIL_PRECONDITIONER_ILU0);
        }
        assert_inverts(*state, shapes[2], LINRAIL_PRECONDITIONER_IC0_COLOR);
        assert_inverts(*state, with_rows_shuffled(&shapes[2]), LINRAIL_PRECONDITIONER_ILU0_MATCHED);
        assert_inverts(*state, dense_model(scalar, 32), LINRAIL_PRECONDITIONER_FSAI);
        end_case();
    }
}

static void coloring_cuts_a_mesh_to_two_levels(void **state) {
    model a = cubic_mesh_model(LINRAIL_FLOAT64, 9);
    iterative natural = ready_iterative(*state, a, usual_pairing(LINRAIL_PRECONDITIONER_IC0));
    iterative colored = ready_iterative(*state, a, usual_pairing(LINRAIL_PRECONDITIONER_IC0_COLOR));
    assert_int_equal(krylov_result(&natural).levels, 3 * 9 - 2);
    assert_int_equal(krylov_result(&colored).levels, 2);
}

/* With 3 on the diagonal it is positive definite, yet IC(0) ends on a pivot of -5. Every pivot is
 * positive once the diagonal exceeds 2 sqrt(3). */
static model kershaw_model(linrail_scalar scalar, double diagonal) {
    model a = with_constants(tridiagonal_model(scalar, 4), diagonal, -2);
    put_entry(&a, 3, 0, 2);
    return a;
}

static void ic0_shifts_where_it_breaks_down_and_only_there(void **state) {
    const double least_shift = 2 / sqrt(3) - 1;
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        linrail_krylov_options options = usual_pairing(LINRAIL_PRECONDITIONER_IC0);
        iterative s = ready_iterative(*state, kershaw_model(scalar, 3), options);
        double shift = krylov_result(&s).shift;
        assert_at_most(least_shift, shift);
        assert_at_most(shift, 10 * least_shift);
        assert_true(krylov_figure(&s, "shift")->real == shift);
        assert_matches_reference(&s, 10);
        assert_is_hermitian_and_positive(&s);
        block b = random_block(&s.a, 1);
        converge(&s, &b);
        assert_ok(*state, renew_values(&s, kershaw_model(scalar, 5)));
        assert_true(krylov_result(&s).shift == 0);
        assert_matches_reference(&s, 1);
    }
}

static void ilu0_shifts_past_a_zero_pivot(void **state) {
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        model a = with_constants(tridiagonal_model(scalar, 4), 1, 1);
        iterative s = ready_iterative(*state, a, usual_pairing(LINRAIL_PRECONDITIONER_ILU0));
        assert_true(krylov_result(&s).shift > 0);
        block b = random_block(&a, 1);
        converge(&s, &b);
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(none_copies_and_jacobi_divides_by_the_diagonal),
        cmocka_unit_test(incomplete_factors_match_dense_elimination),
        cmocka_unit_test(colored_factors_match_elimination_by_greedy_colors),
        cmocka_unit_test(fsai_matches_its_definition),
        cmocka_unit_test(without_fill_to_drop_the_preconditioner_is_the_inverse),
        cmocka_unit_test(coloring_cuts_a_mesh_to_two_levels),
        cmocka_unit_test(ic0_shifts_where_it_breaks_down_and_only_there),
        cmocka_unit_test(ilu0_shifts_past_a_zero_pivot),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
