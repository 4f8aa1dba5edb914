# The mean and standard deviation as grubbs.test() takes them: of the sorted values.
sorted_moments <- function(x) {
  if (length(x) < 3) return(list(center = NA_real_, scale = NA_real_))
  list(center = mean(sort(x)), scale = sd(sort(x)))
}

# Grubbs's two-sided test. qgrubbs() takes the level of one side.
grubbs_rule <- function(side, alpha) {
  test <- function(x) {
    fit <- sorted_moments(x)
    score <- abs(x - fit$center) / fit$scale
    critical <- outliers::qgrubbs(1 - alpha / 2, length(x))
    list(score = score, cutoff = critical, out = score > critical, high = x > fit$center)
  }
  each_test(test, 3, side, sorted_moments)
}
