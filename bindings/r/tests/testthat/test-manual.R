test_that("the manual's examples run", {
  manual <- Sys.getenv("LINRAIL_R_MANUAL")
  skip_if(manual == "", "LINRAIL_R_MANUAL does not name docs/r.md")
  skip_if_not_installed("SingleCellExperiment")
  lines <- readLines(manual)
  fences <- startsWith(lines, "```")
  latest_fence <- c("", lines[fences])[cumsum(fences) + 1]
  code <- parse(text = lines[latest_fence == "```r" & !fences])
  expect_gt(length(code), 20)
  expect_warning(eval(code, new.env(parent = globalenv())), NA)
})
