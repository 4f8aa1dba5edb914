# The local outlier factor, of standardised columns if `scale`. With `min_pts` NULL, a
# neighbourhood has 20 rows, or half of a smaller group.
lof_rule <- function(threshold, min_pts, scale, search = "kdtree", new_rows = NULL) {
  list(
    fit = function(x) {
      x <- complete_rows(x)
      size <- if (is.null(min_pts)) min(max(nrow(x) %/% 2, 2), 20) else min_pts
      if (nrow(x) < max(size + 1, 4)) return(NULL)
      z <- base::scale(x)
      fit <- list(min_pts = size, center = attr(z, "scaled:center"),
                  scale = attr(z, "scaled:scale"))
      if (scale && ncol(x) > 1) return(if (!any(cannot_scale(fit$center, fit$scale))) fit)
      if (all(is_constant(fit$center, fit$scale))) return(NULL)
      list(min_pts = size, center = rep(0, ncol(x)), scale = rep(1, ncol(x)))
    },
    judge = function(x, reference, own) {
      score <- score_complete(x, function(rows) {
        z <- base::scale(rows, reference$center, reference$scale)
        if (!own) return(new_rows(reference$points, z, reference$min_pts))
        dbscan::lof(z, minPts = reference$min_pts, search = search)
      })
      list(score = score, cutoff = threshold, flagged = score > threshold)
    }
  )
}
