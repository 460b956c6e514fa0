# The record of how stored results were made.

provenance_schema <- "linrail-provenance/1"
workflow_stages <- c("normalize", "genes", "pca", "knn", "graph")

is_provenance <- function(x) {
  is.list(x) && identical(x[["schema"]], provenance_schema)
}

stage_columns <- function(report, stages, requested) {
  rows <- which(report$stages$name %in% stages)
  device <- report$stages$device[rows]
  fallback <- isTRUE(startsWith(report$device_reason, "CUDA is unavailable"))
  list(
    stage = report$stages$name[rows],
    requested_device = rep(requested, length(rows)),
    device = device,
    backend = sub(":.*", "", device),
    reason = rep(report$device_reason, length(rows)),
    fallback = rep(fallback, length(rows)),
    output_device = rep("cpu", length(rows)),
    seconds = report$stages$seconds[rows]
  )
}

# A stage that has run again keeps its latest row.
merged_stages <- function(tables) {
  columns <- do.call(Map, c(list(f = c), tables))
  latest <- which(!duplicated(columns$stage, fromLast = TRUE))
  rows <- latest[order(match(columns$stage[latest], workflow_stages))]
  list2DF(lapply(columns, `[`, rows))
}

# `earlier`, with the reports of a step that `plan` has the options of.
with_step <- function(earlier, plan, parameters, reports, stages = workflow_stages) {
  tables <- lapply(reports, stage_columns, stages, plan$device$kind)
  table <- merged_stages(c(if (!is.null(earlier)) list(earlier$stages), tables))
  backends <- unique(table$backend)
  kept <- as.list(earlier$reports)
  for (step in seq_along(reports)) {
    kept[tables[[step]]$stage] <- reports[step]
  }
  list(
    schema = provenance_schema,
    version = unname(getNamespaceVersion("linrail")),
    options = plan$given,
    parameters = utils::modifyList(as.list(earlier$parameters), parameters),
    stages = table,
    compute = if (length(backends) == 1) backends else "hybrid",
    reports = kept
  )
}

lr_provenance <- function(x) {
  provenance <- adapter_of(x)$provenance(x)
  if (!is_provenance(provenance)) {
    refuse("`x` holds no results of Linrail's")
  }
  provenance
}
