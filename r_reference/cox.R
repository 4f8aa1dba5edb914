# Helpers for the cases of coxph.

Surv <- survival::Surv
strata <- survival::strata

# A dfbeta near 0 is what is left of a sum that cancels: R's own moves by 1e-11 of its size when
# the rows are reordered. Sizes are therefore compared with a tenth of the column's largest
# added, and signs as flags.
sizes_and_signs <- function(values) {
  values <- unname(as.matrix(values))
  largest <- rep(apply(abs(values), 2, max, na.rm = TRUE), each = nrow(values))
  list(abs(values) + largest / 10, !is.na(values) & values > largest / 1e6)
}

# Seeded censored times with many ties, a factor, strata and missing values.
random_times <- function(seed, n) {
  set.seed(seed)
  d <- data.frame(x = rnorm(n), z = rexp(n) * 100, g = gl(3, 1, n), site = sample(2, n, TRUE))
  d$time <- ceiling(10 * rexp(n, exp(d$x / 2 + d$z / 200)))
  d$status <- rbinom(n, 1, 0.7)
  for (name in c("x", "time")) d[sample(n, 1), name] <- NA
  d
}
