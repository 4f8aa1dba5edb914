# The longest run of equal answers. A missing answer is a run of its own.
longest_run <- function(answers) max(rle(answers)$lengths)

# The longest run if the missing answers were all the same, whichever answer that is.
longest_possible <- function(answers) {
  filled <- function(answer) longest_run(replace(answers, is.na(answers), answer))
  max(vapply(unique(c(0, answers[!is.na(answers)])), filled, 0))
}

# A row is not assessed if its missing answers could have made a run too long.
longstring_rule <- function(threshold) {
  list(
    fit = function(x) list(n = nrow(x)),
    judge = function(x, reference, own) {
      score <- as.double(apply(x, 1, longest_run))
      open <- which(score <= threshold & rowSums(is.na(x)) > 0)
      score[open[vapply(open, function(i) longest_possible(x[i, ]), 0) > threshold]] <- NA
      list(score = score, cutoff = threshold, flagged = score > threshold)
    }
  )
}
