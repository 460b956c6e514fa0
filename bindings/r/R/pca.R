# Principal components.

pca_plan <- function(components = NULL, scale = FALSE, clip = NULL, method = "auto",
                     tolerance = NULL, device = "auto") {
  options <- list(
    components = as_count(components),
    scale = as_flag(scale),
    clip = as_positive(clip),
    method = as_code(method, c("auto", "dense-gram", "sparse-gram", "operator")),
    tolerance = as_positive(tolerance)
  )
  new_plan("pca_plan", options, device)
}

remember_shape <- function(plan, x) {
  plan$shape <- x$dim
  plan$row_names <- x$row_names
  plan$column_names <- x$column_names
}

# Columns go by position, so names that differ are a mistake.
require_same_columns <- function(plan, x) {
  both_named <- !is.null(x$column_names) && !is.null(plan$column_names)
  if (both_named && !identical(x$column_names, plan$column_names)) {
    refuse("`newdata` must have the plan's variables, in the same order")
  }
}

fit_pca <- function(plan, x) {
  .Call(C_pca_fit, plan, x)
  remember_shape(plan, x)
}

component_names <- function(count) {
  paste0("PC", seq_len(count))
}

# The caller names both matrices, while they can still be changed in place.
pca_list <- function(scores, model) {
  variables <- rownames(model$loadings)
  list(
    scores = scores,
    loadings = model$loadings,
    sdev = sqrt(model$variances),
    ratios = model$ratios,
    center = stats::setNames(model$centers, variables),
    scale = stats::setNames(model$scales, variables),
    ceiling = stats::setNames(model$ceilings, variables)
  )
}

pca_result <- function(plan) {
  found <- .Call(C_pca_result, plan)
  dimnames(found$scores) <- list(plan$row_names, component_names(length(found$model$ratios)))
  dimnames(found$model$loadings) <- list(plan$column_names, dimnames(found$scores)[[2]])
  structure(pca_list(found$scores, found$model), report = plan$report)
}

lr_pca_plan <- function(x, ...) {
  x <- rows_operand(x, "x")
  filled(pca_plan(...), fit_pca, x)
}

lr_pca <- function(x, ...) {
  using(lr_pca_plan(x, ...), pca_result)
}

predict.linrail_pca_plan <- function(object, newdata, ...) {
  refuse_extras(...)
  x <- rows_operand(newdata, "newdata")
  require_same_columns(object, x)
  scores <- .Call(C_pca_project, object, x)
  dimnames(scores) <- list(x$row_names, component_names(ncol(scores)))
  scores
}
