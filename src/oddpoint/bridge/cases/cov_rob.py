"""``MASS::cov.rob``. Each fit ends with one more uniform, to check what was used."""

from __future__ import annotations

from typing import Any

from oddpoint import r
from oddpoint.bridge.case import Case

_DATA = {
    "stackloss": "stackloss",
    "cars": "cars",
    "women": "women",
    "trees": "trees",
    "ratings": "matrix(sample(5, 90, TRUE), 30)",
    "badly-scaled": "correlated(25, 3) * rep(c(1e-6, 1, 1e9), each = 25)",
    "vector": "round(rt(31, 2), 1)",
}


def _case(name: str, data: str, error: str | None = None, **options: Any) -> Case:
    def fitted(x: Any) -> list[Any]:
        rng = r.Rng(123)
        return [r.cov_rob(x, cor=True, rng=rng, **options), rng.runif(1)]

    given = "".join(f", {key.replace('_', '.')} = {value!r}" for key, value in options.items())
    return Case(
        "-".join(map(str, ["cov_rob", name, *options.values()])),
        "cov_rob",
        f"x <- {data}",
        f"set.seed(123); fit <- MASS::cov.rob(x, cor = TRUE{given}); "
        "if (!is.null(fit$best)) fit$best <- fit$best - 1L; list(fit, runif(1))",
        fitted,
        error=error,
    )


CASES = [
    *(_case(name, data, method=m) for name, data in _DATA.items() for m in ("mve", "mcd")),
    _case("stackloss", "stackloss", method="classical"),
    *(_case("trees", "trees", method="mcd", quantile_used=q) for q in (23, 23.25, 30)),
    *(_case("women", "women", nsamp=nsamp) for nsamp in ("exact", "sample", 40, 455, 456)),
    _case("penguins", "na.omit(penguins()[measurements])", method="mcd", nsamp=200),
    _case("missing", "airquality[1:4]", "missing or infinite"),
    _case("few-rows", "stackloss[1:4, ]", "at least 5 cases"),
    _case("no-spare-row", "trees[1:4, ]", "must be at most"),
    _case("low-coverage", "trees", "must be at least", quantile_used=3),
    _case("high-coverage", "trees", "must be at most", quantile_used=30.5),
    _case("no-iqr", "cbind(1:9, c(rep(0, 8), 1))", "IQR 0"),
    _case("collinear", "cbind(1:9, 2 * (1:9))", "probably collinear"),
    _case("too-many", "correlated(200, 6)", "Too many", nsamp="exact"),
]
