toy_model_rule <- function(model, family, weights, cutoff) {
  weights_of <- function(x) if (is.null(weights)) rep(1, nrow(x)) else x[[weights]]
  list(
    fit = function(x) {
      x <- droplevels(complete_rows(x))
      if (nrow(x) < 5) return(NULL)
      fit <- do.call(lm, list(as.formula(model), x, weights = weights_of(x)))
      list(coefficients = unname(coef(fit)), design = list(levels = fit$xlevels))
    },
    judge = function(x, reference, own) {
      known <- reference$design$levels
      for (name in names(known)) x[[name]] <- factor(x[[name]], known[[name]])
      expected <- score_complete(x, function(rows) {
        model.matrix(as.formula(model), rows) %*% reference$coefficients
      })
      score <- abs(x[[1]] - expected)
      limit <- if (is.numeric(cutoff)) cutoff else 3 / weights_of(x)
      list(score = score, cutoff = limit, flagged = score > limit, expected = expected)
    }
  )
}

toy_series_rule <- function(side, order, threshold) {
  each_column(
    function(values, ...) list(),
    function(values, fit, own, column, x) {
      rows <- base::order(x[[order]], na.last = NA)
      step <- replace(values * NA, rows[-1], diff(values[rows]))
      limit <- for_column(threshold, column)
      list(score = abs(step), out = abs(step) > limit, high = step > 0, cutoff = limit)
    },
    limit = NA, side = side, further = order
  )
}
