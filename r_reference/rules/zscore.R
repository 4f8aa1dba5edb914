# Standard scores, by the mean and standard deviation of the finite values.
zscore_rule <- function(side, threshold) {
  each_column(
    function(values, ...) {
      z <- scale(values[is.finite(values)])
      spread <- if (nrow(z)) attr(z, "scaled:scale") else NaN
      list(count = nrow(z), center = attr(z, "scaled:center"), scale = spread)
    },
    function(values, fit, own, ...) {
      score <- abs(as.vector(scale(values, fit$center, fit$scale)))
      # Among n values, no z-score can exceed (n - 1) / sqrt(n).
      blind <- cannot_scale(fit$center, fit$scale) ||
        (own && (fit$count - 1) / sqrt(fit$count) <= threshold)
      list(score = score, out = score > if (blind) NA else threshold)
    },
    limit = threshold, side = side
  )
}
