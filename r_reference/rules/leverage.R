leverage_rule <- function(cutoff, ...) model_rule("leverage", rule_of_thumb(cutoff), ...)
