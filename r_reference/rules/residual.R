# A linear model's own standardised residuals cannot exceed the root of its degrees of freedom.
residual_rule <- function(threshold, ...) {
  highest <- function(found, own) if (own && isTRUE(found$is_lm)) sqrt(found$df + 1) else Inf
  model_rule("residual", function(found) threshold, ..., highest = highest)
}
