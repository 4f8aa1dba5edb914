"""What a screening rule declares. Whatever it leaves out is not claimed of it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.moments.groups import Moments
from oddpoint.progress import Report
from oddpoint.rules.chance import Chance, simulated_chance
from oddpoint.rules.explanation import Row, RowExplanation
from oddpoint.rules.loops import fit_each, judge_each
from oddpoint.rules.options import ByColumn, Option, Text
from oddpoint.rules.problems import Problem
from oddpoint.rules.r_code import Compared, KnownFault, RCall
from oddpoint.rules.results import Assessment, Estimates, Fit, Origin, Run, Shapes, Verdicts
from oddpoint.rules.sample import Sample
from oddpoint.tables.frames import as_list
from oddpoint.tables.values import numbers_of, without_codes
from oddpoint.wording import number

Shape: TypeAlias = Literal["box", "fences", "ellipse", "none"]


class View(NamedTuple):
    """A plot in the report. ``kind`` is the name of one, or a function that draws it."""

    kind: str | Callable[..., object]
    title: str
    caption: str


SCORES = View(
    "scores",
    "Scores",
    "Each row's score in the order of the table. A run of high scores suggests one cause.",
)


@dataclass(frozen=True)
class Rule(ABC):
    """A way to score rows. Its fields, each made by ``option``, are its options in ``screen``.

    The first line of a rule's docstring says when to use it, in the manual's table of methods.
    """

    #: Set by ``register``.
    name: ClassVar[str]
    #: What the score is, in a few words. A higher score is more unusual.
    score_name: ClassVar[str]
    #: Whether it judges a row's columns together.
    is_joint: ClassVar[bool] = True
    #: Whether it sees only the rows that are finite in every column, and have every further one.
    complete_rows: ClassVar[bool] = True
    #: An option, such as ``model``, whose presence makes this the default method.
    default_with: ClassVar[str] = ""
    most_columns: ClassVar[int] = 1000
    takes_transforms: ClassVar[bool] = True
    takes_more_columns_than_rows: ClassVar[bool] = False
    #: Whether it passes over missing values and empty columns, and gives its own reasons instead.
    skips_gaps: ClassVar[bool] = False
    #: Whether its estimates can be saved as a reference for other rows.
    scores_new_rows: ClassVar[bool] = False
    #: Whether streams and Dask may judge some of the rows without the others.
    judges_in_parts: ClassVar[bool] = False
    #: Whether its own rows' scores are among its estimates, so that it must judge them together.
    fit_holds_scores: ClassVar[bool] = False
    #: How many clean values to draw for a simulated false-alarm rate; 0 if that has no meaning.
    simulated_cells: ClassVar[int] = 0
    #: Which faults of the data mislead it, and the method to try if outliers can mask themselves.
    misled_by: ClassVar[tuple[Literal["clusters", "skew"], ...]] = ()
    robust_method: ClassVar[str] = ""
    #: Whether ``criterion`` gives the cutoff's value, which the methods paragraph otherwise adds.
    states_cutoff: ClassVar[bool] = False
    #: The boundary to draw, and a note on it. An ellipse needs estimates ``center`` and ``cov``.
    shape: ClassVar[Shape] = "none"
    shape_note: ClassVar[str] = ""
    #: The files of ``r_reference`` that its R side needs, beside ``screen`` and its own.
    r_scripts: ClassVar[tuple[str, ...]] = ()
    #: What must have the reference R's very bits, even where its cases promise less of the rest.
    always_identical: ClassVar[tuple[str, ...]] = ()

    # Options and columns

    def __post_init__(self) -> None:
        for name, declared in self.options().items():
            object.__setattr__(self, name, declared.checked(name, getattr(self, name)))

    @classmethod
    def options(cls) -> dict[str, Option]:
        """Each option's declaration."""
        return {field.name: field.metadata["option"] for field in fields(cls)}

    @classmethod
    def use(cls) -> str:
        """When to use it."""
        return (cls.__doc__ or "").partition("\n")[0]

    @classmethod
    def is_default(cls, options: Mapping[str, Any]) -> bool:
        """Whether it is the method for these options, if none is named."""
        return cls.default_with in options

    def for_table(self, frame: pd.DataFrame, others: Sequence[Hashable]) -> Self:
        """The rule with its options spelt out. ``others`` group, label or are excluded."""
        return self

    def columns(self, frame: pd.DataFrame, named: Any) -> Any:
        """The columns to screen, given those that the user ``named``. None has them chosen."""
        if named is not None:
            return named
        return list(dict.fromkeys(self.columns_in_options())) or None

    def columns_in_options(self) -> list[Hashable]:
        """The columns for which an option has a value of their own."""
        return [name for v in vars(self).values() if isinstance(v, ByColumn) for name in v]

    def further_columns(self, frame: pd.DataFrame) -> list[Hashable]:
        """The columns that it needs as they are, in ``Sample.further``, but does not screen."""
        return [n for name in self._column_options() for n in as_list(getattr(self, name) or ())]

    def index_columns(self, frame: pd.DataFrame) -> dict[Hashable, pd.Series[Any]]:
        """The levels of the index that may stand for a further column."""
        return {}

    def numbers(self, frame: pd.DataFrame, name: Hashable, na: Sequence[str]) -> Floats:
        """A screened column as numbers, with the codes ``na`` as missing."""
        return numbers_of(frame, name, na)

    def cells(self, frame: pd.DataFrame, name: Hashable, na: Sequence[str]) -> pd.Series[Any]:
        """A further column, with the codes ``na`` as missing."""
        return without_codes(frame[name], na)

    @property
    def needs_whole_rows(self) -> bool:
        """Whether one missing value costs a row its verdict, so sparse columns are left out."""
        return True

    def for_new_rows(self) -> Self:
        """The rule as it applies to rows that it was not fitted to."""
        if not self.scores_new_rows:
            raise OddpointError(
                f"Method {self.name!r} judges rows only among each other, so it has no reference "
                "for new rows; screen them together with the earlier ones."
            )
        return self

    # Fitting and judging

    def shapes(self, p: int) -> Shapes:
        """The shapes of a group's numeric estimates. Any other estimate is kept as it is."""
        return {}

    def fit_group(self, part: Sample, progress: Report) -> Estimates | Problem:
        """One group's reference. An entry ``n`` replaces the count of the rows that it rests on."""
        return {}

    def judge_group(self, part: Sample, estimates: Estimates, origin: Origin) -> Verdicts | Problem:
        """Score one group's rows, and judge the scores."""
        raise NotImplementedError(f"{type(self).__name__} needs `judge_group` or `assess`.")

    def fit(self, sample: Sample, progress: Report) -> Fit:
        """Fit every group. Override this and ``assess`` only to be faster than a loop."""
        return fit_each(self.fit_group, sample, self._rows(sample), self.shapes(sample.p), progress)

    def assess(self, sample: Sample, fit: Fit, origin: Origin) -> Assessment:
        """Judge every group."""
        return judge_each(partial(self.judge_group, origin=origin), sample, self._rows(sample), fit)

    def check_fit(self, fit: Fit, names: Sequence[Hashable]) -> None:  # noqa: B027
        """Refuse estimates, read from a file, that the rule cannot have made."""

    def needs_all_rows(self, *, to_fit: bool) -> str:
        """Why a stream or Dask cannot judge the rows in parts, or fit them so, if it cannot."""
        if not self.judges_in_parts:
            return f"Method {self.name!r} judges all rows at once. Use it on a table in memory."
        return (to_fit and bool(self.estimator)) * (
            f"Method {self.name!r} is fitted to all rows at once. Fit it to a sample, save that "
            "reference, and pass it as `reference`; or use method 'mahalanobis' on complete rows."
        )

    def fit_moments(self, like: Sample, moments: Moments, parts: Iterable[Sample]) -> Fit:
        """The fit from moments gathered in parts, if ``needs_all_rows`` allows that.

        A rule without an ``estimator`` has only counts, and can judge a group with no complete row.
        """
        counts = np.repeat(moments.n[:, None], like.p, axis=1).astype(float)
        return Fit(np.maximum(moments.n, 1), dict.fromkeys(self.shapes(like.p), counts))

    # Chance

    @property
    def clean_data(self) -> str:
        """The data for which ``chance`` holds."""
        return "clean normal data"

    def chance(self, run: Run, groups: Ints, rows: Ints) -> Chance | None:
        """The flags among so many clean ``rows`` of each of those groups, if that has a meaning."""
        if not self.simulated_cells:
            return None
        alone = replace(self, **dict.fromkeys(self._column_options()))
        return simulated_chance(alone, run.sample.p, run.fit.n[groups], rows, run.origin)

    # Words

    @property
    def estimator(self) -> str:
        """How the reference is estimated, as a noun phrase; empty if nothing is."""
        return ""

    @abstractmethod
    def criterion(self, p: int, origin: Origin) -> str:
        """The methods sentence: what completes "A row was flagged if"."""

    def flags_if(self, p: int, origin: Origin) -> str:
        """The criterion, with what a base class's own options add to it."""
        return self.criterion(p, origin)

    def citations(self, origin: Origin) -> tuple[str, ...]:
        """The keys of its sources, whose entries are in a ``.bib`` file beside its module."""
        return ()

    def caveats(self, run: Run) -> list[str]:
        """Further sentences for the methods paragraph."""
        return []

    def explain(self, row: Row, estimates: Estimates) -> RowExplanation:
        """Why a row got its score from its group's estimates."""
        return RowExplanation(f"it scores {number(row.score)} ({self.score_name})")

    def urgency(self, run: Run, rows: Ints) -> Floats:
        """What ranks those flagged rows: how far each is past its cutoff."""
        score, cutoff = run.assessment.score[rows], run.assessment.cutoffs(run.sample, rows)
        return score / cutoff if (cutoff > 0).all() else score - cutoff

    def tally(self, run: Run) -> Ints:
        """The counts of rows that ``notes`` needs. Those of a stream's batches are added up."""
        return run.sample.count(run.assessment.flagged)

    def notes(self, run: Run, tally: Ints) -> dict[int, str]:
        """What the reader of a group's flags must know, by group."""
        return {}

    def normal_residuals(self, run: Run) -> Floats | None:
        """Each row's residual, if the rule takes those to be normal, for the advice to examine."""
        return None

    def center_and_sd(self, fit: Fit) -> tuple[Floats, Floats] | None:
        """By group and column, what tells a wild value in a row that cannot be assessed."""
        return None

    def shown_estimates(self, fit: Fit, p: int) -> dict[str, Floats]:
        """The report's estimates, by group and column."""
        return {name: fit[name] for name, shape in self.shapes(p).items() if shape == (p,)}

    # Plots

    def views(self, p: int) -> list[View]:
        """The report's plots."""
        return [SCORES]

    def main_plot(self, p: int) -> str | Callable[..., object]:
        """The kind that ``result.plot()`` draws of ``p`` columns."""
        return self.views(p)[0].kind

    def limits(self, run: Run, group: int, column: int) -> Sequence[float]:
        """The values beyond which a row is flagged whatever its other columns hold, if any."""
        return ()

    def flagged_in(self, run: Run, column: int) -> Bools:
        """The rows that are flagged for this column."""
        return run.assessment.flagged

    def plane(self, fit: Fit, group: int) -> Floats | None:
        """The normal of a plane through ``center`` that stands in for a group's ellipse."""
        return None

    # R

    @property
    def oracle(self) -> str:
        """The build in ``r_reference/environments.toml`` whose answers it gives."""
        return "reference"

    @abstractmethod
    def r_functions(self, origin: Origin) -> tuple[str, ...]:
        """The R functions whose results it matches, with ``package::`` unless they are R's own."""

    def r_options(self, origin: Origin) -> dict[str, Any]:
        """The arguments of ``NAME_rule`` in R."""
        return asdict(self)

    def r_call(self, run: Run) -> RCall:
        """What R needs besides the options and the data. It takes packages to fit, not to score."""
        functions = self.r_functions(run.origin) * (run.origin is Origin.OWN)
        call = RCall({name.partition("::")[0] for name in functions if "::" in name})
        if run.origin is not Origin.OWN:
            for g in np.flatnonzero(run.fit.usable).tolist():
                call.references[g] = {"n": run.fit.n[g]} | run.fit.at(g)
            call.given.append(
                "the known centre and covariance"
                if run.origin is Origin.KNOWN
                else "the saved reference, which was estimated from other rows"
            )
        return call

    def estimate_sizes(self, fit: Fit, p: int) -> dict[str, Floats]:
        """The estimates to compare with R's, and by group the size that counts where one is 0."""
        return dict.fromkeys(self.shapes(p), np.zeros(len(fit.n)))

    @property
    def cutoff_is_estimated(self) -> bool:
        """Whether the cutoff is made from the scores, and so shares their ``rounding``."""
        return False

    def rounding(self, run: Run) -> Floats:
        """By group, the relative error that another R's rounding can put in a score."""
        return np.full(run.sample.groups, 1e-12)

    def no_parity(self, run: Run) -> str:
        """A sentence on why R's answer is not promised for this run, if it is not."""
        return ""

    def known_faults(self, run: Run) -> list[KnownFault]:
        """Where R may go wrong on these data, to be tried if it disagrees."""
        return []

    def version_notes(
        self, run: Run, is_before: Callable[[str, str], bool], compare: Callable[..., Compared]
    ) -> list[str]:
        """How the version of R or of a package matters. ``compare`` asks R with other arguments."""
        return []

    def _column_options(self) -> list[str]:
        kinds = {Text.COLUMN, Text.COLUMNS}
        return [name for name, one in self.options().items() if kinds & set(one.accepts)]

    def _rows(self, sample: Sample) -> Callable[[int], Ints]:
        return sample.complete_members if self.complete_rows else sample.members
