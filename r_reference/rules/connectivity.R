# Standardised connectivity, Z.k. No z-score among n values exceeds (n - 1) / sqrt(n).
connectivity_rule <- function(scale, threshold) {
  by_distances(scale, 3, function(d) {
    k <- colSums(1 - (as.matrix(d) / max(d))^2) - 1
    n <- length(k)
    if ((n - 1) / sqrt(n) <= threshold || !isTRUE(diff(range(k)) > 1e-12 * n)) return(NULL)
    z <- as.vector(base::scale(k))
    list(score = -z, cutoff = threshold, flagged = z < -threshold, connectivity = k, z_k = z)
  })
}
