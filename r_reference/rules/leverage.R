leverage_rule <- function(cutoff, ...) {
  model_rule("leverage", rule_of_thumb(cutoff), ..., highest = function(found, own) 1)
}
