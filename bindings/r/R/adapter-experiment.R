# Results in a SingleCellExperiment.

gene_statistics <- c("mean", "variance", "score", "hvg", "hvg_rank")
gene_columns <- paste0("linrail_", gene_statistics)
normalized_assays <- c("linrail_logcounts", "linrail_normalized")
reduction_name <- "LINRAIL_PCA"
pair_names <- c(neighbors = "LINRAIL_KNN", graph = "LINRAIL_GRAPH")

experiment_assay <- function(job) {
  or_else(job$assay, "counts")
}

experiment_counts <- function(x, job) {
  assay <- experiment_assay(job)
  if (!assay %in% SummarizedExperiment::assayNames(x)) {
    refuse("`x` has no assay \"", assay, "\"")
  }
  SummarizedExperiment::assay(x, assay)
}

experiment_taken <- function(x, part, job) {
  switch(part,
    normalized = c(
      intersect(normalized_assays, SummarizedExperiment::assayNames(x)),
      intersect("linrail_size_factor", names(SummarizedExperiment::colData(x)))
    ),
    genes = intersect(gene_columns, names(SummarizedExperiment::rowData(x))),
    pca = intersect(reduction_name, SingleCellExperiment::reducedDimNames(x)),
    neighbors = intersect(pair_names, SingleCellExperiment::colPairNames(x)),
    provenance = intersect("linrail", names(S4Vectors::metadata(x)))
  )
}

experiment_read <- function(x, part, job) {
  present <- experiment_taken(x, part, job)
  if (part == "genes") {
    SummarizedExperiment::rowData(x)[["linrail_hvg"]]
  } else if (identical(present, reduction_name)) {
    SingleCellExperiment::reducedDim(x, present)
  } else if (any(present %in% normalized_assays)) {
    SummarizedExperiment::assay(x, present[1])
  }
}

neighbor_hits <- function(neighbors) {
  cells <- nrow(neighbors$indices)
  k <- ncol(neighbors$indices)
  S4Vectors::SelfHits(
    rep(seq_len(cells), k), c(neighbors$indices), cells,
    distance = c(neighbors$distances), rank = rep(seq_len(k), each = cells)
  )
}

graph_hits <- function(graph) {
  from <- rep(seq_len(ncol(graph)), diff(graph@p))
  S4Vectors::SelfHits(from, graph@i + 1L, ncol(graph), weight = graph@x)
}

with_normalized_assay <- function(x, parts) {
  name <- normalized_assays[if (parts$provenance$parameters$log) 1 else 2]
  for (stale in intersect(setdiff(normalized_assays, name), SummarizedExperiment::assayNames(x))) {
    SummarizedExperiment::assay(x, stale) <- NULL
  }
  SummarizedExperiment::assay(x, name, withDimnames = FALSE) <- parts$normalized
  x$linrail_size_factor <- unname(parts$size_factors)
  x
}

experiment_write <- function(x, parts, job) {
  if (!is.null(parts$normalized)) {
    x <- with_normalized_assay(x, parts)
  }
  if (!is.null(parts$genes)) {
    SummarizedExperiment::rowData(x)[gene_columns] <- as.list(parts$genes[gene_statistics])
  }
  if (!is.null(parts$pca)) {
    SingleCellExperiment::reducedDim(x, reduction_name) <- parts$pca$scores
  }
  if (!is.null(parts$neighbors)) {
    SingleCellExperiment::colPair(x, pair_names[["neighbors"]]) <- neighbor_hits(parts$neighbors)
    SingleCellExperiment::colPair(x, pair_names[["graph"]]) <- graph_hits(parts$graph)
  }
  parts$provenance$assay <- experiment_assay(job)
  S4Vectors::metadata(x)[["linrail"]] <- parts$provenance
  x
}

experiment_adapter <- function() {
  list(
    check = function(x, parts, job) refuse_graph_name(job),
    counts = experiment_counts,
    read = experiment_read,
    taken = experiment_taken,
    write = experiment_write,
    provenance = function(x) S4Vectors::metadata(x)[["linrail"]],
    stores_normalized = TRUE
  )
}
