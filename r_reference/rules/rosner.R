# Rosner's test. A value is scored at the step that took it out, or else at the last. One that is
# beyond the last critical value but was never taken out is not assessed.
rosner_rule <- function(side, alpha, k) {
  test <- function(x) {
    steps <- EnvStats::rosnerTest(x, k, alpha, warn = FALSE)$all.stats
    taken <- which(!is.na(steps[["R.i+1"]]))
    at <- replace(rep(min(length(taken) + 1, k), length(x)), steps$Obs.Num[taken], taken)
    score <- ifelse(steps$SD.i[at] > 0, abs(x - steps$Mean.i[at]) / steps$SD.i[at], 0)
    critical <- steps[["lambda.i+1"]][at]
    out <- seq_along(x) %in% steps$Obs.Num[which(steps$Outlier)]
    out[!out & score > critical] <- NA
    list(score = score, cutoff = critical, out = out, high = x > steps$Mean.i[at])
  }
  each_test(test, k + 2, side)
}
