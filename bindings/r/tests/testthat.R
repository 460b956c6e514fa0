library(testthat)
library(linrail)

test_check("linrail")
