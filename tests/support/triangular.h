/* What the tests of triangular plans share. */
#ifndef TESTS_SUPPORT_TRIANGULAR_H
#define TESTS_SUPPORT_TRIANGULAR_H

#include "support/reference.h"
#include "support/views.h"

/* The plan lasts until the case or the test ends. The options' `struct_size` is filled in. */
linrail_triangular *new_triangular(linrail_context *context, linrail_triangular_options options);

/* A Hermitian model's lower or upper triangle, as a matrix by itself. */
model triangle_of(const model *a, bool is_lower);

/* Solves into a separate X and then in place, and fails unless both give the same bits. */
block substituted(linrail_context *context, linrail_triangular *plan, linrail_operation operation,
                  const block *b, dense_form from, dense_form to);

#endif
