"""The peers' side of each job, written to be as fast as each library allows."""

import io

import numpy as np

from benchmarks.ours import binary_response, frame, given_reference

R_DISTANCES = "function() mahalanobis(x, colMeans(x), cov(x))"
R_COMPLETE_DISTANCES = """
function() { kept <- x[complete.cases(x), ]; mahalanobis(x, colMeans(kept), cov(kept)) }"""
R_GIVEN_DISTANCES = """
center <- rep(10, ncol(x)); covariance <- diag(ncol(x)) + 0.25
function() mahalanobis(x, center, covariance)"""
R_BOXPLOT = "v <- x[, 1]; function() { box <- boxplot.stats(v); c(box$stats, length(box$out)) }"
R_GROUPED_TUKEY = """
v <- x[, 1]; f <- factor(g)
function() {
  hinges <- vapply(split(v, f), fivenum, numeric(5))
  reach <- 1.5 * (hinges[4, ] - hinges[2, ])
  v < unname(hinges[2, ] - reach)[f] | v > unname(hinges[4, ] + reach)[f]
}"""
R_GROUPED_DISTANCES = """
library(data.table); setDTthreads(0)
table <- data.table(x, g = g); cutoff <- qchisq(0.975, ncol(x))
function() table[, flag := {
  m <- cbind(V1, V2, V3, V4)
  mahalanobis(m, colMeans(m), cov(m)) > cutoff
}, by = g]$flag"""
R_MCD = "library(robustbase); function() { set.seed(1); covMcd(x)$mah }"
R_LOF = "invisible(loadNamespace('dbscan')); function() dbscan::lof(x, minPts = 21)"
R_COOKS = "d <- as.data.frame(x); function() cooks.distance(lm(V1 ~ ., d))"
R_GROUPED_COOKS = """
d <- as.data.frame(x)
function() unsplit(lapply(split(d, g), function(part) cooks.distance(lm(V1 ~ ., part))), g)"""
R_BINOMIAL_COOKS = """
d <- as.data.frame(x); d$V1 <- d$V1 > 10
function() cooks.distance(glm(V1 ~ ., binomial, d))"""
R_SLEEPSTUDY = """
suppressMessages(library(lme4)); options(warn = -1)
function() cooks.distance(influence(lmer(Reaction ~ Days + (Days | Subject), sleepstudy)))"""
R_HAMPEL = "invisible(loadNamespace('pracma')); v <- x[, 1]; function() pracma::hampel(v, 10)$y"
R_TREE = "function() hclust(dist(x), 'average')$height"
R_GROUPED_MCD = """
library(robustbase)
function() unsplit(lapply(split.data.frame(x, g), function(m) { set.seed(1); covMcd(m)$mah }), g)"""
R_DETMCD = "library(robustbase); function() covMcd(x, nsamp = 'deterministic')$mah"
R_QN = "library(robustbase); v <- x[, 1]; function() Qn(v)"
R_PAIRWISE = "function() cov(x, use = 'pairwise')"
R_QCHISQ = "p <- x[, 1]; function() qchisq(p, 4)"

#: A whole script that screens ``x``, a DataFrame, and prints how many rows it flags.
NUMPY_SCRIPT = """
from scipy.special import chdtri
d = x.to_numpy() - x.to_numpy().mean(axis=0)
score = np.einsum("ij,ij->i", d @ np.linalg.inv(d.T @ d / (len(d) - 1)), d)
flagged = score > chdtri(d.shape[1], 0.025)
print(flagged.sum())
"""
R_SCRIPT = """
x <- read.csv("in.csv"); score <- mahalanobis(x, colMeans(x), cov(x))
flagged <- score > qchisq(0.975, ncol(x)); cat(sum(flagged))
write.csv(cbind(x, flagged, score), "out.csv", row.names = FALSE)"""
PANDAS_TUKEY_SCRIPT = """
q1, q3 = x.quantile([0.25, 0.75]).to_numpy()
print(((x < q1 - 1.5 * (q3 - q1)) | (x > q3 + 1.5 * (q3 - q1))).any(axis=1).sum())
"""


def file_script(source, saving):
    """A script that reads a file with pandas, screens it, and calls ``saving`` on the rows."""
    return (
        f"import numpy as np, pandas as pd\nx = pd.read_{source.split('.')[-1]}({source!r})\n"
        f"{NUMPY_SCRIPT}x.assign(flagged=flagged, score=score).{saving}"
    )


def _quadratic(deviations, cov):
    return np.einsum("ij,ij->i", deviations @ np.linalg.inv(cov), deviations)


def numpy_distances(x, _):
    return lambda: _quadratic(x - x.mean(axis=0), np.cov(x, rowvar=False))


def tuned_distances(x, _):
    """The mean by BLAS, and one centring for both the covariance and the distances."""
    ones = np.ones(len(x))

    def run():
        deviations = x - ones @ x / len(x)
        return _quadratic(deviations, deviations.T @ deviations / (len(x) - 1))

    return run


def numpy_complete_distances(x, _):
    def run():
        kept = x[~np.isnan(x @ np.ones(x.shape[1]))]
        center = np.ones(len(kept)) @ kept / len(kept)
        kept -= center
        return _quadratic(x - center, kept.T @ kept / (len(kept) - 1))

    return run


def numpy_given_distances(x, _):
    center, cov = given_reference(x)
    return lambda: _quadratic(x - center, cov)


def sklearn_distances(x, _):
    from sklearn.covariance import EmpiricalCovariance

    return lambda: EmpiricalCovariance().fit(x).mahalanobis(x) * (1 - 1 / len(x))


def matplotlib_boxplot(x, _):
    from matplotlib.cbook import boxplot_stats

    def run():
        (box,) = boxplot_stats(x[:, 0])
        return [*map(box.get, ("whislo", "q1", "med", "q3", "whishi")), len(box["fliers"])]

    return run


def pandas_tukey(x, codes):
    table = frame(x, codes)

    def run():
        grouped = table.groupby("g")["x0"]
        q1, q3 = grouped.quantile([0.25, 0.75]).to_numpy().reshape(-1, 2).T
        group, values, reach = grouped.ngroup().to_numpy(), table["x0"].to_numpy(), 1.5 * (q3 - q1)
        return (values < (q1 - reach)[group]) | (values > (q3 + reach)[group])

    return run


def polars_tukey(x, codes):
    import polars as pl

    table, value = pl.DataFrame({"x0": x[:, 0], "g": codes}), pl.col("x0")
    q1, q3 = value.quantile(0.25, "linear"), value.quantile(0.75, "linear")
    fences = table.lazy().group_by("g").agg(q1=q1, q3=q3)
    reach = 1.5 * (pl.col("q3") - pl.col("q1"))
    outside = (value < pl.col("q1") - reach) | (value > pl.col("q3") + reach)
    query = table.lazy().join(fences, on="g", how="left", maintain_order="left").select(outside)
    return lambda: query.collect().to_series()


def sklearn_mcd(x, _):
    from sklearn.covariance import MinCovDet

    return lambda: MinCovDet(random_state=1).fit(x).dist_


def sklearn_lof(x, _):
    from sklearn.neighbors import LocalOutlierFactor

    return lambda: -LocalOutlierFactor(20, n_jobs=-1).fit(x).negative_outlier_factor_


def statsmodels_cooks(x, _):
    import statsmodels.api as sm

    return lambda: (
        sm.OLS(x[:, 0], sm.add_constant(x[:, 1:])).fit().get_influence().cooks_distance[0]
    )


def statsmodels_grouped_cooks(x, codes):
    def run():
        found, order = np.empty(len(x)), codes.argsort(kind="stable")
        for rows in np.split(order, np.bincount(codes).cumsum()[:-1]):
            found[rows] = statsmodels_cooks(x[rows], None)()
        return found

    return run


def statsmodels_binomial_cooks(x, _):
    import statsmodels.api as sm

    y, family = binary_response(x)[:, 0], sm.families.Binomial()
    return lambda: (
        sm.GLM(y, sm.add_constant(x[:, 1:]), family).fit().get_influence().cooks_distance[0]
    )


def numpy_hampel(x, _):
    def run():
        y = x[:, 0].copy()
        windows = np.lib.stride_tricks.sliding_window_view(x[:, 0], 21)
        medians = np.sort(windows)[:, 10]
        mads = 1.4826 * np.sort(np.abs(windows - medians[:, None]))[:, 10]
        y[10:-10] = np.where(np.abs(y[10:-10] - medians) > 3 * mads, medians, y[10:-10])
        return y

    return run


def scipy_tree(x, _):
    from scipy.cluster.hierarchy import linkage

    return lambda: linkage(x, "average")[:, 2]


def scipy_qchisq(x, _):
    from scipy.special import gammaincinv

    return lambda: 2 * gammaincinv(2, x[:, 0])


def matplotlib_scatter(x, codes):
    from matplotlib.figure import Figure
    from scipy.special import chdtri

    def run():
        flagged = tuned_distances(x, codes)() > chdtri(x.shape[1], 0.025)
        axes = Figure().subplots()
        for rows in (~flagged, flagged):
            axes.plot(x[rows, 0], x[rows, 1], ".")
        axes.figure.savefig(io.BytesIO(), format="png")
        return flagged.sum()

    return run
