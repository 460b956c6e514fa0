# What the solvers share: matrices that change, and right-hand sides.

pattern_of <- function(a) {
  list(a$offsets, a$indices, isTRUE(a$by_rows), isTRUE(a$symmetric))
}

analyze_pattern <- function(plan, a) {
  plan$pattern <- NULL
  .Call(C_analyze, plan, a)
  plan$pattern <- pattern_of(a)
  plan$names <- list(a$row_names, a$column_names)
}

update_solver <- function(plan, a) {
  if (!identical(a$dim, plan$shape)) {
    refuse("the matrix must be ", paste(plan$shape, collapse = " x "), ", like the plan's")
  }
  a <- for_plan(a, plan, "x")
  is_new <- !identical(pattern_of(a), plan$pattern)
  if (is_new) {
    analyze_pattern(plan, a)
  }
  if (!is_new || plan$kind == "direct") {
    .Call(C_set_values, plan, a)
  }
  plan$names <- list(a$row_names, a$column_names)
}

new_solver <- function(kind, a, options, precision, device, ...) {
  scalar <- as_scalar(is.complex(a$values), precision)
  new_plan(kind, options, device, scalar, shape = a$dim, ...)
}

# To a real plan a complex column is two.
count_columns <- function(a, b) {
  has_parts <- is.complex(b) && !is.complex(a) && !inherits(a, "linrail_complex")
  max(1, NCOL(b) * (1 + has_parts))
}

side_by_side <- function(operand) {
  if (!is.null(operand)) {
    list(values = c(Re(operand$values), Im(operand$values)), dim = operand$dim * 1:2)
  }
}

joined_parts <- function(parts) {
  columns <- seq_len(ncol(parts) / 2)
  x <- complex(real = parts[, columns], imaginary = parts[, -columns])
  structure(x, dim = c(nrow(parts), length(columns)), report = attr(parts, "report"))
}

shaped_like <- function(x, b, names) {
  if (isTRUE(b$is_vector)) {
    dim(x) <- NULL
    names(x) <- names
  } else {
    dimnames(x) <- dimension_names(names, b$column_names)
  }
  x
}

# The plan's solve, or its other linear map, of each column. A vector gives a vector.
map_columns <- function(plan, b, rows, names, operation = 0L, solves = TRUE, x0 = NULL) {
  b <- dense_operand(b, "b")
  how <- list(rows = rows, operation = operation, solves = solves)
  has_parts <- is.complex(b$values) && !is_complex_plan(plan)
  if (!is.null(x0)) {
    x0 <- dense_operand(x0, "x0")
    how$x0 <- if (has_parts) side_by_side(x0) else for_plan(x0, plan, "x0")
  }
  # A real plan takes real and imaginary parts as columns of their own.
  columns <- if (has_parts) side_by_side(b) else for_plan(b, plan, "b")
  as_result <- function(x) shaped_like(if (has_parts) joined_parts(x) else x, b, names)
  with_best_result <- function(failure) {
    # A callback's failure may be another plan's.
    if (!is.null(failure[["x"]]) && identical(failure$report, plan$report)) {
      failure$x <- as_result(failure$x)
      stop(failure)
    }
  }
  as_result(withCallingHandlers(
    .Call(C_map_columns, plan, columns, how),
    linrail_error = with_best_result
  ))
}

solve_square <- function(plan, b, transpose) {
  operation <- as_operation(transpose)
  map_columns(plan, b, plan$shape[1], plan$names[[if (operation == 0) 2 else 1]], operation)
}
