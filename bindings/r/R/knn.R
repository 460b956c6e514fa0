# Nearest neighbors and their graph.

fit_knn <- function(plan, x) {
  .Call(C_knn_fit, plan, x)
  remember_shape(plan, x)
}

lr_knn_plan <- function(x, metric = "euclidean", screening = TRUE, expected_queries = NULL,
                        device = "auto") {
  options <- list(
    metric = as_code(metric, c("euclidean", "cosine")),
    skip_screening = !as_flag(screening),
    expected_queries = as_count(expected_queries)
  )
  x <- rows_operand(x, "x")
  filled(new_plan("knn_plan", options, device), fit_knn, x)
}

predict.linrail_knn_plan <- function(object, newdata = NULL, k = 15, ...) {
  refuse_extras(...)
  queries <- if (!is.null(newdata)) rows_operand(newdata, "newdata")
  require_same_columns(object, queries)
  most <- object$shape[1] - is.null(queries)
  # Checked here too, since the results are allocated before the library sees k.
  if (as_count(k) > most) {
    refuse("`k` is ", k, ", but there can be at most ", most, " neighbors")
  }
  rows <- or_else(queries$dim, object$shape)[1]
  found <- .Call(C_knn_search, object, queries, c(rows, as_count(k)))
  names <- dimension_names(if (is.null(queries)) object$row_names else queries$row_names, NULL)
  dimnames(found$indices) <- names
  dimnames(found$distances) <- names
  found
}

lr_knn <- function(x, k = 15, queries = NULL, ...) {
  count <- if (!is.null(queries)) max(1, NROW(queries))
  using(lr_knn_plan(x, ..., expected_queries = count), predict, queries, k)
}

is_neighbor_list <- function(x) {
  is.list(x) && is.matrix(x$indices) && is.integer(x$indices) && is.double(x$distances) &&
    identical(dim(x$indices), dim(x$distances))
}

lr_graph <- function(neighbors, device = "auto") {
  if (!is_neighbor_list(neighbors)) {
    refuse("`neighbors` must hold integer `indices` and their `distances`, as from lr_knn()")
  }
  plan <- new_plan("graph", NULL, device)
  on.exit(close(plan))
  graph <- .Call(C_connect_neighbors, plan, neighbors$indices, neighbors$distances)
  graph@Dimnames <- rep(list(rownames(neighbors$indices)), 2)
  graph
}
