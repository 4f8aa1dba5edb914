# The R side of `screen`, shared by the parity cases, `verify` and the exported script, which
# each take the definitions that they need from here and from rules/<method>.R. By hand:
#   source("r_reference/screen.R"); source("r_reference/rules/zscore.R")
#   screen_rows(data.matrix(iris[1:4]), iris$Species, zscore_rule("both", threshold = 3))$rows
#
# A rule is a list of functions. `fit` gives a group's reference, or NULL if it can have none;
# `judge` gives columns for the group's rows; `decide`, if there is one, then sees all rows.
# `prepare`, if there is one, first adds columns to the whole table.
# An option whose value has a definition of its own, such as cutoff_chisq, is passed as that.

# A verdict on each row of x, a matrix or a data frame: `flagged` is NA if it cannot be assessed.
# A group without a `given` reference is fitted if the rows are judged by their `own` estimates.
screen_rows <- function(x, group, rule, given = NULL, own = TRUE) {
  group <- as.integer(group)
  if (!is.null(rule$prepare)) x <- rule$prepare(x, group)
  members <- split(seq_len(nrow(x)), factor(group, seq_len(max(0, group, na.rm = TRUE))))
  references <- if (is.null(given)) vector("list", length(members)) else given
  nothing <- rep(NA, nrow(x))
  rows <- list(score = nothing + 0, cutoff = nothing + 0, flagged = nothing)
  for (g in seq_along(members)) {
    part <- x[members[[g]], , drop = FALSE]
    if (!nrow(part)) next
    if (own && is.null(references[[g]])) references[g] <- list(rule$fit(part))
    if (is.null(references[[g]])) next
    found <- rule$judge(part, references[[g]], own)
    for (name in names(found)) {
      if (is.null(rows[[name]])) rows[[name]] <- nothing
      rows[[name]][members[[g]]] <- found[[name]]
    }
  }
  if (!is.null(rule$decide) && !all(is.na(rows$score))) {
    rows <- rule$decide(rows, ncol(x), group, own)
  }
  list(rows = rows, references = references)
}

# Each column under the function named for it, if any. A value outside its domain is missing.
transformed <- function(x, functions) {
  for (j in which(!is.na(functions))) {
    outside <- switch(functions[j], sqrt = x[, j] < 0, log1p = x[, j] <= -1, x[, j] <= 0)
    x[, j] <- match.fun(functions[j])(replace(x[, j], which(outside), NA))
  }
  x
}

# The matrix x as a data frame. Each of `types` makes a further column from its numbers.
as_table <- function(x, columns, types) {
  x <- setNames(as.data.frame(x), columns)
  last <- ncol(x) - length(types)
  for (j in seq_along(types)) x[[last + j]] <- types[[j]](x[[last + j]])
  x
}

with_levels <- function(levels, ordered) {
  function(codes) factor(levels[codes], levels, ordered = ordered)
}

# An option's value for a column, or NA if it has none.
for_column <- function(value, column) if (length(value) > 1) value[column] else c(value, NA)[1]

is_complete <- function(x) {
  if (is.matrix(x)) return(rowSums(!is.finite(x)) == 0)
  Reduce(`&`, lapply(x, function(values) !is.na(values) & !is.infinite(values)))
}

# Which finite values lie `beyond` so many spreads from the median, as fill values do.
wild_cells <- function(x, beyond = 1e4) {
  wild <- vapply(seq_len(ncol(x)), function(j) {
    finite <- is.finite(x[, j])
    gaps <- abs(x[, j] - median(x[finite, j]))
    (finite & gaps / beyond > median(gaps[finite & gaps > 0])) %in% TRUE
  }, logical(nrow(x)))
  matrix(wild, nrow(x))
}

complete_rows <- function(x) x[is_complete(x), , drop = FALSE]

# The scores of the rows without missing or infinite values, and NA for the others.
score_complete <- function(x, score) {
  usable <- is_complete(x)
  replace(rep(NA_real_, nrow(x)), usable, if (any(usable)) score(complete_rows(x)) else NA)
}

# Whether a column varies by no more than the rounding of its mean.
is_constant <- function(center, sd) sd <= 2 * 2^(floor(log2(abs(center))) - 52)

# Whether a column is constant, or the squares of its deviations overflow or underflow.
cannot_scale <- function(center, sd) !is.finite(sd) | sd <= 1e-145 | is_constant(center, sd)

# A rule that judges each column alone, on one `side` or both. A row is fine only if all its values
# are in. `judge_column` gives each value's `score` and whether it is `out` (NA if that cannot be
# told). It may give which are `high`, if not those above the `center`, and a `cutoff`, if not
# `limit`. Both functions are also passed the number of the `column`, and the group's rows `x`,
# whose last columns are the `further` ones.
each_column <- function(fit_column, judge_column, limit, side, further = NULL) {
  screened <- function(x) seq_len(ncol(x) - length(further))
  list(
    fit = function(x) {
      one <- function(j) fit_column(x[!is.na(x[, j]), j], column = j, x = x)
      do.call(Map, c(list(f = c), lapply(screened(x), one)))
    },
    judge = function(x, reference, own) {
      cells <- lapply(screened(x), function(j) {
        fit <- lapply(reference, `[`, j)
        cell <- judge_column(x[, j], fit, own, column = j, x = x)
        if (is.null(cell$cutoff)) cell$cutoff <- limit
        if (side == "both") return(cell)
        high <- if (is.null(cell$high)) x[, j] > fit$center else cell$high
        other <- which(high != (side == "high") & !is.na(cell$score))
        cell$score[other] <- 0
        cell$out[other] <- ifelse(is.na(cell$out[other]), NA, FALSE)
        if (!is.null(cell$extreme)) cell$extreme[other] <- FALSE
        cell
      })
      any_cell <- function(name) Reduce(`|`, lapply(cells, `[[`, name))
      flagged <- any_cell("out")
      # A flagged row has the score of its worst value that is out, and that value's cutoff.
      scores <- lapply(cells, function(cell) {
        replace(cell$score, flagged %in% TRUE & !cell$out %in% TRUE, NA)
      })
      score <- do.call(pmax, c(scores, na.rm = TRUE))
      cutoff <- cells[[1]]$cutoff
      for (j in rev(seq_along(cells))) {
        cutoff <- ifelse((scores[[j]] == score) %in% TRUE, cells[[j]]$cutoff, cutoff)
      }
      found <- list(score = score, cutoff = cutoff, flagged = flagged)
      if (!is.null(cells[[1]]$extreme)) found$extreme <- any_cell("extreme")
      found
    }
  )
}

quartiles_hinges <- function(values) boxplot.stats(values, do.out = FALSE)$stats[2:4]

# The fences `coef` box lengths out, for a box that holds the quartiles q1 and q3.
tukey_fences <- function(box, coef) c(box$q1, box$q3) + c(-1, 1) * (coef * (box$q3 - box$q1))

is_beyond <- function(values, fences) values < fences[1] | values > fences[2]

# Whether so few values can put none beyond a fence, however far it lies from the others.
is_too_few <- function(n, quartiles, coef) {
  can_flag <- function(value) {
    q <- quartiles(c(rep(0, n - 1), value))
    is_beyond(value, tukey_fences(list(q1 = q[1], q3 = q[3]), coef))
  }
  n < 8 && !can_flag(1) && !can_flag(-1)
}

# The fences decide, and a score, in `lengths` outside the box, stays on their side of `coef`.
judge_by_box <- function(values, box, own, lengths, coef, far_fences, quartiles) {
  out <- is_beyond(values, c(box$lower, box$upper))
  if (!is.finite(box$lower)) out[] <- NA
  inside <- pmin(pmax(lengths, 0, na.rm = TRUE), coef)
  score <- as.double(ifelse(out, pmax(lengths, coef * (1 + .Machine$double.eps)), inside))
  blind <- !is.finite(box$lower) || !is.finite(box$upper) || if (own) {
    !any(out, na.rm = TRUE) && (box$q1 == box$q3 || is_too_few(box$count, quartiles, coef))
  } else {
    box$count == 1
  }
  if (blind) out[] <- NA
  list(score = score, out = out, extreme = out %in% TRUE & is_beyond(values, far_fences))
}

# The reference, unless a column is constant or so dependent that distances would be noise.
if_sound <- function(reference, precision) {
  inverse <- tryCatch(solve(reference$cov, tol = 0), error = function(e) NULL)
  if (is.null(inverse)) return(NULL)
  unexplained <- 1 / diag(inverse)
  noise <- pmax(diag(reference$cov) / 1e12, (2 * precision * reference$center)^2, 1e-290)
  if (isTRUE(all(unexplained > noise & unexplained < Inf))) reference
}

# With tol = 0, columns in very different units are not taken for singular.
squared_distances_to <- function(x, reference) {
  score_complete(x, function(rows) mahalanobis(rows, reference$center, reference$cov, tol = 0))
}

# f(n) for each row, where n is the size of its group's reference.
by_size <- function(n, f) f(unique(n))[match(n, unique(n))]

cutoff_chisq <- list(
  quantile = function(chance, n, p, lower) rep(qchisq(chance, p, lower.tail = lower), length(n)),
  p_value = function(squared, n, p) pchisq(squared, p, lower.tail = FALSE)
)

# The exact law of rows that were part of the estimate.
cutoff_beta <- list(
  quantile = function(chance, n, p, lower) {
    n[n < p + 2] <- NA
    (n - 1)^2 / n * qbeta(chance, p / 2, (n - p - 1) / 2, lower.tail = lower)
  },
  p_value = function(squared, n, p) {
    n[n < p + 2] <- NA
    pbeta(squared * n / (n - 1)^2, p / 2, (n - p - 1) / 2, lower.tail = FALSE)
  }
)

f_scale <- function(n, p) p * (n + 1) * (n - 1) / (n * (n - p))

# The exact law of new rows. With many rows qf() loses digits, which qbeta() keeps.
cutoff_f <- list(
  quantile = function(chance, n, p, lower) {
    share <- qbeta(chance, p / 2, (n - p) / 2, lower.tail = lower)
    ratio <- qf(chance, p, n - p, lower.tail = lower)
    f_scale(n, p) * ifelse(share < 0.01, share / (1 - share) * (n - p) / p, ratio)
  },
  p_value = function(squared, n, p) pf(squared / f_scale(n, p), p, n - p, lower.tail = FALSE)
)

# Cutoffs that oddpoint simulated for references of these sizes.
cutoff_given <- function(sizes, cutoffs) {
  list(
    quantile = function(chance, n, p, lower) cutoffs[match(n, sizes)],
    p_value = function(...) NULL
  )
}

adjust_none <- function(rows, p, level, law) {
  rows$cutoff <- by_size(rows$n, function(n) law$quantile(level, n, p, lower = TRUE))
  rows$p_value <- law$p_value(rows$score, rows$n, p)
  rows$flagged <- rows$score > rows$cutoff
  rows
}

# p.adjust() over all rows. The cutoff is where the raw p-value is (1 - level) times `step`.
adjusted <- function(method, step) {
  function(rows, p, level, law) {
    rows$p_value <- law$p_value(rows$score, rows$n, p)
    rows$p_adjusted <- p.adjust(rows$p_value, method)
    rows$flagged <- rows$p_adjusted < 1 - level
    chance <- (1 - level) * step(max(sum(!is.na(rows$p_value)), 1), sum(rows$flagged, na.rm = TRUE))
    rows$cutoff <- by_size(rows$n, function(n) law$quantile(chance, n, p, lower = FALSE))
    rows
  }
}

adjust_bonferroni <- adjusted("bonferroni", function(tests, flags) 1 / tests)

adjust_holm <- adjusted("holm", function(tests, flags) 1 / max(tests - flags, 1))

adjust_BH <- adjusted("BH", function(tests, flags) max(flags, 1) / tests)
