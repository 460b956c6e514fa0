# The single-cell workflow's plan, on a matrix of genes by cells.

cells_options <- function(recipe = "seurat", target_sum = NULL, log = TRUE, is_gene = NULL,
                          gene_score = "recipe", genes = NULL, minimum_mean = 0, scale = NULL,
                          clip = NULL, components = NULL, k = NULL, screening = TRUE) {
  if (!is.null(is_gene) && (!is.logical(is_gene) || anyNA(is_gene))) {
    refuse("`is_gene` must be TRUE or FALSE for each feature")
  }
  list(
    recipe = as_code(recipe, c("seurat", "scanpy", "cudacell")),
    target_sum = as_positive(target_sum),
    skip_log = !as_flag(log),
    gene_score = as_code(gene_score, c("recipe", "vst", "seurat", "dispersion")),
    genes = as_count(genes),
    minimum_mean = as_nonnegative(minimum_mean),
    scaling = if (!is.null(scale)) 1L + as_flag(scale),
    clip = as_positive(clip),
    components = as_count(components),
    k = as_count(k),
    skip_screening = !as_flag(screening)
  )
}

# Options are kept by name between steps, so they must be named in full.
given_options <- function(...) {
  given <- list(...)
  known <- names(formals(cells_options))
  if (length(intersect(names(given), known)) != length(given)) {
    refuse("options must be named, once each, among ", toString(known))
  }
  given
}

cells_plan <- function(given, device) {
  new_plan("cells_plan", do.call(cells_options, given), device, given = given)
}

counts_operand <- function(counts, given) {
  operand <- transposed(rows_operand(counts, "counts"))
  operand$is_gene <- if (!is.null(given$is_gene)) as.raw(given$is_gene)
  operand
}

run_cells <- function(plan, counts, whole = TRUE) {
  .Call(C_cells_run, plan, counts, whole)
  remember_shape(plan, counts)
  plan$shape <- rev(counts$dim)
}

gene_table <- function(statistics, names) {
  features <- seq_along(statistics$means)
  list2DF(list(
    gene = or_else(names, features),
    mean = statistics$means,
    variance = statistics$variances,
    score = statistics$scores,
    hvg = replace(logical(length(features)), statistics$selected, TRUE),
    hvg_rank = statistics$ranks
  ))
}

size_factors <- function(plan, statistics, cells) {
  stats::setNames(statistics$totals / .Call(C_cells_parameters, plan)$target_sum, cells)
}

normalized_counts <- function(plan, counts) {
  normalized <- .Call(C_cells_normalize, plan, counts)
  attr(normalized, "report") <- NULL
  normalized@Dimnames <- list(counts$column_names, counts$row_names)
  normalized
}

cells_parts <- function(plan) {
  found <- .Call(C_cells_embedding, plan)
  statistics <- .Call(C_cells_statistics, plan)
  cells <- plan$row_names
  components <- component_names(length(found$model$ratios))
  dimnames(found$scores) <- list(cells, components)
  dimnames(found$model$loadings) <- list(plan$column_names[statistics$selected], components)
  dimnames(found$neighbors$indices) <- dimension_names(cells, NULL)
  dimnames(found$neighbors$distances) <- dimension_names(cells, NULL)
  found$graph@Dimnames <- list(cells, cells)
  list(
    size_factors = size_factors(plan, statistics, cells),
    genes = gene_table(statistics, plan$column_names),
    pca = pca_list(found$scores, found$model),
    neighbors = found$neighbors,
    graph = found$graph
  )
}

cells_result <- function(plan) {
  result <- cells_parts(plan)
  result$provenance <- with_step(NULL, plan, .Call(C_cells_parameters, plan), list(plan$report))
  structure(result, class = "linrail_cells", report = plan$report)
}

lr_cells_plan <- function(counts, ..., device = "auto") {
  given <- given_options(...)
  filled(cells_plan(given, device), run_cells, counts_operand(counts, given))
}

predict.linrail_cells_plan <- function(object, newdata, ...) {
  refuse_extras(...)
  counts <- counts_operand(newdata, NULL)
  require_same_columns(object, counts)
  scores <- .Call(C_cells_project, object, counts)
  dimnames(scores) <- list(counts$row_names, component_names(ncol(scores)))
  scores
}
