a <- laplacian(8)
expected <- solve(as.matrix(a), 1:64)

output_of <- function(script) {
  system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(script)), stdout = TRUE)
}

test_that("bad input is refused", {
  for (bad in list("a", list(1), NULL, factor(1:4), matrix("a", 2, 2), array(1, c(2, 2, 2)))) {
    for (call in list(lr_factorize, lr_qr, lr_pca, lr_knn, lr_cells, lr_graph, lr_result)) {
      expect_refused(call(bad))
    }
    expect_refused(lr_solve(a, bad))
  }
  expect_refused(lr_solve(a, 1:3))
  expect_refused(lr_solve(a, c(NA, 2:64)))
  expect_refused(lr_solve(a[, -1], 1:64))
  expect_refused(lr_solve(a, 1:64, method = "qr"), "`method` must be one of")
  expect_refused(lr_solve(a, 1:64, permutation = rep(1, 64)), "`permutation`")
  expect_refused(lr_device(threads = 1.5), "`threads`")
  expect_refused(solve(lr_factorize(a), 1:64, transposed = TRUE), "transposed")
  expect_refused(lr_pca(diag(1i, 3)), "real")
})

test_that("damaged matrices are refused", {
  damage <- list(x = 1, i = 0L, p = 0:3, p = rev(a@p), i = a@i + 100L, Dim = c(99L, 99L))
  for (place in seq_along(damage)) {
    damaged <- as(a, "generalMatrix")
    slot(damaged, names(damage)[place], check = FALSE) <- damage[[place]]
    expect_refused(lr_solve(damaged, 1:64))
    expect_refused(lr_cells(damaged))
  }
})

test_on_devices("inputs are neither changed nor copied", {
  counts <- example_counts()
  dense <- random_matrix(64, 3)
  before <- serialize(list(counts, dense), NULL)
  skip_if_not(capabilities("profmem"))
  expect_identical(tracemem(counts_operand(counts, NULL)$values), tracemem(counts@x))
  expect_identical(tracemem(counts_operand(counts, NULL)$indices), tracemem(counts@i))
  tracemem(dense)
  expect_silent({
    lr_cells(counts, device = device)
    lr_qr(dense, device = device)
    lr_iterate(a, dense, x0 = dense, device = device)
    lr_solve(a, dense, device = device)
  })
  untracemem(dense)
  expect_identical(serialize(list(counts, dense), NULL), before)
})

test_that("closed and restored plans give errors", {
  plans <- list(
    lr_factorize(a), lr_triangular(tril(a)), lr_krylov(a), lr_qr_plan(a), lr_pca_plan(a),
    lr_knn_plan(a), lr_cells_plan(abs(a), recipe = "cudacell")
  )
  file <- tempfile()
  saveRDS(plans, file)
  lapply(c(plans, plans), close)
  for (plan in c(plans, readRDS(file))) {
    expect_refused(lr_update(plan, abs(a)), "closed, or was restored")
    expect_output(print(plan), "64 x 64.*closed")
  }
  expect_refused(lr_solve(a, 1:64, device = readRDS(file)[[1]]$device), "restored")
})

test_on_devices("plans outlive their device, and are collected during calls", {
  shared <- lr_device(device, threads = 1)
  plan <- lr_factorize(a, device = shared)
  other <- lr_factorize(a, device = shared)
  iterative <- lr_krylov(a, "cg", device = shared, preconditioner = function(r) {
    other <<- NULL
    gc(full = FALSE)
    solve(plan, r)
  })
  close(shared)
  expect_close(solve(iterative, 1:64), expected)
})

test_on_devices("an interrupt stops a call, and the plan goes on", {
  interrupts <- 0
  interrupt_once <- function(stage, fraction) {
    if (interrupts > 0) {
      interrupts <<- 0
      tools::pskill(Sys.getpid(), tools::SIGINT)
    }
  }
  large <- laplacian(60)
  plan <- lr_analyze(large, device = lr_device(device, progress = interrupt_once))
  interrupts <- 1
  expect_identical(tryCatch(lr_update(plan, large), interrupt = function(e) "stopped"), "stopped")
  expect_refused(solve(plan, 1:3600))
  expect_close(large %*% solve(lr_update(plan, large), 1:3600), 1:3600)
})

test_on_devices("a forked worker uses its parent's plan, or is told why not", {
  plan <- lr_factorize(a, device = device)
  points <- cumsum(seq(1, 2, length.out = 5000))
  nearest <- lr_knn(points, 1, device = "cpu")$indices
  work <- function(task) {
    x <- tryCatch(solve(plan, 1:64), linrail_error = conditionMessage)
    close(plan)
    list(x = x, nearest = lr_knn(points, 1, device = "cpu")$indices)
  }
  for (result in parallel::mclapply(1:2, work, mc.cores = 2)) {
    if (device == "cpu") expect_close(result$x, expected) else expect_match(result$x, "fork")
    expect_identical(result$nearest, nearest)
  }
  expect_close(solve(plan, 1:64), expected)
})

test_that("finalizers run safely after the package is unloaded", {
  script <- paste(
    "plan <- linrail::lr_factorize(diag(2)); path <- find.package('linrail');",
    "unloadNamespace('linrail'); library.dynam.unload('linrail', path);",
    "rm(plan); invisible(gc()); cat('alive')"
  )
  expect_identical(output_of(script), "alive")
})

test_that("Matrix is loaded when a result or a restored input needs it", {
  script <- "cat(class(linrail::lr_graph(linrail::lr_knn(1:3, 1))))"
  expect_identical(output_of(script), "dgCMatrix")
  file <- tempfile()
  saveRDS(as(laplacian(2), "TsparseMatrix"), file)
  script <- sprintf("cat(linrail::lr_solve(readRDS('%s'), rep(2, 4)))", file)
  expect_identical(output_of(script), "1 1 1 1")
})

test_that("devices are listed with their peak rates", {
  devices <- lr_devices()
  expect_true(all(devices$double_flops > 0 & devices$single_flops >= devices$double_flops))
})

test_that("a missing GPU is an error before any work", {
  skip_if("cuda" %in% found_devices, "there is a GPU")
  expect_error(lr_cells("never read", device = "cuda"), class = "linrail_device_unavailable")
})
