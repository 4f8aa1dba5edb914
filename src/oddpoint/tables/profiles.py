"""What a column's role is judged by. The profiles of a table's parts add up to the whole's."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.tables.blocks import plain_block
from oddpoint.tables.numbers import parse_numbers
from oddpoint.tables.values import as_numbers, without_codes

#: Patterns, such as counting, are looked for in a column's first numbers.
HEAD = 2000
#: A column with no more distinct values than this has each one counted.
FEW = 12
_KINDS = {"b": "true or false", "c": "complex numbers"} | dict.fromkeys("mM", "dates or times")
#: A reading with its unit: ``$4``, ``4.2mg`` or ``4 mg``, but not a label such as ``4a``.
_WITH_UNIT = r"[$€£] ?-?[\d.,]+|-?\d+([.,]\d+ ?| )[^\d\s.,:-][^\d\s]{0,7}"
_CHOICES = re.compile(r"1?[0-9]([,;] ?1?[0-9])+")


@dataclass(frozen=True, eq=False)
class Profile:
    """A column in brief."""

    rows: int
    #: What the column's type says that it holds, if that cannot be measurements.
    kind: str = ""
    #: How many cells are numbers, the first of these, and whether all are whole.
    numbers: int = 0
    head: Floats = field(default_factory=lambda: np.empty(0))
    is_whole: bool = True
    #: How often each number occurs, or None if there are more than a few.
    levels: Counter[float] | None = field(default_factory=Counter)
    #: How many cells are like ``007``, like ``<0.1``, like ``1,3``, and other text.
    padded: int = 0
    censored: int = 0
    choices: int = 0
    words: int = 0
    #: How many of the other texts are like ``4.2 mg``.
    with_unit: int = 0
    #: How often each of the other texts occurs, or None if there are more than a few.
    spellings: Counter[str] | None = field(default_factory=Counter)

    def __add__(self, later: Profile) -> Profile:
        counts = ("rows", "numbers", "padded", "censored", "choices", "words", "with_unit")
        return Profile(
            kind=self.kind,
            head=np.concatenate([self.head, later.head[: HEAD - len(self.head)]]),
            is_whole=self.is_whole and later.is_whole,
            levels=_merged(self.levels, later.levels),
            spellings=_merged(self.spellings, later.spellings),
            **{name: getattr(self, name) + getattr(later, name) for name in counts},
        )


def profiles(part: pd.DataFrame, na: Sequence[str], features: Container[int] = ()) -> Any:
    """Each column's profile, in an array, so that those of several parts add up.

    At the positions ``features``, it matters only how many numbers a column has.
    """
    decimal, bare = part.attrs.get("decimal"), _bare(part)
    found = np.full(part.shape[1], None, dtype=object)
    # In a wide table, taking columns one by one from pandas would cost more than all else.
    if features or part.shape[1] > len(part):
        (at, block), counted = plain_block(part, na), cache(lambda n: Profile(len(part), numbers=n))
        counts = np.count_nonzero(block == block, axis=1).tolist()
        for j, x, n in zip(at.tolist(), block, counts, strict=True):
            found[j] = counted(n) if j in features else Profile(len(part), **_of_numbers(x))
    for j in np.flatnonzero(pd.isna(found)).tolist():
        found[j] = _profile(bare.iloc[:, j], decimal, na)
    return found


def complete_rows(part: pd.DataFrame, positions: Sequence[int], na: Sequence[str]) -> Ints:
    """How many rows have a value in the first of those columns, in the first two, and so on."""
    complete, counts, bare = np.ones(len(part), dtype=bool), [], _bare(part)
    for position in positions:
        column = without_codes(bare.iloc[:, position], na)
        is_text = column.dtype.kind not in "iuf"
        complete &= ~(parse_numbers(column).missing if is_text else column.isna().to_numpy())
        counts.append(np.count_nonzero(complete))
    return np.array(counts)


def _bare(part: pd.DataFrame) -> pd.DataFrame:
    """The table without its ``attrs``, of which pandas makes a deep copy for every column."""
    return pd.DataFrame(part, copy=False)


def _profile(column: pd.Series[Any], decimal: str | None, na: Sequence[str]) -> Profile:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Profile(len(column), "categories")
    if column.dtype.kind in _KINDS:
        return Profile(len(column), _KINDS[column.dtype.kind])
    if column.dtype.kind in "iuf":
        return Profile(len(column), **_of_numbers(as_numbers(column, na=na)))
    codes, texts = pd.factorize(without_codes(column, na).astype("string"))
    codes = codes[codes >= 0]
    decimal = decimal or ("." if _are_choices(texts) else None)
    read, counts = parse_numbers(pd.Series(texts), decimal), np.bincount(codes)
    faulty, spellings = np.flatnonzero(read.faulty), None

    def cells_like(pattern: str) -> int:
        return int(counts[faulty][np.asarray(texts[faulty].str.fullmatch(pattern), bool)].sum())

    if len(faulty) <= FEW:
        spellings = sum(
            (Counter({texts[k].strip(): int(counts[k])}) for k in faulty.tolist()), Counter()
        )
    return Profile(
        len(column),
        **_of_numbers(read.values[codes]),
        padded=int(counts[read.padded].sum()),
        censored=int(counts[read.censored].sum()),
        choices=cells_like(_CHOICES.pattern),
        with_unit=cells_like(_WITH_UNIT),
        words=int(counts[faulty].sum()),
        spellings=spellings,
    )


def _are_choices(texts: pd.Index[str]) -> bool:
    """Whether commas list answers, as in "1", "1,3" and "2,4", and so mark no decimals."""
    if len(texts) > HEAD:
        return False
    lists = [text for text in texts.tolist() if "," in text]
    if not 0 < len(lists) < len(texts) or not all(map(_CHOICES.fullmatch, lists)):
        return False
    answers = [list(map(int, re.split("[,;]", text))) for text in lists]
    return all(answer == sorted(set(answer)) for answer in answers)


def _of_numbers(x: Floats) -> dict[str, Any]:
    """Most measurements show in their first values that they are neither whole nor few."""
    if (missing := np.isnan(x)).any():
        x = x[~missing]
    head, levels = x[:HEAD].copy(), None
    if len(set(head[: 4 * FEW].tolist())) <= FEW:
        values, counts = np.unique(x, return_counts=True)
        if len(values) <= FEW:
            levels = Counter(dict(zip(values.tolist(), counts.tolist(), strict=True)))
    is_whole = not len(x) or bool(np.floor(x[0]) == x[0] and (np.floor(x) == x).all())
    return {"numbers": len(x), "head": head, "is_whole": is_whole, "levels": levels}


def _merged(first: Counter[Any] | None, second: Counter[Any] | None) -> Counter[Any] | None:
    both = None if first is None or second is None else first + second
    return both if both is not None and len(both) <= FEW else None
