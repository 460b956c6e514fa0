\name{lr_cells}
\alias{lr_cells}
\alias{lr_normalize}
\alias{lr_variable_genes}
\alias{lr_cell_pca}
\alias{lr_cell_neighbors}
\alias{lr_provenance}
\alias{lr_cells_plan}
\alias{predict.linrail_cells_plan}
\title{The Single-Cell Workflow}
\description{
Normalization, variable genes, PCA, neighbors and their graph, at once or by steps. A step carries
on with the options, the assay and the graph's name of earlier ones; \code{lr_cells} starts afresh.
}
\usage{
lr_cells(x, ..., assay = NULL, graph = NULL, overwrite = FALSE, realize = FALSE,
         device = "auto")
lr_normalize(x, ..., assay = NULL, overwrite = FALSE, realize = FALSE, device = "auto")
lr_variable_genes(x, ..., assay = NULL, overwrite = FALSE, realize = FALSE,
                  device = "auto")
lr_cell_pca(x, ..., overwrite = FALSE, realize = FALSE, device = "auto")
lr_cell_neighbors(x, ..., metric = "euclidean", graph = NULL, overwrite = FALSE,
                  device = "auto")
lr_provenance(x)
lr_cells_plan(counts, ..., device = "auto")
\method{predict}{linrail_cells_plan}(object, newdata, ...)
}
\arguments{
  \item{x}{A matrix of counts, genes by cells; an earlier result; a \code{SingleCellExperiment}; or a
    \code{Seurat} object.}
  \item{...}{The options below, named in full.}
  \item{assay}{That of the counts; by default \code{"counts"}, or a Seurat object's default assay.}
  \item{graph}{The graph's name in a Seurat object; by default the assay's with \code{_snn}.}
  \item{overwrite}{Whether existing results may be replaced.}
  \item{realize}{Whether a matrix that may lie on disk is loaded.}
  \item{device}{\code{"auto"}, \code{"cpu"}, \code{"cuda"} or an \code{\link{lr_device}}.}
  \item{metric}{\code{"euclidean"} or \code{"cosine"}.}
  \item{counts, newdata}{A matrix of counts, genes by cells.}
  \item{object}{A plan.}
}
\section{Options}{\describe{
  \item{\code{recipe}}{\code{"seurat"}, \code{"scanpy"} or \code{"cudacell"}: presets of the others.}
  \item{\code{target_sum}, \code{log}}{Each cell's total, by default 10,000; and whether log1p follows.}
  \item{\code{is_gene}}{For each feature, whether it counts.}
  \item{\code{gene_score}}{\code{"vst"}, \code{"seurat"} or \code{"dispersion"}.}
  \item{\code{genes}, \code{minimum_mean}}{How many are selected, by default 2,000; and their least mean.}
  \item{\code{scale}, \code{clip}, \code{components}}{As in \code{\link{lr_pca}}.}
  \item{\code{k}, \code{screening}}{As in \code{\link{lr_knn}}.}
}}
\value{
For a matrix, a list of \code{counts}, \code{size_factors}, \code{genes}, \code{pca}, \code{neighbors},
\code{graph} and \code{provenance}, to which \code{lr_normalize} adds \code{normalized}.

A container is returned as a copy with the cell column \code{linrail_size_factor}, and the gene columns
\code{linrail_mean}, \code{_variance}, \code{_score}, \code{_hvg} and \code{_hvg_rank}. An experiment gets the
assay \code{linrail_logcounts} (or \code{linrail_normalized}), the reduced dimension \code{LINRAIL_PCA},
and the pairs \code{LINRAIL_KNN} and \code{LINRAIL_GRAPH}. A Seurat object gets the assay \code{LINRAIL},
the reduction \code{linrail_pca}, the neighbors \code{linrail_knn} and the graph.
}
\examples{
counts <- matrix(rpois(40 * 60, 2), 40)
cells <- lr_cells(counts, recipe = "cudacell", genes = 20, components = 5)
lr_provenance(cells)$stages
}
