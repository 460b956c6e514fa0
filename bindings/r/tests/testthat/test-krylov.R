test_on_devices("each method and preconditioner converges", {
  a <- laplacian(10)
  b <- random_matrix(100, 2)
  expected <- solve(as.matrix(a), b)
  for (method in c("cg", "minres", "gmres", "bicgstab")) {
    x <- lr_iterate(a, b, method = method, rtol = 1e-12, device = device)
    expect_close(x, expected, 1e-9)
    expect_identical(lr_report(x)$result$method, method)
  }
  for (name in setdiff(preconditioners, "auto")) {
    x <- lr_iterate(a, b, method = "gmres", preconditioner = name, device = device)
    expect_close(x, expected, 1e-6)
    expect_identical(lr_report(x)$result$preconditioner, name)
  }
})

test_on_devices("the default method goes by the matrix", {
  method_for <- function(a) lr_report(lr_iterate(a, 1:25, device = device))$result$method
  expect_identical(method_for(laplacian(5)), "cg")
  expect_identical(method_for(unsymmetric(25)), "gmres")
})

test_on_devices("a plan takes guesses, new values and complex numbers", {
  a <- laplacian(6)
  b <- random_matrix(36, 1, complex = TRUE)
  expected <- solve(as.matrix(a), b)
  plan <- lr_krylov(a, preconditioner = "jacobi", device = device)
  expect_close(solve(plan, b), expected, 1e-6)
  expect_gt(length(lr_report(plan)$history), 2)
  expect_equal(lr_report(solve(plan, b, x0 = expected))$result$iterations, 0)
  expect_close(solve(lr_update(plan, 2 * a), Re(b)), Re(expected) / 2, 1e-6)
  expect_close(lr_precondition(plan, 1:36), 1:36 / 8)
  expect_close(lr_iterate(a, b, precision = "single", device = device), expected, 1e-3)
  expect_refused(solve(plan, b, x0 = 1:3), "x0")
})

test_on_devices("AMG takes its options", {
  a <- laplacian(30)
  plan <- lr_krylov(
    a, "cg", "amg",
    smoother = "l1-jacobi", smoother_degree = 2, near_null_space = rep(1, 900),
    precision = "single", rtol = 1e-4, device = device
  )
  expect_close(solve(plan, rep(1, 900)), solve(a, rep(1, 900)), 1e-3)
  expect_refused(lr_krylov(a, "cg", "amg", near_null_space = 1:3, device = device))
  expect_refused(lr_krylov(a, "cg", "amg", block_size = 7, device = device))
})

test_on_devices("functions and factors serve as operator and preconditioner", {
  a <- laplacian(6)
  expected <- solve(as.matrix(a), 1:36)
  factors <- lr_factorize(a, device = device)
  x <- lr_iterate(function(v) a %*% v, 1:36, device = device)
  expect_close(x, expected, 1e-6)
  x <- lr_iterate(a, 1:36, preconditioner = function(r) solve(factors, r), device = factors$device)
  expect_equal(lr_report(x)$result$iterations, 1)
  x <- lr_iterate(function(v) 2i * v, c(2i, 4), method = "gmres", precision = "single")
  expect_close(x, c(1, -2i), 1e-5)
  plan <- lr_krylov(a, preconditioner = factors, device = device)
  close(factors)
  expect_close(solve(plan, 1:36), expected)
  expect_equal(lr_report(plan)$result$iterations, 1)
})

test_on_devices("a failure to converge carries the best iterate", {
  a <- laplacian(10)
  failure <- expect_error(
    lr_iterate(a, rep(1, 100), preconditioner = "none", maxiter = 6, device = device),
    class = "linrail_not_converged"
  )
  residual <- sqrt(mean(as.vector(1 - a %*% failure$x)^2))
  expect_close(lr_report(failure)$result$relative_residual, residual)
})

test_on_devices("a callback's errors pass through, and the plan survives", {
  act <- identity
  plan <- lr_krylov(function(v) act(v), "cg", n = 3, device = device)
  act <- function(v) stop("my own error")
  expect_error(solve(plan, 1:3), "my own error")
  act <- function(v) v[-1]
  expect_refused(solve(plan, 1:3), "3 real numbers")
  act <- function(v) solve(plan, v)
  expect_refused(solve(plan, 1:3), "middle")
  act <- function(v) close(plan)
  expect_refused(solve(plan, 1:3), "middle")
  act <- function(v) 2 * v
  expect_close(solve(plan, 1:3), 1:3 / 2)
})

test_that("a failure's best solution has the type and shape of a result", {
  a <- diag(1:6)
  for (b in list(rep(1, 6), 1:6 + 1i, cbind(u = 1:6 + 1i, v = 2i + 1))) {
    plan <- lr_krylov(a, preconditioner = "none", maxiter = 2, device = "cpu")
    failure <- expect_error(solve(plan, b), class = "linrail_not_converged")
    expect_identical(typeof(failure$x), typeof(b))
    expect_identical(dim(failure$x), dim(b))
    expect_identical(colnames(failure$x), colnames(b))
    expect_lt(sum(Mod(b - 1:6 * failure$x)^2), sum(Mod(b)^2) / 2)
  }
})

test_that("integer64 is refused", {
  wide <- function(x) structure(x, class = "integer64")
  expect_refused(lr_iterate(diag(2), wide(c(1, 2))), "integer64")
  expect_refused(lr_krylov(wide(diag(2))), "integer64")
  expect_refused(lr_iterate(diag(2), list2DF(list(b = wide(c(1, 2))))), "integer64")
  expect_refused(lr_krylov(diag(2), rtol = wide(1)), "rtol")
})
