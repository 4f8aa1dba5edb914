cooks_rule <- function(cutoff, ...) model_rule("cooks", rule_of_thumb(cutoff), ...)
