# What the rules that judge rows by a model share. `diagnose` fits the model to a group's rows and
# gives their `score` by the `method`, the number `k` of coefficients and the `df` of a row's test.
# It may give the `highest` score that a row could have. `limit` makes the cutoff from those.
model_rule <- function(method, limit, model, columns, weights, diagnose,
                       more = function(found) NULL) {
  prepared <- function(x) {
    x <- setNames(as.data.frame(x), columns)
    x$.weight <- if (is.null(weights)) 1 else x[[weights]]
    x
  }
  list(
    fit = function(x) {
      attempt <- function() diagnose(in_scope(model), prepared(x), !is.null(weights), method)
      tryCatch(suppressMessages(suppressWarnings(attempt())), error = function(e) NULL)
    },
    judge = function(x, reference, own) {
      found <- if (own) reference else prediction_errors(prepared(x), reference)
      if (all(is.na(found$score))) return(list())
      cutoff <- limit(found)
      can_flag <- isTRUE(cutoff < min(found$highest, if (method == "leverage") 1, Inf))
      flagged <- if (can_flag) found$score > cutoff else NA
      c(list(score = found$score, cutoff = cutoff, flagged = flagged), more(found))
    }
  )
}

# A cutoff that is arithmetic on n, k, mean and F.
rule_of_thumb <- function(cutoff) {
  function(found) {
    n <- length(found$units)
    median_f <- if (n > found$k && found$k > 0) qf(0.5, found$k, n - found$k) else NA
    mean <- mean(found$units[is.finite(found$units)])
    eval(cutoff, list(n = n, k = found$k, mean = mean, F = median_f))
  }
}

# The formula, in which poly() and scale() take their constants from the finite values.
in_scope <- function(model) {
  of_finite <- function(f) {
    function(x, ...) {
      kept <- which(is.finite(x))
      as.matrix(f(x[kept], ...))[match(seq_along(x), kept), , drop = FALSE]
    }
  }
  environment(model) <- list2env(list(poly = of_finite(poly), scale = of_finite(scale)))
  model
}

# The rows in which there is a weight, and every variable of the formula is finite.
usable_rows <- function(model, x) {
  is_usable <- function(v) rowSums(as.matrix(is.na(v) | is.infinite(v))) == 0
  Reduce(`&`, lapply(model.frame(model, x, na.action = na.pass), is_usable), !is.na(x$.weight))
}

# The formula and the usable rows for `lmer` and `coxph`. As in `lm`, a variable such as
# I(x > mean(x)) is evaluated on all rows, and levels that no usable row has are then dropped.
evaluated <- function(model, x, plain = model, keep = TRUE) {
  environment(plain) <- environment(model)
  rows <- usable_rows(plain, x) & keep
  frame <- model.frame(plain, x, na.action = na.pass)
  variables <- as.list(attr(terms(frame), "variables"))[-1]
  names(frame) <- paste0(".variable", seq_along(frame))
  by_column <- function(node) {
    j <- Position(function(variable) identical(variable, node), variables)
    if (is.na(j)) {
      if (is.call(node)) for (i in seq_along(node)[-1]) node[[i]] <- by_column(node[[i]])
      return(node)
    }
    column <- as.name(names(frame)[j])
    is_special <- is.call(node) && as.character(node[[1]]) %in% c("offset", "strata")
    if (is_special) as.call(list(node[[1]], column)) else column
  }
  x[names(frame)] <- frame
  list(model = by_column(model), rows = droplevels(x[rows, ]))
}

# The size of each value, or a matrix's largest in each row.
sizes <- function(values) {
  if (!is.matrix(values)) return(abs(values))
  if (!ncol(values)) return(rep(NA_real_, nrow(values)))
  do.call(pmax, c(lapply(seq_len(ncol(values)), function(j) abs(values[, j])), na.rm = TRUE))
}

# Values of the rows `named`, among all rows of x.
in_rows <- function(values, named, x) unname(values[match(rownames(x), named)])

by_lm <- function(tol = 1e-7) {
  function(model, x, is_weighted, method) {
    rows <- usable_rows(model, x)
    fit <- function(w) do.call(lm, list(model, x, subset = rows, weights = w, tol = tol))
    regression_scores(fit, x, is_weighted, method, function(m) m$df.residual - 1)
  }
}

by_glm <- function(family) {
  function(model, x, is_weighted, method) {
    rows <- usable_rows(model, x)
    fit <- function(w) do.call(glm, list(model, family, x, subset = rows, weights = w))
    regression_scores(fit, x, is_weighted, method, function(m) Inf)
  }
}

# Whether the residuals are rounding error: below 32 epsilons of the terms of the fitted values.
fits_exactly <- function(m) {
  y <- model.response(model.frame(m))
  w <- if (is.null(weights(m))) rep(1, NROW(y)) else weights(m)
  if (inherits(m, "glm")) y <- m$family$linkfun(m$y)
  if (family(m)$family %in% c("binomial", "poisson") || !all(is.finite(y))) return(FALSE)
  offset <- if (is.null(m$offset)) 0 else m$offset
  x <- model.matrix(m)[, !is.na(coef(m)), drop = FALSE]
  first <- lm.wfit(x, y - offset, w, tol = 0)
  second <- lm.wfit(x, y - offset - drop(x %*% coef(first)), w, tol = 0)
  terms <- sum(abs(t(qr.R(first$qr)) * coef(first))) + sqrt(sum(w * offset^2))
  sqrt(sum(w * residuals(second)^2)) <= 32 * .Machine$double.eps * terms
}

# R's own diagnostics of `fit(weights)`. A gross outlier's scale comes from a fit without it.
regression_scores <- function(fit, x, is_weighted, method, df_of) {
  m <- fit(if (is_weighted) x$.weight)
  y <- model.response(model.frame(m))
  has_one_outcome <- is.factor(y) && nlevels(y) < 2
  if (m$df.residual < 2 || !m$rank || isFALSE(m$converged) || has_one_outcome) return(NULL)
  out_of_range <- !inherits(m, "glm") && !(sigma(m) > 1e-145 && sigma(m) < 1e145)
  if (out_of_range) return(NULL)
  if (fits_exactly(m)) return(list(departure = "R studentises the rounding error of an exact fit."))
  infl <- influence(m)
  e <- weighted.residuals(m)
  free <- replace(1 - infl$hat, 1 - infl$hat <= 4 * .Machine$double.eps * length(e), NA)
  gross <- which((sum(e^2) - e^2 / free) * free < 1e-12 * sum(e^2))
  if (!method %in% c("rstudent", "dffits", "dfbetas")) gross <- NULL
  for (i in gross) {
    without <- tryCatch(fit(x$.weight * (rownames(x) != names(e)[i])), error = function(e) NULL)
    infl$sigma[i] <- if (is.null(without)) NaN else if (fits_exactly(without)) 0 else sigma(without)
  }
  measure <- switch(method, rstudent = rstudent, residual = rstandard, cooks = cooks.distance,
                    leverage = hatvalues, dffits = dffits, dfbetas = dfbetas)
  score <- sizes(if (length(gross)) measure(m, infl) else measure(m))
  score[gross[infl$sigma[gross] %in% 0 & is.nan(score[gross])]] <- Inf
  if (method != "leverage") score[is.na(free)] <- NA
  list(
    score = in_rows(score, names(e), x), units = unname(score), k = m$rank, df = df_of(m),
    highest = if (method == "residual" && family(m)$family == "gaussian") sqrt(m$df.residual),
    departure = if (length(gross)) "R loses the scale of the fit without a gross outlier."
  )
}

# Cook's distance and DFBETAS come from a refit without each row, or each level of `delete`.
by_lmer <- function(delete = NULL) {
  function(model, x, is_weighted, method) {
    x$.unit <- if (is.null(delete)) rownames(x) else x[[delete]]
    given <- evaluated(model, x, lme4::subbars(model), x$.weight > 0 & !is.na(x$.unit))
    kept <- given$rows
    m <- do.call(lme4::lmer, c(unname(given), if (is_weighted) list(weights = quote(.weight))))
    found <- list(k = length(lme4::fixef(m)), df = df.residual(m) - 1)
    if (found$df < 1) return(NULL)
    if (method %in% c("cooks", "dfbetas")) return(c(found, refit_scores(m, kept, x, method)))
    score <- unname(abs(switch(method, rstudent = rstudent(m), leverage = hatvalues(m),
                               residual = residuals(m, "pearson", scaled = TRUE))))
    if (method == "rstudent") score[1 - hatvalues(m) <= 1e-10] <- NA
    found$highest <- if (method != "leverage") sqrt(nrow(kept) - found$k)
    c(found, list(score = in_rows(score, rownames(kept), x), units = score))
  }
}

# Each row has its unit's score, or none if a coefficient rests on that unit alone.
refit_scores <- function(m, kept, x, method) {
  unit <- match(kept$.unit, unique(kept$.unit))
  design <- lme4::getME(m, "X")
  refits <- influence(m, ".unit")
  units <- unname(if (method == "cooks") cooks.distance(refits) else sizes(dfbetas(refits)))
  count <- length(units)
  p <- ncol(design)
  too_few <- method == "cooks" && count <= p
  if (too_few) {
    change <- as.matrix(dfbeta(refits))
    units <- unname(rowSums((change %*% solve(as.matrix(vcov(m)))) * change)) / p
  }
  alone <- vapply(seq_len(count), function(u) qr(design[unit != u, , drop = FALSE])$rank < p, NA)
  units[alone] <- NA
  list(
    score = in_rows(units[unit], rownames(kept), x), units = units,
    departure = if (too_few) "With no more units than coefficients, lme4's distances are 0 or less."
  )
}

by_coxph <- function() {
  function(model, x, is_weighted, method) {
    list2env(list(Surv = survival::Surv, strata = survival::strata), environment(model))
    given <- evaluated(model, x)
    kept <- given$rows
    m <- do.call(survival::coxph, list(given$model, kept, x = TRUE))
    k <- sum(!is.na(coef(m)))
    if (!m$nevent || m$n < k + 2 || isTRUE(m$iter[1] > 20)) return(NULL)
    score <- if (method == "residual") residuals(m, "deviance") else residuals(m, "dfbetas")
    score <- unname(sizes(if (method == "residual") score else matrix(score, m$n)))
    list(score = in_rows(score, rownames(kept), x), units = score, k = k, df = Inf)
  }
}

# New rows' errors over their standard errors, as from predict(se.fit = TRUE) of the saved model.
prediction_errors <- function(x, saved) {
  model <- in_scope(as.formula(saved$model))
  frame <- suppressWarnings(model.frame(model, x, na.action = na.pass))
  for (j in which(lengths(saved$levels) > 0)) {
    frame[[j]] <- factor(as.character(frame[[j]]), saved$levels[[j]], ordered = saved$ordered[j])
  }
  design <- model.matrix(terms(frame), frame)
  kept <- !is.na(saved$coefficients)
  usable <- rowSums(!is.finite(cbind(design, frame[[1]], model.offset(frame)))) == 0
  usable <- usable & (x$.weight > 0) %in% TRUE
  design[!usable, ] <- 0
  for (j in seq_along(saved$reach)) {
    gap <- design[, which(!kept)[j]] - design %*% saved$relations[j, ]
    usable <- usable & abs(gap) <= 1e-6 * (abs(design) %*% abs(saved$relations[j, ]) + saved$reach[j])
  }
  design <- design[, kept, drop = FALSE]
  predicted <- drop(design %*% saved$coefficients[kept])
  if (!is.null(model.offset(frame))) predicted <- predicted + model.offset(frame)
  se <- sqrt(drop((design %*% qr.solve(saved$r, tol = 0))^2 %*% rep(saved$sigma^2, sum(kept))))
  t <- (c(frame[[1]]) - predicted) / sqrt(se^2 + saved$sigma^2 / x$.weight)
  list(score = unname(replace(abs(t), !usable, NA)), df = saved$n - sum(kept))
}
