/* Which of the many valid scalings is chosen. */
#include "matrices.h"

enum {
    SIZE = 2000
};

/* Constant diagonals: the second and first below, the main one, and the first above. */
static matrix banded(double far_below, double below, double on, double above) {
    entry_list list = new_list(SIZE, 3LL * SIZE);
    for (int32_t row = 0; row < SIZE; row++) {
        add_pair(&list, row, row, on, on);
        if (row >= 1)
            add_pair(&list, row, row - 1, below, above);
        if (row >= 2)
            add_pair(&list, row, row - 2, far_below, 0);
    }
    return assemble(list, false);
}

/* Multiplies rows and columns by powers of two from about 1e-150 to 1e150. */
static void scale_badly(const matrix *a) {
    uint64_t seed = 1;
    int32_t *column_exponents = SCRATCH(int32_t, SIZE);
    for (int32_t column = 0; column < SIZE; column++)
        column_exponents[column] = random_below(&seed, 1000) - 500;
    for (int32_t row = 0; row < SIZE; row++) {
        int32_t exponent = random_below(&seed, 1000) - 500;
        for (int64_t index = a->pattern.starts[row]; index < a->pattern.starts[row + 1]; index++)
            a->magnitudes[index] = ldexp(a->magnitudes[index],
                                         exponent + column_exponents[a->pattern.neighbors[index]]);
    }
}

static void a_well_scaled_matrix_is_scaled_uniformly(void **state) {
    matrix a = banded(0, 1.6, 2, 0.4);
    lr_matching m = match(*state, &a);
    for (int32_t row = 0; row < SIZE; row++) {
        assert_true(m.row_scale[row] == m.row_scale[0]);
        assert_true(m.column_scale[row] == m.row_scale[0]);
    }
}

/* Any drift in D of D A D^-1 would multiply the condition number. */
static void a_badly_scaled_laplacian_is_recovered(void **state) {
    matrix a = banded(0, 1, 2, 1);
    scale_badly(&a);
    lr_matching m = match(*state, &a);
    assert_keeps_its_promises(&a, &m);
    double drift = 1;
    for (int32_t row = 1; row < SIZE; row++) {
        drift *= 2 * scaled_at(&a, &m, row, row - 1) / scaled_at(&a, &m, row, row);
        assert_at_most(spread(drift, 1), 4);
    }
}

/* Substitution with every sign against us gives the infinity norm of the inverse. */
static void a_badly_scaled_triangle_has_a_modest_inverse(void **state) {
    matrix a = banded(0.3, 0.3, 1, 0);
    scale_badly(&a);
    lr_matching m = match(*state, &a);
    assert_keeps_its_promises(&a, &m);
    double *x = SCRATCH(double, SIZE);
    for (int32_t row = 0; row < SIZE; row++) {
        double sum = 1;
        for (int32_t column = (int32_t)lr_max(row - 2, 0); column < row; column++)
            sum += scaled_at(&a, &m, row, column) * x[column];
        x[row] = sum / scaled_at(&a, &m, row, row);
        assert_at_most(x[row], SIZE);
    }
}

static void each_component_is_balanced_by_itself(void **state) {
    matrix a = from_rows(3, (double[]){0, 0x1p600, 0, 0x1p-400, 0, 0, 0, 0, 0x1p-1000}, false);
    lr_matching m = match(*state, &a);
    assert_keeps_its_promises(&a, &m);
    for (int32_t row = 0; row < 3; row++)
        assert_true(m.row_scale[row] == m.column_scale[m.partners[row]]);
}

static void scales_stay_normal_where_the_duals_cannot(void **state) {
    matrix a = banded(0, 1e300, 1e-300, 0);
    lr_matching m = match(*state, &a);
    assert_scaling_bounds_entries(&a, &m);
    for (int32_t row = 0; row < SIZE; row++)
        assert_int_equal(m.partners[row], row);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_well_scaled_matrix_is_scaled_uniformly),
        cmocka_unit_test(a_badly_scaled_laplacian_is_recovered),
        cmocka_unit_test(a_badly_scaled_triangle_has_a_modest_inverse),
        cmocka_unit_test(each_component_is_balanced_by_itself),
        cmocka_unit_test(scales_stay_normal_where_the_duals_cannot),
    };
    return RUN_ON_CPU(tests);
}
