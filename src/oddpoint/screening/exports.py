"""A screening's shortcuts to the layers above it: the one place where imports point that way."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from oddpoint.screening.rows import SingleRows
from oddpoint.wording import for_output

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd

    from oddpoint.screening.protocol import Protocol
    from oddpoint.screening.result import Screening
    from oddpoint.sensitivity import Sensitivity


class Exports(SingleRows):
    """The methods of :class:`Screening` that show it, save it or hand it to R."""

    @property
    def input_files(self) -> list[str]:
        """The files of the table, the reference and the protocol. No output may replace them."""
        return [
            file
            for step in self._result.steps
            for file in (*step.reference.inputs, step.reference.path, step.plan.protocol_file)
            if file
        ]

    @property
    def protocol(self) -> Protocol:
        """The steps without the data, to ``save`` or to run on another table."""
        from oddpoint.screening.arguments import protocol_of

        return protocol_of(self._result)

    def then(self, columns: Any = None, **arguments: Any) -> Screening:
        """Add a step, which fits and screens the rows that are not yet flagged.

        It takes the arguments of ``screen``. ``columns`` are by default those of the step before,
        and a ``where`` holds for all later steps too. In the result, ``table["step"]`` is the
        number of the step that flagged a row, and a row is fine only if every step assessed it.
        """
        from oddpoint.screening.sequence import then

        return then(self._result, columns=columns, **arguments)

    def summary(self, most: int = 20) -> str:
        """The rule, the counts beside those of chance, and up to ``most`` flagged rows."""
        from oddpoint.present.summary import summary

        return summary(self._result, most)

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """The plot that suits the method, or the one of ``oddpoint.plots`` that ``kind`` names."""
        from oddpoint.present.plots import plot

        return plot(self._result, kind, **options)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        unit: str = "row",
        review: Any = None,
        sensitivity: Any = None,
    ) -> Path:
        """Write one HTML file that works offline. The options are those of :meth:`methods_text`."""
        from oddpoint.present.report import write_report

        return write_report(self._result, path, unit=unit, review=review, sensitivity=sensitivity)

    def methods_text(
        self, *, unit: str = "row", review: Any = None, sensitivity: Any = None
    ) -> Any:
        """A paragraph for a methods section, whose ``.bibtex`` holds its sources.

        ``unit`` says what a row is, such as "participant". A ``review``, or its log, adds the
        verdicts and corrections. ``sensitivity`` is a result of :meth:`sensitivity`, or a formula.
        """
        from oddpoint.bridge.claims import validation
        from oddpoint.present.methods import methods_text

        claims = [validation(step.rule, step.origin) for step in self._result.steps]
        return methods_text(self._result, claims, unit, review, sensitivity)

    def sensitivity(
        self,
        analysis: Any = None,
        *,
        family: str | None = None,
        weights: str | None = None,
        review: Any = None,
        alpha: float = 0.05,
    ) -> Sensitivity:
        """Run an analysis with and without the flagged rows, and say if its conclusion changes.

        ``analysis`` is a function of a table, or a formula for ``lm``, ``glm`` (with ``family``),
        ``lmer`` or ``coxph``; by default the screening's own ``model``. It sees only the rows
        within ``where``. A ``review``, or its log, adds a run with the corrections. ``alpha`` is
        the level of significance.
        """
        from oddpoint.sensitivity import sensitivity

        return sensitivity(
            self._result, analysis, family=family, weights=weights, review=review, alpha=alpha
        )

    def r_script(self, path: str | os.PathLike[str]) -> Path:
        """Write an R script that repeats the screening, with its data beside it."""
        from oddpoint.bridge.script import write_script

        return write_script(self._result, path)

    def verify(self, *, r: Any = None) -> Any:
        """Run this screening in live R, and compare it row by row."""
        from oddpoint.bridge.verify import verify

        return verify(self._result, r=r)

    def review(self, log: str | os.PathLike[str], *, id: Any = None) -> Any:
        """Open the log in which verdicts on this screening's flags are recorded."""
        from oddpoint.review import Review

        return Review(self._result, log, id)

    def _write(self, frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
        from oddpoint.files import write_table

        write_table(frame, path, inputs=self.input_files, as_typed=True)

    @for_output
    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from oddpoint.present.notebook import notebook_html

        return notebook_html(self._result)
