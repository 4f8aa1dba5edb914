# robustbase's medcouple and fences. It can crash on infinite values, and computes with rounding
# noise where ties differ in their last bits, so it is spared both.
adjusted_box <- function(values, coef) {
  options(mc_doScale_quiet = TRUE)
  safe <- with_exact_ties(pmin(pmax(values, -1e30), 1e30))
  spread <- robustbase::Qn(safe)
  clip <- if (spread > 0 && spread < 1e-14 * abs(median(safe))) Inf else 1e11
  fences <- robustbase::adjboxStats(safe, coef, c.huberize = clip)$fence
  medcouple <- robustbase::mc(safe, c.huberize = clip)
  plain <- if (all(is.finite(values))) try(robustbase::mc(values), silent = TRUE) else medcouple
  departure <- if (identical(plain, medcouple)) NA_character_ else "near_ties"
  list(lower = fences[1], upper = fences[2], medcouple = medcouple, departure = departure)
}

# The boxplot adjusted for skew.
adjbox_rule <- function(coef, extreme) {
  each_column(
    function(values) {
      q <- as.double(quartiles_hinges(values))
      fences <- list(lower = NaN, upper = NaN, medcouple = NaN, departure = NA_character_)
      if (all(is.finite(q))) fences <- adjusted_box(values, coef)
      c(list(count = length(values), q1 = q[1], center = q[2], q3 = q[3]), fences)
    },
    function(values, box, own) {
      below <- (box$q1 - values) / (box$q1 - box$lower)
      above <- (values - box$q3) / (box$upper - box$q3)
      stretch <- exp(box$medcouple * if (isTRUE(box$medcouple >= 0)) c(-4, 3) else c(-3, 4))
      far <- c(box$q1, box$q3) + c(-1, 1) * (extreme * stretch * (box$q3 - box$q1))
      judge_by_box(values, box, own, coef * pmax(below, above), coef, far, quartiles_hinges)
    },
    limit = coef
  )
}
