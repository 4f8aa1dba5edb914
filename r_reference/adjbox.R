# What the medcouple's cases need besides qn.R.

# Values that robustbase counts as tied with the median, made exactly equal to it.
with_exact_ties <- function(x, eps1 = 1e-14) {
  center <- median(x)
  replace(x, abs(x - center) < eps1 * abs(center), center)
}

# After minus before, both read to one decimal: equal changes differ in their last bits.
change_scores <- function(seed, n, scale) {
  set.seed(seed)
  before <- round(rnorm(n, 5), 1)
  round(before + rgamma(n, 3, scale = scale), 1) - before
}
