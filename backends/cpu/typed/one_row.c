#include "typed/one_row.h"

#include "base/integers.h"

ALWAYS_INLINE void subtract_columns_as(bool conjugates, int m, int n, block l, const scalar *y,
                                       scalar *restrict z) {
    int j = 0;
    for (; j + 4 <= n; j += 4) {
        const scalar *first = block_at(l, 0, j).values;
        const scalar *second = first + l.stride;
        const scalar *third = second + l.stride;
        const scalar *fourth = third + l.stride;
        for (int i = 0; i < m; i++)
            z[i] -= (y[j] * conjugate_if(conjugates, first[i]) +
                     y[j + 1] * conjugate_if(conjugates, second[i])) +
                    (y[j + 2] * conjugate_if(conjugates, third[i]) +
                     y[j + 3] * conjugate_if(conjugates, fourth[i]));
    }
    for (; j < n; j++)
        for (int i = 0; i < m; i++)
            z[i] -= y[j] * conjugate_if(conjugates, *block_at(l, i, j).values);
}

/* z -= y L^*. */
VECTORIZED static void subtract_columns(int m, int n, block l, const scalar *y, scalar *restrict z,
                                        bool conjugates) {
    if (IS_COMPLEX && conjugates)
        subtract_columns_as(true, m, n, l, y, z);
    else
        subtract_columns_as(false, m, n, l, y, z);
}

/* z -= y L. */
VECTORIZED static void subtract_dots(int m, int n, block l, const scalar *y, scalar *restrict z) {
    int j = 0;
    for (; j + 4 <= n; j += 4) {
        const scalar *first = block_at(l, 0, j).values;
        scalar first_sum = 0;
        scalar second_sum = 0;
        scalar third_sum = 0;
        scalar fourth_sum = 0;
#pragma omp simd reduction(+ : first_sum, second_sum, third_sum, fourth_sum)
        for (int i = 0; i < m; i++) {
            first_sum += y[i] * first[i];
            second_sum += y[i] * first[i + l.stride];
            third_sum += y[i] * first[i + 2 * l.stride];
            fourth_sum += y[i] * first[i + 3 * l.stride];
        }
        z[j] -= first_sum;
        z[j + 1] -= second_sum;
        z[j + 2] -= third_sum;
        z[j + 3] -= fourth_sum;
    }
    for (; j < n; j++) {
        scalar sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int i = 0; i < m; i++)
            sum += y[i] * *block_at(l, i, j).values;
        z[j] -= sum;
    }
}

void lr_row_subtract_mirror_product(int m, int n, block l, const scalar *y, scalar *z,
                                    product_form form) {
    scalar signed_y[MOST_SIGNS];
    for (int j = 0; form.signs && j < n; j++)
        signed_y[j] = y[j] * (real)form.signs[j];
    subtract_columns(m, n, l, form.signs ? signed_y : y, z, form.conjugates);
}

void lr_row_subtract_product(int m, int n, block l, const scalar *y, scalar *z) {
    subtract_dots(m, n, l, y, z);
}

void lr_row_divide_by_mirror(int n, block l, scalar *z, bool conjugates) {
    for (int first = 0; first < n; first += 4) {
        int end = (int)lr_min(n, first + 4);
        for (int j = first; j < end; j++) {
            z[j] *= reciprocal_of(conjugate_if(conjugates, *block_at(l, j, j).values));
            for (int i = j + 1; i < end; i++)
                z[i] -= z[j] * conjugate_if(conjugates, *block_at(l, i, j).values);
        }
        if (end < n)
            subtract_columns(n - end, 4, block_at(l, end, first), z + first, z + end, conjugates);
    }
}

void lr_row_divide(int n, block l, scalar *z) {
    for (int first = (n - 1) / 4 * 4; first >= 0; first -= 4) {
        int end = (int)lr_min(n, first + 4);
        if (end < n)
            subtract_dots(n - end, 4, block_at(l, end, first), z + end, z + first);
        for (int j = end - 1; j >= first; j--) {
            for (int i = j + 1; i < end; i++)
                z[j] -= z[i] * *block_at(l, i, j).values;
            z[j] *= reciprocal_of(*block_at(l, j, j).values);
        }
    }
}
