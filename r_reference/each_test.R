# A formal test of each column's finite values, if they vary and there are at least `fewest`.
# `test` gives each value's `score` and `cutoff`, and whether it is `out` and `high`.
each_test <- function(test, fewest, side, estimate = function(values) NULL) {
  each_column(
    function(values, ...) {
      finite <- values[is.finite(values)]
      c(list(count = length(finite)), estimate(finite))
    },
    function(values, fit, own, ...) {
      nothing <- rep(NA, length(values))
      cells <- list(score = nothing + 0, cutoff = nothing + 0, out = nothing, high = nothing)
      usable <- is.finite(values)
      x <- values[usable]
      if (length(x) < fewest || cannot_scale(mean(x), sd(x))) return(cells)
      found <- test(x)
      for (name in names(cells)) cells[[name]][usable] <- found[[name]]
      cells
    },
    limit = NA, side = side
  )
}
