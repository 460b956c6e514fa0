/* The words of backends/shared/ for this compilation's scalar type. */
#ifndef LR_CPU_TYPED_WORDS_H
#define LR_CPU_TYPED_WORDS_H

#include "team.h"
#include "typed/scalar.h"

#define team_sum_wide team_sum

ROW_FUNCTION wide widen(scalar value) {
    return value;
}

ROW_FUNCTION scalar narrow(wide value) {
    return (scalar)value;
}

ROW_FUNCTION wide wide_of(double value) {
    return value;
}

ROW_FUNCTION double real_part(wide value) {
    return creal(value);
}

ROW_FUNCTION lr_pair pack(wide value) {
    return (lr_pair){creal(value), cimag(value)};
}

ROW_FUNCTION wide unpack(lr_pair pair) {
    union {
        lr_pair pair;
        wide value;
    } both = {pair};
    return both.value;
}

ROW_FUNCTION wide conjugate_wide(wide value) {
    return unpack((lr_pair){creal(value), -cimag(value)});
}

ROW_FUNCTION wide inverse_of(wide value) {
    if (!IS_COMPLEX)
        return 1 / value;
    double size = fabs(creal(value)) + fabs(cimag(value));
    wide near_one = value / size;
    return conjugate_wide(near_one) / (size * creal(near_one * conjugate_wide(near_one)));
}

#endif
