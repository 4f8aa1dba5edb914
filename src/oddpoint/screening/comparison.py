"""``op.compare``: which flags depend on the rule."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.screening.result import Screening
from oddpoint.wording import counted, for_output, printable

_AGREEMENTS = ["none", "all", "depends on the rule", "not assessed"]
_MOST_ROWS = 40


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Several screenings of one table. ``flags`` and ``scores`` have a column for each."""

    flags: pd.DataFrame
    scores: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        """The flags, how many screenings flagged each row, and their ``agreement``.

        That is "all" or "none" only if every screening assessed the row. Otherwise a row that
        any of them flagged "depends on the rule", and the others are "not assessed".
        """
        flagged = self.flags.fillna(False).to_numpy(dtype=bool).sum(axis=1)
        complete = self.flags.notna().to_numpy().all(axis=1)
        codes = np.select([flagged == self.flags.shape[1], flagged > 0, complete], [1, 2, 0], 3)
        agreement = pd.Categorical.from_codes(codes, pd.Index(_AGREEMENTS))
        return self.flags.assign(times_flagged=flagged, agreement=agreement)

    @property
    def agreed(self) -> pd.DataFrame:
        """The rows that every screening flagged."""
        return self._where("all")

    @property
    def disputed(self) -> pd.DataFrame:
        """The rows that some screenings flagged and others did not."""
        return self._where("depends on the rule")

    @for_output
    def __repr__(self) -> str:
        table = self.table
        shown = table[table["times_flagged"].to_numpy() > 0]
        shown = shown.sort_values("times_flagged", ascending=False, kind="stable")
        marks = shown[self.flags.columns].head(_MOST_ROWS).astype("string").fillna("not assessed")
        lines = [
            "Flags: " + ", ".join(f"{name} {flags.sum():,}" for name, flags in self.flags.items()),
            f"{counted(len(self.agreed), 'row')} flagged by every rule; "
            f"{counted(len(self.disputed), 'row')} where it depends on the rule.",
        ]
        if len(shown):
            lines += ["", marks.replace({"True": "flagged", "False": "."}).to_string()]
        if len(shown) > _MOST_ROWS:
            lines.append(f"... and {len(shown) - _MOST_ROWS:,} more")
        return printable("\n".join(lines), keep="\n")

    def _where(self, agreement: str) -> pd.DataFrame:
        table = self.table
        return table.iloc[np.flatnonzero(table["agreement"] == agreement)]


def compare(
    *results: Screening | Mapping[str, Screening] | Iterable[Screening], **named: Screening
) -> Comparison:
    """Put screenings of the same rows side by side.

    Pass them one by one, as a list, or by name. Unnamed ones are named after their methods.

    Examples
    --------
    >>> import oddpoint as op
    >>> data = op.sample_data("seeded")
    >>> both = op.compare(op.screen(data), op.screen(data, method="tukey"))
    >>> both.disputed.index.tolist()
    [121]
    """
    pairs: list[tuple[str | None, Any]] = []
    for item in results:
        if isinstance(item, Mapping):
            pairs += item.items()
        else:
            pairs += [(None, one) for one in (item if isinstance(item, list | tuple) else [item])]
    pairs += named.items()
    if len(pairs) < 2 or not all(isinstance(result, Screening) for _, result in pairs):
        raise OddpointError("`compare` needs two or more results of `screen`.")
    index = pairs[0][1].data.index
    seen = Counter(["times_flagged", "agreement"])
    flags, scores = {}, {}
    for given, result in pairs:
        name = str(given or result.method)
        seen[name] += 1
        name += f" {seen[name]}" if seen[name] > 1 else ""
        if not result.data.index.equals(index):
            raise OddpointError(
                f"Screening {name!r} has other rows than the first; screen one table."
            )
        done = result.assessment
        flags[name], scores[name] = pd.arrays.BooleanArray(done.flagged, ~done.assessed), done.score
    return Comparison(pd.DataFrame(flags, index), pd.DataFrame(scores, index))
