seeded_mcd <- function(x, seed, ...) {
  loadNamespace("robustbase")
  set.seed(seed, kind = "Mersenne-Twister")
  tryCatch(suppressWarnings(robustbase::covMcd(x, ...)), error = function(e) NULL)
}

# covMcd() takes data in tiny or very unequal units, or far from zero, for singular. Those are
# tried again near zero, in units of about their spread. Powers of two change no rounding.
mcd_in_any_units <- function(x, ...) {
  fit <- seeded_mcd(x, ...)
  if (!is.null(fit) && is.null(fit$singularity)) return(fit)
  spread <- apply(x, 2, function(values) if (mad(values) > 0) mad(values) else sd(values))
  unit <- ifelse(spread > 0, 2^round(log2(spread)), 1)
  middle <- apply(x, 2, median)
  origin <- ifelse(abs(middle) > 1e4 * unit, middle, 0)
  fit <- seeded_mcd(scale(x, origin, unit), ...)
  if (is.null(fit)) return(NULL)
  fit$center <- fit$center * unit + origin
  fit$cov <- fit$cov * outer(unit, unit)
  fit$departure <- paste(
    "covMcd takes these data for singular because of their units or their distance from zero,",
    "so R fitted them in other units."
  )
  fit
}

# For one column covMcd() has an exact search, which "deterministic" gets wrong, and which loses
# its sums of squares to values far from zero. Those are centred, and pulled in to 10,000 MADs.
mcd_of_one_column <- function(x, seed, alpha, nsamp, ...) {
  reach <- 1e4 * mad(x)
  far <- alpha < 1 && reach > 0 && (abs(median(x)) > reach || min(x) < -reach)
  shift <- if (far) median(x) else 0
  safe <- if (far) pmax(x - shift, -reach) else x
  fit <- mcd_in_any_units(safe, seed, alpha = alpha, ...)
  if (is.null(fit)) return(NULL)
  fit$center <- fit$center + shift
  if (far || nsamp == "deterministic") fit$departure <- paste(
    "covMcd goes wrong on one column with deterministic starts or with values far from zero,",
    "so R ran its exact search on centred values."
  )
  fit
}

# A row `beyond` so many spreads in several columns makes covMcd() report an exact fit, or crash.
# It is moved along its direction to 10,000 spreads, which is as far outside any subset.
with_wild_rows_pulled_in <- function(estimator, beyond) {
  function(x, ...) {
    wild <- which(rowSums(wild_cells(x, beyond)) > 1)
    middle <- apply(x, 2, median)
    spread <- apply(abs(t(x) - middle), 1, function(gaps) median(gaps[gaps > 0]))
    for (i in wild) {
      gap <- x[i, ] - middle
      x[i, ] <- middle + gap / max(abs(gap) / spread, na.rm = TRUE) * 1e4
    }
    fit <- estimator(x, ...)
    if (!is.null(fit) && length(wild)) fit$departure <- paste(
      "covMcd fails where a row of wild values, such as 999999999, lies among ordinary ones,",
      "so R fitted the data with that row pulled in."
    )
    fit
  }
}

# Where the rows that the raw fit keeps have a singular covariance, the raw fit serves.
# covMcd() means to do the same, but usually stops.
or_raw <- function(estimator) {
  function(x, ...) {
    raw <- estimator(x, ..., raw.only = TRUE)
    if (is.null(raw) || !is.null(raw$singularity)) return(NULL)
    kept <- x[squared_distances_to(x, raw) < qchisq(0.975, ncol(x)), , drop = FALSE]
    reweighted <- if_sound(list(center = colMeans(kept), cov = cov(kept)), .Machine$double.eps)
    if (!is.null(reweighted)) return(estimator(x, ...))
    list(center = raw$center, cov = raw$cov, n.obs = nrow(x), cnp2 = 1, departure = paste(
      "The reweighted covariance is singular, where covMcd usually stops, so R was asked for its",
      "raw fit."
    ))
  }
}

# robustbase changed its reweighting factor in 0.99. This gives that of `version` with either.
reweighted_as <- function(fit, version) {
  installed <- if (packageVersion("robustbase") < "0.99") "0.95" else "0.99"
  if (installed == version || fit$cnp2[1] == 1 || fit$quan == fit$n.obs) return(fit$cov)
  p <- ncol(fit$X)
  kept <- mean(mahalanobis(fit$X, fit$raw.center, fit$raw.cov, tol = 0) < qchisq(0.975, p))
  share <- if (version == "0.95") kept else 0.975
  fit$cov / fit$cnp2[1] * (share / pchisq(qchisq(share, p), p + 2))
}

# Robust squared distances. The seed is set anew in each group.
mcd_rule <- function(level, cutoff, adjust, seed, alpha, nsamp, robustbase,
                     estimator = mcd_in_any_units, precision = .Machine$double.eps,
                     finish = identity) {
  estimate <- function(x) estimator(complete_rows(x), seed = seed, alpha = alpha, nsamp = nsamp)
  finish(list(
    estimate = estimate,
    fit = function(x) {
      fit <- if (sum(is_complete(x)) >= ncol(x) + 2) estimate(x)
      if (is.null(fit) || !is.null(fit$singularity) || any(fit$raw.cnp2 < 0)) return(NULL)
      cov <- as.matrix(reweighted_as(fit, robustbase))
      reference <- list(n = fit$n.obs, center = fit$center, cov = cov, departure = fit$departure)
      if_sound(reference, precision)
    },
    judge = function(x, reference, own) {
      list(score = squared_distances_to(x, reference), n = reference$n)
    },
    decide = function(rows, p, group, own) adjust(rows, p, level, cutoff)
  ))
}

# Where most rows lie on one plane, those score 0 and the others Inf. covMcd() can stop there, or
# put no row, every row or, from 600 rows, the wrong ones on the plane. The given plane then
# serves, if it holds half of the rows. It also serves for new rows.
with_exact_fits <- function(rule) {
  by_distance <- rule$judge
  rule$judge <- function(x, reference, own) {
    if (is.null(reference$normal)) return(by_distance(x, reference, own))
    score <- score_complete(x, function(rows) {
      fit <- if (own && nrow(rows) < 600) rule$estimate(rows)
      off <- fit$mcd.wt == 0
      if (is.null(fit$singularity) || !isTRUE(any(off) && mean(off) <= 0.5)) {
        gap <- abs(colSums((t(rows) - reference$center) * reference$normal))
        off <- gap > sum(abs(reference$normal) * reference$slack)
      }
      if (own && mean(off) > 0.5) NA else ifelse(off, Inf, 0)
    })
    list(score = score, n = reference$n)
  }
  rule
}
