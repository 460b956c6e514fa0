test_on_devices("every class of matrix gives the dense answer", {
  general <- unsymmetric(25)
  symmetric <- laplacian(5)
  unit <- diagN2U(tril(general) / 8)
  matrices <- list(
    general, as(general, "RsparseMatrix"), as(general, "TsparseMatrix"), as.matrix(general),
    as(general, "denseMatrix"), symmetric, t(symmetric), as(symmetric, "RsparseMatrix"),
    as(symmetric, "TsparseMatrix"), pack(as(symmetric, "denseMatrix")), triu(general), unit,
    as(unit, "RsparseMatrix"), Diagonal(25), Diagonal(25, 1:25), triu(general) != 0,
    as(triu(general), "nMatrix"), as(sample(25), "pMatrix"), diag(1:25), diag(25) == 1
  )
  b <- random_matrix(25, 3)
  for (a in matrices) {
    expect_close(lr_solve(a, b, device = device), solve(as.matrix(a) + 0, b))
  }
})

test_on_devices("all four scalar types solve, plain and transposed", {
  for (precision in c("double", "single")) {
    for (complex in c(FALSE, TRUE)) {
      a <- random_matrix(12, 12, complex) + diag(10, 12)
      b <- random_matrix(12, 2, complex = TRUE)
      tolerance <- if (precision == "single") 1e-5 else 1e-12
      plan <- lr_factorize(a, precision = precision, device = device)
      expect_close(solve(plan, b), solve(a, b), tolerance)
      expect_close(solve(plan, Re(b), transpose = TRUE), solve(t(a), Re(b)), tolerance)
      expect_close(solve(plan, b, transpose = "conjugate"), solve(Conj(t(a)), b), tolerance)
      expect_identical(lr_report(plan)$precision, precision)
    }
  }
})

test_on_devices("a sparse complex matrix is made of its parts", {
  real <- laplacian(4)
  imaginary <- rsparsematrix(16, 16, 0.2)
  a <- as.matrix(real) + 1i * as.matrix(imaginary)
  plan <- lr_factorize(lr_complex(real, imaginary), device = device)
  expect_close(solve(plan, 1:16), solve(a, 1:16))
  found <- determinant(plan, logarithm = FALSE)
  expect_close(found$sign * found$modulus, prod(eigen(a)$values))
})

test_on_devices("a result keeps shape and names, and has its report", {
  a <- matrix(c(2, 0, 1, 3), 2, dimnames = list(c("r", "s"), c("u", "v")))
  x <- lr_solve(a, c(3, 3), device = device)
  expect_equal(c(x), c(u = 1, v = 1))
  expect_named(lr_solve(a, 1:2, transpose = TRUE, device = device), c("r", "s"))
  expect_identical(dimnames(lr_solve(a, a, device = device)), dimnames(solve(a, a)))
  expect_match(lr_report(x)$device, device)
  expect_true("solve" %in% lr_report(x)$stages$name)
  expect_output(print(x), "linrail report: ok")
})

test_on_devices("a plan takes new values and new patterns", {
  a <- unsymmetric(20)
  plan <- lr_analyze(a, device = device)
  expect_refused(solve(plan, 1:20))
  for (changed in list(a, 2 * a, t(a), as(a, "RsparseMatrix"))) {
    expect_close(solve(lr_update(plan, changed), 1:20), solve(as.matrix(changed), 1:20))
  }
  expect_equal(determinant(plan), determinant(as.matrix(a)))
  expect_error(lr_update(plan, 0 * a), class = "linrail_singular")
  expect_close(solve(lr_update(plan, a), 1:20), solve(as.matrix(a), 1:20))
  expect_refused(lr_update(plan, laplacian(3)), "20 x 20")
  expect_refused(lr_update(plan, diag(1i, 20)), "complex")
})

test_on_devices("options reach the library", {
  a <- laplacian(6)
  figures <- function(...) lr_report(lr_solve(a, 1:36, ..., device = device))$result
  expect_identical(figures(method = "lu")$method, "lu")
  expect_identical(figures(ordering = "nd")$ordering, "nd")
  expect_identical(figures(method = "ldl", pivoting = "delayed")$pivoting, "delayed")
  expect_identical(figures(factor_precision = "single")$factor_precision, "single")
  expect_identical(figures()$memory, "resident")
  expect_true(is.na(figures(check = FALSE)$backward_error))
  expect_true(is.na(figures(condition = FALSE)$condition_estimate))
  indefinite <- lr_factorize(diag(c(1, -2, -3)), inertia = TRUE, device = device)
  expect_equal(lr_report(indefinite)$result$inertia$negative, 2)
  given <- lr_factorize(a, permutation = 36:1, device = device)
  expect_identical(lr_permutation(given), 36:1)
})

test_that("factors that a GPU has no room for go to hybrid memory", {
  skip_if_not("cuda" %in% test_devices, "there is no GPU")
  a <- laplacian(150)
  b <- random_matrix(150^2, 1)
  predicted <- lr_report(lr_analyze(a, ordering = "nd", device = "cuda"))$result$predicted_bytes
  small <- lr_device("cuda", device_memory_limit = predicted - 1)
  x <- lr_solve(a, b, ordering = "nd", device = small)
  expect_close(a %*% x, b)
  figures <- lr_report(x)$result
  expect_identical(figures$memory, "hybrid")
  expect_gt(figures$predicted_host_bytes, 0)
  expect_true(figures$solve_route %in% c("host", "streamed"))
})

test_on_devices("statuses are classes of errors, and warnings come once", {
  expect_error(
    lr_solve(-laplacian(3), 1:9, method = "cholesky", device = device),
    class = "linrail_not_positive_definite"
  )
  expect_error(
    lr_solve(unsymmetric(30), sqrt(1:30), max_backward_error = 1e-30, device = device),
    class = "linrail_inaccurate"
  )
  expect_error(
    lr_factorize(laplacian(60), device = lr_device(device, memory_limit = 1e5)),
    class = "linrail_out_of_memory"
  )
  nearly <- matrix(c(1, 1, 1, 1 + 2e-15), 2)
  expect_warning(plan <- lr_factorize(nearly, device = device), class = "linrail_warning")
  expect_silent(solve(plan, c(2, 2)))
})

test_on_devices("triangular plans match substitution", {
  a <- unsymmetric(20)
  b <- random_matrix(20, 2)
  lower <- as.matrix(tril(a))
  plan <- lr_triangular(tril(a), device = device)
  expect_close(solve(plan, b), forwardsolve(lower, b))
  expect_close(solve(lr_update(plan, 2 * tril(a)), b, TRUE), backsolve(2 * t(lower), b))
  expect_close(lr_trisolve(a, b, triangle = "upper", device = device), backsolve(as.matrix(a), b))
  unit <- lower
  diag(unit) <- 1
  expect_close(lr_trisolve(lower, b, unit_diagonal = TRUE, device = device), solve(unit, b))
  expect_close(lr_trisolve(diagN2U(tril(a)), b, device = device), solve(unit, b))
  expect_close(
    lr_trisolve(1i * lower, b, "conjugate", precision = "single", device = device),
    solve(-1i * t(lower), b), 1e-5
  )
  expect_refused(lr_trisolve(a, b, device = device))
})
