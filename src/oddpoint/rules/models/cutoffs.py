"""The rules whose cutoff is a number, or a rule of thumb such as 4/n."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from oddpoint import r
from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.moments.groups import fit_groups
from oddpoint.rules.chance import Chance
from oddpoint.rules.models.groups import Models, models_of
from oddpoint.rules.models.r_code import r_text
from oddpoint.rules.models.rule import ModelRule
from oddpoint.rules.options import Number, Text, option
from oddpoint.rules.r_code import Code, call
from oddpoint.rules.results import Origin, Run
from oddpoint.tables.evaluation import Scope
from oddpoint.tables.expressions import Constant, Node, names_in, parse, write
from oddpoint.tables.vectors import Numbers
from oddpoint.wording import listed

_MEANINGS = {
    "n": "the number of {unit}",
    "k": "the number of coefficients",
    "mean": "",
    "F": "the median of the F distribution on k and n - k degrees of freedom",
}
_TYPICAL = pd.DataFrame({"n": [100.0], "k": [2.0], "mean": [0.02], "F": [0.7]})


def cutoff_option(default: str) -> Any:
    """The option ``cutoff``."""
    text = "The highest score to pass: a number, or arithmetic on n, k, mean and F."
    return option(default, text, Number(0), Text.ANY, decides=True)


def delete_option() -> Any:
    """The option ``delete``."""
    text = "Refit a mixed model without each level of this column, not without each row."
    return option(None, text, Text.COLUMN)


@dataclass(frozen=True)
class CutoffRule(ModelRule):
    """A subclass declares the option ``cutoff``."""

    #: What the criterion says around the measure's name.
    phrase: ClassVar[str] = "its {}"
    source: ClassVar[str] = "belsley1980"

    cutoff: float | str = cutoff_option("")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self._uses() <= _MEANINGS.keys() and 0 < self._value(_TYPICAL)[0] < np.inf):
            raise OddpointError(
                f"`cutoff` is {self.cutoff!r}; give a number above 0, or arithmetic such as '4/n' "
                "on n (rows), k (coefficients), mean (the mean score) and F (the median of F)."
            )

    def _tree(self) -> Node:
        is_text = isinstance(self.cutoff, str)
        return parse(str(self.cutoff), ["sqrt"], "`cutoff`") if is_text else Constant(self.cutoff)

    def _uses(self) -> set[str]:
        return set(names_in(self._tree()))

    def _value(self, sizes: pd.DataFrame) -> Floats:
        value = Scope(sizes).variable(self._tree())
        is_number = isinstance(value, Numbers) and value.kind == "double"
        return value.values if is_number else np.full(len(sizes), np.nan)  # type: ignore[union-attr]

    def cutoffs(self, models: Models, scores: Floats) -> Floats:
        sample = models.sample
        sizes = pd.DataFrame({"n": sample.count(models.units), "k": models.k}, dtype=float)
        if "mean" in self._uses():
            blocks = [(np.where(models.units, scores, np.nan)[:, None], sample.codes)]
            sizes["mean"] = fit_groups(lambda: blocks, sample.groups, 1).mean[:, 0]
        if "F" in self._uses():
            some = sizes[sizes.n > sizes.k].drop_duplicates(["n", "k"])[["n", "k"]]
            some["F"] = r.qf(0.5, some.k.to_numpy(), (some.n - some.k).to_numpy())
            sizes = sizes.merge(some, "left")
        return self._value(sizes)

    def tables(self, models: Models, scores: Floats, cutoffs: Floats) -> dict[str, pd.DataFrame]:
        if (delete := getattr(self, "delete", None)) is None:
            return {}
        rows = np.flatnonzero(models.units & (scores > models.sample.per_row(cutoffs)))
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        units = {"unit": models.frame[delete].to_numpy()[rows], "score": scores[rows]}
        table = pd.DataFrame({"group": models.sample.group_of(rows)} | units)
        return {f"flagged units of {delete}": table} if len(rows) else {}

    def caveats(self, run: Run) -> list[str]:
        if (delete := getattr(self, "delete", None)) is None:
            return super().caveats(run)
        found = run.assessment
        units = models_of(found).units & found.assessed
        share = f"{(units & found.flagged).sum():,} of the {units.sum():,} levels of {delete}"
        return [f"This held for {share}.", *super().caveats(run)]

    def chance(self, run: Run, groups: Ints, rows: Ints) -> Chance | None:
        return None if self.cutoff_is_estimated else super().chance(run, groups, rows)

    @property
    def cutoff_is_estimated(self) -> bool:
        return "mean" in self._uses()

    @property
    def states_cutoff(self) -> bool:  # type: ignore[override]
        return not self._uses()

    def criterion(self, p: int, origin: Origin) -> str:
        delete, uses = getattr(self, "delete", None), self._uses()
        uses |= {"n", "k"} if "F" in uses else set()
        unit = f"levels of {delete}" if delete else "rows"
        meanings = [
            f"{n} is {text.format(unit=unit)}"
            for n, text in _MEANINGS.items()
            if n in uses and text
        ]
        subject = self.phrase.format(self.measure(origin).words)
        subject += f" (without all rows of its {delete})" if delete else ""
        limit = (
            write(self._tree()).replace(" * mean", " times mean").replace("mean", "the mean score")
        )
        return f"{subject} exceeded {limit}" + f" ({listed(meanings)})" * bool(meanings)

    def citations(self, origin: Origin) -> tuple[str, ...]:
        return (self.source, *super().citations(origin))

    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        return (*super().r_functions(origin), *["qf"] * ("F" in self._uses()))

    def r_options(self, origin: Origin) -> dict[str, Any]:
        return {"cutoff": call("quote", Code(r_text(self._tree())))}
