# The single-cell steps and their workflow, on any container.
#
# An adapter is a list of functions for one kind of container. Parts are named as in a result:
# normalized, size_factors, genes, pca, neighbors and graph.
#   check(x, parts, job)    refuses an assay's or a graph's name that cannot be used
#   counts(x, job)          the counts, in whatever class they are stored
#   read(x, part, job)      the normalized values, the selected genes or the scores; or NULL
#   taken(x, part, job)     the names that writing the part would replace
#   write(x, parts, job)    a copy of x with the parts and their provenance
#   provenance(x)           what is stored under Linrail's name
#   stores_normalized       whether the whole workflow keeps the normalized values

adapter_of <- function(x) {
  if (inherits(x, "Seurat")) {
    return(seurat_adapter())
  }
  if (inherits(x, "SingleCellExperiment")) experiment_adapter() else matrix_adapter()
}

refuse_taken <- function(x, parts, job) {
  taken <- unlist(lapply(parts, function(part) job$adapter$taken(x, part, job)))
  if (length(taken) > 0) {
    refuse("these exist already, and `overwrite = TRUE` would replace them: ", toString(taken))
  }
}

# Each step's options, under the first part that it writes.
step_options <- list(
  normalized = c("recipe", "target_sum", "log", "is_gene"),
  genes = c("gene_score", "genes", "minimum_mean"),
  pca = c("scale", "clip", "components"),
  neighbors = c("k", "screening")
)

# The given options that belong to steps before `part`'s, and differ from what those applied.
contradicted_options <- function(job, part, given) {
  before <- unlist(step_options[seq_len(match(part, names(step_options)) - 1)])
  applied <- as.list(job$earlier$parameters)
  asked <- .Call(C_cells_parameters, job$plan)
  if (!is.null(applied$recipe)) {
    left_out <- function(options) which(!as.logical(options$is_gene))
    applied$is_gene <- left_out(job$earlier$options)
    asked$is_gene <- left_out(job$plan$given)
  }
  differs <- function(name) !isTRUE(all.equal(asked[[name]], applied[[name]], tolerance = 0))
  Filter(differs, intersect(intersect(names(given), before), names(applied)))
}

# Genes must be selected from the counts that were normalized.
contradicted_assay <- function(job, part) {
  follows <- part != "normalized" && "normalize" %in% job$earlier$stages$stage
  if (follows && !identical(job$assay, job$earlier$assay)) "assay"
}

# Settles all that can fail before any work. A step carries on with the options of earlier ones.
start_job <- function(x, parts, given, assay, overwrite, device, graph = NULL, continues = TRUE) {
  if (!all(vapply(c(assay, graph), is_string, TRUE)) || length(assay) > 1 || length(graph) > 1) {
    refuse("`assay` and `graph` must each be one name")
  }
  adapter <- adapter_of(x)
  stored <- adapter$provenance(x)
  earlier <- if (continues && is_provenance(stored)) stored
  job <- list(
    adapter = adapter,
    earlier = earlier,
    assay = or_else(assay, earlier$assay),
    graph = or_else(graph, earlier$graph)
  )
  adapter$check(x, parts, job)
  if (!as_flag(overwrite)) {
    refuse_taken(x, c(parts, if (is.null(earlier)) "provenance"), job)
  }
  job$plan <- cells_plan(utils::modifyList(as.list(earlier$options), given), device)
  contradicted <- c(contradicted_assay(job, parts[1]), contradicted_options(job, parts[1], given))
  if (length(contradicted) > 0) {
    close(job$plan)
    refuse("an earlier step applied other values, and must run again for: ", toString(contradicted))
  }
  job
}

finish_job <- function(x, job, parts, parameters, reports, stages) {
  parts$provenance <- with_step(job$earlier, job$plan, parameters, reports, stages)
  job$adapter$write(x, parts, job)
}

in_memory <- function(matrix, realize) {
  if (!as_flag(realize) || is.matrix(matrix) || inherits(matrix, "Matrix")) {
    if (isS4(matrix) && !inherits(matrix, "Matrix")) {
      refuse("a ", class(matrix)[1], " may lie on disk, and is loaded only with `realize = TRUE`")
    }
    return(matrix)
  }
  if (methods::canCoerce(matrix, "dgCMatrix")) as(matrix, "dgCMatrix") else as.matrix(matrix)
}

job_counts <- function(x, job, realize) {
  counts_operand(in_memory(job$adapter$counts(x, job), realize), job$plan$given)
}

earlier_part <- function(x, job, part, step) {
  or_else(job$adapter$read(x, part, job), refuse("`x` needs ", step, "() first"))
}

parameters_of <- function(job, names) {
  .Call(C_cells_parameters, job$plan)[names]
}

lr_cells <- function(x, ..., assay = NULL, graph = NULL, overwrite = FALSE, realize = FALSE,
                     device = "auto") {
  written <- c("normalized", "size_factors", "genes", "pca", "neighbors", "graph")
  job <- start_job(x, written, given_options(...), assay, overwrite, device, graph, FALSE)
  plan <- job$plan
  on.exit(close(plan))
  counts <- job_counts(x, job, realize)
  normalized <- if (job$adapter$stores_normalized) normalized_counts(plan, counts)
  run_cells(plan, counts)
  parts <- c(list(normalized = normalized), cells_parts(plan))
  parameters <- .Call(C_cells_parameters, plan)
  finish_job(x, job, parts, parameters, list(plan$report), workflow_stages)
}

lr_normalize <- function(x, ..., assay = NULL, overwrite = FALSE, realize = FALSE,
                         device = "auto") {
  job <- start_job(x, "normalized", given_options(...), assay, overwrite, device)
  plan <- job$plan
  on.exit(close(plan))
  counts <- job_counts(x, job, realize)
  parts <- list(normalized = normalized_counts(plan, counts))
  parts$size_factors <- size_factors(plan, .Call(C_cells_statistics, plan), counts$row_names)
  parameters <- parameters_of(job, c("recipe", "target_sum", "log"))
  finish_job(x, job, parts, parameters, list(plan$report), "normalize")
}

lr_variable_genes <- function(x, ..., assay = NULL, overwrite = FALSE, realize = FALSE,
                              device = "auto") {
  job <- start_job(x, "genes", given_options(...), assay, overwrite, device)
  plan <- job$plan
  on.exit(close(plan))
  if (inherits(x, "Seurat")) {
    earlier_part(x, job, "normalized", "lr_normalize")
  }
  run_cells(plan, job_counts(x, job, realize), whole = FALSE)
  parts <- list(genes = gene_table(.Call(C_cells_statistics, plan), plan$column_names))
  parameters <- parameters_of(job, c("gene_score", "genes", "minimum_mean"))
  finish_job(x, job, parts, parameters, list(plan$report), "genes")
}

lr_cell_pca <- function(x, ..., overwrite = FALSE, realize = FALSE, device = "auto") {
  job <- start_job(x, "pca", given_options(...), NULL, overwrite, device)
  on.exit(close(job$plan))
  normalized <- in_memory(earlier_part(x, job, "normalized", "lr_normalize"), realize)
  selected <- normalized[earlier_part(x, job, "genes", "lr_variable_genes"), , drop = FALSE]
  applied <- parameters_of(job, c("scale", "clip", "components"))
  if (is.null(job$plan$given$components)) {
    applied$components <- min(applied$components, dim(selected) - 0:1)
  }
  plan <- do.call(pca_plan, c(applied, device = job$plan$device))
  on.exit(close(plan), add = TRUE)
  fit_pca(plan, transposed(rows_operand(selected, "x")))
  pca <- structure(pca_result(plan), report = NULL)
  finish_job(x, job, list(pca = pca), applied, list(plan$report), "pca")
}

lr_cell_neighbors <- function(x, ..., metric = "euclidean", graph = NULL, overwrite = FALSE,
                              device = "auto") {
  job <- start_job(x, c("neighbors", "graph"), given_options(...), NULL, overwrite, device, graph)
  on.exit(close(job$plan))
  scores <- earlier_part(x, job, "pca", "lr_cell_pca")
  applied <- c(parameters_of(job, c("k", "screening")), metric = metric)
  if (is.null(job$plan$given$k)) {
    applied$k <- min(applied$k, nrow(scores) - 1)
  }
  neighbors <- do.call(lr_knn, c(list(scores), applied, device = job$plan$device))
  parts <- list(neighbors = neighbors, graph = lr_graph(neighbors, job$plan$device))
  reports <- lapply(parts, lr_report)
  parts <- lapply(parts, `attr<-`, "report", NULL)
  finish_job(x, job, parts, applied, unname(reports), c("knn", "graph"))
}
