# Helpers for the cases of lm, glm and their diagnostics.

# The columns of a table that a formula uses, with the rows numbered from 1.
columns_of <- function(formula, table, also = NULL) {
  table <- as.data.frame(table)
  used <- c(all.vars(terms(formula, data = table)), also)
  list2DF(lapply(table[used], function(x) if (is.ts(x)) as.vector(x) else x))
}

# Values named after some rows of d, with NA for its other rows.
in_place <- function(values, d) {
  if (is.matrix(values)) values[match(rownames(d), rownames(values)), , drop = FALSE]
  else values[rownames(d)]
}

# A summary's table of coefficients, with NA in the rows of aliased columns.
coefficient_table <- function(m) {
  table <- coef(summary(m))
  table[match(names(coef(m)), rownames(table)), , drop = FALSE]
}

# The numbers that describe a fit as a whole.
fit_summary <- function(m) {
  s <- summary(m)
  table <- coefficient_table(m)
  shared <- list(
    names = names(coef(m)), estimate = table[, 1], std_error = table[, 2], statistic = table[, 3],
    rank = m$rank, df.residual = m$df.residual
  )
  if (inherits(m, "glm")) c(shared, s[c("dispersion", "deviance", "iter")])
  else c(shared, s[c("sigma", "r.squared", "adj.r.squared")], list(fstatistic = s$fstatistic))
}

# A seeded table with columns on several scales, a factor, missing values and weights of 0.
random_table <- function(seed, n) {
  set.seed(seed)
  d <- data.frame(
    x = rnorm(n), z = rexp(n) * 10^sample(-3:3, 1), g = factor(sample(rep_len(c("a", "b", "c"), n))),
    w = sample(c(0, runif(n - 1, 0.2, 3)))
  )
  d$y <- exp(1 + d$x / 3 + rnorm(n) / 3)
  d$k <- rpois(n, d$y)
  d$trials <- d$k + rpois(n, 3)
  for (name in c("x", "g", "w")) d[sample(n, 1), name] <- NA
  d
}
