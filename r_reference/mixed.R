# Helpers for the cases of lmer.

# A steady fit's numbers, with the coefficients in standard errors and those on the log scale.
mixed_summary <- function(m) {
  table <- coef(summary(m))
  list(
    names = rownames(table), statistic = table[, 3], log_error = log(table[, 2]),
    log_sigma = log(sigma(m)), theta = lme4::getME(m, "theta"), is_steady = TRUE
  )
}

# Seeded trials of subjects crossed with items, with weights, an outlier and missing values.
random_trials <- function(seed, subjects, items) {
  set.seed(seed)
  d <- expand.grid(id = factor(seq_len(subjects)), item = factor(seq_len(items)))
  d <- d[runif(nrow(d)) < 0.9, ]
  n <- nrow(d)
  d$x <- round(rnorm(n), 2)
  d$w <- sample(1:4, n, TRUE) / 2
  slope <- 1 + rnorm(subjects)[d$id]
  d$y <- round(rnorm(subjects)[d$id] + rnorm(items)[d$item] + slope * d$x + rnorm(n) / 2, 2)
  d$y[1] <- d$y[1] + 3
  for (name in c("x", "id")) d[sample(2:n, 1), name] <- NA
  d
}
