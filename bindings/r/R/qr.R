# Dense QR.

qr_plan <- function(shape, complex, keep_q = FALSE, lq = FALSE, method = "auto",
                    expected_calls = NULL, precision = "double", device = "auto") {
  options <- list(
    rows = shape[1],
    columns = shape[2],
    method = as_code(method, c("auto", "householder", "wide", "cholesky-qr2", "tsqr")),
    lq = as_flag(lq),
    keep_q = as_flag(keep_q),
    expected_calls = as_count(expected_calls)
  )
  new_plan("qr_plan", options, device, as_scalar(complex, precision), shape = shape)
}

factor_shapes <- function(plan) {
  left <- c(plan$shape[1], min(plan$shape))
  right <- c(min(plan$shape), plan$shape[2])
  if (plan$options$lq) list(r = left, q = right) else list(r = right, q = left)
}

factor_qr <- function(plan, a) {
  plan$r <- NULL
  r <- .Call(C_qr_factor, plan, for_plan(a, plan, "x"), factor_shapes(plan)$r)
  lq <- plan$options$lq
  dimnames(r) <- dimension_names(if (lq) a$row_names, if (!lq) a$column_names)
  plan$column_names <- a$column_names
  plan$r <- r
}

qr_result <- function(plan) {
  if (is.null(plan$r) || !.Call(C_is_open, plan)) {
    refuse("the plan is closed, or its latest factorization failed")
  }
  plan$r
}

lr_qr_plan <- function(a, keep_q = TRUE, ...) {
  a <- dense_operand(a, "a")
  filled(qr_plan(a$dim, is.complex(a$values), keep_q, ...), factor_qr, a)
}

lr_qr <- function(a, ...) {
  using(lr_qr_plan(a, keep_q = FALSE, ...), qr_result)
}

lr_q <- function(plan) {
  require_plan(plan, "qr_plan")
  .Call(C_qr_q, plan, factor_shapes(plan)$q)
}

lr_apply_q <- function(plan, b, transpose = FALSE) {
  require_plan(plan, "qr_plan")
  operation <- as_operation(transpose)
  rows <- factor_shapes(plan)$q[if (operation == 0) 1 else 2]
  map_columns(plan, b, rows, NULL, operation, solves = FALSE)
}

solve.linrail_qr_plan <- function(a, b, ...) {
  refuse_extras(...)
  map_columns(a, b, a$shape[2], a$column_names)
}

lr_qr_append <- function(r, a, precision = "double", device = "auto") {
  a <- dense_operand(a, "a")
  r <- dense_operand(or_else(r, matrix(0, a$dim[2], a$dim[2])), "r")
  complex <- is.complex(a$values) || is.complex(r$values)
  plan <- qr_plan(a$dim, complex, precision = precision, device = device)
  on.exit(close(plan))
  appended <- .Call(C_qr_append, plan, for_plan(a, plan, "a"), for_plan(r, plan, "r"))
  dimnames(appended) <- dimension_names(NULL, or_else(r$column_names, a$column_names))
  appended
}

lr_qr_batch <- function(a, q = FALSE, ...) {
  if (!is_base_numbers(a) || length(dim(a)) != 3 || dim(a)[3] == 0) {
    refuse("`a` must be a three-dimensional array of numbers, with at least one matrix")
  }
  count <- dim(a)[3]
  plan <- qr_plan(dim(a)[1:2], is.complex(a), keep_q = FALSE, ...)
  on.exit(close(plan))
  shapes <- factor_shapes(plan)[c("r", if (as_flag(q)) "q")]
  matrices <- list(values = as_storage(a, complex = FALSE), dim = dim(a)[1:2] * c(1L, count))
  factors <- .Call(C_qr_batch, plan, matrices, c(shapes, count = count))
  for (name in names(shapes)) {
    dim(factors[[name]]) <- c(shapes[[name]], count)
  }
  factors
}
