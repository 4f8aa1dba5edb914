"""DetMCD against ``covMcd(x, nsamp = "deterministic")``."""

from __future__ import annotations

from typing import Any

from oddpoint.bridge.case import Case
from oddpoint.bridge.cases._mcd import REAL_DATA, stages_case

SCRIPTS = ["mcd"]


def _case(name: str, setup: str, **options: Any) -> Case:
    return stages_case(f"deterministic-{name}", setup, nsamp="deterministic", **options)


CASES = [
    *(_case(name, setup) for name, setup in REAL_DATA.items()),
    _case("alpha", REAL_DATA["milk"], alpha=0.8),
    _case("one-step", REAL_DATA["milk"], maxcsteps=1),
    _case("wide", "x <- contaminated(60, 12)"),
    _case("tau-scale", "x <- contaminated(1000, 2)"),
    _case("qn-to-5000-rows", "x <- contaminated(1000, 2)", scalefn="v2014"),
    _case("zero-qn", "x <- cbind(correlated(80, 2), sample(rep(c(1, 2, 4), c(36, 34, 10))))"),
]
