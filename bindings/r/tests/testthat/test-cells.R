counts <- example_counts()

test_on_devices("the cudacell recipe matches its definition", {
  result <- lr_cells(counts, recipe = "cudacell", genes = 30, components = 6, device = device)
  totals <- Matrix::colSums(counts)
  y <- log1p(t(as.matrix(counts)) / totals * 1e4)
  scores <- apply(y, 2, var) / colMeans(y)
  ranks <- unname(rank(-scores, ties.method = "first"))
  expected <- reference_pca(y[, ranks <= 30], 6, scale = TRUE)
  expect_equal(result$size_factors, totals / 1e4)
  expect_close(result$genes$score, scores)
  expect_identical(result$genes$gene, rownames(counts))
  expect_identical(result$genes$hvg_rank, ranks)
  expect_identical(rownames(result$pca$loadings), rownames(counts)[ranks <= 30])
  expect_close(result$pca$scores, expected$scores, 1e-8)
  expect_identical(
    unname(result$neighbors$indices), brute_neighbors(own_distances(expected$scores), 15)$indices
  )
  expect_close(result$graph, lr_graph(result$neighbors, device))
  expect_identical(dimnames(result$graph), list(colnames(counts), colnames(counts)))
  expect_close(lr_normalize(result, device = device)$normalized, t(y))
  expect_equal(lr_report(result)$result$cells, 120)
})

test_on_devices("the steps add up to the workflow", {
  for (recipe in c("seurat", "scanpy", "cudacell")) {
    whole <- lr_cells(counts, recipe = recipe, genes = 40, target_sum = 500, device = device)
    steps <- step_by_step(counts, recipe = recipe, genes = 40, target_sum = 500, device = device)
    for (part in c("size_factors", "genes", "pca", "neighbors", "graph")) {
      expect_equal(steps[[part]], whole[[part]], tolerance = 1e-6)
    }
    parameters <- lr_provenance(whole)$parameters
    expect_equal(lr_provenance(steps)$parameters[names(parameters)], parameters)
    expect_identical(lr_provenance(steps)$stages$stage, lr_provenance(whole)$stages$stage)
  }
  expect_refused(lr_cell_pca(steps), "overwrite")
  expect_refused(lr_cell_pca(counts), "lr_normalize")
})

test_on_devices("dense counts, other features and new cells are taken", {
  expected <- lr_cells(counts[-(1:2), ], components = 5, device = device)$pca$scores
  dense <- as.matrix(counts)
  storage.mode(dense) <- "integer"
  expect_warning(
    plan <- lr_cells_plan(dense, components = 5, is_gene = 1:80 > 2, device = device),
    "not genes"
  )
  expect_close(lr_result(plan)$pca$scores, expected, 1e-8)
  expect_identical(lr_result(plan)$genes$hvg_rank[1:2], c(NA_integer_, NA_integer_))
  expect_close(predict(plan, counts[, 4:9]), expected[4:9, ], 1e-8)
  dense[5, 7] <- -1L
  expect_refused(suppressWarnings(lr_update(plan, dense)), "cell114")
  expect_refused(lr_result(plan), "no results")
})

test_on_devices("results of several megabytes are whole", {
  set.seed(1)
  many <- matrix(rpois(60 * 4000, 3), 60)
  two_threads <- lr_device(device, threads = 2)
  result <- lr_cells(many, recipe = "cudacell", components = 50, device = two_threads)
  expected <- reference_pca(log1p(t(many) / colSums(many) * 1e4), 50, scale = TRUE)
  expect_close(result$pca$scores, expected$scores, 1e-6)
  expect_close(result$neighbors$distances, lr_knn(result$pca$scores, device = device)$distances)
  expect_close(result$graph@x, lr_graph(result$neighbors, device)@x)
})

test_on_devices("provenance names each stage's device", {
  provenance <- lr_provenance(lr_cells(counts, k = 4, device = device))
  expect_identical(provenance$stages$stage, c("normalize", "genes", "pca", "knn", "graph"))
  expect_identical(unique(provenance$stages$requested_device), device)
  expect_identical(provenance$compute, device)
  expect_identical(provenance$options, list(k = 4))
})

test_that("wrong options are refused", {
  expect_refused(lr_cells(counts, gene = 10), "named")
  expect_refused(lr_cells(counts, 10), "named")
  expect_refused(lr_cells(counts, k = 120))
  expect_refused(lr_cells(counts, is_gene = TRUE), "80 features")
  expect_refused(lr_cells(counts, assay = "RNA"), "no assays")
  expect_refused(lr_provenance(counts))
})

test_that("a step refuses to contradict an earlier one", {
  normalized <- lr_normalize(counts, device = "cpu")
  expect_refused(lr_variable_genes(normalized, log = FALSE), "for: log")
  expect_refused(lr_variable_genes(normalized, is_gene = seq_len(nrow(counts)) > 1), "for: is_gene")
  selected <- lr_variable_genes(normalized, genes = 30, log = TRUE, device = "cpu")
  expect_refused(lr_cell_pca(selected, genes = 10), "for: genes")
  reduced <- lr_cell_pca(selected, genes = 30L, components = 4, device = "cpu")
  expect_refused(lr_cell_neighbors(reduced, components = 2), "for: components")
  again <- lr_cell_pca(reduced, components = 2, overwrite = TRUE, device = "cpu")
  expect_identical(ncol(again$pca$scores), 2L)
})
