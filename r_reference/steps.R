# What a condition or a sequence of steps needs. `left` marks the rows that are still in play.

as_words <- function(levels) function(codes) levels[codes]

# The rows that are left and meet a condition. A row for which it is NA does not.
meeting <- function(left, condition) left & condition %in% TRUE

# A row that could not be assessed goes on to the next step.
not_flagged <- function(left, flagged) left & !flagged %in% TRUE
