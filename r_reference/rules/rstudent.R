# The test of car::outlierTest, with no limit on the number of rows.
rstudent_rule <- function(alpha, ...) {
  tests <- function(found) sum(!is.na(found$score))
  model_rule(
    "rstudent", function(found) qt(alpha / (2 * tests(found)), found$df, lower.tail = FALSE), ...,
    more = function(found) list(p_adjusted = pmin(tests(found) * 2 * pt(-found$score, found$df), 1))
  )
}
