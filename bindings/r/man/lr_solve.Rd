\name{lr_solve}
\alias{lr_solve}
\alias{lr_factorize}
\alias{lr_analyze}
\alias{lr_permutation}
\alias{lr_complex}
\alias{solve.linrail_direct}
\alias{determinant.linrail_direct}
\title{Sparse Direct Solves}
\description{
Cholesky, LDL or LU, with refinement and a check of the residual. \code{lr_analyze} only orders and
predicts; \code{\link{lr_update}} then factors.
}
\usage{
lr_solve(a, b, transpose = FALSE, ...)
lr_factorize(a, ...)
lr_analyze(a, ...)
\method{solve}{linrail_direct}(a, b, transpose = FALSE, ...)
\method{determinant}{linrail_direct}(x, logarithm = TRUE, ...)
lr_permutation(plan)
lr_complex(real, imaginary)
}
\arguments{
  \item{a}{A square matrix from base R, \pkg{Matrix} or \code{lr_complex}; for \code{solve}, a plan.}
  \item{b}{A vector, or a matrix of columns.}
  \item{transpose}{\code{TRUE} for the transpose, \code{"conjugate"} for the conjugate transpose.}
  \item{...}{The options below; the methods take none.}
  \item{x, plan}{A plan.}
  \item{logarithm}{As in \code{\link{determinant}}.}
  \item{real, imaginary}{The parts of a sparse complex matrix, from \pkg{Matrix}.}
}
\section{Options}{\describe{
  \item{\code{method}}{\code{"auto"}, \code{"cholesky"}, \code{"ldl"} or \code{"lu"}.}
  \item{\code{ordering}}{\code{"auto"}, \code{"natural"}, \code{"amd"} or \code{"nd"}.}
  \item{\code{permutation}}{Your own ordering: the rows in the order of their elimination.}
  \item{\code{pivoting}}{\code{"auto"}, \code{"static"} or \code{"delayed"}.}
  \item{\code{max_backward_error}}{Above it a solve fails; by default 45 epsilon.}
  \item{\code{refine}, \code{check}, \code{condition}}{\code{FALSE} skips refinement, that and the
    check of the residual, or the condition estimate.}
  \item{\code{inertia}}{\code{TRUE} makes sure of a Hermitian matrix's inertia.}
  \item{\code{expected_columns}}{The right-hand sides of all a plan's solves, for which \code{"auto"} chooses the
    device; by default 1. \code{lr_solve} takes it from \code{b}.}
  \item{\code{precision}}{\code{"double"} or \code{"single"}.}
  \item{\code{factor_precision}}{\code{"single"} factors in single precision, and refines to \code{precision}.}
  \item{\code{device}}{See \code{\link{lr_device}}. Factors that a GPU has no room for are kept in host
    memory, and the report's \code{result$memory} is then \code{"hybrid"}.}
}}
\value{
The solution, shaped like \code{b}, with its \code{\link{lr_report}}; a plan; or the order of elimination.
}
\examples{
a <- Matrix::Matrix(c(4, 1, 1, 3), 2, sparse = TRUE)
lr_solve(a, 1:2)
determinant(lr_factorize(a))
}
