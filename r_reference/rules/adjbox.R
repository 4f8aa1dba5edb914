# The fences of Hubert and Vandervieren (2008), stretched towards the longer tail.
adjusted_fences <- function(q1, q3, medcouple, coef) {
  stretch <- exp(medcouple * if (isTRUE(medcouple >= 0)) c(-4, 3) else c(-3, 4))
  c(q1, q3) + c(-1, 1) * (coef * stretch * (q3 - q1))
}

# robustbase's medcouple and fences. It can crash on infinite values, and computes with rounding
# noise where ties differ in their last bits, so it is spared both.
adjusted_box <- function(values, q, coef) {
  options(mc_doScale_quiet = TRUE)
  safe <- with_exact_ties(pmin(pmax(values, -1e30), 1e30))
  # mc() pulls values in to 1e11 times Qn, which between such ties is no scale at all.
  share <- robustbase::Qn(safe) / mad(safe)
  clip <- if (isTRUE(share > 0 && share < 1e-8)) 1e11 / share else 1e11
  medcouple <- robustbase::mc(safe, c.huberize = clip)
  fences <- if (identical(safe, values)) {
    robustbase::adjboxStats(values, coef, c.huberize = clip)$fence
  } else {
    adjusted_fences(q[1], q[3], medcouple, coef)
  }
  plain <- if (all(is.finite(values))) try(robustbase::mc(values), silent = TRUE) else medcouple
  departure <- if (identical(plain, medcouple)) NA_character_ else paste(
    "robustbase's medcouple computes with the rounding noise of values that it counts as tied,",
    "so R was given them as equal."
  )
  list(lower = fences[1], upper = fences[2], medcouple = medcouple, departure = departure)
}

# The boxplot adjusted for skew.
adjbox_rule <- function(side, coef, extreme) {
  each_column(
    function(values, ...) {
      q <- as.double(quartiles_hinges(values))
      fences <- list(lower = NaN, upper = NaN, medcouple = NaN, departure = NA_character_)
      if (all(is.finite(q))) fences <- adjusted_box(values, q, coef)
      c(list(count = length(values), q1 = q[1], center = q[2], q3 = q[3]), fences)
    },
    function(values, box, own, ...) {
      below <- (box$q1 - values) / (box$q1 - box$lower)
      above <- (values - box$q3) / (box$upper - box$q3)
      far <- adjusted_fences(box$q1, box$q3, box$medcouple, extreme)
      judge_by_box(values, box, own, coef * pmax(below, above), coef, far, quartiles_hinges)
    },
    limit = coef, side = side
  )
}
