"""``robustbase::Qn``."""

from __future__ import annotations

from functools import partial
from typing import Any

from oddpoint import r
from oddpoint.bridge.case import Case, Departure
from oddpoint.bridge.cases._vectors import ORDINARY

_POWERS = "2^(0:7)"
_SINGLE_PRECISION = Departure(
    "`qn` when a trial of R's search is the answer: in about half of rounded samples of 50 or "
    "more values, and up to 15% of continuous ones",
    "Rounds the distance to single precision, and so to 0 below 1e-45 and to Inf above 3e38.",
    "Gives the exact distance.",
)
_INFINITE = Departure(
    "`qn` with infinite values",
    "Can miscount the distances, or overrun its memory and crash.",
    "Ranks the distances to infinite values after all others.",
)

#: The samples whose distance R rounds.
_ROUNDED = {"sepal-widths", "precip", "tiny", "huge"}
_SAMPLES = ORDINARY | {
    "mixed-scales": "rnorm(30) * 10^sample(-20:20, 30)",
    "thousand": "rnorm(1000)",
    "tiny": "rnorm(30) * 1e-50",
    "huge": "rnorm(30) * 1e50",
    **{f"n{n}": f"sample(1000, {n})" for n in range(6, 16)},
}


def _case(name: str, x: str, arguments: str, options: dict[str, Any], **case: Any) -> Case:
    call = f"robustbase::Qn(x{arguments and ', '}{arguments})"
    return Case(f"qn-{name}", "qn", f"x <- {x}", call, partial(r.qn, **options), **case)


_EXACT: dict[str, Any] = {"departure": _SINGLE_PRECISION, "instead": "exact_qn(na.omit(x))"}

CASES = [
    *(
        _case(name, x, "na.rm = TRUE", {"na_rm": True}, **(_EXACT if name in _ROUNDED else {}))
        for name, x in _SAMPLES.items()
    ),
    _case("missing", "c(1, 2, NA, 4)", "", {}),
    _case("constant-1", _POWERS, "1", {"constant": 1}),
    _case("corrected", _POWERS, "2, TRUE", {"constant": 2, "finite_corr": True}),
    _case("uncorrected", _POWERS, "finite.corr = FALSE", {"finite_corr": False}),
    _case("usual-k", _POWERS, "k = 10", {"k": 10}),
    _case("usual-k-uncorrected", _POWERS, "NULL, FALSE, k = 10", {"k": 10, "finite_corr": False}),
    _case("usual-k-constant", _POWERS, "1, k = 10", {"k": 10, "constant": 1}),
    _case("every-distance", _POWERS, "1, k = 1:28", {"constant": 1, "k": range(1, 29)}),
    _case("every-k", _POWERS, "k = 1:28", {"k": range(1, 29)}),
    _case("k-corrected", _POWERS, "NULL, TRUE, k = 3", {"k": 3, "finite_corr": True}),
    *(_case(f"k-{k}", _POWERS, f"k = {k}", {"k": k}, error="not TRUE") for k in (0, 2.5, 29)),
    Case(
        "qn-infinite",
        "qn",
        "x <- list(c(1:4, 10, Inf), c(1, Inf), c(Inf, Inf), c(-Inf, 1, Inf), c(1, 2, Inf, Inf))",
        "apart(sapply(x, robustbase::Qn), x)",
        lambda x: [r.qn(sample) for sample in x],
    ),
    Case(
        "qn-infinite-miscounted",
        "qn",
        "x <- c(1, 2, 4, 8, 16, Inf, Inf)",
        "apart(robustbase::Qn(x), x)",
        r.qn,
        departure=_INFINITE,
        instead="exact_qn(x)",
    ),
]
