# Results in a Seurat object of version 4 or 5.

source_assay <- function(x, job) {
  name <- or_else(job$assay, SeuratObject::DefaultAssay(x))
  if (!name %in% names(x@assays) || name == "LINRAIL") {
    refuse("`assay` must name an assay of counts in `x`, which \"", name, "\" is not")
  }
  name
}

# Where FindClusters() looks, unless another name is given.
graph_name <- function(x, job) {
  or_else(job$graph, paste0(source_assay(x, job), "_snn"))
}

# Not even `overwrite` lets a graph replace something of another kind.
seurat_check <- function(x, parts, job) {
  source_assay(x, job)
  own <- c("LINRAIL", "linrail_size_factor", "linrail_pca", "linrail_knn")
  others <- c(own, setdiff(seurat_names(x), names(x@graphs)))
  if ("graph" %in% parts && graph_name(x, job) %in% others) {
    refuse("\"", graph_name(x, job), "\" names something that is no graph; give another `graph`")
  }
}

seurat_names <- function(x) {
  c(names(x), names(x@neighbors), names(x[[]]))
}

has_layers <- function(assay) {
  inherits(assay, "StdAssay")
}

# These exist only from version 5 on, and `::` would fail R CMD check beside version 4.
seurat_5 <- function(name) {
  getExportedValue("SeuratObject", name)
}

layer_of <- function(assay, layer) {
  if (!has_layers(assay)) {
    return(methods::slot(assay, layer))
  }
  if (!layer %in% seurat_5("Layers")(assay)) {
    refuse("the assay has no layer \"", layer, "\"; if it is split, call JoinLayers() first")
  }
  seurat_5("LayerData")(assay, layer = layer)
}

seurat_counts <- function(x, job) {
  counts <- layer_of(x[[source_assay(x, job)]], "counts")
  if (!identical(unname(colnames(counts)), unname(colnames(x)))) {
    refuse("the assay's counts must hold all cells of `x`, in their order")
  }
  if (anyDuplicated(rownames(counts)) || anyDuplicated(colnames(counts))) {
    refuse("the names of the features, and those of the cells, must be unique")
  }
  counts
}

feature_table <- function(x) {
  if ("LINRAIL" %in% names(x@assays)) x[["LINRAIL"]][[]]
}

seurat_taken <- function(x, part, job) {
  used <- seurat_names(x)
  switch(part,
    normalized = intersect(c("LINRAIL", "linrail_size_factor"), used),
    genes = intersect(gene_columns, names(feature_table(x))),
    pca = intersect("linrail_pca", used),
    neighbors = intersect(c("linrail_knn", graph_name(x, job)), used),
    provenance = intersect("linrail", names(x@tools))
  )
}

seurat_read <- function(x, part, job) {
  switch(part,
    normalized = if ("LINRAIL" %in% names(x@assays)) layer_of(x[["LINRAIL"]], "data"),
    genes = feature_table(x)[["linrail_hvg"]],
    pca = if ("linrail_pca" %in% names(x)) SeuratObject::Embeddings(x[["linrail_pca"]])
  )
}

# Of the source's version. What an earlier step knew of the same genes stays.
normalized_assay <- function(x, normalized, job) {
  is_layered <- has_layers(x[[source_assay(x, job)]])
  create <- if (is_layered) seurat_5("CreateAssay5Object") else SeuratObject::CreateAssayObject
  assay <- create(data = normalized)
  SeuratObject::Key(assay) <- "linrail_"
  # Version 5 would otherwise look for counts to total, and warn that there are none.
  assay@misc$calcN <- FALSE
  earlier <- feature_table(x)
  if (all(gene_columns %in% names(earlier)) && identical(rownames(earlier), rownames(assay))) {
    assay <- with_genes(assay, earlier[gene_columns])
  }
  assay
}

with_genes <- function(assay, genes) {
  table <- data.frame(stats::setNames(genes, gene_columns), row.names = rownames(assay))
  assay <- SeuratObject::AddMetaData(assay, table)
  by_rank <- order(table$linrail_hvg_rank)
  SeuratObject::VariableFeatures(assay) <- rownames(assay)[by_rank[table$linrail_hvg[by_rank]]]
  assay
}

seurat_reduction <- function(pca) {
  names <- paste0("LINRAILPC_", seq_along(pca$sdev))
  colnames(pca$scores) <- names
  colnames(pca$loadings) <- names
  SeuratObject::CreateDimReducObject(
    pca$scores, pca$loadings,
    assay = "LINRAIL", stdev = pca$sdev, key = "LINRAILPC_", global = TRUE
  )
}

seurat_neighbor <- function(parts, cells) {
  methods::new(
    methods::getClass("Neighbor", where = asNamespace("SeuratObject")),
    nn.idx = unname(parts$neighbors$indices),
    nn.dist = unname(parts$neighbors$distances),
    alg.info = list(
      metric = or_else(parts$provenance$parameters$metric, "euclidean"),
      ndim = parts$provenance$parameters$components
    ),
    cell.names = cells
  )
}

with_linrail_assay <- function(x, parts, job) {
  assay <- if (is.null(parts$normalized)) {
    x[["LINRAIL"]]
  } else {
    normalized_assay(x, parts$normalized, job)
  }
  if (!is.null(parts$genes)) {
    assay <- with_genes(assay, parts$genes[gene_statistics])
  }
  x[["LINRAIL"]] <- assay
  x
}

seurat_write <- function(x, parts, job) {
  if (!is.null(parts$normalized) || !is.null(parts$genes)) {
    x <- with_linrail_assay(x, parts, job)
  }
  if (!is.null(parts$size_factors)) {
    x[["linrail_size_factor"]] <- parts$size_factors
  }
  if (!is.null(parts$pca)) {
    # Replacing a reduction by one of another size would give a warning.
    x@reductions[["linrail_pca"]] <- NULL
    x[["linrail_pca"]] <- seurat_reduction(parts$pca)
  }
  if (!is.null(parts$neighbors)) {
    graph <- SeuratObject::as.Graph(parts$graph)
    SeuratObject::DefaultAssay(graph) <- source_assay(x, job)
    x[[graph_name(x, job)]] <- graph
    x[["linrail_knn"]] <- seurat_neighbor(parts, colnames(x))
  }
  parts$provenance$assay <- source_assay(x, job)
  parts$provenance$graph <- job$graph
  # `Tool<-` would name the entry after whichever function called it.
  x@tools[["linrail"]] <- parts$provenance
  x
}

seurat_adapter <- function() {
  list(
    check = seurat_check,
    counts = seurat_counts,
    read = seurat_read,
    taken = seurat_taken,
    write = seurat_write,
    provenance = function(x) x@tools[["linrail"]],
    stores_normalized = TRUE
  )
}
