# Iterative solves.

preconditioners <- c(
  "auto", "none", "jacobi", "ic0", "ilu0", "ic0-color", "ilu0-color", "fsai", "amg", "ilu0-matched"
)

preconditioner_options <- function(preconditioner) {
  if (inherits(preconditioner, "linrail_direct")) {
    return(list(factors = preconditioner))
  }
  if (is.function(preconditioner)) {
    return(list(has_callback = TRUE))
  }
  list(preconditioner = as_code(preconditioner, preconditioners))
}

amg_options <- function(complex, smoother = "chebyshev", smoother_degree = NULL, block_size = NULL,
                        near_null_space = NULL) {
  if (!is.null(near_null_space)) {
    near_null_space <- dense_operand(near_null_space, "near_null_space")
    near_null_space$values <- as_storage(near_null_space$values, complex)
    if (is.complex(near_null_space$values) != complex) {
      refuse("`near_null_space` is complex, but the matrix is real")
    }
  }
  list(
    smoother = as_code(smoother, c("chebyshev", "l1-jacobi")),
    smoother_degree = as_count(smoother_degree),
    block_size = as_count(block_size),
    near_null_space = near_null_space
  )
}

# Lets a function return a column from Matrix, or real numbers to a complex plan.
as_callback <- function(f, complex, name) {
  force(complex)
  force(name)
  if (is.function(f)) function(x) as_storage(dense_operand(f(x), name)$values, complex)
}

operator_operand <- function(n, complex) {
  if (is.null(n)) {
    refuse("an operator needs `n`, its number of rows")
  }
  list(dim = rep(as_count(n), 2), values = if (as_flag(complex)) 0i else 0)
}

# Factors serve only plans of their own context.
krylov_device <- function(device, factors) {
  if (is.null(factors)) {
    return(device)
  }
  shared <- factors$device
  if (!identical(device, shared) && !(is_string(device) && device %in% c("auto", shared$kind))) {
    refuse("`device` must be that of the factors which precondition")
  }
  shared
}

lr_krylov <- function(a, method = "auto", preconditioner = "auto", rtol = NULL, atol = NULL,
                      maxiter = NULL, restart = NULL, ..., n = NULL, complex = FALSE,
                      expected_columns = NULL, precision = "double", device = "auto") {
  operand <- if (is.function(a)) operator_operand(n, complex) else sparse_operand(a, "a")
  operand$values <- as_storage(operand$values, as_flag(complex))
  complex <- is.complex(operand$values)
  options <- list(
    method = as_code(method, c("auto", "cg", "minres", "gmres", "bicgstab")),
    rtol = as_positive(rtol),
    atol = as_positive(atol),
    maxiter = as_count(maxiter),
    restart = as_count(restart),
    expected_columns = as_count(expected_columns)
  )
  options <- c(options, preconditioner_options(preconditioner), amg_options(complex, ...))
  plan <- new_solver(
    "krylov", operand, options, precision, krylov_device(device, options$factors),
    operator = as_callback(a, complex, "a(x)"),
    preconditioner = as_callback(preconditioner, complex, "preconditioner(x)")
  )
  if (is.function(a)) {
    return(filled(plan, function(plan) .Call(C_set_operator, plan, plan$shape[1])))
  }
  filled(plan, update_solver, operand)
}

lr_iterate <- function(a, b, x0 = NULL, ...) {
  plan <- lr_krylov(
    a, ...,
    n = NROW(b), complex = is.complex(b), expected_columns = max(1, NCOL(b))
  )
  using(plan, solve, b, x0)
}

solve.linrail_krylov <- function(a, b, x0 = NULL, ...) {
  refuse_extras(...)
  map_columns(a, b, a$shape[1], a$names[[2]], x0 = x0)
}

lr_precondition <- function(plan, b) {
  require_plan(plan, "krylov")
  map_columns(plan, b, plan$shape[1], plan$names[[2]], solves = FALSE)
}
