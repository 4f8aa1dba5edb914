"""The flow of rows through a screening's steps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Bools, Ints
from oddpoint.rules.results import Assessment
from oddpoint.tables.groups import Groups

NO_GROUP = "(no group)"


class Step(Protocol):
    """What the flow needs of a step."""

    @property
    def assessment(self) -> Assessment:
        """Its verdicts."""

    @property
    def reached(self) -> Bools:
        """The rows that it screened."""


def flow_table(steps: Sequence[Step], groups: Groups) -> pd.DataFrame:
    """A line for each group and step. See :attr:`Screening.flow` for the columns."""
    left = np.ones(len(steps[0].reached), dtype=bool)
    lines = {}
    for number, step in enumerate(steps, start=1):
        done, screened = step.assessment, step.reached
        rows, left = left, screened & ~done.flagged
        lines[number] = counts_by_group(
            groups,
            rows=rows,
            outside=rows & ~screened,
            screened=screened,
            flagged=done.flagged,
            unassessed=screened & ~done.assessed,
            left=left,
        )
    table = pd.concat(lines, names=["step"]).swaplevel()
    table.insert(4, "percent", 100 * table["flagged"] / table["screened"])
    return table.iloc[np.arange(len(table)).reshape(len(steps), -1).T.ravel()]


def counts_by_group(groups: Groups, **chosen: Bools) -> pd.DataFrame:
    """How many rows of each mask each group has. Rows without a group are counted last."""
    n = len(next(iter(chosen.values())))
    codes: Ints = np.zeros(n, np.int64) if groups.codes is None else groups.codes
    labels = [*groups.labels, *[NO_GROUP] * bool((codes < 0).any())]
    codes = codes % len(labels)
    counts = {
        name: np.bincount(codes[rows], minlength=len(labels)) for name, rows in chosen.items()
    }
    return pd.DataFrame(counts, index=pd.Index(labels, name="group"))
