# Hampel's identifier. pracma decides; it takes no missing values, so they have a stand-in, which
# reaches only readings that are not assessed.
hampel_rule <- function(side, threshold, order, gap, window) {
  k <- window %/% 2
  judge <- function(x, limit) {
    x[is.na(x)] <- 0
    center <- as.vector(runmed(x, window, endrule = "keep"))
    inner <- (k + 1):(length(x) - k)
    spread <- rep(NA_real_, length(x))
    spread[inner] <- vapply(inner, function(i) mad(x[(i - k):(i + k)], center[i]), 0)
    score <- ifelse(x == center, 0, abs(x - center) / spread)
    list(score = score, out = seq_along(x) %in% pracma::hampel(x, k, limit)$ind, high = x > center)
  }
  each_series(judge, k, k, threshold, side, order, gap)
}
