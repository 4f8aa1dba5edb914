# Cuts at two quantiles of type 7.
percentile_rule <- function(side, lower, upper) {
  each_column(
    function(values, ...) {
      q <- as.double(quantile(values, c(lower, (lower + upper) / 2, upper), names = FALSE))
      list(count = length(values), lower = q[1], center = q[2], upper = q[3])
    },
    function(values, fit, own, ...) {
      cells <- judge_by_limits(values, fit$lower, fit$upper)
      if (fit$count < 2 || !is.finite(fit$lower) || !is.finite(fit$upper)) cells$out[] <- NA
      cells
    },
    limit = 0, side = side
  )
}
