\name{lr_knn}
\alias{lr_knn}
\alias{lr_knn_plan}
\alias{lr_graph}
\alias{predict.linrail_knn_plan}
\title{Exact Nearest Neighbors}
\description{
Neighbors by distance and then by position, and the graph that UMAP makes of them.
}
\usage{
lr_knn(x, k = 15, queries = NULL, ...)
lr_knn_plan(x, metric = "euclidean", screening = TRUE, expected_queries = NULL,
            device = "auto")
\method{predict}{linrail_knn_plan}(object, newdata = NULL, k = 15, ...)
lr_graph(neighbors, device = "auto")
}
\arguments{
  \item{x}{A real matrix or data frame, with points in rows.}
  \item{k}{The number of neighbors.}
  \item{queries, newdata}{Other points; by default those of \code{x}, none of which is its own neighbor.}
  \item{...}{For \code{lr_knn_plan}.}
  \item{metric}{\code{"euclidean"} or \code{"cosine"}.}
  \item{screening}{\code{FALSE} computes every distance, to the same result.}
  \item{expected_queries}{Those of all a plan's searches, for which \code{"auto"} chooses the device; by default
    as many as the points. \code{lr_knn} takes it from \code{queries}.}
  \item{device}{\code{"auto"}, \code{"cpu"}, \code{"cuda"} or an \code{\link{lr_device}}.}
  \item{object}{A plan.}
  \item{neighbors}{The points' own neighbors.}
}
\value{
A list of \code{indices} and \code{distances}, with its \code{\link{lr_report}}; a plan; or a \code{dgCMatrix}.
}
\examples{
lr_graph(lr_knn(USArrests, k = 3))[1:3, 1:3]
}
