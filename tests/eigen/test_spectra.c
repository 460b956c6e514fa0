/* The leading eigenpairs of matrices and operators whose spectra are known. */
#include "known.h"

static double slow(int64_t index, int64_t size) {
    return 2 - (double)index / (double)size;
}

static double peaked(int64_t index, int64_t size) {
    return index < 5 ? 50 / (1 + (double)(index * index)) + 2 : pow(slow(index, size) / 2, 3);
}

static double graded(int64_t index, int64_t size) {
    (void)size;
    return pow(10, -12 * fmin((double)index, 40) / 19);
}

/* One value dwarfs the others, which are still to be told apart. */
static double towering(int64_t index, int64_t size) {
    return index == 0 ? 1e7 : slow(index, size) - 1;
}

static double twelve_decades(int64_t index, int64_t size) {
    return index < 3 ? 1e12 / (double)(1 + index) : slow(index, size) - 1;
}

static double sevenfold(int64_t index, int64_t size) {
    (void)size;
    int64_t group = index / 7;
    return 1 / (double)(1 + group);
}

/* More copies than a Krylov space holds, and convergence before rounding brings in the last. */
static double ninefold(int64_t index, int64_t size) {
    if (index < 9)
        return 1.5;
    return index < 24 ? 1.508 - 0.001 * (double)index : 1.4 * (slow(index, size) - 1);
}

/* Copies of the last wanted value fill the block. */
static double plateau(int64_t index, int64_t size) {
    if (index < 3)
        return 5 - (double)index;
    return index < 150 ? 2 : slow(index, size) - 1;
}

static double rank_five(int64_t index, int64_t size) {
    (void)size;
    return fmax(0, 5 - (double)index);
}

static double identity(int64_t index, int64_t size) {
    (void)index;
    (void)size;
    return 1;
}

static double zero(int64_t index, int64_t size) {
    return identity(index, size) - 1;
}

static double tiny(int64_t index, int64_t size) {
    return 1e-20 * sevenfold(index, size);
}

static double huge(int64_t index, int64_t size) {
    return 1e20 * sevenfold(index, size);
}

static double nearly_flat(int64_t index, int64_t size) {
    return 1 + 1e-5 * slow(index, size);
}

/* More values than the first block holds lie close together. */
static double crowded(int64_t index, int64_t size) {
    return index < 70 ? 1 - 1e-6 * (double)index : (slow(index, size) - 1) / 2;
}

static lr_eigenpairs solved(known *a, bool is_operator, int64_t count, double tolerance) {
    lr_symmetric matrix = symmetric_of(a, is_operator);
    lr_eigenpairs pairs = wanted_pairs(a->size, count, tolerance);
    assert_ok(a->context, lr_leading_eigenpairs(&matrix, &pairs));
    check_pairs(a, &pairs);
    return pairs;
}

/* From a size of 512 the host starts with Lanczos. */
static void iterates_on_hard_spectra(void **state) {
    spectrum *const spectra[] = {slow,      peaked,   graded,  towering,  twelve_decades,
                                 sevenfold, ninefold, plateau, rank_five, identity,
                                 zero,      tiny,     huge};
    const struct {
        int64_t size;
        int64_t count;
        int reflections;
        bool is_operator;
    } variants[] = {{301, 1, 3, false}, {302, 11, 3, true}, {303, 20, 3, false},
                    {304, 12, 0, true}, {513, 11, 2, true}, {520, 18, 0, false}};
    for (size_t index = 0; index < LR_COUNT(spectra); index++)
        for (size_t variant = 0; variant < LR_COUNT(variants); variant++) {
            begin_case("spectrum %zu, variant %zu", index, variant);
            bool is_operator = variants[variant].is_operator;
            known a = known_matrix(*state, spectra[index], variants[variant].size,
                                   variants[variant].reflections);
            lr_eigenpairs pairs = solved(&a, is_operator, variants[variant].count, 1e-12);
            assert_false(is_operator && pairs.is_full); /* for a matrix, LAPACK may be faster */
            end_case();
        }
}

static void takes_small_matrices_whole(void **state) {
    spectrum *const spectra[] = {slow, graded, sevenfold, rank_five, zero};
    const int64_t shapes[][2] = {{1, 1}, {2, 1}, {2, 2}, {37, 5}, {37, 37}, {131, 70}};
    for (size_t index = 0; index < LR_COUNT(spectra); index++)
        for (size_t variant = 0; variant < 2 * LR_COUNT(shapes); variant++) {
            begin_case("spectrum %zu, variant %zu", index, variant);
            known a = known_matrix(*state, spectra[index], shapes[variant / 2][0], 2);
            assert_true(solved(&a, variant % 2, shapes[variant / 2][1], 1e-12).is_full);
            end_case();
        }
}

static void hands_flat_spectra_to_lapack(void **state) {
    known a = known_matrix(*state, nearly_flat, 301, 2);
    lr_eigenpairs pairs = solved(&a, false, 9, 1e-12);
    assert_true(pairs.is_full);
    assert_in_range(pairs.products, 2, 300);
    assert_true(solved(&a, true, 9, 1e-12).is_full);
}

static void widens_a_block_that_stalls(void **state) {
    known a = known_matrix(*state, crowded, 401, 2);
    assert_false(solved(&a, true, 3, 1e-12).is_full);
}

static void works_less_for_a_looser_tolerance(void **state) {
    known a = known_matrix(*state, peaked, 501, 2);
    lr_eigenpairs strict = solved(&a, false, 20, 1e-12);
    lr_eigenpairs loose = solved(&a, false, 20, 1e-4);
    assert_false(strict.is_full);
    assert_in_range(strict.products, 2 * loose.products, 150);
    assert_false(solved(&a, true, 20, 0).is_full);
}

static void spares_the_host_flops(void **state) {
    if (testing_gpu())
        return;
    known a = known_matrix(*state, peaked, 700, 1);
    assert_at_most(solved(&a, false, 30, 1e-12).flops, 1500 * 2.0 * 700 * 700);
}

/* Its leading eigenvectors are smooth, and all but two of its values are double. */
static void solves_a_circulant_matrix(void **state) {
    const int64_t size = 300;
    known a = known_matrix(*state, zero, size, 0);
    for (int64_t row = 0; row < size; row++) {
        int64_t frequency = (row + 1) / 2;
        a.values[row] = 2 + 2 * cos(2 * M_PI * (double)frequency / (double)size);
        *at(a.matrix.host, row, row) = 2;
        *at(a.matrix.host, row, (row + 1) % size) = 1;
        *at(a.matrix.host, (row + 1) % size, row) = 1;
    }
    a.matrix = twin_of(*state, a.matrix.host);
    assert_false(solved(&a, true, 20, 1e-12).is_full);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(iterates_on_hard_spectra),
        cmocka_unit_test(takes_small_matrices_whole),
        cmocka_unit_test(hands_flat_spectra_to_lapack),
        cmocka_unit_test(widens_a_block_that_stalls),
        cmocka_unit_test(works_less_for_a_looser_tolerance),
        cmocka_unit_test(spares_the_host_flops),
        cmocka_unit_test(solves_a_circulant_matrix),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
