# A matrix becomes a list of its results, which later steps add to.

is_cells <- function(x) {
  inherits(x, "linrail_cells")
}

refuse_graph_name <- function(job) {
  if (!is.null(job$graph)) {
    refuse("`graph` names the graph of a Seurat object only")
  }
}

matrix_check <- function(x, parts, job) {
  if (inherits(x, "SummarizedExperiment")) {
    refuse("convert a SummarizedExperiment first, with `as(x, \"SingleCellExperiment\")`")
  }
  if (!is.null(job$assay)) {
    refuse("a matrix has no assays")
  }
  refuse_graph_name(job)
}

matrix_counts <- function(x, job) {
  if (is_cells(x)) or_else(x$counts, refuse("a plan's result holds no counts")) else x
}

matrix_read <- function(x, part, job) {
  if (is_cells(x)) {
    switch(part,
      normalized = x$normalized,
      genes = x$genes$hvg,
      pca = x$pca$scores
    )
  }
}

matrix_write <- function(x, parts, job) {
  carries_on <- is_cells(x) && !is.null(job$earlier)
  result <- if (carries_on) unclass(x) else list(counts = matrix_counts(x, job))
  parts <- Filter(Negate(is.null), parts)
  result[names(parts)] <- parts
  written <- intersect(c("graph", "pca", "genes", "normalized"), names(parts))[1]
  stage <- switch(written, graph = "knn", normalized = "normalize", written)
  structure(result, class = "linrail_cells", report = parts$provenance$reports[[stage]])
}

matrix_adapter <- function() {
  list(
    check = matrix_check,
    counts = matrix_counts,
    read = matrix_read,
    taken = function(x, part, job) if (is_cells(x)) intersect(part, names(x)),
    write = matrix_write,
    provenance = function(x) if (is_cells(x)) x$provenance,
    stores_normalized = FALSE
  )
}

print.linrail_cells <- function(x, ...) {
  cat("<linrail cells, on ", x$provenance$compute, ": ", toString(names(x)), ">\n", sep = "")
  invisible(x)
}
