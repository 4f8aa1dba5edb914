# Standardised scores on the first components: their length against the exact law at `level`, or
# the largest of them against a `threshold`. Components that rounding decides are refused.
pca_rule <- function(scale, components, level, threshold) {
  first <- seq_len(components)
  list(
    fit = function(x) {
      part <- usable_part(x, every = TRUE)
      if (nrow(part$x) < components + 2 || sum(part$used) < components) return(NULL)
      pca <- prcomp(part$x, scale. = scale, rank. = components)
      if (any(-diff(c(pca$sdev, 0))[first] <= 1e-6 * pca$sdev[1])) return(NULL)
      by_column <- function(values) replace(rep(NA_real_, ncol(x)), part$used, values)
      rotation <- matrix(0, components, ncol(x))
      rotation[, part$used] <- t(pca$rotation)
      list(center = by_column(pca$center), spread = by_column(if (scale) pca$scale else 1),
           rotation = rotation, sdev = pca$sdev[first], size = nrow(part$x))
    },
    judge = function(x, reference, own) {
      n <- reference$size
      if (own && isTRUE(threshold^2 >= (n - 1)^2 / n)) return(NULL)
      used <- !is.na(reference$center)
      score <- score_complete(x[, used, drop = FALSE], function(rows) {
        y <- base::scale(rows, reference$center[used], reference$spread[used])
        z <- sweep(y %*% t(reference$rotation[, used, drop = FALSE]), 2, reference$sdev, "/")
        if (is.null(threshold)) sqrt(rowSums(z^2)) else apply(abs(z), 1, max)
      })
      if (own) score[!usable_part(x, every = TRUE)$kept] <- NA
      law <- if (own) cutoff_beta else cutoff_f
      limit <- c(threshold, sqrt(law$quantile(level, n, components, lower = TRUE)))[1]
      list(score = score, cutoff = limit, flagged = score > limit)
    }
  )
}
