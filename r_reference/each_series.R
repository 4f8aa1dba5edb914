# What the rules for series share.

# Whether any of `marked` lies from `before` places before each position to `after` places after.
any_within <- function(marked, before, after) {
  at <- seq_along(marked)
  total <- c(0, cumsum(marked))
  total[pmin(at + after, length(at)) + 1] > total[pmax(at - before, 1)]
}

# Which readings, at these sorted times, have a whole window: not at an end, and without a missing
# value, a shared time, or a step of more than `gap` times the (lower) median step.
has_whole_window <- function(values, times, before, after, gap) {
  at <- seq_along(values)
  steps <- diff(times)
  moves <- sort(steps[steps > 0])
  longest <- if (is.numeric(gap) && length(moves)) gap * moves[(length(moves) + 1) %/% 2] else Inf
  unusable <- is.na(values) | times %in% times[duplicated(times)]
  at > before & at + after <= length(at) & !any_within(unusable, before, after) &
    !any_within(c(FALSE, steps > longest), before - 1, after)
}

# A rule for each column as a series, in the order of the further column `time` if there is one.
# `judge_series` gets the readings in order and the threshold, and gives `score`, `out` and `high`.
each_series <- function(judge_series, before, after, threshold, side, time, gap) {
  each_column(
    function(values, ...) list(count = length(values)),
    function(values, fit, own, column, x) {
      times <- if (is.null(time)) seq_along(values) else x[, ncol(x)]
      rows <- order(times, na.last = NA)
      series <- replace(values, is.infinite(values), NA)[rows]
      whole <- has_whole_window(series, times[rows], before, after, gap)
      nothing <- rep(NA, length(values))
      cells <- list(score = nothing + 0, out = nothing, high = nothing)
      limit <- for_column(threshold, column)
      if (any(whole)) {
        found <- judge_series(series, limit)
        for (name in names(cells)) cells[[name]][rows[whole]] <- found[[name]][whole]
      }
      c(cells, list(cutoff = limit))
    },
    limit = NA, side = side, further = time
  )
}
