# Sparse direct and triangular solves.

as_permutation <- function(order, rows) {
  if (is.null(order)) {
    return(NULL)
  }
  is_whole <- is.numeric(order) && length(order) == rows && setequal(order, seq_len(rows))
  if (!is_whole) {
    refuse("`permutation` must hold each of 1 to ", rows, " once")
  }
  as.integer(order) - 1L
}

direct_plan <- function(a, method = "auto", ordering = "auto", permutation = NULL,
                        pivoting = "auto", factor_precision = "auto", max_backward_error = NULL,
                        refine = TRUE, check = TRUE, condition = TRUE, inertia = FALSE,
                        expected_columns = NULL, precision = "double", device = "auto") {
  options <- list(
    method = as_code(method, c("auto", "cholesky", "ldl", "lu")),
    ordering = as_code(ordering, c("auto", "natural", NA, "amd", "nd")),
    permutation = as_permutation(permutation, a$dim[1]),
    pivoting = as_code(pivoting, c("auto", "static", "delayed")),
    max_backward_error = as_positive(max_backward_error),
    skip_refinement = !as_flag(refine),
    skip_check = !as_flag(check),
    skip_condition = !as_flag(condition),
    want_inertia = as_flag(inertia),
    factor_precision = as_code(factor_precision, c("auto", "double", "single")),
    expected_columns = as_count(expected_columns)
  )
  new_solver("direct", a, options, precision, device)
}

lr_analyze <- function(a, ...) {
  a <- sparse_operand(a, "a")
  filled(direct_plan(a, ...), analyze_pattern, a)
}

lr_factorize <- function(a, ...) {
  a <- sparse_operand(a, "a")
  filled(direct_plan(a, ...), update_solver, a)
}

lr_solve <- function(a, b, transpose = FALSE, ...) {
  using(lr_factorize(a, ..., expected_columns = count_columns(a, b)), solve_square, b, transpose)
}

solve.linrail_direct <- function(a, b, transpose = FALSE, ...) {
  refuse_extras(...)
  solve_square(a, b, transpose)
}

determinant.linrail_direct <- function(x, logarithm = TRUE, ...) {
  found <- .Call(C_direct_determinant, x)
  modulus <- if (as_flag(logarithm)) found$logarithm else exp(found$logarithm)
  sign <- if (is_complex_plan(x)) complex(1, found$sign[1], found$sign[2]) else found$sign[1]
  structure(list(modulus = structure(modulus, logarithm = logarithm), sign = sign), class = "det")
}

lr_permutation <- function(plan) {
  require_plan(plan, "direct")
  .Call(C_direct_permutation, plan, plan$shape[1]) + 1L
}

lr_triangular <- function(a, triangle = "auto", unit_diagonal = FALSE, expected_columns = NULL,
                          precision = "double", device = "auto") {
  options <- list(
    triangle = as_code(triangle, c("auto", "lower", "upper")),
    unit_diagonal = as_flag(unit_diagonal),
    expected_columns = as_count(expected_columns)
  )
  a <- sparse_operand(a, "a")
  filled(new_solver("triangular", a, options, precision, device), update_solver, a)
}

lr_trisolve <- function(a, b, transpose = FALSE, ...) {
  using(lr_triangular(a, ..., expected_columns = count_columns(a, b)), solve_square, b, transpose)
}

solve.linrail_triangular <- solve.linrail_direct
