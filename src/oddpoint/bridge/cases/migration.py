"""The R-to-Python table of the manual. The text that it shows is the code that is run."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain
from typing import Any

import oddpoint as op
from oddpoint.bridge.case import Case, Tier

SETUP = """\
df <- airquality               # 153 days, some with missing values
X <- na.omit(airquality[1:4])  # 111 complete rows of four measurements
x <- X$Ozone"""


@dataclass(frozen=True)
class Twin:
    """An R expression and the Python expression that has its value."""

    function: str
    r: str
    python: str
    note: str = ""
    tier: Tier = Tier.IDENTICAL

    def evaluate(self, df: Any, X: Any, x: Any) -> Any:
        """The value of the Python text."""
        names = {"op": op, "r": op.r, "df": df, "X": X, "x": x}
        statements, _, expression = self.python.rpartition("; ")
        exec(statements, names)
        return eval(expression, names)


_BOXES = "ggplot2::layer_data(ggplot2::ggplot(df, ggplot2::aes({})) + ggplot2::geom_boxplot(){})"

TWINS = {
    "Base R": [
        Twin("mean", "mean(df$Ozone, na.rm = TRUE)", "r.mean(df.Ozone, na_rm=True)"),
        Twin("sd", "sd(x)", "r.sd(x)", "Divides by n − 1; NumPy's default is n."),
        Twin("median", "median(x)", "r.median(x)"),
        Twin("mad", "mad(x)", "r.mad(x)", "Times 1.4826; SciPy's default is 1."),
        Twin("quantile", "quantile(x, c(0.1, 0.9), type = 6)", "r.quantile(x, [0.1, 0.9], type=6)"),
        Twin("iqr", "IQR(x)", "r.iqr(x)"),
        Twin("fivenum", "fivenum(x)", "r.fivenum(x)"),
        Twin("scale", "scale(X)", "r.scale(X)"),
        Twin("cov", 'cov(df, use = "complete.obs")', 'r.cov(df, use="complete.obs")'),
        Twin("cor", 'cor(X, method = "spearman")', 'r.cor(X, method="spearman")'),
        Twin("solve", "solve(cov(X))", "r.solve(r.cov(X))"),
        Twin(
            "mahalanobis",
            "mahalanobis(X, colMeans(X), cov(X))",
            "r.mahalanobis(X, r.col_means(X), r.cov(X))",
            "Squared; SciPy's `mahalanobis` is the square root.",
        ),
        Twin("qchisq", "qchisq(0.975, df = 4)", "r.qchisq(0.975, df=4)"),
        Twin("Rng.runif", "set.seed(123); runif(5)", "r.Rng(123).runif(5)"),
        Twin(
            "Rng.rgamma",
            "set.seed(123); rgamma(5, 2, 3)",
            "r.Rng(123).rgamma(5, 2, 3)",
            "The third argument is the rate; NumPy's is the scale. `rnorm`, `rexp`, `rchisq`, "
            "`rt`, `rlnorm` and `sample` share the stream.",
        ),
        Twin(
            "runmed",
            "c(runmed(x, 7))",
            "r.runmed(x, 7)",
            "The ends are smoothed too, where pandas leaves them missing.",
        ),
        Twin(
            "dist",
            "c(dist(df[1:10, 1:4]))",
            "r.dist(df.iloc[:10, :4]).values",
            "Scales up for missing values, where SciPy's `pdist` gives NaN.",
        ),
        Twin(
            "hclust",
            'hclust(dist(X), "average")$height',
            'r.hclust(r.dist(X), "average").height',
            "The default is complete linkage; SciPy's is single. Ties merge in R's order.",
        ),
        Twin(
            "cutree",
            "cutree(hclust(dist(X)), k = 3)",
            "r.cutree(r.hclust(r.dist(X)), k=3)",
            "Groups are numbered from 1, as in R.",
        ),
        Twin(
            "prcomp",
            "prcomp(X, scale. = TRUE)$sdev",
            "r.prcomp(X, scale=True).sdev",
            "The scores are in `x`. A component's sign is arbitrary in both languages.",
            Tier.SAME_DECISIONS,
        ),
        Twin("boxplot_stats", "boxplot.stats(x)", "r.boxplot_stats(x)"),
        Twin(
            "screen (mahalanobis)",
            "mahalanobis(X, colMeans(X), cov(X)) > qchisq(0.975, 4)",
            "op.screen(X).table.flagged",
        ),
        Twin(
            "screen (tukey)",
            "boxplot(Ozone ~ Month, df, plot = FALSE)$out",
            'op.screen(df, "Ozone", by="Month").flagged.Ozone',
            "R gives values, and matching them back to rows marks too many. `flagged` holds rows.",
        ),
        Twin(
            "screen (zscore)",
            "abs(scale(x)[, 1]) > 3",
            'op.screen(x, method="zscore", threshold=3).table.flagged',
        ),
        Twin(
            "screen (mad)",
            "abs(x - median(x)) / mad(x) > 3",
            'op.screen(x, method="mad", threshold=3).table.flagged',
            "If the MAD is zero, R flags every value off the median; `screen` assesses none.",
        ),
    ],
    "ggplot2": [
        Twin(
            "screen (tukey)",
            f"unlist({_BOXES.format('factor(Month), Ozone', '')}$outliers)",
            'op.screen(df, "Ozone", by="Month", quartiles=7).flagged.Ozone',
            "Type 7 quartiles, not hinges: seven points here, where `boxplot` shows six.",
        ),
        Twin(
            "screen (tukey)",
            f"lengths({_BOXES.format('y = Wind', ' + ggplot2::scale_y_log10()')}$outliers)",
            'len(op.screen(df, "Wind", transform="log10", quartiles=7).flagged)',
            "A log axis changes the points, as ggplot2 transforms before it sets the fences.",
        ),
    ],
    "rstatix": [
        Twin(
            "screen (tukey)",
            "rstatix::identify_outliers(X, Ozone)$Ozone",
            'op.screen(X, "Ozone", quartiles=7).flagged.Ozone',
            "Type 7 quartiles.",
        ),
        Twin(
            "screen (tukey)",
            "rstatix::is_extreme(df$Ozone[df$Month == 5])",
            "op.screen(df.Ozone[df.Month == 5], quartiles=7, coef=3).table.flagged",
        ),
        Twin(
            "screen (mahalanobis)",
            "rstatix::mahalanobis_distance(X)$is.outlier",
            "op.screen(X, level=0.999).table.flagged",
            "Its level is 0.999, so it flags fewer rows than the default 0.975.",
        ),
        Twin(
            "screen (mahalanobis)",
            "rstatix::mahalanobis_distance(X)$mahal.dist",
            "op.screen(X).table.score.round(3)",
            "It rounds to three decimals. Called directly it ignores `group_by`; `by=` does not.",
        ),
    ],
    "psych": [
        Twin(
            "screen (mahalanobis)",
            "psych::outlier(df[1:4], plot = FALSE)",
            'op.screen(df.iloc[:, :4], missing="pairwise").table.score',
            "Pairwise covariances, and a missing deviation counts as 0. By default `screen` uses "
            "complete rows. An empty row scores 0 in psych, and is not assessed here.",
            Tier.SAME_DECISIONS,
        ),
    ],
    "performance": [
        Twin(
            "screen (mahalanobis)",
            'as.vector(performance::check_outliers(X, "mahalanobis"))',
            "op.screen(X, level=0.999).table.flagged",
        ),
        Twin(
            "screen (tukey)",
            'as.vector(performance::check_outliers(X, "iqr"))',
            'op.screen(X, method="tukey", quartiles=7, coef=1.7).table.flagged',
            "Its multiplier is 1.7, not 1.5.",
        ),
        Twin(
            "screen (zscore)",
            'as.vector(performance::check_outliers(X, "zscore"))',
            'op.screen(X, method="zscore", threshold=r.qnorm(0.9995)).table.flagged',
            "Its threshold is about 3.29.",
        ),
        Twin(
            "screen (mad)",
            'as.vector(performance::check_outliers(X, "zscore_robust"))',
            'op.screen(X, method="mad", threshold=r.qnorm(0.9995)).table.flagged',
        ),
        Twin(
            "screen (cov_rob)",
            'set.seed(1); as.vector(performance::check_outliers(X, "mcd"))',
            'op.screen(X, method="cov_rob", level=0.999, seed=1).table.flagged',
            "It calls MASS, not robustbase, and sets no seed of its own.",
        ),
    ],
    "MASS and Routliers": [
        Twin(
            "cov_rob",
            "set.seed(1); MASS::cov.rob(X)$cov",
            "r.cov_rob(X, rng=r.Rng(1)).cov",
            "The default is the minimum volume ellipsoid, as in `cov.mve`.",
        ),
        Twin(
            "cov_rob",
            "set.seed(1); MASS::cov.mcd(X)$center",
            'r.cov_rob(X, method="mcd", rng=r.Rng(1)).center',
            "This is not `r.cov_mcd`, which is robustbase's `covMcd`.",
        ),
        Twin(
            "screen (cov_rob)",
            "set.seed(1); fit <- MASS::cov.mcd(X, quantile.used = 0.5 * nrow(X)); "
            "mahalanobis(X, fit$center, fit$cov) > qchisq(0.99, 4)",
            'op.screen(X, method="cov_rob", share=0.5, level=0.99, seed=1).table.flagged',
            "The formula of `Routliers::outliers_mcd(X)`, whose `h` is 0.5 by default. Routliers "
            "itself is not run. Its positions count the complete rows only.",
        ),
    ],
    "Limits and percentiles": [
        Twin(
            "screen (limits)",
            "df$Ozone < 5 | df$Ozone > 120",
            'op.screen(df, "Ozone", method="limits", lower=5, upper=120).table.flagged',
            "A value at a limit passes.",
        ),
        Twin(
            "screen (percentile)",
            "x < quantile(x, 0.025) | x > quantile(x, 0.975)",
            'op.screen(x, method="percentile").table.flagged',
        ),
    ],
    "Models": [
        Twin(
            "screen (cooks)",
            "unname(cooks.distance(lm(Ozone ~ Wind + Temp, X)) > 4 / nrow(X))",
            'op.screen(X, model="Ozone ~ Wind + Temp", method="cooks").table.flagged',
            "See [Formulas](formulas.md) for what a model may hold.",
        ),
        Twin(
            "screen (rstudent)",
            "unname(car::outlierTest(lm(Ozone ~ Temp + Wind, df))$bonf.p)",
            'result = op.screen(df, model="Ozone ~ Temp + Wind"); '
            "result.table.p_adjusted[result.is_flagged].sort_values()",
            "R stops at ten rows, and shows the most extreme one even if none is significant.",
            Tier.SAME_DECISIONS,
        ),
        Twin(
            "screen (cooks)",
            "as.vector(performance::check_outliers(lm(Ozone ~ Temp + Wind, df[32:61, ])))",
            'op.screen(df[31:61], model="Ozone ~ Temp + Wind", method="cooks", cutoff="F")'
            ".table.flagged.dropna()",
            "R numbers only the complete rows. With factors, interactions or `poly`, give "
            "`cutoff=r.qf(0.5, c, n - c)`, where c counts the numeric columns in the formula.",
        ),
    ],
    "Sample QC": [
        Twin(
            "screen (pca)",
            "rowSums(abs(scale(prcomp(X, scale. = TRUE)$x[, 1:2])) > 2) > 0",
            'op.screen(X, method="pca", scale=True, threshold=2).table.flagged',
            "Rows are samples. Without `threshold` the cutoff is an [ellipse](samples.md#pca).",
            Tier.SAME_DECISIONS,
        ),
        Twin(
            "screen (tree)",
            'g <- cutree(hclust(dist(X), "average"), h = 120); g != which.max(table(g))',
            'op.screen(X, method="tree", height=120).table.flagged',
            'R\'s default linkage is `"complete"`, and that of `screen` is `"average"`.',
        ),
        Twin(
            "screen (connectivity)",
            "d <- as.matrix(dist(X)); as.vector(scale(colSums(1 - (d / max(d))^2) - 1))",
            'op.screen(X, method="connectivity").table.z_k',
            "The formula of Z.k in WGCNA scripts, flagged below −2.5. WGCNA itself is not run.",
        ),
    ],
    "outliers and EnvStats": [
        Twin(
            "grubbs_test",
            "outliers::grubbs.test(x)$p.value",
            "r.grubbs_test(x).p_value",
            "One-sided, which [flags more](#why-rs-grubbs-test-flags-more).",
            Tier.SAME_DECISIONS,
        ),
        Twin(
            "grubbs_test",
            "outliers::grubbs.test(x, two.sided = TRUE)$p.value",
            "r.grubbs_test(x, two_sided=True).p_value",
            "Capped at 1, where R folds it back towards 0.",
            Tier.SAME_DECISIONS,
        ),
        Twin(
            "rosner_test",
            "EnvStats::rosnerTest(x, k = 3)$all.stats$Obs.Num",
            "r.rosner_test(x, k=3).all_stats.obs_num + 1",
            "The columns `R.i+1` and `lambda.i+1` are `statistic` and `crit_value`.",
        ),
        Twin(
            "screen (rosner)",
            "seq_along(x) %in% with(EnvStats::rosnerTest(x, k = 3)$all.stats, Obs.Num[Outlier])",
            'op.screen(x, method="rosner", k=3).table.flagged',
        ),
        Twin(
            "screen (grubbs)",
            "outliers::grubbs.test(x, two.sided = TRUE)$p.value < 0.05 & x == outliers::outlier(x)",
            'op.screen(x, method="grubbs").table.flagged',
            "`screen` is two-sided; `alpha=0.1` repeats R's default at 0.05.",
        ),
    ],
    "pracma and zoo": [
        Twin(
            "hampel",
            "pracma::hampel(x, k = 3)$ind",
            "r.hampel(x, k=3).ind + 1",
            "A window holds 2k + 1 values, and the k at each end are never tested.",
        ),
        Twin(
            "screen (hampel)",
            "x[pracma::hampel(x, k = 3)$ind]",
            'op.screen({"x": x}, method="hampel", window=7).flagged.x',
            "`window` is 2k + 1. The ends are not assessed.",
        ),
        Twin(
            "rollmean",
            "zoo::rollmean(df$Wind, 4, fill = NA)",
            'r.rollmean(df.Wind, 4, fill=float("nan"))',
            "For an even window, pandas' `center=True` is one place off.",
        ),
        Twin(
            "rollmedian",
            'zoo::rollmedian(df$Wind, 5, align = "right")',
            'r.rollmedian(df.Wind, 5, align="right")',
        ),
    ],
    "robustbase": [
        Twin(
            "cov_mcd",
            "set.seed(1); robustbase::covMcd(X)$cov",
            "r.cov_mcd(X, rng=r.Rng(1)).cov",
            tier=Tier.SAME_DECISIONS,
        ),
        Twin(
            "cov_mcd",
            'robustbase::covMcd(X, nsamp = "deterministic")$center',
            'r.cov_mcd(X, nsamp="deterministic").center',
            tier=Tier.SAME_DECISIONS,
        ),
        Twin(
            "screen (mcd)",
            "set.seed(1); robustbase::covMcd(X)$mah > qchisq(0.975, 4)",
            'op.screen(X, method="mcd", seed=1).table.flagged',
            'Versions before 0.99 can flag other rows; `robustbase="0.95"` gives theirs.',
        ),
        Twin("mc", "robustbase::mc(x, doScale = FALSE)", "r.mc(x)"),
        Twin("qn", "robustbase::Qn(x)", "r.qn(x)"),
        Twin(
            "screen (adjbox)",
            "robustbase::adjboxStats(X$Wind, doScale = FALSE)$out",
            'op.screen(X, "Wind", method="adjbox").flagged.Wind',
        ),
    ],
    "dbscan": [
        Twin(
            "lof",
            "dbscan::lof(X, minPts = 10)",
            "r.lof(X, min_pts=10)",
            "`minPts` counts the row itself, and tied neighbours all count.",
        ),
        Twin(
            "screen (lof)",
            "dbscan::lof(scale(X), minPts = 20)",
            'op.screen(X, method="lof", min_pts=20).table.score',
            "`screen` scales the columns first, unless `scale=False`.",
        ),
    ],
}

CASES = [
    Case(f"{t.function.split()[0]}-migration-{number}", t.function, SETUP, t.r, t.evaluate, t.tier)
    for number, t in enumerate(chain.from_iterable(TWINS.values()), start=1)
]
