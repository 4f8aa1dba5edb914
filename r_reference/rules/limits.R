# How far each value lies outside its limits, which themselves pass.
judge_by_limits <- function(values, lower, upper) {
  score <- ifelse(values < lower, lower - values, ifelse(values > upper, values - upper, 0))
  list(score = as.double(score), out = values < lower | values > upper, high = values > upper)
}

# Fixed limits. Either may be NULL, or have a value for each column.
limits_rule <- function(side, lower, upper) {
  each_column(
    function(values, ...) list(count = length(values)),
    function(values, fit, own, column, ...) {
      ends <- c(for_column(lower, column), for_column(upper, column))
      ends <- ifelse(is.na(ends) | side == c("high", "low"), c(-Inf, Inf), ends)
      judge_by_limits(values, ends[1], ends[2])
    },
    limit = 0, side = side
  )
}
