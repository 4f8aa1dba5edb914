"""Choosing each column's type from the evidence, and assembling the DataFrame."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent import futures
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import pandas as pd
import pyarrow as pa

from oddpoint.files.cells import Cells, Evidence
from oddpoint.files.request import CHANGED, Unreadable
from oddpoint.wording import option

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
#: Below this many rows, starting threads costs more than it saves.
_PARALLEL_ROWS = 20_000


@dataclass(frozen=True)
class Reading:
    """How a column of text cells becomes values."""

    kind: Literal["text", "logical", "whole", "real", "levels"]
    nullable: bool = False
    mark: str = "."
    levels: tuple[str, ...] = ()

    def apply(self, cells: Cells) -> Any:
        """The values, as an array that pandas takes for a column."""
        if self.kind == "text":
            return cells.text.to_pandas().array
        if self.kind == "levels":
            return pd.Categorical(cells.text.to_pandas(), categories=list(self.levels))
        values = cells.logical if self.kind == "logical" else cells.numbers(self.mark)
        if values is None:
            raise Unreadable(CHANGED)
        if self.kind == "real":
            values = values.cast(pa.float64(), safe=False)
        return to_pandas(values, nullable=self.nullable)


def to_pandas(values: pa.ChunkedArray, *, nullable: bool) -> Any:
    """Arrow values for pandas, with integers and booleans masked if they are `nullable`."""
    if pa.types.is_floating(values.type) or (pa.types.is_integer(values.type) and not nullable):
        return values.to_numpy()
    return values.to_pandas(types_mapper=masked_type if nullable else None).array


def masked_type(kind: pa.DataType) -> Any:
    """The pandas type that holds this Arrow type's nulls without turning to floats or objects."""
    if pa.types.is_integer(kind):
        return pd.api.types.pandas_dtype(str(kind).replace("u", "U").replace("int", "Int"))
    return pd.BooleanDtype() if pa.types.is_boolean(kind) else None


def file_mark(columns: Iterable[Evidence]) -> str | None:
    """The decimal mark that a table's unambiguous numbers agree on, if there is one."""
    columns = list(columns)
    sure = [column for column in columns if column.is_sure]
    marks = {mark for column in sure if not column.is_choices for mark in column.marks}
    marks = marks or {column.leaning for column in columns if column.leaning}
    marks = marks or {mark for column in sure for mark in column.marks}
    return marks.pop() if len(marks) == 1 else None


def choose_reading(
    name: str,
    evidence: Evidence,
    *,
    is_label: bool,
    decimal: str | None,
    agreed: str | None,
    sep: str,
) -> Reading:
    """The type of one column.

    `decimal` is the mark that the caller stated, and `agreed` that of `file_mark`.
    """
    if not evidence.filled:
        return Reading("text" if is_label else "real")
    if evidence.logical:
        return Reading("logical", evidence.missing)
    marks = evidence.marks & {decimal} if decimal else evidence.marks
    if not marks or not evidence.numbered or (evidence.is_choices and (decimal or agreed) == "."):
        return Reading("text")
    if is_label:
        return _label_reading(evidence, max(marks))
    mark = max(marks)
    if len(marks) == 2 and evidence.doubt:
        mark = agreed or _usual_mark(name, evidence.doubt, evidence.hundreds, sep)
    elif evidence.doubt and not (decimal or evidence.is_sure or mark == agreed):
        if agreed:
            return Reading("text")
        if (mark, sep) != (".", ","):
            raise _in_doubt(name, evidence.doubt)
    if mark not in evidence.whole:
        return Reading("real", mark=mark)
    return Reading("text") if evidence.code else Reading("whole", evidence.missing, mark)


def _usual_mark(name: str, doubt: tuple[str, int], hundreds: bool, sep: str) -> str:
    """The mark that goes with this separator, if the cells give no reason to doubt it."""
    usual = "," if sep == ";" else "."
    if usual in doubt[0] and (sep == "," or not hundreds):
        return usual
    raise _in_doubt(name, doubt)


def _in_doubt(name: str, doubt: tuple[str, int]) -> Unreadable:
    value, row = doubt
    seen = "," if "," in value else "."
    return Unreadable(
        f"{value!r} in column {name!r}, row {row}, could be {value.replace(',', '.')} or "
        f"{value.replace(seen, '')}, and no other number settles it. "
        f"Give {option('decimal')}: {option('decimal', '.')} or {option('decimal', ',')}, "
        "whichever marks the decimals."
    )


def _label_reading(evidence: Evidence, mark: str) -> Reading:
    """Integers if that loses nothing; otherwise the labels as written, in numeric order."""
    labels = sorted(evidence.labels)
    values = Cells(pa.chunked_array([labels], pa.string())).numbers(mark)
    numbers = [] if values is None else values.to_pylist()
    if mark in evidence.whole and list(map(str, numbers)) == labels:
        return Reading("whole", evidence.missing, mark)
    return Reading(
        "levels", levels=tuple(label for _, label in sorted(zip(numbers, labels, strict=True)))
    )


def kept_columns(names: Sequence[str], filled: Sequence[bool]) -> dict[int, str]:
    """The position and name of each column that has a name or values.

    An unnamed first column keeps the name "": it holds the row names.
    """
    kept: dict[int, str] = {}
    for position, name in enumerate(names):
        if not name and filled[position] and kept:
            name = f"V{position + 1}"
            while name in names:
                name += "_"
        if name or filled[position]:
            kept[position] = name
    return kept


def assemble(columns: Mapping[str, Any], rows: int, first_row: int = 1) -> pd.DataFrame:
    """A DataFrame whose index is the column named "", or else counts rows from `first_row`."""
    index: pd.Index[Any] = pd.RangeIndex(first_row, first_row + rows)
    if "" in columns and not index.equals(row_names := pd.Index(columns[""])):
        index = row_names
    named = {name: values for name, values in columns.items() if name != ""}
    # Arrow's memory is read-only, and users correct values in the tables that they read.
    return pd.DataFrame(named, index=index, copy=True)


def map_columns(
    work: Callable[[_Item], _Result], items: Iterable[_Item], rows: int
) -> list[_Result]:
    """`map`, on several threads for long columns: Arrow's kernels release the interpreter."""
    if rows < _PARALLEL_ROWS:
        return list(map(work, items))
    with futures.ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))
