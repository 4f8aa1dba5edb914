# Only rows without missing or infinite values are used and assessed.
missing_complete <- list(
  estimate = function(x) {
    x <- complete_rows(x)
    if (nrow(x) > ncol(x)) list(n = nrow(x), center = colMeans(x), cov = cov(x))
  },
  fill = function(x, center) x,
  bounded = TRUE
)

# As psych::outlier: pairwise covariances, and a missing deviation counts as 0.
missing_pairwise <- list(
  estimate = function(x) {
    x <- x[rowSums(is.infinite(x)) == 0 & rowSums(!is.na(x)) > 0, , drop = FALSE]
    if (nrow(x) <= ncol(x)) return(NULL)
    pairs <- suppressWarnings(cov(x, use = "pairwise.complete.obs"))
    possible <- all(is.finite(pairs)) && all(diag(pairs) > 0) &&
      min(eigen(cov2cor(pairs))$values) >= -1e-12
    if (possible) list(n = nrow(x), center = colMeans(x, na.rm = TRUE), cov = pairs)
  },
  fill = function(x, center) ifelse(is.na(x) & rowSums(!is.na(x)) > 0, center[col(x)], x),
  bounded = FALSE
)

# Classical squared distances. `precision` is that of the numbers in which x was stored.
mahalanobis_rule <- function(level, cutoff, adjust, missing, precision = .Machine$double.eps) {
  list(
    fit = function(x) {
      fit <- if_sound(missing$estimate(x), precision)
      wild <- if (is.null(fit)) rowSums(wild_cells(x)) > 0
      if (!any(wild)) return(fit)
      fit <- if_sound(missing$estimate(x[!wild, , drop = FALSE]), precision)
      if (!is.null(fit)) c(fit, departure = paste(
        "Wild values make the covariance singular, where mahalanobis() fails, so R fitted the",
        "other rows."
      ))
    },
    judge = function(x, reference, own) {
      x <- missing$fill(x, reference$center)
      list(score = squared_distances_to(x, reference), n = reference$n + 0)
    },
    decide = function(rows, p, group, own) {
      rows <- adjust(rows, p, level, cutoff)
      # Among n complete rows no distance exceeds (n - 1)^2 / n, and with p + 1 all are equal.
      blind <- own & (rows$cutoff >= (rows$n - 1)^2 / rows$n | rows$n == p + 1)
      if (!missing$bounded) blind <- blind & !group %in% group[which(rows$flagged)]
      wild <- rows$flagged & rows$score > 2 * (rows$n - 1)^2 / rows$n
      rows$flagged[which(blind & !wild %in% TRUE)] <- NA
      rows
    }
  )
}
