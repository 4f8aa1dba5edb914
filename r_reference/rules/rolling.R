# Centred running means or medians. rollmedian() is wrong for an even window, and so is rollmean()
# after a huge value, which spoils its running total; an NA makes it take each mean afresh.
running_average <- function(x, window, average) {
  if (average == "median" && window %% 2) return(zoo::rollmedian(x, window, fill = NA))
  if (average == "median") return(zoo::rollapply(x, window, median, fill = NA))
  sizes <- abs(x[x != 0])
  is_huge <- isTRUE(max(sizes, 0) >= 1e300 || max(sizes, 0) / 1e9 > median(sizes))
  zoo::rollmean(c(x, if (is_huge) NA), window, fill = NA)[seq_along(x)]
}

# Distance from the running average, or that distance as a share of it.
rolling_rule <- function(side, threshold, order, gap, window, average, relative) {
  judge <- function(x, limit) {
    center <- running_average(x, window, average)
    score <- abs(x - center) / if (relative) ifelse(center == 0, NA, abs(center)) else 1
    list(score = score, out = score > limit, high = x > center)
  }
  each_series(judge, (window - 1) %/% 2, window %/% 2, threshold, side, order, gap)
}
