"""Turn a formula and a table into R's model matrix, and apply the same coding to new rows."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats, Ints
from oddpoint.numerics.models.polynomials import polynomial_contrasts
from oddpoint.numerics.models.segments import Segments
from oddpoint.tables.evaluation import Scope
from oddpoint.tables.expressions import Name, Node, names_in, write
from oddpoint.tables.factors import Factor
from oddpoint.tables.formula import MAX_COLUMNS, Formula, parse_formula
from oddpoint.tables.vectors import Numbers, Vector, as_factor, is_missing

_FORMAT = 1
_MOST_CELLS = 500_000_000
#: R refuses more, because the polynomials lose all their accuracy.
_MOST_ORDERED_LEVELS = 95
_contrasts = functools.cache(polynomial_contrasts)


class Fault(NamedTuple):
    """Why some rows cannot enter a model.

    ``name`` is the column that is missing, or the variable, such as ``log(x)``, that is
    undefined, infinite or at a new level. ``rows`` marks them among all the table's rows.
    """

    kind: Literal["missing", "undefined", "infinite", "new level"]
    name: str
    rows: Bools


@dataclass(frozen=True, eq=False)
class ModelRows:
    """A table as a model sees it. ``used`` marks its rows; the arrays hold only those rows.

    ``x`` is stored column by column. ``names`` labels its columns, and ``assign`` gives each
    one's term, from 1, with 0 for the intercept.
    """

    used: Bools
    faults: tuple[Fault, ...]
    x: Floats
    names: tuple[str, ...]
    assign: tuple[int, ...]
    offset: Floats | None
    response: Vector | None
    variables: Mapping[Node, Vector]


@dataclass(frozen=True)
class Design:
    """A formula, with all that it took from the rows that it was first applied to.

    ``levels`` and ``ordered`` describe the factors, and ``learned`` holds the constants of calls
    such as ``poly``. Each names a variable by its text.
    """

    formula: Formula
    levels: dict[str, list[str]]
    ordered: list[str]
    learned: dict[str, Any]

    def apply(self, frame: pd.DataFrame, *, response: bool = True) -> ModelRows:
        """New rows in this coding. With ``response=False`` they need no response."""
        formula, scope = self.formula, Scope(frame, self.learned)
        wanted = [node for node in formula.variables if response or node != formula.response]
        variables = {node: scope.variable(node) for node in wanted}
        faults = list(_faults(scope, variables))
        for node, vector in variables.items():
            if (label := write(node)) in self.levels:
                known = as_factor(vector).with_levels(self.levels[label])
                if (new := is_missing(known) & ~is_missing(vector)).any():
                    faults.append(Fault("new level", label, new))
                variables[node] = replace(known, ordered=label in self.ordered)
            elif isinstance(vector, Factor):
                raise OddpointError(
                    f"{label} was numbers when the model was fitted, but is now text or "
                    "categories; correct or convert it."
                )
        used = _without(faults, np.ones(len(frame), bool))
        return _model_rows(formula, _rows_of(variables, used), used, faults)

    def to_json(self) -> dict[str, Any]:
        """Plain values, from which :meth:`from_json` makes the same design."""
        formula = {"formula": str(self.formula), "columns": self.formula.columns}
        state = {"levels": self.levels, "ordered": self.ordered, "learned": self.learned}
        return {"format": _FORMAT, **formula, **state}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Design:
        """The design that :meth:`to_json` stored."""
        if stored.get("format") != _FORMAT:
            raise OddpointError("The model was saved in an unknown format; upgrade oddpoint.")
        formula = parse_formula(stored["formula"], stored["columns"])
        return cls(formula, stored["levels"], stored["ordered"], stored["learned"])


def learn_design(
    formula: Formula, frame: pd.DataFrame, keep: Bools | None = None
) -> tuple[Design, ModelRows]:
    """R's ``model.frame`` and ``model.matrix``, on the complete rows among ``keep``.

    As in R, the variables are evaluated on all rows, and unused levels are dropped afterwards.
    """
    (cohort,) = Designs(formula, frame, keep).cohorts()
    rows = cohort.rows()
    return cohort.design(())[0], rows


class Designs:
    """What :func:`learn_design` makes of each of a frame's ``groups``, found for all at once.

    A group is in no cohort if it has no complete row, or must be evaluated alone.
    """

    def __init__(
        self,
        formula: Formula,
        frame: pd.DataFrame,
        keep: Bools | None = None,
        groups: Segments | None = None,
    ) -> None:
        scope = Scope(frame, groups=groups)
        variables = {node: scope.variable(node) for node in formula.variables}
        self.formula, self.learned, self.groups = formula, scope.learned, scope.groups
        self.faults = list(_faults(scope, variables))
        used = _without(self.faults, np.ones(len(frame), bool) if keep is None else keep)
        self.used = used = used & ~self.groups.spread(scope.apart)
        if not used.any():
            worst = max(self.faults, key=lambda fault: int(fault.rows.sum()), default=None)
            cause = f": {worst.name} is {worst.kind} in {worst.rows.sum():,}" if worst else ""
            raise OddpointError(f"No row has all that the model needs{cause}; check its columns.")
        self.complete, self.variables = self.groups.among(used), _rows_of(variables, used)
        #: Of each factor, the codes of the levels that occur, group after group.
        self.levels: dict[Node, tuple[Ints, Segments]] = {}
        for node, vector in self.variables.items():
            if isinstance(vector, Factor):
                self.variables[node] = self._numbered_by_group(node, vector)
            elif vector.kind == "logical" and node != formula.response:
                self.variables[node] = Factor(vector.values.astype(np.int64), ("FALSE", "TRUE"))

    def cohorts(self) -> Iterator[Cohort]:
        """The sets of groups that have as many levels of each factor, and so the same columns."""
        if not self.groups.shape:
            yield Cohort(self, ())
            return
        counts = [self.complete.sizes > 0, *(each.sizes for _, each in self.levels.values())]
        kinds, which = np.unique(counts, axis=1, return_inverse=True)
        for kind in np.flatnonzero(kinds[0]):
            yield Cohort(self, np.flatnonzero(which.ravel() == kind))

    def _numbered_by_group(self, node: Node, factor: Factor) -> Factor:
        """With each row's place among the levels of its own group."""
        count, group = len(factor.levels), self.complete.codes
        group = np.zeros(1, np.int64) if group is None else group
        places, pairs = pd.factorize(group * count + factor.codes, sort=True)
        each = Segments(np.bincount(pairs // count, minlength=self.groups.count))
        self.levels[node] = pairs % count, each
        return replace(factor, codes=places - each.starts[group])


class Cohort:
    """Those ``members`` of a frame's groups, or ``()`` for a lone one.

    ``groups`` holds their complete rows, and a ``place`` is one of ``groups.places()``.
    """

    def __init__(self, designs: Designs, members: Any) -> None:
        self._all, self.members = designs, members
        self.groups = Segments(np.asarray(designs.complete.sizes)[members])
        self._names: dict[Any, tuple[str, ...]] = {}

    def own(self, chosen: Any = True) -> Any:
        """Which of the frame's rows are in its groups, or in those that ``chosen`` marks."""
        is_member = np.zeros(self._all.groups.shape, bool)
        is_member[self.members] = chosen
        return self._all.groups.spread(is_member)

    def rows(self) -> ModelRows:
        """The rows of all its groups, with the names that the first gives the columns."""
        designs, variables = self._all, self._variables(self.groups.places()[0])
        used = designs.used & self.own()
        variables = _rows_of(variables, used[designs.used])
        return _model_rows(designs.formula, variables, used, designs.faults)

    def design(self, place: Any) -> tuple[Design, tuple[str, ...]]:
        """A group's design, and the names of its columns."""
        formula, variables = self._all.formula, self._variables(place)
        factors = {write(node): v for node, v in variables.items() if isinstance(v, Factor)}
        levels = {label: list(factor.levels) for label, factor in factors.items()}
        ordered = [label for label, factor in factors.items() if factor.ordered]
        if (key := tuple(factor.levels for factor in factors.values())) not in self._names:
            self._names[key] = tuple(name for _, name, _ in _columns(formula, variables))
        learned = _of_group(self._all.learned, self._member(place))
        return Design(formula, levels, ordered, learned), self._names[key]

    def _member(self, place: Any) -> Any:
        return self.members[place] if self.groups.shape else ()

    def _variables(self, place: Any) -> dict[Node, Vector]:
        """With that group's labels for the levels."""
        variables: dict[Node, Any] = dict(self._all.variables)
        for node, (codes, each) in self._all.levels.items():
            own, labels = codes[each.rows(self._member(place) or 0)], variables[node].levels
            variables[node] = replace(variables[node], levels=tuple(labels[c] for c in own))
        return variables


def _of_group(learned: Any, group: Any) -> Any:
    """What was learned from one group, in plain values."""
    if isinstance(learned, dict):
        return {name: _of_group(value, group) for name, value in learned.items()}
    is_numbers = isinstance(learned, np.ndarray | np.floating)
    return np.transpose(learned)[group].tolist() if is_numbers else learned


def _faults(scope: Scope, variables: Mapping[Node, Vector]) -> Iterator[Fault]:
    missing: dict[str, Bools] = {}
    for node, vector in variables.items():
        if isinstance(vector, Numbers) and np.isfinite(vector.values).all():
            continue
        undefined = absent = is_missing(vector)
        for name in names_in(node):
            rows = absent & is_missing(scope.variable(Name(name)))
            missing[name], undefined = missing.get(name, False) | rows, undefined & ~rows
        if undefined.any():
            yield Fault("undefined", write(node), undefined)
        if isinstance(vector, Numbers) and (infinite := np.isinf(vector.values)).any():
            yield Fault("infinite", write(node), infinite.reshape(len(absent), -1).max(axis=1))
    yield from (Fault("missing", name, rows) for name, rows in missing.items() if rows.any())


def _without(faults: list[Fault], rows: Bools) -> Bools:
    for fault in faults:
        rows = rows & ~fault.rows
    return rows


def _rows_of(variables: dict[Node, Vector], used: Bools) -> dict[Node, Vector]:
    if used.all():
        return variables
    return {
        node: replace(v, codes=v.codes[used])
        if isinstance(v, Factor)
        else replace(v, values=v.values[used])
        for node, v in variables.items()
    }


def _model_rows(
    formula: Formula, variables: dict[Node, Vector], used: Bools, faults: list[Fault]
) -> ModelRows:
    codings = list(_codings(formula, variables))
    sizes = [math.prod(len(part.suffixes) for part in parts) for parts in codings]
    n, width = int(used.sum()), formula.intercept + sum(sizes)
    if width > MAX_COLUMNS or n * width > _MOST_CELLS:
        widest = ":".join(map(write, formula.terms[sizes.index(max(sizes))]))
        raise OddpointError(
            f"The model has {width:,} coefficients, {max(sizes):,} of them for {widest}. The "
            f"limits are {MAX_COLUMNS:,}, and {_MOST_CELLS:,} times rows; check that each column "
            "of numbers was read as numbers, or use fewer terms."
        )
    x, names, assign = np.empty((n, width), order="F"), [], []
    for column, (term, name, chosen) in zip(x.T, _columns(formula, variables), strict=True):
        column[:] = chosen[0][0].column(chosen[0][1]) if chosen else 1
        for part, place in chosen[1:]:
            column *= part.column(place)
        names.append(name)
        assign.append(term)
    offsets = [v.values for node in formula.offsets if isinstance(v := variables[node], Numbers)]
    offset = sum(offsets[1:], offsets[0]) if offsets else None
    response = None if formula.response is None else variables.get(formula.response)
    return ModelRows(
        used, tuple(faults), x, tuple(names), tuple(assign), offset, response, variables
    )


def _columns(
    formula: Formula, variables: Mapping[Node, Vector]
) -> Iterator[tuple[int, str, list[tuple[_Coding, int]]]]:
    """Each column's term, its name, and the columns of variables whose product it is."""
    yield from [(0, "(Intercept)", [])] * formula.intercept
    for term, parts in enumerate(_codings(formula, variables), 1):
        # The first variable's columns vary fastest.
        for places in itertools.product(*(range(len(part.suffixes)) for part in parts[::-1])):
            chosen = list(zip(parts, places[::-1], strict=True))
            yield term, ":".join(part.label + part.suffixes[at] for part, at in chosen), chosen


class _Coding:
    """The columns that one variable brings to one term."""

    def __init__(self, node: Node, vector: Vector, *, by_contrasts: bool) -> None:
        self.label, self.vector, self.first = write(node), vector, int(by_contrasts)
        self.contrasts: Floats | None = None
        if isinstance(vector, Numbers):
            self.suffixes = vector.names if vector.names[1:] else ("",)
            return
        count = len(vector.levels)
        if count < 2:
            raise OddpointError(
                f"{self.label} has only the level {vector.levels[0]!r} in the rows that the model "
                "can use; leave it out of the formula."
            )
        self.suffixes = vector.levels[self.first :]
        if vector.ordered and by_contrasts:
            if count > _MOST_ORDERED_LEVELS:
                raise OddpointError(
                    f"{self.label} has {count:,} ordered levels, more than the limit of "
                    f"{_MOST_ORDERED_LEVELS}; use factor({self.label}, ordered = FALSE)."
                )
            self.contrasts = _contrasts(count)
            self.suffixes = (".L", ".Q", ".C", *(f"^{d}" for d in range(4, count)))[: count - 1]

    def column(self, place: int) -> Any:
        if isinstance(self.vector, Numbers):
            return self.vector.values[:, place] if self.vector.names else self.vector.values
        if self.contrasts is None:
            return self.vector.codes == place + self.first
        return self.contrasts[self.vector.codes, place]


def _codings(formula: Formula, variables: Mapping[Node, Vector]) -> Iterator[list[_Coding]]:
    """A factor gets contrasts if the rest of its term is empty or within an earlier term.

    Otherwise it gets a column for each level, as does the first factor if there is no intercept.
    """
    has_constant = formula.intercept
    for place, term in enumerate(formula.terms):
        parts = []
        for node in term:
            by_contrasts = False
            if isinstance(variables[node], Factor):
                rest = set(term) - {node}
                is_marginal = not rest or any(map(rest.issubset, formula.terms[:place]))
                by_contrasts, has_constant = is_marginal and has_constant, True
            parts.append(_Coding(node, variables[node], by_contrasts=by_contrasts))
        yield parts
