test_on_devices("PCA matches prcomp for each storage and method", {
  x <- rsparsematrix(60, 12, 0.4)
  expected <- reference_pca(x, 4, scale = TRUE)
  for (stored in list(x, as(x, "RsparseMatrix"), as.matrix(x), as.data.frame(as.matrix(x)))) {
    pca <- lr_pca(stored, components = 4, scale = TRUE, device = device)
    for (part in names(expected)) {
      expect_close(pca[[part]], expected[[part]], 1e-8)
    }
  }
  for (method in c("dense-gram", "sparse-gram", "operator")) {
    pca <- lr_pca(x, components = 4, method = method, device = device)
    expect_close(pca$scores, reference_pca(x, 4)$scores, 1e-8)
    expect_identical(lr_report(pca)$result$method, method)
  }
})

test_on_devices("a PCA plan clips, projects and fits again", {
  x <- as.matrix(USArrests)
  plan <- lr_pca_plan(x, components = 2, clip = 1, device = device)
  pca <- lr_result(plan)
  expect_close(pca$ceiling, colMeans(x) + apply(x, 2, sd))
  expect_identical(dimnames(pca$scores), list(rownames(x), c("PC1", "PC2")))
  expect_close(predict(plan, x[3:5, ]), pca$scores[3:5, ])
  expect_refused(predict(plan, x[, 4:1]), "same order")
  expect_identical(rownames(lr_result(lr_update(plan, x[, 1:3]))$loadings), colnames(x)[1:3])
})

test_on_devices("neighbors match brute force", {
  x <- random_matrix(70, 5)
  expected <- brute_neighbors(own_distances(x), 6)
  for (stored in list(x, as(x, "CsparseMatrix"))) {
    found <- lr_knn(stored, 6, device = device)
    expect_identical(found$indices, expected$indices)
    expect_close(found$distances, expected$distances)
  }
  query <- random_matrix(9, 5)
  unit <- function(rows) rows / sqrt(rowSums(rows^2))
  plan <- lr_knn_plan(x[1:8, ], "cosine", screening = FALSE, device = device)
  found <- predict(lr_update(plan, x), query, k = 3)
  expected <- brute_neighbors(1 - tcrossprod(unit(query), unit(x)), 3)
  expect_identical(found$indices, expected$indices)
  expect_close(found$distances, expected$distances)
  expect_identical(lr_knn(x, 1, queries = x[7:8, ], device = device)$indices[, 1], 7:8)
  expect_refused(predict(plan, k = 70), "at most 69")
})

test_on_devices("the graph has UMAP's weights", {
  found <- lr_knn(random_matrix(40, 3), 7, device = device)
  directed <- matrix(0, 40, 40)
  for (row in 1:40) {
    gaps <- found$distances[row, ] - found$distances[row, 1]
    width <- uniroot(function(s) sum(exp(-gaps / s)) - 3, c(1e-6, 100), tol = 1e-12)$root
    directed[row, found$indices[row, ]] <- exp(-gaps / width)
  }
  graph <- lr_graph(found, device)
  expect_true(validObject(graph))
  expect_close(graph, directed + t(directed) - directed * t(directed), 1e-4)
  found$indices[1] <- NA
  expect_refused(lr_graph(found, device))
})

test_on_devices("results that several threads copy are whole", {
  line <- cumsum(seq(1, 2, length.out = 6000))
  found <- lr_knn(line, 14, device = device)
  expect_identical(found$indices[, 1], c(2L, 1:5999))
  expect_close(found$distances, abs(matrix(line[found$indices], 6000) - line))
  graph <- lr_graph(found, device)
  expect_true(validObject(graph) && Matrix::isSymmetric(graph))
  expect_close(graph[cbind(1:6000, found$indices[, 1])], rep(1, 6000))
})
