"""The linear models of many groups at once, which is far quicker than one by one."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.models.by_group import fit_by_group
from oddpoint.numerics.models.linear import fit_linear
from oddpoint.numerics.order.quantiles import group_order
from oddpoint.rules.models.linear import Linear, Measured
from oddpoint.rules.models.model import Model, Outcome, Request, left_out
from oddpoint.rules.results import Estimates
from oddpoint.rules.sample import Sample
from oddpoint.tables.design import Design, ModelRows, learn_design
from oddpoint.tables.responses import numeric_response


def fit_together(request: Request, frame: pd.DataFrame, sample: Sample) -> Outcome | None:
    """The groups that can share the largest one's design, unless that was learnt from its rows."""
    largest = frame.iloc[sample.members(int(sample.count(request.eligible(frame)).argmax()))]
    try:
        design, _ = learn_design(request.formula, largest, request.eligible(largest))
        if design.learned:
            return None
        rows = design.apply(frame)
        y = numeric_response(design, rows)
    except OddpointError:
        return None
    weights = request.weights_of(frame)
    codes = sample.group_of(np.arange(len(frame)))
    for fault in rows.faults:
        if fault.kind == "new level":
            codes = np.where(np.isin(codes, codes[fault.rows]), -1, codes)
    codes = codes if weights is None else np.where(weights > 0, codes, -1)
    if not (codes[rows.used] >= 0).any():
        return None
    shared = replace(rows, faults=tuple(f for f in rows.faults if f.kind != "new level"))
    many = ManyLinear(design, rows, y, weights, codes[rows.used], sample.groups)
    return Outcome(many, left_out(request, frame, shared))


class ManyLinear(Measured):
    """The fits of ``groups``, with the bits that each would have alone."""

    def __init__(
        self, design: Design, rows: ModelRows, y: Any, weights: Any, codes: Ints, count: int
    ) -> None:
        order, starts = group_order(codes, count)
        groups, self.starts = np.flatnonzero(np.diff(starts)), np.unique(starts)
        self.design, self.names, self.positions = (
            design,
            rows.names,
            np.flatnonzero(rows.used)[order],
        )
        self.x, self.y = rows.x.T.take(order, axis=1).T, y[order]
        self.offset = None if rows.offset is None else rows.offset[order]
        self.weights = None if weights is None else weights[self.positions]
        target = self.y if self.offset is None else self.y - self.offset
        self.fits = fits = fit_by_group(self.x, target, self.starts, self.weights)

        sizes = np.diff(self.starts)
        plain = slice(None) if fits.is_plain.all() else np.repeat(fits.is_plain, sizes)
        self.groups, self.rows = groups[fits.is_plain], self.positions[plain]
        self.k, self.df = len(self.names), sizes[fits.is_plain] - len(self.names) - 1
        by_row = (field.name for field in fields(fits.influence) if field.name != "k")
        self.influence = replace(
            fits.influence, **{name: getattr(fits.influence, name)[plain] for name in by_row}
        )
        fitted = target - fits.residuals
        self.observed = self.y[plain]
        self.predicted = (fitted if self.offset is None else fitted + self.offset)[plain]
        self._places = np.arange(len(order))[plain]

    @property
    def dfbetas(self) -> Floats:
        return self.fits.dfbetas()[self._places]

    def each_estimates(self) -> list[Estimates]:
        """Those of each of ``groups``."""
        shared = {"terms": list(self.names), "design": self.design.to_json()}
        fits, plain = self.fits, self.fits.is_plain
        each = zip(fits.coefficients[plain], fits.r[plain], fits.sigma[plain], strict=True)
        return [shared | {"coefficients": b, "r": r, "sigma": sigma} for b, r, sigma in each]

    def own_model(self, place: int) -> tuple[Model, int]:
        place = int(self._places[place])
        after = np.searchsorted(self.starts, place, "right")
        rows = slice(self.starts[after - 1], self.starts[after])
        more = (None if part is None else part[rows] for part in (self.weights, self.offset))
        fit = fit_linear(self.x[rows], self.y[rows], *more)
        return Linear(self.design, self.names, self.positions[rows], fit), place - rows.start
