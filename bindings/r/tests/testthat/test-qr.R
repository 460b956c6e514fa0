adjoint <- function(x) Conj(t(x))

test_on_devices("R is the Cholesky factor of the Gram matrix, by every method", {
  a <- random_matrix(60, 5)
  for (method in c("householder", "cholesky-qr2", "tsqr")) {
    r <- lr_qr(a, method = method, device = device)
    expect_close(r, chol(crossprod(a)))
    expect_identical(lr_report(r)$result$method, method)
  }
  expect_close(lr_qr(t(a), lq = TRUE, device = device), t(chol(crossprod(a))))
  earlier <- lr_qr_append(NULL, a[1:20, ], device = device)
  expect_close(lr_qr_append(earlier, a[-(1:20), ], device = device), chol(crossprod(a)))
  expect_close(earlier, chol(crossprod(a[1:20, ])))
})

test_on_devices("Q and R multiply back, in all types and shapes", {
  cases <- expand.grid(complex = c(FALSE, TRUE), single = c(FALSE, TRUE), rows = c(4, 20), lq = 0:1)
  for (case in split(cases, seq_len(nrow(cases)))) {
    a <- random_matrix(case$rows, 9, case$complex)
    precision <- if (case$single) "single" else "double"
    tolerance <- if (case$single) 1e-5 else 1e-12
    plan <- lr_qr_plan(a, lq = case$lq == 1, precision = precision, device = device)
    q <- lr_q(plan)
    expect_close(if (case$lq) lr_result(plan) %*% q else q %*% lr_result(plan), a, tolerance)
    b <- random_matrix(nrow(q), 2)
    expect_close(lr_apply_q(plan, b, "conjugate"), adjoint(q) %*% b, tolerance)
    expect_close(lr_apply_q(plan, diag(ncol(q))), q, tolerance)
  }
})

test_on_devices("a plan solves least squares for each new matrix", {
  a <- random_matrix(30, 3)
  colnames(a) <- c("x", "y", "z")
  b <- rnorm(30)
  plan <- lr_qr_plan(random_matrix(30, 3), device = device)
  expect_equal(c(solve(lr_update(plan, a), b)), qr.solve(a, b))
  expect_refused(lr_update(plan, a[-1, ]))
  expect_refused(lr_result(plan), "failed")
  expect_refused(lr_q(lr_qr_plan(a, keep_q = FALSE, device = device)))
})

test_on_devices("a batch is factored matrix by matrix", {
  a <- array(rnorm(6 * 3 * 4), c(6, 3, 4))
  factors <- lr_qr_batch(a, q = TRUE, device = device)
  for (slice in 1:4) {
    expect_close(factors$r[, , slice], chol(crossprod(a[, , slice])))
    expect_close(factors$q[, , slice] %*% factors$r[, , slice], a[, , slice])
  }
  expect_close(c(lr_qr_batch(a, precision = "single", device = device)$r), c(factors$r), 1e-5)
})
