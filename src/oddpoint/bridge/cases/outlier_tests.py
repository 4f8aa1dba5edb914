"""Grubbs's and Rosner's tests. The statistics have R's bits; what needs Student's t is close."""

from __future__ import annotations

from typing import Any

from oddpoint import r
from oddpoint.bridge.case import Case, Departure, Tier

_SAMPLES = {
    "stack-loss": "stack.loss",
    "abbey": "MASS::abbey[-1]",
    "chem": "MASS::chem",
    "missing": "c(NA, -airquality$Ozone[1:30])",
    "ratings": "c(sample(5, 20, TRUE), 9, 9)",
    "large-units": "c(1e5, 1.2e5, 1.1e5, 1.15e5, 3e5)",
}
_STEPS = """with(EnvStats::rosnerTest(x, {k}, {alpha})$all.stats, list(
  i = i, mean_i = Mean.i, sd_i = SD.i, value = Value, obs_num = as.integer(Obs.Num) - 1L,
  statistic = `R.i+1`, outlier = Outlier))"""

_FOLDED = Departure(
    "`grubbs_test` with `two_sided` when the one-sided p-value is above 0.5",
    "Folds the doubled p-value back from 1: `grubbs.test(1:30, two.sided = TRUE)` gives p = 0.",
    "Gives 1.",
)
_UNTESTABLE = Departure(
    "`grubbs_test` of constant data, or of fewer than three values",
    "Names an outlier, with p = 0 for constant data and NA for too few.",
    "Refuses.",
)
_COARSE = Departure(
    "The p-value of `grubbs_test` with `type=11`",
    "Searches for it to about 4e-5, gives 0 below 1e-4, and stops just below 1.",
    "Evaluates the same formula directly.",
)


def _grubbs(name: str, data: str, part: str, options: dict[str, Any], **more: Any) -> Case:
    """``part`` is "statistics" for all but the p-value."""
    given = "".join(f", {key.replace('_', '.')} = {str(v).upper()}" for key, v in options.items())
    fields = '"p.value"' if part == "p" else 'c("statistic", "alternative", "method")'
    return Case(
        "-".join(["grubbs_test", name, part, *(f"{key}={v}" for key, v in options.items())]),
        "grubbs_test",
        f"x <- {data}",
        f"unclass(outliers::grubbs.test(x{given}))[{fields}]",
        lambda x: r.grubbs_test(x, **options),
        Tier.SAME_DECISIONS if part == "p" else Tier.IDENTICAL,
        **more,
    )


def _rosner(name: str, data: str, k: int, alpha: float = 0.05, error: str | None = None) -> Case:
    return Case(
        f"rosner_test-{name}-{k}-{alpha}",
        "rosner_test",
        f"x <- {data}",
        _STEPS.format(k=k, alpha=alpha),
        lambda x: r.rosner_test(x, k, alpha).all_stats,
        error=error,
    )


CASES = [
    *(
        _grubbs(name, data, part, {"type": kind, "opposite": opposite})
        for name, data in _SAMPLES.items()
        for kind, opposite in ((10, False), (10, True), (11, False), (20, False), (20, True))
        for part in (("statistics",) if kind == 11 else ("statistics", "p"))
    ),
    _grubbs("stack-loss", "stack.loss", "p", {"two_sided": True}),
    _grubbs("tie-of-ends", "c(1, 2, 3)", "statistics", {}),
    _grubbs("others-equal", "c(1, 1, 1, 1.0001)", "p", {}),
    _grubbs("infinite", "c(1, 2, 3, Inf)", "p", {}, error="missing value"),
    _grubbs("many", "rivers", "p", {"type": 20}, error="3-30"),
    _grubbs("type", "rivers", "p", {"type": 12}, error="Incorrect type"),
    _grubbs(
        "even", "1:30", "p", {"two_sided": True}, departure=_FOLDED, instead="list(p.value = 1)"
    ),
    _grubbs("constant", "rep(5, 8)", "p", {}, departure=_UNTESTABLE),
    _grubbs("two", "c(1, 2)", "p", {}, departure=_UNTESTABLE),
    *(
        _grubbs(
            name,
            data,
            "p",
            {"type": 11},
            departure=_COARSE,
            instead="n <- length(x); g <- diff(range(x)) / sd(x); "
            "t <- sqrt((n - 2) * g^2 / (2 * (n - 1) - g^2)); "
            "list(p.value = n * (n - 1) * pt(t, n - 2, lower.tail = FALSE))",
        )
        for name, data in (("one-wild", "c(1:19, 100)"), ("two-wild", "c(-60, 1:19, 100)"))
    ),
    *(_rosner(name, data, k) for name, data in _SAMPLES.items() for k in (1, 3)),
    _rosner("masked", "c(0:22, 70, 72, Inf)", 4, 0.01),
    _rosner("rivers", "rivers", 12, 0.1),
    _rosner("others-equal", "c(rep(1, 10), 50)", 3),
    _rosner("constant", "rep(1, 9)", 2, error="."),
    _rosner("two", "c(1, 2)", 1, error="at least 3"),
    _rosner("many-steps", "1:6", 5, error="'k' must"),
    _rosner("level", "1:6", 1, 1, error="'alpha' must"),
    *(
        Case(
            f"rosner_test-{name}-critical-values",
            "rosner_test",
            f"x <- {data}",
            "unclass(EnvStats::rosnerTest(x))"
            '[c("crit.value", "statistic", "n.outliers", "sample.size", "bad.obs", "alpha")]',
            lambda x: r.rosner_test(x),
            Tier.SAME_DECISIONS,
        )
        for name, data in _SAMPLES.items()
    ),
]
