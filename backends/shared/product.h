/* What becomes of a row's sum in an lr_product, for one scalar type. */
#include "shared/words.h"

ROW_FUNCTION void finish_product(const lr_product *product, int64_t row, scalar sum, wide *sums) {
    scalar y = product->subtracts ? -sum : sum;
    if (product->b)
        y = VALUES(product->b)[row] + y;
    if (product->weights) {
        scalar damped = VALUES(product->weights)[row] * y * (real)product->factor;
        if (product->smooths)
            y = VALUES(product->x)[row] + damped;
        else
            VALUES(product->guess)[row] = damped;
    }
    if (product->against) {
        sums[0] = sums[0] + widen(conjugate(VALUES(product->against)[row])) * widen(y);
        sums[1] = sums[1] + widen(conjugate(y)) * widen(y);
    }
    VALUES(product->y)[row] = y;
}

ROW_FUNCTION void after_product(const lr_product *product, const wide *sums) {
    product->iteration->now.products[0] = pack(sums[0]);
    product->iteration->now.products[1] = pack(sums[1]);
}
