\name{lr_update}
\alias{lr_update}
\alias{lr_result}
\alias{lr_report}
\alias{close.linrail_plan}
\alias{linrail}
\alias{linrail-package}
\title{Plans, Reports and Conditions}
\description{
A plan holds a matrix's work on its device. \code{lr_update} changes it in place, for a new matrix.
\code{close} frees it before the garbage collector would. A plan cannot be saved.

Errors have the class \code{linrail_error} and one for their status, such as \code{linrail_singular},
\code{linrail_not_converged} or \code{linrail_invalid_input}. Warnings have \code{linrail_warning}.
}
\usage{
lr_update(plan, x)
lr_result(plan)
lr_report(x)
\method{close}{linrail_plan}(con, ...)
}
\arguments{
  \item{plan, con}{A plan; for \code{lr_result}, one of QR, PCA or cells.}
  \item{x}{A matrix, which for a solver or QR has the plan's shape. For \code{lr_report}, a result, a
    plan or an error.}
  \item{...}{Ignored.}
}
\value{
\code{lr_update} gives the plan, invisibly, and \code{lr_result} what the one-call form would. A report is a
list of \code{status}, \code{message}, \code{warnings}, \code{device}, \code{device_reason}, \code{precision}, a
data frame of \code{stages}, the job's figures as \code{result}, and the device's peaks of memory.
}
\examples{
plan <- lr_factorize(diag(2))
lr_report(solve(lr_update(plan, 2 * diag(2)), 1:2))$result$method
close(plan)
}
