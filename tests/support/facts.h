/* What dense LAPACK says of any small matrix. */
#ifndef TESTS_SUPPORT_FACTS_H
#define TESTS_SUPPORT_FACTS_H

#include "support/models.h"

typedef struct facts {
    bool is_hermitian; /* both by the values, whatever the model's symmetry */
    bool is_symmetric;
    int32_t negative_eigenvalues; /* -1 unless it is Hermitian */
    double log_determinant;
    double complex determinant_sign;
    double condition; /* in the 1-norm and unscaled; infinite if a pivot is zero */
} facts;

facts facts_of(const model *a);

#endif
