# Tukey's rule. `quartiles` is quartiles_hinges, or a type of quantile().
tukey_rule <- function(side, coef, extreme, quartiles) {
  by_type <- function(values) quantile(values, 1:3 / 4, type = quartiles, names = FALSE)
  box_of <- if (is.numeric(quartiles)) by_type else quartiles
  each_column(
    function(values, ...) {
      q <- as.double(box_of(values))
      box <- list(count = length(values), q1 = q[1], center = q[2], q3 = q[3])
      c(box, lower = tukey_fences(box, coef)[1], upper = tukey_fences(box, coef)[2])
    },
    function(values, box, own, ...) {
      lengths <- pmax(box$q1 - values, values - box$q3) / (box$q3 - box$q1)
      judge_by_box(values, box, own, lengths, coef, tukey_fences(box, extreme), box_of)
    },
    limit = coef, side = side
  )
}
