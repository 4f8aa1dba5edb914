# What the rules for sample QC share.

# The rows with more than half of their values, and the columns that vary among those rows and
# have more than half of theirs. If `every` value is needed, the gaps that remain cost columns in
# a wide table and rows in a tall one. Infinite values count as missing.
usable_part <- function(x, every = FALSE) {
  present <- is.finite(x)
  filled <- present[, 2 * colSums(present) > sum(rowSums(present) > 0), drop = FALSE]
  kept <- 2 * rowSums(filled) > ncol(filled)
  if (every && ncol(filled) <= nrow(x)) kept <- kept & rowSums(!filled) == 0
  x <- replace(x, !present, NA)[kept, , drop = FALSE]
  counts <- colSums(!is.na(x))
  used <- if (every) counts == nrow(x) else 2 * counts > nrow(x)
  varies <- function(j) length(unique(x[!is.na(x[, j]), j])) > 1
  used[used] <- vapply(which(used), varies, TRUE)
  list(x = x[, used, drop = FALSE], kept = kept, used = used)
}

# A rule whose `verdicts` come from the distances between at least `fewest` usable rows.
by_distances <- function(scale, fewest, verdicts) {
  list(
    fit = function(x) list(),
    judge = function(x, reference, own) {
      part <- usable_part(x)
      if (nrow(part$x) < fewest || nrow(part$x) > 5000 || !any(part$used)) return(NULL)
      d <- dist(if (scale) base::scale(part$x) else part$x)
      if (!all(is.finite(d))) return(NULL)
      lapply(verdicts(d), function(values) replace(rep(NA, nrow(x)), part$kept, values))
    }
  )
}
