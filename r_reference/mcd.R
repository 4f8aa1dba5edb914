# covMcd stage by stage. By hand: source("r_reference/data.R"); source("r_reference/mcd.R")

robust_data <- function(name) data.matrix(dataset(name, "robustbase"))

# The measurements of one species, incomplete rows included.
penguin_species <- function(name) {
  birds <- penguins()
  data.matrix(birds[birds$species == name, measurements])
}

# Correlated rows, of which the first tenth are shifted.
contaminated <- function(n, p) correlated(n, p) + 6 * (seq_len(n) <= n / 10)

# Rows in random order, `count` of which have the sum of the other columns in the last.
with_plane <- function(n, p, count) {
  x <- correlated(n, p)
  x[seq_len(count), p] <- rowSums(x[seq_len(count), -p, drop = FALSE])
  x[sample(n), ]
}

# The subset, the raw fit, the weights, the final fit and the next random number.
# Positions count from 0, and decisions are integers so that no tolerance applies to them.
mcd_stages <- function(x, seed = 1, ..., distances = NROW(x) <= 100) {
  set.seed(seed)
  fit <- unclass(robustbase::covMcd(x, ...))
  estimates <- c("raw.center", "raw.cov", "raw.cnp2", "crit", "center", "cov", "cnp2")
  stages <- fit[intersect(c(estimates, if (distances) c("raw.mah", "mah")), names(fit))]
  for (name in intersect(c("quan", "n.obs", "raw.weights", "mcd.wt"), names(fit))) {
    stages[[name]] <- as.integer(fit[[name]])
  }
  for (name in c("raw.cov", "cov")) stages[[name]] <- as.matrix(stages[[name]])
  if (!is.null(fit[["best"]])) stages$best <- as.integer(fit[["best"]]) - 1L
  if (!is.null(fit$iBest)) stages$i_best <- fit$iBest - 1L
  stages$n_csteps <- fit$n.csteps
  stages$singularity <- plane_of(fit$singularity)
  c(stages, next_uniform = runif(1))
}

# The sign and last digits of R's normal come from its eigenvalue routine, and mean nothing.
plane_of <- function(singularity) {
  if (!identical(singularity$kind, "on.hyperplane")) return(singularity["kind"])
  coeff <- round(singularity$coeff, 6)
  list(
    kind = singularity$kind,
    exact_code = as.integer(singularity$exactCode),
    count = as.integer(singularity$count),
    coeff = coeff * sign(coeff[coeff != 0][1])
  )
}

# What a user reads off a fit: the weights, and the centre in units of `unit`.
mcd_verdict <- function(x, seed = 1, ..., unit = 1) {
  fit <- mcd_stages(x, seed, ...)
  list(mcd.wt = fit$mcd.wt, center = fit$center / unit)
}

# The verdict on an exact fit, worked out from the rows that are known to be on it.
exact_verdict <- function(x, on) {
  list(mcd.wt = as.integer(on), center = colMeans(as.matrix(x)[on, , drop = FALSE]))
}

on_sum <- function(x) abs(x[, ncol(x)] - rowSums(x[, -ncol(x), drop = FALSE])) < 1e-9
