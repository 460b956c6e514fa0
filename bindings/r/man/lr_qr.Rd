\name{lr_qr}
\alias{lr_qr}
\alias{lr_qr_plan}
\alias{lr_q}
\alias{lr_apply_q}
\alias{lr_qr_append}
\alias{lr_qr_batch}
\alias{solve.linrail_qr_plan}
\title{Dense QR}
\description{
Thin QR without pivoting, with a diagonal of R that is real and not negative. A plan gives R by
\code{\link{lr_result}}, Q and products with it, and least squares by \code{solve}.
}
\usage{
lr_qr(a, ...)
lr_qr_plan(a, keep_q = TRUE, ...)
lr_q(plan)
lr_apply_q(plan, b, transpose = FALSE)
\method{solve}{linrail_qr_plan}(a, b, ...)
lr_qr_append(r, a, precision = "double", device = "auto")
lr_qr_batch(a, q = FALSE, ...)
}
\arguments{
  \item{a}{A real or complex matrix; for a batch, a three-dimensional array; for \code{solve}, a plan.}
  \item{...}{\code{lq = TRUE} for A = L Q; \code{method}, one of \code{"auto"}, \code{"householder"}, \code{"wide"},
    \code{"cholesky-qr2"} and \code{"tsqr"}; \code{expected_calls}, over which \code{"auto"} spreads a GPU's start;
    \code{precision}; and \code{device}.}
  \item{keep_q, q}{Whether Q is wanted.}
  \item{plan}{A plan that keeps Q.}
  \item{b}{A vector, or a matrix of columns.}
  \item{transpose}{\code{TRUE} for the transpose, \code{"conjugate"} for the conjugate transpose.}
  \item{r}{The square R of the rows so far, or \code{NULL}.}
  \item{precision}{\code{"double"} or \code{"single"}.}
  \item{device}{\code{"auto"}, \code{"cpu"}, \code{"cuda"} or an \code{\link{lr_device}}.}
}
\value{
A matrix, with its \code{\link{lr_report}}; a plan; or for a batch a list of the arrays \code{r} and \code{q}.
}
\examples{
lr_qr(as.matrix(cars))
solve(lr_qr_plan(cbind(1, cars$speed)), cars$dist)
}
