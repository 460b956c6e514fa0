library(Matrix)

# Tests run below the namespace, where base R's versions would hide these.
t <- Matrix::t
solve <- Matrix::solve

found_devices <- sub(":.*", "", lr_devices()$name)
if (Sys.getenv("LINRAIL_REQUIRE_CUDA") == "1" && !"cuda" %in% found_devices) {
  stop("LINRAIL_REQUIRE_CUDA is set, and there is no usable GPU")
}
chosen_device <- Sys.getenv("LINRAIL_TEST_DEVICE")
test_devices <- if (nzchar(chosen_device)) chosen_device else found_devices

# The body sees `device`.
test_on_devices <- function(name, body) {
  for (device in test_devices) {
    test <- bquote(test_that(.(paste(name, "on", device)), .(substitute(body))))
    eval(test, list(device = device), parent.frame())
  }
}

# Relative to the largest expected value; NaN fails.
expect_close <- function(actual, expected, tolerance = 1e-10) {
  actual <- as.matrix(actual)
  expected <- as.matrix(expected)
  testthat::expect_identical(dim(actual), dim(expected))
  testthat::expect_true(max(Mod(actual - expected)) <= tolerance * max(Mod(expected)))
}

expect_refused <- function(code, pattern = NULL) {
  testthat::expect_error(code, pattern, class = "linrail_invalid_input")
}

random_matrix <- function(rows, columns, complex = FALSE) {
  values <- stats::rnorm(rows * columns)
  matrix(if (complex) values + 1i * stats::rnorm(rows * columns) else values, rows, columns)
}

laplacian <- function(side) {
  line <- Matrix::bandSparse(side, k = 0:1, diagonals = list(rep(2, side), rep(-1, side)))
  line <- Matrix::forceSymmetric(line)
  identity <- Matrix::Diagonal(side)
  Matrix::forceSymmetric(Matrix::kronecker(line, identity) + Matrix::kronecker(identity, line))
}

unsymmetric <- function(rows) {
  Matrix::rsparsematrix(rows, rows, 0.15) + Matrix::Diagonal(rows, 8)
}

# Genes by cells, of three cell types.
example_counts <- function(genes = 80, cells = 120) {
  set.seed(8)
  rates <- matrix(stats::rlnorm(genes * 3), genes)[, rep_len(1:3, cells)]
  counts <- Matrix::Matrix(stats::rpois(length(rates), rates), genes, sparse = TRUE)
  dimnames(counts) <- list(paste0("gene", rev(seq_len(genes))), paste0("cell", rev(seq_len(cells))))
  counts
}

brute_neighbors <- function(distances, k) {
  list(
    indices = unname(t(apply(distances, 1, order))[, seq_len(k)]),
    distances = unname(t(apply(distances, 1, sort))[, seq_len(k)])
  )
}

own_distances <- function(points) {
  as.matrix(stats::dist(points)) + diag(Inf, nrow(points))
}

# prcomp(), with each loading vector's largest entry positive.
reference_pca <- function(x, components, scale = FALSE) {
  pca <- stats::prcomp(as.matrix(x), rank. = components, scale. = scale)
  signs <- diag(apply(pca$rotation, 2, function(v) sign(v[which.max(abs(v))])))
  list(scores = pca$x %*% signs, loadings = pca$rotation %*% signs, sdev = pca$sdev[1:components])
}

step_by_step <- function(x, ..., device) {
  x |>
    linrail::lr_normalize(..., device = device) |>
    linrail::lr_variable_genes(device = device) |>
    linrail::lr_cell_pca(device = device) |>
    linrail::lr_cell_neighbors(device = device)
}

set.seed(1)
