residual_rule <- function(threshold, ...) model_rule("residual", function(found) threshold, ...)
