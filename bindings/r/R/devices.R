# Devices, which are the library's contexts.

device_kinds <- c("auto", "cpu", "cuda")
started_devices <- new.env(parent = emptyenv())

as_bytes <- function(x, name = deparse(substitute(x))) {
  min(ceiling(as_positive(x, name)), 2^62)
}

lr_device <- function(kind = "auto", index = 0, threads = NULL, memory_limit = NULL,
                      device_memory_limit = NULL, progress = NULL) {
  settings <- list(
    kind = as_code(kind, device_kinds),
    index = as_count(index, least = 0),
    threads = as_count(threads),
    memory_limit = as_bytes(memory_limit),
    device_memory_limit = as_bytes(device_memory_limit)
  )
  if (!is.null(progress) && !is.function(progress)) {
    refuse("`progress` must be a function of a stage and a fraction")
  }
  device <- list2env(list(kind = kind, progress = progress), parent = emptyenv())
  class(device) <- "linrail_device"
  .Call(C_open_device, device, settings)
  device
}

# A named device is made anew, and so sees the memory that is free now, unless it has started a GPU.
as_device <- function(device) {
  if (inherits(device, "linrail_device")) {
    return(device)
  }
  as_code(device, device_kinds)
  earlier <- started_devices[[device]]
  if (is.null(earlier) || !.Call(C_holds_gpu, earlier)) {
    started_devices[[device]] <- lr_device(device)
  }
  started_devices[[device]]
}

lr_devices <- function() {
  device <- lr_device()
  on.exit(close(device))
  found <- lapply(1:2, function(kind) as.data.frame(.Call(C_describe_device, device, kind)))
  do.call(rbind, found)
}

close.linrail_device <- function(con, ...) {
  invisible(.Call(C_close_handle, con))
}

closed_note <- function(x) {
  if (.Call(C_is_open, x)) "" else ", closed"
}

print.linrail_device <- function(x, ...) {
  cat("<linrail device: ", x$kind, closed_note(x), ">\n", sep = "")
  invisible(x)
}
