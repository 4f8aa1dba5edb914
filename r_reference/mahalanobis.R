# Classical squared distances. By hand, from the checkout:
#   source("r_reference/data.R"); source("r_reference/mahalanobis.R"); classical(seeded_example())

# Each row's squared distance from the column means, by the sample covariance.
classical <- function(x, ...) mahalanobis(x, colMeans(x), cov(x), ...)

# Two columns that differ only by `noise` times a normal draw.
nearly_equal <- function(noise, n = 20) {
  x <- rnorm(n)
  cbind(x, x + noise * rnorm(n))
}
