reason_of <- function(x) lr_report(x)$device_reason

test_that("one call expects its own columns", {
  a <- tril(laplacian(5))
  b <- random_matrix(25, 4)
  jobs <- list(c(lr_solve, lr_factorize), c(lr_trisolve, lr_triangular), c(lr_iterate, lr_krylov))
  for (job in jobs) {
    reason <- reason_of(job[[1]](a, b))
    expect_identical(reason, reason_of(job[[2]](a, expected_columns = 4)))
    expect_false(reason == reason_of(job[[2]](a)))
  }
  expect_identical(reason_of(lr_solve(a, b[, 1:2] * 1i)), reason_of(lr_solve(a, b)))
  expect_refused(lr_factorize(a, expected_columns = -1), "expected_columns")
})

test_that("one call expects its own queries", {
  x <- random_matrix(40, 3)
  reason <- reason_of(lr_knn(x, 2, x[1:5, ]))
  expect_identical(reason, reason_of(lr_knn_plan(x, expected_queries = 5)))
  expect_false(reason == reason_of(lr_knn_plan(x)))
})
