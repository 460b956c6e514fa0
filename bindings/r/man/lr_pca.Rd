\name{lr_pca}
\alias{lr_pca}
\alias{lr_pca_plan}
\alias{predict.linrail_pca_plan}
\title{Principal Components}
\description{
Centered principal components, without filling in a sparse matrix.
}
\usage{
lr_pca(x, ...)
lr_pca_plan(x, ...)
\method{predict}{linrail_pca_plan}(object, newdata, ...)
}
\arguments{
  \item{x, newdata}{A real matrix or data frame, with observations in rows.}
  \item{...}{\code{components}, by default 50 or as many as fit; \code{scale = TRUE} for unit variance;
    \code{clip}, in standard deviations above the mean; \code{method}, one of \code{"auto"}, \code{"dense-gram"},
    \code{"sparse-gram"} and \code{"operator"}; \code{tolerance}; and \code{device}.}
  \item{object}{A plan.}
}
\value{
A list of \code{scores}, \code{loadings}, \code{sdev}, \code{ratios} of the total variance, \code{center},
\code{scale} and \code{ceiling}, with its \code{\link{lr_report}}; a plan; or the scores of new rows.
}
\examples{
lr_pca(USArrests, components = 2, scale = TRUE)$loadings
}
