# What all plans share. A plan is an environment, whose variables src/ reads too.

plan_kinds <- c(
  "direct", "triangular", "krylov", "qr_plan", "pca_plan", "knn_plan", "cells_plan", "graph"
)

new_plan <- function(kind, options, device, scalar = 0L, ...) {
  fields <- list(kind = kind, options = options, scalar = scalar, device = as_device(device), ...)
  plan <- list2env(fields, parent = emptyenv())
  class(plan) <- c(paste0("linrail_", kind), "linrail_plan")
  .Call(C_create_plan, plan, as_code(kind, plan_kinds))
  plan
}

# R's collector cannot see the library's memory, so a plan that is not returned is closed at once.
filled <- function(plan, fill, ...) {
  force(plan)
  on.exit(close(plan))
  fill(plan, ...)
  on.exit()
  plan
}

using <- function(plan, use, ...) {
  force(plan)
  on.exit(close(plan))
  use(plan, ...)
}

require_plan <- function(plan, kinds) {
  if (!inherits(plan, paste0("linrail_", kinds))) {
    refuse("`plan` must be of class ", paste0("linrail_", kinds, collapse = " or "))
  }
}

lr_update <- function(plan, x) {
  require_plan(plan, "plan")
  plan$warned <- NULL
  switch(plan$kind,
    qr_plan = factor_qr(plan, dense_operand(x, "x")),
    pca_plan = fit_pca(plan, rows_operand(x, "x")),
    knn_plan = fit_knn(plan, rows_operand(x, "x")),
    cells_plan = run_cells(plan, counts_operand(x, plan$given)),
    update_solver(plan, sparse_operand(x, "x"))
  )
  invisible(plan)
}

lr_result <- function(plan) {
  require_plan(plan, c("qr_plan", "pca_plan", "cells_plan"))
  switch(plan$kind,
    qr_plan = qr_result(plan),
    pca_plan = pca_result(plan),
    cells_plan = cells_result(plan)
  )
}

close.linrail_plan <- function(con, ...) {
  invisible(.Call(C_close_handle, con))
}

dim.linrail_plan <- function(x) {
  x$shape
}

print.linrail_plan <- function(x, ...) {
  shape <- paste(x$shape, collapse = " x ")
  cat("<", class(x)[1], ": ", shape, " on ", x$report$device, closed_note(x), ">\n", sep = "")
  invisible(x)
}
