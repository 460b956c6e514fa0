# Times the R package's workflow beside the same call from C, and gives the R process's peak memory.
# Usage: Rscript bench/r_cells.R COUNTS.npz cpu|cuda [PROGRAM]
# `run.py cells` leaves build/problems/stress-50k.npz. PROGRAM is a build of r_cells.c, which is
# otherwise compiled here. It exits with 1 if a target is missed.

most_ratio <- 1.2
most_gibibytes <- 0.66

# One array of an uncompressed .npz, whose header is skipped.
read_member <- function(path, name, what, count) {
  connection <- unz(path, paste0(name, ".npy"), "rb")
  on.exit(close(connection))
  prefix <- as.integer(readBin(connection, "raw", 10))
  header <- rawToChar(readBin(connection, "raw", prefix[9] + 256 * prefix[10]))
  readBin(connection, what, count, size = as.integer(sub(".*'<[if]([48])'.*", "\\1", header)))
}

read_counts <- function(path) {
  shape <- read_member(path, "shape", "integer", 2)
  offsets <- read_member(path, "indptr", "integer", shape[1] + 1)
  methods::new(
    methods::getClass("dgCMatrix", where = asNamespace("Matrix")),
    Dim = rev(shape),
    p = offsets,
    i = read_member(path, "indices", "integer", max(offsets)),
    x = read_member(path, "data", "double", max(offsets))
  )
}

compile_program <- function() {
  bench <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
  libraries <- system.file("lib", package = "linrail")
  program <- tempfile()
  flags <- c(
    "-O2", file.path(bench, "r_cells.c"), paste0("-I", bench, "/../include"), "-o", program,
    file.path(libraries, "liblinrail.so.0"), paste0("-Wl,-rpath,", libraries)
  )
  stopifnot(system2("cc", shQuote(flags)) == 0)
  program
}

time_c <- function(program, counts, device, runs) {
  file <- tempfile()
  connection <- file(file, "wb")
  for (name in c("Dim", "p", "i", "x")) {
    writeBin(methods::slot(counts, name), connection)
  }
  close(connection)
  times <- as.double(system2(program, c(file, device, runs), stdout = TRUE))
  stopifnot(length(times) == runs)
  times
}

check_result <- function(result) {
  scores <- result$pca$scores
  distances <- sqrt(colSums((t(scores) - scores[1, ])^2))
  stopifnot(
    ncol(scores) == 50,
    all.equal(sort(distances[-1])[1:15], result$neighbors$distances[1, ]),
    result$graph[1, result$neighbors$indices[1, 1]] > 0.99
  )
}

# The last run's results are collected first, as system.time() would; its clock is too coarse.
time_r <- function(counts, device, checks = FALSE) {
  gc()
  start <- Sys.time()
  result <- linrail::lr_cells(counts, recipe = "cudacell", components = 50, device = device)
  milliseconds <- 1e3 * as.double(Sys.time() - start, units = "secs")
  if (checks) {
    check_result(result)
  }
  c(whole = milliseconds, stages = 1e3 * sum(linrail::lr_report(result)$stages$seconds))
}

peak_gibibytes <- function() {
  peak <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
  if (length(peak) == 1) as.double(gsub("[^0-9]", "", peak)) / 2^20 else NA
}

arguments <- commandArgs(trailingOnly = TRUE)
stopifnot("usage: r_cells.R COUNTS.npz cpu|cuda [PROGRAM]" = length(arguments) %in% 2:3)
device <- match.arg(arguments[2], c("cpu", "cuda"))
runs <- if (device == "cuda") 15 else 5
counts <- read_counts(arguments[1])
program <- if (length(arguments) == 3) arguments[3] else compile_program()

from_c <- median(time_c(program, counts, device, runs + 1)[-1])
first <- time_r(counts, device)
from_r <- apply(replicate(runs, time_r(counts, device)), 1, median)
peak <- peak_gibibytes()
invisible(time_r(counts, device, checks = TRUE))

ratio <- from_r[["whole"]] / from_c
cat(sprintf("C      %8.1f ms, the median of %d on %s\n", from_c, runs, device))
cat(sprintf("R      %8.1f ms, %.1f in the library's stages\n", from_r[1], from_r[2]))
cat(sprintf("first  %8.1f ms from R, with loading and the device's start\n", first[1]))
cat(sprintf("ratio  %8.2f    (at most %.2f)\n", ratio, most_ratio))
cat(sprintf("peak   %8.2f GiB (at most %.2f)\n", peak, most_gibibytes))
quit(status = !isTRUE(ratio <= most_ratio && peak <= most_gibibytes))
