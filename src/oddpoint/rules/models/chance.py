"""How many rows a rule would flag if the model held."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.rules.chance import Chance, independent_chance
from oddpoint.rules.models.groups import models_of
from oddpoint.rules.models.linear import Generalised
from oddpoint.rules.results import Run

_SEED = 1977
#: The limits of a simulation: draws of the whole table, fits, and cells of the model matrices.
_MOST_DRAWS, _MOST_FITS, _MOST_CELLS = 50, 200, 400_000
#: With fewer draws than that, a rate is given only if it rests on this many flags.
_FEW_DRAWS, _FEW_FLAGS = 20, 10


def normal_chance(run: Run, method: str, groups: Ints, *, is_internal: bool) -> Chance:
    """From Student's law of each studentised residual, given the predictors.

    A row's score grows with its residual alone, so it reaches the cutoff at some value of t.
    A score that ``is_internal`` grows with r, the standardised residual: t² = r²ν/(ν + 1 − r²).
    """
    from scipy.special import stdtr

    models, rows = models_of(run.assessment), np.flatnonzero(run.assessment.assessed)
    group = run.sample.group_of(rows)
    df = models.df[group]
    with np.errstate(all="ignore"):
        factor = run.assessment.cutoff[group] / run.assessment.score[rows]
        t = abs(models.by_row("rstudent")[rows]) * factor
        if is_internal:
            r2 = np.square(models.by_row("residual")[rows]) * factor ** (
                1 if method == "cooks" else 2
            )
            t = np.sqrt(r2 * df / np.maximum(df + 1 - r2, 0))
        # A residual of 0 does not show the factor, so such rows count at their group's mean rate.
        known, size = ~np.isnan(t), run.sample.groups
        total = np.bincount(group[known], 2 * stdtr(df[known], -t[known]), size)
        rate = np.nan_to_num(total / np.bincount(group[known], minlength=size))
    return independent_chance(rate[groups], np.bincount(group, minlength=size)[groups])


def simulated_chance(run: Run, method: str, groups: Ints) -> Chance | None:
    """From responses that are drawn from each group's generalised model, and fitted again."""
    models, random = models_of(run.assessment), np.random.RandomState(_SEED)
    cells = int((models.n * models.k)[groups].sum())
    draws = min(_MOST_DRAWS, _MOST_FITS // len(groups), _MOST_CELLS // cells)
    if not draws:
        return None
    # The draws go in the groups' order, so that they do not depend on which were fitted together.
    drawn: dict[Generalised, list[tuple[Any, Floats]]] = {}
    for model, place in map(models.homes.__getitem__, groups.tolist()):
        assert isinstance(model, Generalised)
        try:
            drawn.setdefault(model, []).append((place, model.drawn(place, draws, random)))
        except ValueError:  # NumPy draws no count beyond 64 bits.
            return None
    counts = np.zeros((2, run.sample.groups))
    for model, own in drawn.items():
        places = [place for place, _ in own for _ in range(draws)]
        again = model.refitted(places, np.concatenate([y for _, y in own]))
        counted = again.fit.qr.groups.spread(again.fit.converged)
        group = run.sample.group_of(again.rows[counted])
        scores = abs(getattr(again, method)).reshape(len(again.rows), -1)[counted]
        is_flagged = (scores > run.assessment.cutoff[group, None]).any(axis=1)
        counts += [np.bincount(group, w, run.sample.groups) for w in (is_flagged, None)]
    flags, rows = counts[:, groups]
    if not rows.all() or (draws < _FEW_DRAWS and flags.sum() < _FEW_FLAGS):
        return None
    # Half a flag is added, since a short simulation cannot show that the rate is 0.
    found = independent_chance((flags + 0.5 / len(groups)) / (rows + 1), models.n[groups])
    return replace(found, simulated=True)
