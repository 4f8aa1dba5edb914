"""``robustbase::mc`` and ``robustbase::adjboxStats``."""

from __future__ import annotations

import math
from typing import Any

from oddpoint import r
from oddpoint.bridge.case import Case, Departure
from oddpoint.bridge.cases._vectors import ORDINARY

SCRIPTS = ["qn"]

_CONDROZ = 'dataset("condroz", "robustbase")$Ca'
_SKEWED = "c(rexp(40), NA, 30, -5)"
_SAMPLES = ORDINARY | {
    "condroz": _CONDROZ,
    "cushny": 'dataset("cushny", "robustbase")',
    "length-of-stay": 'dataset("los", "robustbase")',
    "symmetric": "c(-20, -5, -2:2, 5, 20)",
    "ties-at-zero": "c(-3, -1, 0, 0, 0, 2, 7, 9)",
    "median-at-top": "c(1, 2, rep(5, 120), 3, 4, 1, 1, 2, 2, 3, 3)",
    "counts": "rpois(300, 2)",
    "hundred-after-missing": "c(rexp(100), NA, NA)",
    "far-outlier": "c(1:5, 7, 10, 15, 25, 1e30)",
    "missing-value-codes": "c(rexp(20), rep(9.96921e36, 3))",
    **{f"rounded-{n}": f"round(rgamma({n}, 2), 1)" for n in (20, 51, 100, 101, 102, 500)},
}
_INFINITE = (
    "x <- list(c(1:5, Inf), c(1, 2, Inf, Inf), c(1, Inf, Inf, Inf, Inf), c(-Inf, 1:6, 9, 20), "
    "c(-Inf, Inf), c(Inf, Inf, Inf), c(1, 2, Inf))"
)

_CONSTANT = Departure(
    "`mc` without reflection (the default above 100 values) when about 15 in 16 values are equal",
    "Gives -1, extreme left skew, even for constant data or a tail to the right.",
    "Gives 0, as R does with reflection.",
)
_NEAR_TIES = Departure(
    "`mc` or `adjbox_stats` when ties differ in their last bits, as in differences of readings",
    "Computes with the rounding noise: the answer can be anything, even beyond ±1, or an error.",
    "Makes the values that R counts as tied with the median equal, and never scales by the noise.",
)
_TINY = Departure(
    "`mc` of data in units below about 1e-26",
    "Takes all values within 1e-28 of the median as ties.",
    "Gives the same answer in any units.",
)
_CLIPPED = Departure(
    "`mc` when the answer involves infinite or astronomically distant values",
    "Pulls them in to a bound set by its `Qn`, which may be rounded or miscounted.",
    "Sets the bound with the exact Qn, which moves the answer by about 1e-11, or by far more "
    "if about half of the values are that distant.",
)


def _mc(name: str, x: str, arguments: str, options: dict[str, Any], **case: Any) -> Case:
    call = f"robustbase::mc(x{arguments and ', '}{arguments})"
    return Case(f"mc-{name}", "mc", f"x <- {x}", call, lambda x: r.mc(x, **options), **case)


def _box(name: str, x: str, arguments: str, options: dict[str, Any], **case: Any) -> Case:
    return Case(
        f"adjbox_stats-{name}",
        "adjbox_stats",
        f"x <- {x}",
        f"robustbase::adjboxStats(x{arguments and ', '}{arguments})",
        lambda x: r.adjbox_stats(x, **options),
        **case,
    )


CASES = [
    *(_mc(name, x, "na.rm = TRUE", {"na_rm": True}) for name, x in _SAMPLES.items()),
    _mc("missing", _SKEWED, "", {}),
    _mc("reflected", _CONDROZ, "doReflect = TRUE", {"do_reflect": True}),
    _mc("not-reflected", "rexp(20)", "doReflect = FALSE", {"do_reflect": False}),
    _mc("scaled", _CONDROZ, "doScale = TRUE", {"do_scale": True}),
    _mc(
        "scaled-unclipped",
        _SAMPLES["far-outlier"],
        "doScale = TRUE, c.huberize = Inf",
        {"do_scale": True, "c_huberize": math.inf},
    ),
    _mc("clipped", "(1:30)^3", "c.huberize = 1", {"c_huberize": 1}),
    _mc("clipped-ties", "c(rep(3, 12), 1, 2, 4:9)", "c.huberize = 2", {"c_huberize": 2}),
    _mc("tolerance", "rexp(200) - 0.6", "eps1 = 1e-4", {"eps1": 1e-4}),
    _mc("few-rounds", "rexp(500)", "maxit = 2", {"maxit": 2}, error="not 'converged'"),
    _mc("negative-clip", "1:5", "c.huberize = -1", {"c_huberize": -1}, error="not TRUE"),
    _mc("negative-tolerance", "1:5", "eps1 = -1", {"eps1": -1}, error="not TRUE"),
    *(
        _mc(name, x, "", {}, departure=departure, instead=f"robustbase::mc({instead})")
        for name, x, departure, instead in (
            ("long-constant", "rep(1, 101)", _CONSTANT, "x, doReflect = TRUE"),
            ("long-nearly-constant", "c(rep(0, 100), 1:3)", _CONSTANT, "x, doReflect = TRUE"),
            ("near-ties", "change_scores(85, 30, 0.2)", _NEAR_TIES, "with_exact_ties(x)"),
            (
                "noise-for-scale",
                "change_scores(119, 30, 0.05)",
                _NEAR_TIES,
                "with_exact_ties(x), c.huberize = Inf",
            ),
            ("tiny-units", "rexp(30) * 2^-100", _TINY, "x * 2^100"),
        )
    ),
    Case(
        "mc-infinite",
        "mc",
        _INFINITE,
        "apart(sapply(x, robustbase::mc), x)",
        lambda x: [r.mc(sample) for sample in x],
    ),
    Case(
        "mc-infinite-miscounted",
        "mc",
        "x <- list(c(1, 2, 5, Inf), c(-Inf, 1, 2, 5, Inf))",
        "apart(sapply(x, robustbase::mc), x)",
        lambda x: [r.mc(sample) for sample in x],
        departure=_CLIPPED,
        instead="sapply(x, function(v) robustbase::mc(pmax(pmin(v, 1e30), -1e30)))",
    ),
    *(_box(name, x, "", {}) for name, x in _SAMPLES.items()),
    *(_box(f"coef-{c}", _SKEWED, c, {"coef": float(c)}) for c in ("0", "0.5", "3", "Inf")),
    _box("coef-Inf-no-spread", "c(1, 1, 1, 1, 2)", "Inf", {"coef": math.inf}),
    _box("coef-negative", _SKEWED, "-1", {"coef": -1}, error="must not be negative"),
    _box("a-b", _SKEWED, "a = -3.5, b = 4", {"a": -3.5, "b": 4}),
    _box("a-b-left-skewed", "-rexp(50)", "a = -3.5, b = 4", {"a": -3.5, "b": 4}),
    _box("bare", _SKEWED, "do.conf = FALSE, do.out = FALSE", {"do_conf": False, "do_out": False}),
    _box("reflected", _CONDROZ, "doReflect = TRUE", {"do_reflect": True}),
    Case(
        "adjbox_stats-infinite",
        "adjbox_stats",
        _INFINITE,
        "apart(lapply(x, robustbase::adjboxStats), x)",
        lambda x: [r.adjbox_stats(sample) for sample in x],
    ),
]
