skip_if_not_installed("SeuratObject")

counts <- example_counts()
is_version_5 <- packageVersion("SeuratObject") >= "5"
objects <- list(SeuratObject::CreateSeuratObject(counts))
if (is_version_5) {
  objects[[2]] <- SeuratObject::CreateSeuratObject(SeuratObject::CreateAssayObject(counts))
}

expect_seurat_results <- function(result, expected) {
  assay <- result[["LINRAIL"]]
  by_rank <- expected$genes$gene[order(expected$genes$hvg_rank)]
  testthat::expect_equal(linrail:::layer_of(assay, "data"), expected$normalized)
  testthat::expect_identical(SeuratObject::VariableFeatures(assay), by_rank[1:30])
  testthat::expect_equal(assay[[]]$linrail_score, expected$genes$score)
  testthat::expect_equal(result$linrail_size_factor, expected$size_factors)
  pca <- result[["linrail_pca"]]
  testthat::expect_equal(unname(SeuratObject::Embeddings(pca)), unname(expected$pca$scores))
  testthat::expect_equal(SeuratObject::Loadings(pca)[, "LINRAILPC_2"], expected$pca$loadings[, 2])
  testthat::expect_equal(SeuratObject::Stdev(pca), expected$pca$sdev)
  neighbors <- result[["linrail_knn"]]
  testthat::expect_equal(SeuratObject::Indices(neighbors), expected$neighbors$indices)
  testthat::expect_equal(SeuratObject::Distances(neighbors), expected$neighbors$distances)
  testthat::expect_s4_class(result[["RNA_snn"]], "Graph")
  testthat::expect_equal(as(result[["RNA_snn"]], "dgCMatrix"), expected$graph, tolerance = 1e-6)
}

test_on_devices("a Seurat object gets every result, at once or by steps", {
  expected <- step_by_step(counts, genes = 30, k = 5, device = device)
  for (object in objects) {
    for (run in list(lr_cells, step_by_step)) {
      expect_silent(result <- run(object, genes = 30, k = 5, device = device))
      expect_seurat_results(result, expected)
      expect_identical(result[["RNA"]], object[["RNA"]])
      expect_identical(class(result[["LINRAIL"]]), class(object[["RNA"]]))
      expect_identical(SeuratObject::DefaultAssay(result), "RNA")
      expect_identical(setdiff(names(result[[]]), names(object[[]])), "linrail_size_factor")
      expect_identical(SeuratObject::Tool(result, "linrail"), lr_provenance(result))
    }
    expect_identical(names(object), "RNA")
  }
})

test_that("a Seurat object's results are replaced only on request", {
  for (object in objects) {
    result <- lr_cells(object, genes = 50, components = 8)
    expect_refused(lr_cells(result), "LINRAIL.*linrail_pca.*linrail_knn.*RNA_snn")
    expect_silent(again <- lr_cells(result, genes = 30, k = 5, overwrite = TRUE))
    expect_seurat_results(again, step_by_step(counts, genes = 30, k = 5, device = "auto"))
    kept <- lr_normalize(again, overwrite = TRUE)
    expect_length(SeuratObject::VariableFeatures(kept[["LINRAIL"]]), 30)
    object[["RNA_snn"]] <- result[["RNA_snn"]]
    expect_refused(lr_cells(object), "RNA_snn")
    expect_true("mine" %in% names(lr_cells(object, graph = "mine")))
    expect_refused(lr_variable_genes(object), "lr_normalize")
  }
})

test_that("a graph keeps its name between steps, and takes no other kind's", {
  for (object in objects) {
    result <- lr_cells(object, k = 10, graph = "mine")
    result[["RNA_snn"]] <- result[["mine"]]
    again <- lr_cell_neighbors(lr_cell_pca(result, overwrite = TRUE), k = 3, overwrite = TRUE)
    expect_identical(again[["RNA_snn"]], result[["RNA_snn"]])
    expect_lt(length(again[["mine"]]@x), length(result[["mine"]]@x))
    for (name in c("RNA", "nCount_RNA", "linrail_knn")) {
      expect_refused(lr_cells(object, graph = name, overwrite = TRUE), "no graph")
    }
  }
})

test_that("a Seurat object's steps stay with one assay of counts", {
  for (object in objects) {
    object[["other"]] <- SeuratObject::CreateAssayObject(counts[1:40, ])
    normalized <- lr_normalize(object)
    expect_refused(lr_variable_genes(normalized, assay = "other"), "for: assay")
    SeuratObject::DefaultAssay(normalized) <- "LINRAIL"
    expect_refused(lr_cells(normalized, overwrite = TRUE), "assay of counts")
    expect_identical(lr_provenance(lr_variable_genes(normalized))$assay, "RNA")
  }
})

test_that("split layers are refused", {
  skip_if_not(is_version_5, "needs SeuratObject 5")
  object <- objects[[1]]
  object[["RNA"]] <- split(object[["RNA"]], rep(c("a", "b"), 60))
  expect_refused(lr_cells(object), "JoinLayers")
})
