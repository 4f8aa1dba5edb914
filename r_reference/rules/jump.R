# The change from the reading before.
jump_rule <- function(side, threshold, order, gap) {
  judge <- function(x, limit) {
    change <- c(NA, diff(x))
    list(score = abs(change), out = abs(change) > limit, high = change > 0)
  }
  each_series(judge, 1, 0, threshold, side, order, gap)
}
