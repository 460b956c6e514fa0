\name{lr_trisolve}
\alias{lr_trisolve}
\alias{lr_triangular}
\alias{solve.linrail_triangular}
\title{Sparse Triangular Solves}
\description{
Substitution with a triangular matrix or its transpose, in one call or through a plan.
}
\usage{
lr_trisolve(a, b, transpose = FALSE, ...)
lr_triangular(a, triangle = "auto", unit_diagonal = FALSE, expected_columns = NULL,
              precision = "double", device = "auto")
\method{solve}{linrail_triangular}(a, b, transpose = FALSE, ...)
}
\arguments{
  \item{a}{A matrix as for \code{\link{lr_solve}}; for \code{solve}, a plan.}
  \item{b}{A vector, or a matrix of columns.}
  \item{transpose}{\code{TRUE} for the transpose, \code{"conjugate"} for the conjugate transpose.}
  \item{...}{For \code{lr_triangular}.}
  \item{triangle}{\code{"lower"} or \code{"upper"} leaves the other out; \code{"auto"} refuses entries in both.}
  \item{unit_diagonal}{Whether to take the diagonal as 1.}
  \item{expected_columns}{The right-hand sides of all a plan's solves, for which \code{"auto"} chooses the
    device; by default 1. \code{lr_trisolve} takes it from \code{b}.}
  \item{precision}{\code{"double"} or \code{"single"}.}
  \item{device}{\code{"auto"}, \code{"cpu"}, \code{"cuda"} or an \code{\link{lr_device}}.}
}
\value{
The solution, with its \code{\link{lr_report}}; or a plan.
}
\examples{
lr_trisolve(matrix(c(2, 1, 0, 1), 2), c(2, 3))
}
