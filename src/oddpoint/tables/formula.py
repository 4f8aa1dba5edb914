"""Expand a model formula into its terms, as R's ``terms`` does (Wilkinson and Rogers 1973)."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn, TypeAlias

from oddpoint.errors import OddpointError
from oddpoint.tables.evaluation import FUNCTIONS, resolve
from oddpoint.tables.expressions import (
    Call,
    Constant,
    Name,
    Node,
    names_in,
    parse,
    substitute,
    write,
)

#: A model may have this many terms, and its matrix this many columns.
MAX_COLUMNS = 2000

_FUNCTIONS = FUNCTIONS | {"cbind", "Surv", "strata"}
_OPERATORS = ("+", "-", "*", "/", ":", "^", "%in%", "(")
_Terms: TypeAlias = list[frozenset[Node]]


@dataclass(frozen=True)
class RandomTerm:
    """``(effects | a:b)``. It is not ``correlated`` if it was written with ``||``."""

    effects: Formula
    factors: tuple[Node, ...]
    correlated: bool


@dataclass(frozen=True)
class Formula:
    """A formula's parts. ``str`` gives it as R text, with ``.`` spelt out.

    ``variables`` holds all that is evaluated, the response first: a row needs each of them.
    Each of ``terms`` is the variables that it multiplies. ``strata`` holds the arguments of
    ``strata()``, and ``(1 | a/b)`` is the two ``random`` terms ``b:a`` and ``a``.
    """

    tree: Call
    response: Node | None
    variables: tuple[Node, ...]
    terms: tuple[tuple[Node, ...], ...]
    intercept: bool
    offsets: tuple[Node, ...]
    random: tuple[RandomTerm, ...]
    strata: tuple[Node, ...]

    def __str__(self) -> str:
        return write(self.tree)

    @cached_property
    def columns(self) -> list[str]:
        """The table's columns that the formula uses."""
        return list(dict.fromkeys(names_in(self.tree)))


def parse_formula(
    text: str, columns: Sequence[Hashable] | None = None, not_in_dot: Sequence[Hashable] = ()
) -> Formula:
    """The formula ``text`` among a table's ``columns``. ``.`` leaves out ``not_in_dot``.

    Without ``columns``, every name is taken for one.
    """
    tree = parse(text, _FUNCTIONS, "The formula")
    if not (isinstance(tree, Call) and tree.function == "~"):
        raise OddpointError(f"The formula {write(tree)} has no ~; write it as response ~ terms.")
    columns = list(dict.fromkeys(names_in(tree))) if columns is None else columns

    def column(name: str) -> Node:
        return resolve(name, columns, "the formula")

    *left, right = tree.arguments
    left = [substitute(side, column) for side in left]
    taken = {*(name for side in left for name in names_in(side)), *map(str, not_in_dot)}
    others = tuple(Name(str(name)) for name in columns if str(name) not in taken)

    def spelt_out(node: Node) -> Node:
        if node == Name("."):
            if not others:
                _refuse(node, "stands for no column; name the terms")
            return Call("+", others) if others[1:] else others[0]
        if isinstance(node, Call) and node.function in _OPERATORS:
            return Call(node.function, tuple(map(spelt_out, node.arguments)))
        return substitute(node, column)

    return _expanded(Call("~", (*left, spelt_out(right))))


def _expanded(tree: Call) -> Formula:
    *left, right = tree.arguments
    algebra = _Algebra(left)
    terms = sorted(algebra.terms(right, adding=True), key=len)
    order = {variable: place for place, variable in enumerate(algebra.variables)}
    fixed: list[tuple[Node, ...]] = []
    random: list[RandomTerm] = []
    strata: list[Node] = []
    for term in (tuple(sorted(term, key=order.__getitem__)) for term in terms):
        match term:
            case [Call("|" | "||" as bar, (effects, groups))]:
                random += _random_terms(effects, groups, correlated=bar == "|")
            case [Call("strata", factors, ())]:
                strata += factors
            case _ if any(_calls(part, "|", "||", "strata") for part in term):
                _refuse(Call(":", term) if term[1:] else term[0], "is not supported as a term")
            case _ if list(term) != left and not any(_calls(part, "offset") for part in term):
                fixed.append(term)
    variables = [variable for variable in order if not _calls(variable, "|", "||", "strata")]
    variables += [v for term in random for v in (*term.effects.variables, *term.factors)] + strata
    return Formula(
        tree=tree,
        response=left[0] if left else None,
        variables=tuple(dict.fromkeys(variables)),
        terms=tuple(fixed),
        intercept=algebra.intercept,
        offsets=tuple(variable for variable in order if _calls(variable, "offset")),
        random=tuple(random),
        strata=tuple(strata),
    )


def _random_terms(effects: Node, groups: Node, *, correlated: bool) -> list[RandomTerm]:
    def groupings(node: Node) -> list[tuple[Node, ...]]:
        match node:
            case Call("(", (inner,)):
                return groupings(inner)
            case Call("/", (outer, inner)):
                above = groupings(outer)
                return [*(factors + above[0] for factors in groupings(inner)), *above]
            case Call(":", (first, second)):
                return [a + b for a in groupings(first) for b in groupings(second)]
            case Name() | Call("factor" | "as.factor"):
                return [(node,)]
        _refuse(node, "cannot group a random effect; use a column, a:b or a/b")

    formula = _expanded(Call("~", (effects,)))
    return [RandomTerm(formula, factors, correlated) for factors in groupings(groups)]


class _Algebra:
    """Terms are sets of variables. It notes the variables in order, and the intercept."""

    def __init__(self, response: Iterable[Node]) -> None:
        self.variables = dict.fromkeys(response)
        self.intercept = True

    def terms(self, node: Node, *, adding: bool) -> _Terms:
        match node:
            case Constant(0 | 1 as value):
                self.intercept = bool(value) == adding
                return []
            case Constant():
                _refuse(node, "is not a term; put arithmetic in I(), and a name in `backticks`")
            case Call("+" | "(", parts):
                return _distinct(term for part in parts for term in self.terms(part, adding=adding))
            case Call("-", (*first, last)):
                kept = self.terms(first[0], adding=adding) if first else []
                removed = set(self.terms(last, adding=not adding))
                return [term for term in kept if term not in removed]
            case Call("^", (base, Constant(float(power)))) if power >= 2 and power.is_integer():
                terms = crossed = self.terms(base, adding=adding)
                for _ in range(min(int(power), len(terms) + 1) - 1):
                    crossed = _distinct(a | b for a in terms for b in crossed)
                return crossed
            case Call("^"):
                _refuse(node, "needs a whole power of 2 or more; put arithmetic in I()")
            case Call(":" | "*" | "/" | "%in%" as sign, (first, second)):
                left, right = self.terms(first, adding=adding), self.terms(second, adding=adding)
                if not (left and right):
                    _refuse(node, "needs a variable on each side; put arithmetic in I()")
                if sign == "%in%":
                    return _distinct(a.union(*right) for a in left)
                if sign == "/":
                    return _distinct([*left, *(b.union(*left) for b in right)])
                products = _distinct(a | b for a in left for b in right)
                return products if sign == ":" else _distinct([*left, *right, *products])
        self.variables.setdefault(node)
        return [frozenset([node])]


def _distinct(terms: Iterable[frozenset[Node]]) -> _Terms:
    found: dict[frozenset[Node], None] = {}
    for term in terms:
        found.setdefault(term)
        if len(found) > MAX_COLUMNS:
            raise OddpointError(f"The formula has more than {MAX_COLUMNS:,} terms; use fewer.")
    return list(found)


def _calls(node: Node, *functions: str) -> bool:
    return isinstance(node, Call) and node.function in functions


def _refuse(node: Node, fault: str) -> NoReturn:
    raise OddpointError(f"In the formula, {write(node)} {fault}.")
