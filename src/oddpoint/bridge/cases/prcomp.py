"""Principal components. Each one's sign is arbitrary, so its largest loading is made positive.

Each table is compared in all its components, but for the wide one's last, which is rounding noise.
The tier's bound is relative to each value, and R's rounding is relative to the largest. So R itself
misses the bound at one score near 0, and that case is a departure.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from oddpoint import r
from oddpoint.bridge.case import Case, Departure, Tier

_ORIENTED = """with(prcomp(x, center = {center}, scale. = {scale}, rank. = {rank}), {{{refine}
  signs <- apply(rotation, 2, function(v) sign(v[which.max(abs(v))]))
  list(sdev = sdev[1:{rank}], center = center, scale = scale,
       rotation = sweep(rotation, 2, signs, "*"), x = sweep(x, 2, signs, "*"))
}})"""
#: One step of Newton's method towards orthogonal loadings with uncorrelated scores.
_REFINE = """
  y <- scale(USArrests, center, scale); squares <- colSums(x^2)
  gaps <- -outer(squares, squares, "-"); diag(gaps) <- Inf
  step <- (crossprod(x) - sweep(crossprod(rotation), 2, squares, "*")) / gaps
  rotation <- rotation + rotation %*% step; x <- y %*% rotation"""
_ROUNDED_SCORE = Departure(
    "A score of `prcomp` near 0, such as Minnesota's third in `USArrests`",
    "Is off by 1.7e-12 of that score, from rounding, which is outside the bound of 1e-12",
    "Refines the loadings, and gives the exact score within that bound",
)


def _call(rank: int, scale: bool, center: bool = True, refine: str = "") -> str:
    switches = {"center": str(center).upper(), "scale": str(scale).upper()}
    return _ORIENTED.format(rank=rank, refine=refine, **switches)


def _case(
    name: str, data: str, rank: int, scale: bool, center: bool = True, error: str | None = None
) -> Case:
    def oriented(x: Any) -> dict[str, Any]:
        fit = r.prcomp(x, center=center, scale=scale, rank=rank)
        loadings = np.asarray(fit.rotation)
        signs = np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(rank)])
        turned = {"rotation": loadings * signs, "x": np.asarray(fit.x) * signs}
        return vars(fit) | turned | {"sdev": fit.sdev[:rank]}

    call = _call(rank, scale, center)
    return Case(
        f"prcomp-{name}", "prcomp", f"x <- {data}", call, oriented, Tier.SAME_DECISIONS, error
    )


CASES = [
    _case("arrests-first-two", "USArrests", 2, scale=False),
    replace(
        _case("arrests", "USArrests", 4, scale=False),
        departure=_ROUNDED_SCORE,
        instead=_call(4, scale=False, refine=_REFINE),
    ),
    _case("arrests-scaled", "USArrests", 4, scale=True),
    _case("stackloss-uncentred", "stackloss", 4, scale=False, center=False),
    _case("trees-scaled-only", "trees", 3, scale=True, center=False),
    _case("wide", "t(USArrests[1:12, ])", 3, scale=False),
    _case("vector", "rnorm(9)", 1, scale=False),
    _case("missing", "airquality", 2, scale=False, error="infinite or missing"),
    _case("constant", "cbind(1:4, 7)", 1, scale=True, error="cannot rescale"),
]
