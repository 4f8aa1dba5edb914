"""How many rows a rule would flag if the model held."""

from __future__ import annotations

import numpy as np

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.rules.chance import Chance, independent_chance
from oddpoint.rules.models.groups import models_of
from oddpoint.rules.models.linear import Generalised
from oddpoint.rules.results import Run

_SEED = 1977
#: A simulation makes up to this many fits of a small table, and fewer of a large one.
_MOST_FITS, _FEWEST_DRAWS, _CELLS = 100, 2, 200_000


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
    draws = min(4 * _MOST_FITS // len(groups), _MOST_FITS, max(_CELLS // cells, _FEWEST_DRAWS))
    if draws < _FEWEST_DRAWS or cells > 5 * _CELLS:
        return None

    def rate(model: Generalised, cutoff: float) -> float:
        fits = filter(None, (model.simulated(random) for _ in range(draws)))
        scores: list[Floats] = [
            abs(getattr(fit, method)).reshape(len(fit.rows), -1) for fit in fits
        ]
        return float(np.mean([(each > cutoff).any(axis=1).mean() for each in scores] or np.nan))

    own = ((models.alone[g], run.assessment.cutoff[g]) for g in groups.tolist())
    rates = np.array([rate(m, cutoff) for m, cutoff in own if isinstance(m, Generalised)])
    found = independent_chance(rates, models.n[groups])
    is_known = not np.isnan(rates).any()
    return Chance(found.expected_by_group, found.none_by_group, True) if is_known else None
