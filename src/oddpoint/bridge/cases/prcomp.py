"""Principal components. Each one's sign is arbitrary, so its largest loading is made positive.

The tier's bound is relative to each value, but a decomposition's error is relative to the largest.
So these cases keep components with no score very near 0; the tests bound the error of the rest.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from oddpoint import r
from oddpoint.bridge.case import Case, Tier

_ORIENTED = """with(prcomp(x, center = {center}, scale. = {scale}, rank. = {rank}), {{
  signs <- apply(rotation, 2, function(v) sign(v[which.max(abs(v))]))
  list(sdev = sdev[1:{rank}], center = center, scale = scale,
       rotation = sweep(rotation, 2, signs, "*"), x = sweep(x, 2, signs, "*"))
}})"""


def _case(
    name: str, data: str, rank: int, scale: bool, center: bool = True, error: str | None = None
) -> Case:
    def oriented(x: Any) -> dict[str, Any]:
        fit = r.prcomp(x, center=center, scale=scale, rank=rank)
        loadings = np.asarray(fit.rotation)
        signs = np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(rank)])
        turned = {"rotation": loadings * signs, "x": np.asarray(fit.x) * signs}
        return vars(fit) | turned | {"sdev": fit.sdev[:rank]}

    call = _ORIENTED.format(center=str(center).upper(), scale=str(scale).upper(), rank=rank)
    return Case(
        f"prcomp-{name}", "prcomp", f"x <- {data}", call, oriented, Tier.SAME_DECISIONS, error
    )


CASES = [
    _case("arrests", "USArrests", 2, scale=False),
    _case("arrests-scaled", "USArrests", 2, scale=True),
    _case("stackloss-uncentred", "stackloss", 1, scale=False, center=False),
    _case("trees-scaled-only", "trees", 2, scale=True, center=False),
    _case("wide", "t(USArrests[1:12, ])", 2, scale=False),
    _case("vector", "rnorm(9)", 1, scale=False),
    _case("missing", "airquality", 2, scale=False, error="infinite or missing"),
    _case("constant", "cbind(1:4, 7)", 1, scale=True, error="cannot rescale"),
]
