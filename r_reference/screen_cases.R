# What the screening cases need besides the R side itself. A table's column `g` is its group.

measured <- function(d) data.matrix(d[names(d) != "g"]) + 0

# The rows' verdicts and each group's reference. With `new`, those rows are scored against `d`.
# With `frame`, the rule gets those columns as a data frame.
screened <- function(d, rule, transforms = NA, new = NULL, given = NULL, frame = NULL) {
  run <- function(table, ...) {
    group <- if (is.null(table$g)) rep(1, nrow(table)) else factor(table$g)
    x <- if (is.null(frame)) unname(measured(table)) else table[frame]
    screen_rows(transformed(x, transforms), group, rule, ...)
  }
  found <- run(d, given, own = is.null(given))
  if (!is.null(new)) found <- run(new, found$references, own = FALSE)
  found$rows$n <- NULL
  found$rows$cutoff[is.na(found$rows$score)] <- NA
  if (!is.null(found$rows$extreme)) found$rows$extreme <- found$rows$extreme %in% TRUE
  found$references <- lapply(found$references, function(fit) fit[names(fit) != "departure"])
  found
}

grouped <- function(x, g) data.frame(x, g = g)

birds <- function() grouped(penguins()[measurements], penguins()$species)

# f() of each group's complete rows, put back in the order of the table.
within_groups <- function(d, f) {
  result <- rep(NA, nrow(d))
  complete <- which(complete.cases(d))
  for (rows in split(complete, d$g[complete])) result[rows] <- f(measured(d[rows, ]))
  result
}

# Each column's share of a row's squared distance, its value expected by regression on the other
# columns, and the split along the principal axes of the correlation matrix.
explained <- function(row, center, cov) {
  gap <- row - center
  regressed <- function(j) center[j] + sum(cov[j, -j] * solve(cov[-j, -j], gap[-j]))
  expected <- vapply(seq_along(row), regressed, 0)
  axes <- eigen(cov2cor(cov), symmetric = TRUE)
  z <- gap / sqrt(diag(cov))
  loadings <- apply(axes$vectors, 2, function(axis) axis * sign(axis[which.max(abs(axis))]))
  list(
    columns = list(z = z, share = gap * solve(cov, gap), expected = expected),
    axes = list(variance = axes$values, share = as.vector(z %*% axes$vectors)^2 / axes$values),
    loadings = if (length(row) > 2) loadings
  )
}
