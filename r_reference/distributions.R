# Distributions. By hand, from the checkout: source("r_reference/distributions.R")

# Numbers whose decimal exponents are spread evenly.
magnitudes <- function(n, from, to) 10^runif(n, from, to)

# Probabilities from the middle and from both ends.
probabilities <- function(n, smallest = -300) {
  c(runif(n / 2), magnitudes(n / 4, smallest, 0), 1 - magnitudes(n / 4, -15, 0))
}

# Values near the mean of a chi-square distribution and far from it on both sides.
around <- function(df) {
  n <- length(df)
  near <- abs(df + sqrt(df) * rnorm(n, sd = 6))
  ifelse(runif(n) < 0.5, near, ifelse(runif(n) < 0.7, df * magnitudes(n, -1, 1), magnitudes(n, -9, 4)))
}

# A function's lower tail and its upper tail.
both_tails <- function(f, ...) suppressWarnings(list(f(...), f(..., lower.tail = FALSE)))

# The F quantile from the beta quantile, where R has no cancellation and takes no limit.
qf_from_beta <- function(p, df1, df2) {
  x <- qbeta(p, df1 / 2, df2 / 2)
  x / (1 - x) * df2 / df1
}

# The upper beta tail for a whole b, as a sum of the steps by which it falls when b rises by 1.
beta_upper_by_sum <- function(x, a, b) {
  later <- b + 0:20000
  sum(dbeta(x, a, later) * x * (1 - x) / later)
}
