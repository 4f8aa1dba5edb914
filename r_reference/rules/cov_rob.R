# Squared distances from MASS's MCD of a `share` of the rows. The seed is set anew in each group.
cov_rob_rule <- function(level, cutoff, adjust, share, seed, precision = .Machine$double.eps) {
  list(
    fit = function(x) {
      x <- complete_rows(x)
      loadNamespace("MASS")
      set.seed(seed, kind = "Mersenne-Twister")
      fit <- tryCatch(MASS::cov.mcd(x, quantile.used = share * nrow(x)), error = function(e) NULL)
      if (!is.null(fit)) if_sound(list(n = nrow(x), center = fit$center, cov = fit$cov), precision)
    },
    judge = function(x, reference, own) {
      list(score = squared_distances_to(x, reference), n = reference$n + 0)
    },
    decide = function(rows, p, group, own) adjust(rows, p, level, cutoff)
  )
}
