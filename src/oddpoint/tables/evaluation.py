"""Evaluate a parsed expression on a table, with R's arithmetic and R's logic of missing values."""

from __future__ import annotations

import functools
import inspect
import math
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Bools, Floats
from oddpoint.numerics.models import elementary
from oddpoint.numerics.models.polynomials import orthogonal_polynomials, polynomials_at
from oddpoint.numerics.models.segments import Segments
from oddpoint.numerics.moments.groups import fit_groups, scale_groups
from oddpoint.numerics.special import libm_arrays
from oddpoint.tables.expressions import Call, Constant, Name, Node, parse, substitute, write
from oddpoint.tables.factors import Factor, a_word_of, label_number, number_label, text_factor
from oddpoint.tables.frames import find_columns
from oddpoint.tables.vectors import Numbers, Vector, as_factor, as_vector, is_missing, logical

_ARITHMETIC: dict[str, Callable[[Floats, Floats], Floats]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": elementary.power},
    **{"%%": np.mod, "%/%": np.floor_divide, "pmin": np.minimum, "pmax": np.maximum},
}
_COMPARISONS = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt},
    **{"<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_OF_ONE_NUMBER: dict[str, Callable[[Floats], Floats]] = {
    **{"+": np.positive, "-": np.negative, "offset": np.asarray, "abs": np.abs, "sqrt": np.sqrt},
    **{"floor": np.floor, "ceiling": np.ceil, **elementary.FUNCTIONS},
}
#: The functions that have a method of :class:`Scope` to themselves.
_METHODS = {"as.factor", "as.numeric", "factor", "ifelse", "is.na", "log", "mean", "ordered"}
_METHODS |= {"poly", "relevel", "scale", "sd"}
FUNCTIONS = frozenset({"I", "c", "pmin", "pmax", *_METHODS, *_OF_ONE_NUMBER} - {"+", "-"})
#: The first four come from the platform's C library, and R takes the others in 80 bits.
_UNPROMISED = ("log2", "sin", "cos", "asin", "%%", "%/%")
_CONSTANTS = {"T": True, "F": False, "pi": math.pi}
_TRUE, _FALSE = Constant(True), Constant(False)
_LONGEST_RANGE = 1_000_000
_HIGHEST_DEGREE = 100
#: A sum of larger values may overflow.
_HUGE = 1e290


def parse_condition(text: str, columns: Sequence[Hashable]) -> Node:
    """The tree of a condition such as ``acc == 1 & cond %in% c("a", "b")``."""
    tree = parse(text, FUNCTIONS, "`where`")
    return substitute(tree, lambda name: resolve(name, columns, "`where`"))


def rows_where(condition: Node, frame: pd.DataFrame) -> tuple[Bools, Bools]:
    """The rows in which a condition is TRUE, and those in which it is NA."""
    truth = Scope(frame).variable(condition)
    if not isinstance(truth, Numbers) or truth.kind != "logical":
        raise OddpointError(
            f"`where` is {write(condition)}, which is not true or false; compare it with a value."
        )
    return truth.values == 1, is_missing(truth)


def unpromised_in(node: Node) -> list[str]:
    """The functions in an expression whose last bit may not be R's."""
    if not isinstance(node, Call):
        return []
    parts = [*node.arguments, *(value for _, value in node.named)]
    # R takes a logarithm to the base 2 by log2, and only a plain number is known not to be 2.
    bases = {part for part in parts if isinstance(part, Constant)} - {Constant(2.0)}
    name = "log2" if node.function == "log" and parts[1:] and not bases else node.function
    own = [name] * (name in _UNPROMISED)
    return list(dict.fromkeys([*own, *(name for part in parts for name in unpromised_in(part))]))


def resolve(name: str, columns: Sequence[Hashable], argument: str) -> Node:
    """The column that a name stands for, spelt as in the table, or else ``T``, ``F`` or ``pi``."""
    if name in columns:
        return Name(name)
    if name in _CONSTANTS:
        return Constant(_CONSTANTS[name])
    return Name(str(find_columns(name, columns, argument)[0]))


class Scope:
    """Evaluates expressions among a table's columns.

    ``learned`` holds what a call such as ``poly(x, 2)`` or ``mean(x)`` took from the rows, under
    the call's text. A scope that is given it applies that to its own rows, and learns nothing.

    With ``groups``, such a call learns from each group's own rows. A group for which it cannot is
    marked as ``apart``: its values mean nothing, and it must be evaluated alone.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        learned: dict[str, Any] | None = None,
        groups: Segments | None = None,
    ) -> None:
        self.frame, self.is_learning = frame, learned is None
        self.learned = {} if learned is None else learned
        self.groups = groups or Segments(len(frame))
        self.apart = np.zeros(self.groups.shape, bool)
        self._columns: dict[str, Vector] = {}

    def variable(self, node: Node) -> Vector:
        """The value of ``node`` in each row."""
        with np.errstate(all="ignore"):
            vector = self._value(node)
        if isinstance(vector, Factor):
            return replace(vector, codes=np.broadcast_to(vector.codes, len(self.frame)))
        shape = (len(self.frame), *vector.values.shape[1:])
        return replace(vector, values=np.broadcast_to(vector.values, shape))

    def _value(self, node: Node) -> Vector:
        match node:
            case Name(name):
                if name not in self._columns:
                    column = self.frame.get(name)
                    if not isinstance(column, pd.Series):
                        (found,) = find_columns(name, list(self.frame.columns), "the expression")
                        column = self.frame[found]
                    self._columns[name] = as_vector(column)
                return self._columns[name]
            case Constant(str(text)):
                return text_factor(np.zeros(1, np.int64), [text])
            case Constant(value):
                kind = "double" if isinstance(value, float) else "logical"
                return Numbers(np.array([value], np.float64), kind)  # type: ignore[arg-type]
            case Call("(" | "I", (x,), ()):
                return self._value(x)
            case Call(function, (x,), ()) if function in _OF_ONE_NUMBER:
                return Numbers(_OF_ONE_NUMBER[function](self._numbers(x)))
            case Call(function, (_, _, *_) as operands, ()) if function in _ARITHMETIC:
                parts = map(self._numbers, operands)
                return Numbers(functools.reduce(_ARITHMETIC[function], parts))
            case Call(sign, (left, right)) if sign in _COMPARISONS:
                return self._compare(node, self._value(left), self._value(right))
            case Call("!", (x,)):
                values = self._numbers(x)
                return logical(values == 0, np.isnan(values))
            case Call("&" | "|" as sign, (left, right)):
                # One FALSE settles &, and one TRUE settles |, even if the other side is NA.
                a, b = np.abs(np.sign(self._numbers(left))), np.abs(np.sign(self._numbers(right)))
                settling = sign == "|"
                settled = (a == settling) | (b == settling)
                return logical(settled == settling, np.isnan(a + b) & ~settled)
            case Call("%in%", (x, among)):
                return self._is_among(node, self._value(x), self._constants(among))
            case Call("Surv", (time, status), ()) if isinstance(self._vector(status), Factor):
                example = f'Surv({write(time)}, {write(status)} == "dead")'
                _refuse(status, f"is text; say which value is the event, as in {example}")
            case Call("cbind" | "Surv", (_, _, *_) as parts, ()):
                columns = np.broadcast_arrays(*map(self._numbers, parts))
                return Numbers(np.column_stack(columns), names=tuple(map(write, parts)))
            case Call(function, arguments, named) if function in _METHODS:
                method = getattr(self, "_" + function.replace(".", "_"))
                options = {name.replace(".", "_"): value for name, value in named}
                try:
                    inspect.signature(method).bind(node, *arguments, **options)
                except TypeError as error:
                    _refuse(node, f"has arguments that are not supported ({error})")
                return method(node, *arguments, **options)  # type: ignore[no-any-return]
            case Call("c" | ":"):
                _refuse(node, "is several values; use it after %in%, or as a factor's levels")
        _refuse(node, "is not supported there, or not with those arguments")

    def _vector(self, node: Node) -> Vector:
        vector = self._value(node)
        if isinstance(vector, Numbers) and vector.values.ndim > 1:
            if vector.values.shape[1] > 1:
                _refuse(node, "has several columns; use it as a term by itself")
            return Numbers(vector.values[:, 0])
        return vector

    def _numbers(self, node: Node) -> Floats:
        vector = self._vector(node)
        if isinstance(vector, Factor):
            _refuse(node, f"is not numbers{a_word_of(vector)}; correct or convert it")
        return vector.values

    def _constants(self, node: Node) -> list[Vector]:
        """The values of ``c(...)``, of ``a:b`` or of one constant."""
        match node:
            case Call("c" | "(", parts, ()):
                return [value for part in parts for value in self._constants(part)]
            case Call(":", (first, last)):
                start, stop = self._option(first), self._option(last)
                if not abs(stop - start) < _LONGEST_RANGE:
                    _refuse(node, "is too long a range; compare with its ends")
                steps = np.arange(math.floor(abs(stop - start) + 1e-10) + 1)
                kind = "integer" if start.is_integer() else "double"
                return [Numbers(start + np.sign(stop - start) * steps, kind)]  # type: ignore[arg-type]
        substitute(node, lambda name: _refuse(Name(name), "is a column where a value is needed"))
        return [self._vector(node)]

    def _option(self, node: Node) -> float:
        match self._constants(node):
            case [Numbers(values)] if values.size == 1 and math.isfinite(values[0]):
                return float(values[0])
        _refuse(node, "should be one number, TRUE or FALSE")

    def _labels(self, node: Node) -> list[str]:
        factors = map(as_factor, self._constants(node))
        return [factor.levels[code] for factor in factors for code in factor.codes if code >= 0]

    def _learn(self, call: Call, estimate: Callable[[], Any]) -> Any:
        if self.is_learning:
            self.learned[write(call)] = estimate()
        return self.learned[write(call)]

    def _refuse_in(self, groups: Any, call: Call, fault: str) -> None:
        """Refuse a lone group, and set apart those among many."""
        self.apart |= groups
        if self.apart.all():
            _refuse(call, fault)

    def _set_apart_without(self, x: Node, factor: Factor, levels: Iterable[str]) -> None:
        """Alone, a group would not have the levels that are not declared and that it lacks."""
        if self.groups.shape and (
            not isinstance(x, Name) or getattr(self._vector(x), "is_text", True)
        ):
            for code in map(factor.levels.index, levels):
                rows = np.broadcast_to(factor.codes == code, len(self.frame))
                self.apart |= self.groups.counts(rows) == 0

    def _compare(self, call: Call, a: Vector, b: Vector) -> Numbers:
        a, b = _as_time(call, a, b), _as_time(call, b, a)
        missing, compare = is_missing(a) | is_missing(b), _COMPARISONS[call.function]
        if isinstance(a, Numbers) and isinstance(b, Numbers):
            return logical(compare(*(map(self._one_column, (a, b), call.arguments))), missing)
        a, b = as_factor(a), as_factor(b)
        if call.function in ("==", "!="):
            levels = a.levels + b.levels
        else:
            levels = a.levels if a.ordered else b.levels
            if not (a.ordered or b.ordered) or not {*a.levels, *b.levels} <= {*levels}:
                words = a_word_of(a) or a_word_of(b)
                _refuse(call, f"needs numbers, dates or the levels of an ordered factor{words}")
            node, scale, other = (
                (call.arguments[0], a, b) if a.ordered else (call.arguments[1], b, a)
            )
            self._set_apart_without(node, scale, other.levels)
        return logical(compare(a.with_levels(levels).codes, b.with_levels(levels).codes), missing)

    def _one_column(self, vector: Numbers, node: Node) -> Floats:
        return self._numbers(node) if vector.values.ndim > 1 else vector.values

    def _is_among(self, call: Call, x: Vector, values: list[Vector]) -> Numbers:
        found = is_missing(x) & any(is_missing(value).any() for value in values)
        for value in (_as_time(call, value, x) for value in values):
            if isinstance(x, Numbers) and isinstance(value, Numbers):
                found |= np.isin(self._one_column(x, call.arguments[0]), value.values)
            else:
                found |= as_factor(x).with_levels(as_factor(value).levels).codes >= 0
        return logical(found)

    def _is_na(self, _: Call, x: Node) -> Vector:
        return logical(is_missing(self._vector(x)))

    def _log(self, _: Call, x: Node, base: Node | None = None) -> Vector:
        if base is None:
            return Numbers(libm_arrays.log(self._numbers(x)))
        return Numbers(elementary.log_to_base(self._numbers(x), self._option(base)))

    def _ifelse(self, _: Call, test: Node, yes: Node, no: Node) -> Vector:
        truth, a, b = self._numbers(test), self._vector(yes), self._vector(no)
        if any(isinstance(side, Factor) and side.is_text for side in (a, b)):
            levels = as_factor(a).levels + as_factor(b).levels
            a, b = as_factor(a).with_levels(levels), as_factor(b).with_levels(levels)
            codes = np.where(np.isnan(truth), -1, np.where(truth, a.codes, b.codes))
            return text_factor(codes, a.levels)
        values = np.where(np.isnan(truth), np.nan, np.where(truth, *map(self._numbers, (yes, no))))
        is_logical = all(isinstance(side, Numbers) and side.kind == "logical" for side in (a, b))
        return logical(values) if is_logical else Numbers(values)

    def _as_factor(self, _: Call, x: Node) -> Factor:
        return as_factor(self._vector(x))

    def _factor(
        self, call: Call, x: Node, levels: Node | None = None, *, ordered: Node | None = None
    ) -> Factor:
        factor = self._as_factor(call, x)
        if levels is None:
            factor = factor.without_unused()
        else:
            factor = factor.with_levels(self._labels(levels))
        return factor if ordered is None else replace(factor, ordered=bool(self._option(ordered)))

    def _ordered(self, call: Call, x: Node, levels: Node | None = None) -> Vector:
        return self._factor(call, x, levels, ordered=_TRUE)

    def _relevel(self, call: Call, x: Node, ref: Node) -> Vector:
        factor = self._as_factor(call, x)

        def first_level() -> str:
            match ref:
                case Constant(str(level)) if level in factor.levels:
                    self._set_apart_without(x, factor, [level])
                    return level
                case Constant(float(place)) if 1 <= place <= len(factor.levels):
                    self._set_apart_without(x, factor, factor.levels[: int(place)])
                    return factor.levels[int(place) - 1]
            _refuse(call, "names a level that the factor does not have")

        return factor.with_levels([self._learn(call, first_level), *factor.levels])

    def _as_numeric(self, call: Call, x: Node) -> Vector:
        vector = self._vector(x)
        if isinstance(vector, Numbers):
            return Numbers(vector.values)
        if vector.is_text:
            return Numbers(np.array([*map(label_number, vector.levels), np.nan])[vector.codes])
        self._set_apart_without(x, vector, vector.levels)
        codes = vector.with_levels(self._learn(call, lambda: list(vector.levels))).codes
        return Numbers(np.where(codes < 0, np.nan, codes + 1.0))

    def _present(self, call: Call, x: Node, na_rm: Node = _TRUE) -> tuple[Floats, Segments]:
        """The finite values, and their groups."""
        values = self._numbers(x)
        groups = self.groups if len(values) == len(self.frame) else Segments(len(values))
        if groups.shape != self.groups.shape:
            _refuse(call, "has one value for all groups")
        if (is_absent := np.isnan(values)).any() and not self._option(na_rm):
            fault = "is NA because a value is missing; add na.rm = TRUE"
            self._refuse_in(groups.counts(is_absent) > 0, call, fault)
        is_finite = np.isfinite(values)
        self._refuse_in(groups.counts(is_finite) == 0, call, "has no values to work on")
        if groups.shape:
            self.apart |= groups.counts(is_finite & (abs(values) > _HUGE)) > 0
        return values[is_finite], groups.among(is_finite)

    def _mean_of(self, x: Node, values: Floats, groups: Segments) -> Any:
        is_whole = getattr(self._vector(x), "kind", "") in ("integer", "logical")
        return groups.means(values, whole_numbers=is_whole)

    def _mean(self, call: Call, x: Node, *, na_rm: Node = _FALSE) -> Vector:
        mean = self._learn(call, lambda: self._mean_of(x, *self._present(call, x, na_rm)))
        return Numbers(np.atleast_1d(self.groups.spread(mean)))

    def _sd(self, call: Call, x: Node, na_rm: Node = _FALSE) -> Vector:
        def estimate() -> Any:
            values, groups = self._present(call, x, na_rm)
            moments = fit_groups(lambda: [(values[:, None], groups.codes)], groups.count, 1)
            return moments.cov.reshape(groups.shape)

        return Numbers(np.atleast_1d(self.groups.spread(np.sqrt(self._learn(call, estimate)))))

    def _scale(self, call: Call, x: Node, center: Node = _TRUE, scale: Node = _TRUE) -> Vector:
        def estimate() -> Any:
            if write(center) != "TRUE" or write(scale) not in ("TRUE", "FALSE"):
                _refuse(call, "is not supported; write it as I((x - center) / scale)")
            values, groups = self._present(call, x)
            _, mean, sd = scale_groups(lambda: [(values[:, None], groups.codes)], groups.count, 1)
            both = mean, sd if self._option(scale) else np.ones_like(sd)
            return np.reshape(both, (2, *groups.shape))

        mean, sd = self.groups.spread(self._learn(call, estimate))
        return Numbers((self._numbers(x) - mean) / sd)

    def _poly(
        self, call: Call, x: Node, degree: Node | None = None, *, raw: Node = _FALSE
    ) -> Vector:
        values, highest = self._numbers(x), 1.0 if degree is None else self._option(degree)
        if highest not in range(1, _HIGHEST_DEGREE + 1):
            _refuse(call, f"needs a whole degree from 1 to {_HIGHEST_DEGREE}")
        powers = np.arange(1.0, highest + 1)
        if self._option(raw):
            basis = elementary.power(values[:, None], powers)
        elif self.is_learning:
            present, groups = self._present(call, x)
            centre = self._mean_of(x, present, groups)
            fitted, alpha, norm2, rank = orthogonal_polynomials(
                present, centre, len(powers), groups
            )
            fault = "needs more distinct values than its degree; lower the degree"
            self._refuse_in(rank <= highest, call, fault)
            self.learned[write(call)] = {"alpha": alpha, "norm2": norm2}
            basis = np.repeat(values[:, None], len(powers), axis=1)
            basis[np.isfinite(values)] = fitted
        else:
            basis = polynomials_at(values, **self.learned[write(call)])
        return Numbers(basis, names=tuple(map(number_label, powers)))


def _as_time(call: Call, text: Vector, other: Vector) -> Vector:
    """Text as a date or a time, if that is what it is compared with."""
    if not (isinstance(text, Factor) and isinstance(other, Numbers)):
        return text
    if other.kind not in ("date", "time"):
        return text
    try:
        times = [pd.to_datetime(level, format="ISO8601") for level in text.levels]
        seconds = [
            (time if time.tz else time.tz_localize(other.zone)).timestamp() for time in times
        ]
    except ValueError:
        _refuse(call, 'needs a date such as "2024-03-31" or "2024-03-31 14:00"')
    unit = 86400 if other.kind == "date" else 1
    return Numbers(np.array([*seconds, np.nan])[text.codes] / unit)


def _refuse(node: Node, fault: str) -> NoReturn:
    raise OddpointError(f"{write(node)} {fault}.")
