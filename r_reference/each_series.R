# What the rules for series share.

# Whether any of `marked` lies from `before` places before each position to `after` places after.
any_within <- function(marked, before, after) {
  at <- seq_along(marked)
  total <- c(0, cumsum(marked))
  total[pmin(at + after, length(at)) + 1] > total[pmax(at - before, 1)]
}

# Which readings, of these `rows` at these sorted times, have a whole window: not at an end, and
# without a missing value, a shared time, or a step of more than `gap` times the (lower) median step.
has_whole_window <- function(values, rows, times, before, after, gap) {
  at <- seq_along(values)
  steps <- diff(times)
  moves <- sort(steps[steps > 0])
  if (!length(moves)) return(logical(length(at)))
  usual <- moves[(length(moves) + 1) %/% 2]
  is_even <- sum(moves > 1.5 * usual) <= max(2, length(moves) / 6)
  if (is.character(gap)) gap <- if (gap == "ignore") Inf else if (is_even) 1.5 else 10
  # After a clock goes back, readings fall between earlier ones without quite sharing a time.
  out_of_turn <- diff(rows) != sign(rows[length(rows)] - rows[1])
  shared <- steps == 0 | is_even & out_of_turn & steps < usual / 2
  unusable <- is.na(values) | c(shared, FALSE) | c(FALSE, shared)
  at > before & at + after <= length(at) & !any_within(unusable, before, after) &
    !any_within(c(FALSE, steps > gap * usual), before - 1, after)
}

# The table with one last column of times: the sum of its further columns, named in `time`.
# Without any, rows count up within their group, and a row of no group leaves a hole.
with_times <- function(x, group, time) {
  last <- ncol(x) - length(time)
  times <- if (is.null(time)) {
    ave(seq_along(group), addNA(group), FUN = seq_along) + cumsum(is.na(group))
  } else {
    Reduce(`+`, lapply(seq_along(time), function(j) x[, last + j]))
  }
  cbind(x[, seq_len(last), drop = FALSE], times)
}

# A rule for each column as a series, in the order of the further columns `time` if there are any.
# `judge_series` gets the readings in order and the threshold, and gives `score`, `out` and `high`.
each_series <- function(judge_series, before, after, threshold, side, time, gap) {
  rule <- each_column(
    function(values, ...) list(count = length(values)),
    function(values, fit, own, column, x) {
      times <- x[, ncol(x)]
      rows <- order(times, na.last = NA)
      series <- replace(values, is.infinite(values), NA)[rows]
      whole <- has_whole_window(series, rows, times[rows], before, after, gap)
      nothing <- rep(NA, length(values))
      cells <- list(score = nothing + 0, out = nothing, high = nothing)
      limit <- for_column(threshold, column)
      if (any(whole)) {
        found <- judge_series(series, limit)
        for (name in names(cells)) cells[[name]][rows[whole]] <- found[[name]][whole]
      }
      c(cells, list(cutoff = limit))
    },
    limit = NA, side = side, further = "times"
  )
  c(rule, prepare = function(x, group) with_times(x, group, time))
}
