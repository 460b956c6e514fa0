\name{lr_device}
\alias{lr_device}
\alias{lr_devices}
\alias{close.linrail_device}
\title{Devices}
\description{
Where work runs, and within which limits. \code{"auto"} takes the device that is predicted to finish
first, and \code{"cuda"} never falls back to the CPU. A closed device lasts as long as its plans.
}
\usage{
lr_device(kind = "auto", index = 0, threads = NULL, memory_limit = NULL,
          device_memory_limit = NULL, progress = NULL)
lr_devices()
\method{close}{linrail_device}(con, ...)
}
\arguments{
  \item{kind}{\code{"auto"}, \code{"cpu"} or \code{"cuda"}.}
  \item{index}{Which GPU, as CUDA numbers them.}
  \item{threads}{By default, the cores that the process may use.}
  \item{memory_limit, device_memory_limit}{Bytes for all plans of the device; by default, what is
    free.}
  \item{progress}{A function of a stage's name and the fraction done. It may not use this device.}
  \item{con}{A device.}
  \item{...}{Ignored.}
}
\value{
A device; or, from \code{lr_devices}, a data frame of the CPU and any usable GPU, with their
memory and nominal peak rates.
}
\examples{
lr_devices()
lr_solve(diag(2), 1:2, device = lr_device("cpu", threads = 1))
}
