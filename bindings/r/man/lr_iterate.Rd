\name{lr_iterate}
\alias{lr_iterate}
\alias{lr_krylov}
\alias{lr_precondition}
\alias{solve.linrail_krylov}
\title{Iterative Solves}
\description{
Preconditioned Krylov methods. An error of class \code{linrail_not_converged} holds the best iterate as
\code{x}. \code{lr_precondition} applies the plan's preconditioner alone.
}
\usage{
lr_iterate(a, b, x0 = NULL, ...)
lr_krylov(a, method = "auto", preconditioner = "auto", rtol = NULL, atol = NULL,
          maxiter = NULL, restart = NULL, ..., n = NULL, complex = FALSE,
          expected_columns = NULL, precision = "double", device = "auto")
\method{solve}{linrail_krylov}(a, b, x0 = NULL, ...)
lr_precondition(plan, b)
}
\arguments{
  \item{a}{A matrix as for \code{\link{lr_solve}}, or a function that multiplies a vector by it; for
    \code{solve}, a plan.}
  \item{b}{A vector, or a matrix of columns.}
  \item{x0}{A guess, shaped like \code{b}.}
  \item{...}{\code{lr_iterate} passes them to \code{lr_krylov}, which takes those of AMG: \code{smoother}
    (\code{"chebyshev"} or \code{"l1-jacobi"}), \code{smoother_degree}, \code{block_size} and \code{near_null_space}.}
  \item{method}{\code{"cg"}, \code{"minres"}, \code{"gmres"} or \code{"bicgstab"}; or
    \code{"auto"}, which goes by the matrix's symmetry and diagonal, and takes GMRES for a function
    or a preconditioner of your own.}
  \item{preconditioner}{\code{"auto"}, \code{"none"}, \code{"jacobi"}, \code{"ic0"}, \code{"ilu0"}, \code{"ic0-color"},
    \code{"ilu0-color"}, \code{"ilu0-matched"}, \code{"fsai"} or \code{"amg"}; a function of a vector; or a plan from
    \code{\link{lr_factorize}}, whose device is then used.}
  \item{rtol, atol}{Bounds on the residual's norm. With neither, \code{rtol} is 1e-8, or 1e-5 in single
    precision.}
  \item{maxiter, restart}{By default 20,000, and 40 for GMRES.}
  \item{n, complex}{The rows of an operator, and whether it is complex. \code{lr_iterate} takes both from
    \code{b}.}
  \item{expected_columns}{The right-hand sides of all a plan's solves, for which \code{"auto"} chooses the
    device; by default 1. \code{lr_iterate} takes it from \code{b}.}
  \item{precision}{\code{"double"} or \code{"single"}.}
  \item{device}{\code{"auto"}, \code{"cpu"}, \code{"cuda"} or an \code{\link{lr_device}}.}
  \item{plan}{A plan.}
}
\value{
The solution, whose \code{\link{lr_report}} has the residuals' \code{history}; or a plan.
}
\examples{
lr_iterate(function(x) 2 * x, 1:3)
}
