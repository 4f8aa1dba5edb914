# Qn by its definition, and a safe way to ask robustbase about infinite values.

options(mc_doScale_quiet = TRUE)

# The k-th smallest of all pairwise distances. Those between equal infinities rank last.
listed_distance <- function(x, k = choose(length(x) %/% 2 + 1, 2)) {
  distances <- abs(outer(x, x, "-"))
  sort(distances[lower.tri(distances)], na.last = TRUE)[k]
}

# robustbase's Qn with that distance in place of its own, which may be rounded or miscounted.
exact_qn <- function(x) {
  scale <- 2.21914 * listed_distance(x)
  # The smallest distance in 1, 2, ... is 1, so this only applies the correction for n.
  robustbase::Qn(seq_along(x), scale, finite.corr = TRUE, k = 1, warn.finite.corr = FALSE)
}

# Qn, and so mc and adjboxStats, can overrun R's memory when a value is infinite. This evaluates a
# call in an R of its own, where that can harm no other case.
apart <- function(call, x) {
  file <- tempfile(fileext = ".rds")
  on.exit(unlink(file))
  saveRDS(list(call = substitute(call), x = x), file)
  script <- "f <- commandArgs(TRUE); job <- readRDS(f); saveRDS(eval(job$call, job), f)"
  rscript <- file.path(R.home("bin"), "Rscript")
  status <- system2(rscript, shQuote(c("-e", script, file)), stdout = FALSE, stderr = FALSE)
  stopifnot(status == 0)
  readRDS(file)
}
