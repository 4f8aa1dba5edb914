# Distances from the median in MADs. A MAD of zero would flag every other value, so it flags none.
mad_rule <- function(side, threshold) {
  each_column(
    function(values, ...) {
      list(count = length(values), center = median(values), scale = mad(values))
    },
    function(values, fit, own, ...) {
      score <- abs(values - fit$center) / fit$scale
      # Both values of a pair score 1 / 1.4826, however far apart they are.
      fewest <- if (own && threshold >= 1 / 1.4826) 3 else 2
      blind <- fit$count < fewest || !is.finite(fit$scale) || fit$scale == 0
      list(score = score, out = score > if (blind) NA else threshold)
    },
    limit = threshold, side = side
  )
}
