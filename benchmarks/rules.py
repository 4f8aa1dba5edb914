"""Every rule: how it is called, and the lines that a lab would write for the same flags."""

from dataclasses import dataclass, field, replace
from functools import partial

from benchmarks import ours, rule_peers
from benchmarks.case import Case, first_run, size
from benchmarks.data import Data
from benchmarks.measure import Call, RCall


@dataclass(frozen=True)
class Job:
    """``in_r`` gives each row's flag from the matrix ``x`` or the data frame ``d``."""

    method: str
    data: Data
    in_r: str = ""
    in_python: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)
    #: The reference R serves where the one with OpenBLAS lacks the package.
    environment: str = "openblas"
    most_rows: int = 10**6


def _by_column(code: str) -> str:
    return f"rowSums(apply(x, 2, function(v) {{ {code} }})) > 0"


def _model(method: str, in_r: str, **options) -> Job:
    peer = {"statsmodels": partial(rule_peers.influence, method=method)}
    code = f"m <- lm(V1 ~ V2 + V3, d); n <- nrow(d); {in_r}"
    return Job(method, Data(30_000, 3), code, peer, {"model": "x0 ~ x1 + x2", **options})


_TABLE, _SERIES, _SAMPLES = Data(30_000, 8), Data(200_000), Data(150, 4000)
_LONGEST_RUN = "apply(x, 1, function(v) max(rle(v)$lengths)) > 4"
_ROSNER = "seq_along(v) %in% with(EnvStats::rosnerTest(v, 3)$all.stats, Obs.Num[Outlier])"
_CONNECTIVITY = "m <- as.matrix(dist(x)); scale(colSums(1 - (m / max(m))^2) - 1) < -2.5"
_PCA = "rowSums(abs(scale(prcomp(x, rank. = 2)$x)) > 3) > 0"
_COV_ROB = """set.seed(1); fit <- MASS::cov.mcd(x, quantile.used = 0.75 * nrow(x))
mahalanobis(x, fit$center, fit$cov) > qchisq(0.975, ncol(x))"""

JOBS = [
    *(Job(method, _TABLE) for method in ("mahalanobis", "tukey", "mcd", "lof")),
    Job("hampel", _SERIES),
    Job("cooks", Data(30_000, 3), options={"model": "x0 ~ x1 + x2"}),
    Job("zscore", _TABLE, "rowSums(abs(scale(x)) > 3) > 0", {"NumPy": rule_peers.zscore}),
    Job("mad", _TABLE, _by_column("abs(v - median(v)) / mad(v) > 3"), {"NumPy": rule_peers.mad}),
    Job("adjbox", _TABLE, _by_column("v %in% robustbase::adjboxStats(v, doScale = FALSE)$out")),
    Job(
        "limits",
        _TABLE,
        "rowSums(x < 5 | x > 15) > 0",
        {"NumPy": rule_peers.limits},
        {"lower": 5, "upper": 15},
    ),
    Job(
        "percentile",
        _TABLE,
        _by_column("q <- quantile(v, c(0.025, 0.975)); v < q[1] | v > q[2]"),
        {"NumPy": rule_peers.percentile},
    ),
    Job(
        "grubbs",
        _TABLE,
        _by_column("abs(v - mean(v)) / sd(v) > outliers::qgrubbs(0.975, length(v))"),
        environment="reference",
    ),
    Job("rosner", _TABLE, _by_column(_ROSNER), environment="reference"),
    Job(
        "rolling",
        _SERIES,
        "(abs(x[, 1] - zoo::rollmean(x[, 1], 13, fill = NA)) > 4) %in% TRUE",
        {"pandas": rule_peers.rolling},
        {"threshold": 4},
        "reference",
    ),
    Job(
        "jump",
        _SERIES,
        "c(FALSE, abs(diff(x[, 1])) > 6)",
        {"NumPy": rule_peers.jump},
        {"threshold": 6},
    ),
    Job(
        "longstring",
        Data(30_000, 25, decimals=0),
        _LONGEST_RUN,
        {"NumPy": rule_peers.longstring},
        {"threshold": 4},
    ),
    Job("pca", _SAMPLES, _PCA, {"scikit-learn": rule_peers.pca}, {"threshold": 3}),
    Job(
        "connectivity", _SAMPLES, _CONNECTIVITY, {"SciPy": rule_peers.connectivity}, most_rows=5000
    ),
    Job(
        "tree",
        _SAMPLES,
        "cluster <- cutree(hclust(dist(x), 'average'), 2); cluster != which.max(tabulate(cluster))",
        {"SciPy": rule_peers.tree},
        {"k": 2},
        most_rows=5000,
    ),
    Job("cov_rob", Data(3000, 6), _COV_ROB, environment="reference"),
    _model("rstudent", "2 * n * pt(-abs(rstudent(m)), n - 4) < 0.05"),
    _model("residual", "abs(rstandard(m)) > 3"),
    _model("leverage", "hatvalues(m) > 0.001", cutoff=0.001),
    _model("dffits", "abs(dffits(m)) > 0.05", cutoff=0.05),
    _model("dfbetas", "rowSums(abs(dfbetas(m)) > 0.05) > 0", cutoff=0.05),
]


def _through_screen(job: Job) -> Call:
    return Call("", partial(ours.flags, method=job.method, **job.options))


def rules() -> list[Case]:
    """The rules that have no other row in the main table, through `screen`."""
    return [
        Case(
            f"`{job.method}` through `screen`, {size(job.data)}",
            job.data,
            _through_screen(job),
            [
                RCall(
                    "R", f"d <- as.data.frame(x); function() {{ {job.in_r} }}", 0, job.environment
                ),
                *(Call(name, peer, 0) for name, peer in job.in_python.items()),
            ],
        )
        for job in JOBS
        if job.in_r
    ]


def commands() -> list[Case]:
    """First runs of every rule, on small and large tables, with and without groups."""
    cases = []
    for job in JOBS:
        options = [f"--{name}={value}" for name, value in job.options.items()]
        for data in Data(40, 6), Data(1900, 12), Data(1900, 6, 70), Data(48_000, 18):
            if data.rows <= job.most_rows:
                cases.append(first_run(data, "--method", job.method, *options))
    return cases


def scaling() -> list[Case]:
    """Every rule through `screen`, on ten times the rows."""
    return [
        Case(
            f"`{job.method}`",
            replace(job.data, rows=min(job.most_rows, 300_000), columns=min(job.data.columns, 6)),
            _through_screen(job),
        )
        for job in JOBS
    ]
