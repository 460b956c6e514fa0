# Checks of arguments. The library takes zero for a default, and R takes NULL.

is_number <- function(x) {
  is.numeric(x) && !inherits(x, "integer64") && length(x) == 1 && !is.na(x)
}

as_count <- function(x, least = 1, name = deparse(substitute(x))) {
  if (is.null(x)) {
    return(0L)
  }
  if (!is_number(x) || x < least || x > .Machine$integer.max || x != round(x)) {
    refuse("`", name, "` must be a whole number of at least ", least)
  }
  as.integer(x)
}

as_positive <- function(x, name = deparse(substitute(x))) {
  if (is.null(x)) {
    return(0)
  }
  if (!is_number(x) || x <= 0) {
    refuse("`", name, "` must be a positive number")
  }
  as.double(x)
}

as_nonnegative <- function(x, name = deparse(substitute(x))) {
  if (!is_number(x) || x < 0) {
    refuse("`", name, "` must be a number that is not negative")
  }
  as.double(x)
}

as_flag <- function(x, name = deparse(substitute(x))) {
  if (!isTRUE(x) && !isFALSE(x)) {
    refuse("`", name, "` must be TRUE or FALSE")
  }
  isTRUE(x)
}

is_string <- function(x) {
  is.character(x) && length(x) == 1 && !is.na(x) && nzchar(x)
}

# The library's number for a choice, which is its place from 0. NA holds an unused place.
as_code <- function(x, choices, name = deparse(substitute(x))) {
  if (!is_string(x) || !x %in% choices) {
    refuse("`", name, "` must be one of ", toString(dQuote(choices[!is.na(choices)], FALSE)))
  }
  match(x, choices) - 1L
}

as_operation <- function(transpose) {
  if (identical(transpose, "conjugate")) {
    return(2L)
  }
  if (!isTRUE(transpose) && !isFALSE(transpose)) {
    refuse("`transpose` must be TRUE, FALSE or \"conjugate\"")
  }
  as.integer(transpose)
}

# Methods must accept `...`, where a misspelled argument would pass unnoticed.
refuse_extras <- function(...) {
  if (...length() > 0) {
    refuse("unused arguments: ", toString(names(list(...))))
  }
}

or_else <- function(x, otherwise) {
  if (is.null(x)) otherwise else x
}
