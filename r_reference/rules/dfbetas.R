dfbetas_rule <- function(cutoff, ...) model_rule("dfbetas", rule_of_thumb(cutoff), ...)
