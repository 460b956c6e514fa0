# Matrices as lists of their arrays, for src/inputs.c. Arrays of the right type are not copied.

is_base_numbers <- function(x) {
  (is.numeric(x) || is.complex(x) || is.logical(x)) && !isS4(x)
}

# Its bits lie in doubles, and would be read as such.
refuse_integer64 <- function(x, name) {
  if (is.data.frame(x)) {
    lapply(x, refuse_integer64, name)
  } else if (inherits(x, "integer64")) {
    refuse("`", name, "` holds integer64; convert it with as.double()")
  }
}

as_storage <- function(values, complex) {
  if (complex && !is.complex(values)) {
    return(as.complex(values))
  }
  if (is.double(values) || is.complex(values)) values else as.double(values)
}

with_names <- function(operand, names) {
  c(operand, list(row_names = names[[1]], column_names = names[[2]]))
}

# A vector is one column.
dense_operand <- function(x, name) {
  refuse_integer64(x, name)
  if (inherits(x, "dgeMatrix")) {
    return(with_names(list(values = x@x, dim = x@Dim), x@Dimnames))
  }
  if (inherits(x, "Matrix") || is.data.frame(x)) {
    x <- if (isS4(x)) Matrix::as.matrix(x) else as.matrix(x)
  }
  if (!is_base_numbers(x) || length(dim(x)) > 2) {
    refuse("`", name, "` must be a matrix or a vector of numbers")
  }
  values <- as_storage(x, complex = FALSE)
  if (is.matrix(x)) {
    return(with_names(list(values = values, dim = dim(x)), dimnames(x)))
  }
  list(values = values, dim = c(length(x), 1L), is_vector = TRUE)
}

compressed_operand <- function(x) {
  by_rows <- inherits(x, "RsparseMatrix")
  operand <- list(
    offsets = x@p,
    indices = if (by_rows) x@j else x@i,
    values = x@x,
    dim = x@Dim,
    by_rows = by_rows,
    symmetric = inherits(x, "symmetricMatrix")
  )
  with_names(operand, dimnames(x))
}

is_mapped <- function(x) {
  inherits(x, c("dgCMatrix", "dgRMatrix", "dsCMatrix", "dsRMatrix")) ||
    (inherits(x, c("dtCMatrix", "dtRMatrix")) && x@diag == "N")
}

as_general <- function(x) {
  as(as(as(x, "CsparseMatrix"), "generalMatrix"), "dMatrix")
}

# Matrix's own coercion would drop the triangle of a matrix that is only nearly symmetric.
sparse_from_base <- function(x) {
  stored <- which(is.na(x) | x != 0) - 1
  operand <- list(
    offsets = c(0L, cumsum(tabulate(stored %/% nrow(x) + 1, ncol(x)))),
    indices = as.integer(stored %% nrow(x)),
    values = as_storage(x[stored + 1], complex = FALSE),
    dim = dim(x)
  )
  with_names(operand, dimnames(x))
}

sparse_operand <- function(x, name) {
  refuse_integer64(x, name)
  if (inherits(x, "linrail_complex")) {
    return(unclass(x))
  }
  if (inherits(x, "Matrix")) {
    return(compressed_operand(if (is_mapped(x)) x else as_general(x)))
  }
  if (!is.matrix(x) || !is_base_numbers(x)) {
    refuse("`", name, "` must be a matrix of numbers, from base R or from Matrix")
  }
  sparse_from_base(x)
}

lr_complex <- function(real, imaginary) {
  parts <- lapply(list(real, imaginary), function(part) {
    if (!inherits(part, "Matrix") || !identical(dim(part), dim(real))) {
      refuse("`real` and `imaginary` must be from Matrix, and of one shape")
    }
    as(as_general(part), "TsparseMatrix")
  })
  rows <- c(parts[[1]]@i, parts[[2]]@i)
  columns <- c(parts[[1]]@j, parts[[2]]@j)
  # The library adds up entries that share a place.
  values <- c(as.complex(parts[[1]]@x), complex(imaginary = parts[[2]]@x))
  by_column <- order(columns, rows)
  operand <- list(
    offsets = c(0L, cumsum(tabulate(columns + 1L, ncol(real)))),
    indices = rows[by_column],
    values = values[by_column],
    dim = dim(real)
  )
  structure(with_names(operand, dimnames(real)), class = "linrail_complex")
}

# Observations in rows, sparse or dense.
rows_operand <- function(x, name) {
  is_sparse <- inherits(x, c("sparseMatrix", "diagonalMatrix"))
  operand <- if (is_sparse) sparse_operand(x, name) else dense_operand(x, name)
  if (is.complex(operand$values)) {
    refuse("`", name, "` must be real")
  }
  operand
}

transposed <- function(operand) {
  operand[c("dim", "by_rows", "row_names", "column_names")] <- list(
    rev(operand$dim), !isTRUE(operand$by_rows), operand$column_names, operand$row_names
  )
  operand
}

# The library's number for a scalar type.
as_scalar <- function(complex, precision) {
  2L * complex + as_code(precision, c("double", "single"))
}

is_complex_plan <- function(plan) {
  plan$scalar >= 2L
}

for_plan <- function(operand, plan, name) {
  if (is_complex_plan(plan)) {
    operand$values <- as_storage(operand$values, complex = TRUE)
  } else if (is.complex(operand$values)) {
    refuse("`", name, "` is complex, but the plan is for real numbers")
  }
  operand
}

dimension_names <- function(rows, columns) {
  if (!is.null(rows) || !is.null(columns)) list(rows, columns)
}
