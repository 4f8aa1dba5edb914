# Times the function that job.R gives, inside R. See RCall in measure.py.
settings <- as.numeric(commandArgs(trailingOnly = TRUE))
rows <- settings[1]
x <- matrix(readBin("x", "double", rows * settings[2]), rows)
g <- readBin("g", "integer", rows)
job <- source("job.R")$value

peak_bytes <- function() {
  1024 * as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE)))
}
timed <- function() {
  start <- Sys.time()
  answer <<- job()
  as.numeric(Sys.time() - start, units = "secs")
}

invisible(gc())
cat("5", file = "/proc/self/clear_refs")
before <- peak_bytes()
first <- timed()
peak <- peak_bytes() - before
times <- first
while (sum(times) < settings[3] && length(times) < settings[4]) times <- c(times, timed())
writeBin(c(min(times), peak, as.numeric(answer)), "found")
