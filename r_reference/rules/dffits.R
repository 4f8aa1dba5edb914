dffits_rule <- function(cutoff, ...) model_rule("dffits", rule_of_thumb(cutoff), ...)
