skip_if_not_installed("SingleCellExperiment")
suppressPackageStartupMessages(library(SingleCellExperiment))

counts <- example_counts()
rownames(counts)[2] <- rownames(counts)[1]
experiment <- SingleCellExperiment(list(counts = counts), metadata = list(mine = 1))

test_on_devices("an experiment gets every result, at once or by steps", {
  expected <- step_by_step(counts, genes = 30, k = 5, device = device)
  for (run in list(lr_cells, step_by_step)) {
    result <- run(experiment, genes = 30, k = 5, device = device)
    expect_identical(assay(result, "counts"), counts)
    expect_equal(assay(result, "linrail_logcounts"), expected$normalized)
    expect_equal(result$linrail_size_factor, unname(expected$size_factors))
    expect_equal(unname(as.list(rowData(result))), unname(as.list(expected$genes[-1])))
    expect_equal(reducedDim(result, "LINRAIL_PCA"), expected$pca$scores)
    edges <- as.data.frame(colPair(result, "LINRAIL_KNN"))
    expect_identical(nrow(edges), 600L)
    expect_identical(edges$to, expected$neighbors$indices[cbind(edges$from, edges$rank)])
    expect_equal(edges$distance, expected$neighbors$distances[cbind(edges$from, edges$rank)])
    expect_close(colPair(result, "LINRAIL_GRAPH", asSparse = TRUE), expected$graph, 1e-6)
    expect_named(metadata(result), c("mine", "linrail"))
    expect_identical(lr_provenance(result)$parameters$k, 5)
  }
  expect_identical(assayNames(experiment), "counts")
})

test_that("an experiment's results are replaced only on request", {
  result <- lr_cells(experiment)
  expect_refused(lr_cells(result), "linrail_logcounts.*linrail_hvg.*LINRAIL_PCA.*LINRAIL_KNN")
  again <- lr_cells(result, log = FALSE, components = 3, overwrite = TRUE)
  expect_identical(assayNames(again), c("counts", "linrail_normalized"))
  expect_identical(ncol(reducedDim(again)), 3L)
  metadata(experiment)$linrail <- "mine"
  expect_refused(lr_normalize(experiment), "linrail")
  expect_refused(lr_cells(result, assay = "absent", overwrite = TRUE), "absent")
})

test_that("delayed counts are loaded only on request", {
  assay(experiment, "delayed") <- DelayedArray::DelayedArray(counts)
  expect_refused(lr_normalize(experiment, assay = "delayed"), "realize")
  result <- lr_normalize(experiment, assay = "delayed", realize = TRUE)
  expect_equal(assay(result, "linrail_logcounts"), lr_normalize(counts)$normalized)
})

test_that("an experiment's steps stay with one assay of counts", {
  assay(experiment, "other") <- counts^2
  normalized <- lr_normalize(experiment)
  expect_refused(lr_variable_genes(normalized, assay = "other"), "for: assay")
  expect_identical(lr_provenance(lr_variable_genes(normalized, assay = "counts"))$assay, "counts")
  other <- lr_variable_genes(lr_normalize(normalized, assay = "other", overwrite = TRUE))
  expect_equal(rowData(other)$linrail_score, lr_variable_genes(counts^2)$genes$score)
})

test_that("a graph's name, and an experiment of another class, are refused", {
  expect_refused(lr_cells(experiment, graph = "mine"), "Seurat")
  expect_refused(lr_cells(counts, graph = "mine"), "Seurat")
  expect_refused(lr_cells(SummarizedExperiment(list(counts = counts))), "SingleCellExperiment")
})
