# Statuses as errors, the library's warnings as warnings, and reports.

linrail_condition <- function(classes, message, ...) {
  structure(list(message = message, call = NULL, ...), class = c(classes, "condition"))
}

refuse <- function(...) {
  stop(linrail_condition(c("linrail_invalid_input", "linrail_error", "error"), paste0(...)))
}

# Matrix's own indices count from 0, and the library quotes them as they are.
with_index_note <- function(message) {
  has_index <- grepl("(row|column|entry|point|query|feature|cell|gene)s? \\(?[0-9]", message)
  if (has_index) paste(message, "(positions count from 0)") else message
}

# Called from C as each call ends. A report repeats earlier warnings, which are not given again.
signal_outcome <- function(plan, report, best) {
  fresh <- report$warnings[!report$warnings %in% plan$warned]
  plan$warned <- c(plan$warned, fresh)
  plan$report <- report
  for (message in fresh) {
    warning(linrail_condition(c("linrail_warning", "warning"), with_index_note(message)))
  }
  if (report$status != "ok") {
    classes <- c(paste0("linrail_", report$status), "linrail_error", "error")
    stop(linrail_condition(classes, with_index_note(report$message), report = report, x = best))
  }
}

lr_report <- function(x) {
  is_holder <- inherits(x, c("linrail_plan", "linrail_error"))
  report <- if (is_holder) x[["report"]] else attr(x, "report", exact = TRUE)
  if (is.null(report)) {
    refuse("`x` has no report")
  }
  report
}

# One line, since R prints it below every result.
print.linrail_report <- function(x, ...) {
  milliseconds <- 1e3 * sum(x$stages$seconds)
  cat(sprintf("<linrail report: %s on %s in %.3g ms>\n", x$status, x$device, milliseconds))
  invisible(x)
}
