"""Type inference for text files and sheets, and the assembly of any format's DataFrame."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent import futures
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeVar

import pandas as pd
import pyarrow as pa

from oddpoint.files.cells import Cells, Evidence
from oddpoint.files.closing import check_no_totals
from oddpoint.files.records import Row
from oddpoint.files.request import CHANGED, Request, Unreadable, find_names
from oddpoint.wording import option

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
#: Below this many rows, starting threads costs more than it saves.
_PARALLEL_ROWS = 20_000


class Ready(NamedTuple):
    """A column that needs no reading, with what it tells of the table's decimal mark and totals."""

    values: Any
    evidence: Evidence

    @classmethod
    def of_numbers(cls, values: Any, total: float, count: int, marks: str = ".,") -> "Ready":
        """`count` numbers that add up to `total`, and were spelled to suit those decimal marks."""
        fit, sums = frozenset(marks), (total, total)
        return cls(values, Evidence(filled=True, logical=False, marks=fit, sums=sums, count=count))


Column = Cells | Ready


@dataclass(frozen=True)
class Reading:
    """How a column of text cells becomes values."""

    kind: Literal["text", "logical", "whole", "real", "levels"]
    nullable: bool = False
    mark: str = "."
    levels: tuple[str, ...] = ()

    def apply(self, cells: Column) -> Any:
        """The values, as an array that pandas takes for a column."""
        if isinstance(cells, Ready):
            return cells.values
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


@dataclass(frozen=True)
class Schema:
    """Everything that must be known of a whole table before any row of it can be typed."""

    #: By position: the name and reading of each column to return.
    columns: dict[int, tuple[str, Reading]]
    attrs: dict[str, Any]

    def select(self, wanted: Sequence[str] | None) -> "Schema":
        """The schema of those columns and the row names, or of all."""
        if wanted is None:
            return self
        places = {name: j for j, (name, _) in self.columns.items()}
        names = ["", *find_names(wanted, [name for name in places if name], "column")]
        return replace(
            self, columns={places[n]: self.columns[places[n]] for n in names if n in places}
        )

    def frame(self, cells: Sequence[Column], rows: range) -> pd.DataFrame:
        """The values of the rows with those numbers."""
        values = map_columns(lambda j: self.columns[j][1].apply(cells[j]), self.columns, len(rows))
        names = [name for name, _ in self.columns.values()]
        frame = assemble(dict(zip(names, values, strict=True)), len(rows), rows.start)
        frame.attrs.update(self.attrs.items())
        return frame


def evidence_of(
    cells: Sequence[Column], rows: range, names: Sequence[str], request: Request
) -> list[Evidence]:
    """What each column's cells in those rows allow."""

    def evidence(j: int) -> Evidence:
        if isinstance(column := cells[j], Ready):
            return column.evidence
        return column.evidence(rows.start, is_label=request.is_label(names[j]))

    return map_columns(evidence, range(len(cells)), len(rows))


def infer_schema(
    names: Sequence[str],
    evidence: Sequence[Evidence],
    tail: Sequence[Row],
    source: dict[str, Any],
    request: Request,
    pointed: Collection[int] = (),
) -> Schema:
    """Choose each column's type, and refuse a `tail` that holds the totals of the other rows.

    The columns at the positions `pointed` have decimal points, whatever the others have.
    """
    kept = _kept_columns(names, evidence)
    measured = {j for j, name in kept.items() if name and not request.is_label(name)}
    agreed = _agreed_mark([evidence[j] for j in measured.difference(pointed)])
    sep = "," if len(names) == 1 and "sep" in source else source.get("sep", "")
    columns, totals, used = {}, {}, []
    for j, name in kept.items():
        found, decimal = evidence[j], "." if j in pointed else request.decimal
        reading = _reading(name, found, request.is_label(names[j]), decimal, agreed, sep)
        if not name and reading.kind == "real":  # Row names "1.1" and "1.10" are different labels.
            reading = Reading("text")
        columns[j] = name, reading
        if j in measured and reading.kind in ("whole", "real"):
            totals[j] = found.sums[reading.mark == ","], found.count, reading.mark
        if found.doubt and reading.kind != "text":
            used.append(reading.mark)
    check_no_totals(tail, totals, request)
    decimal = request.decimal or agreed or next(iter(used), None)
    return Schema(columns, {"source": source | {"decimal": decimal or "."}, "decimal": decimal})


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


def _agreed_mark(columns: Sequence[Evidence]) -> str | None:
    """The decimal mark that a table's unambiguous numbers agree on, if there is one."""
    sure = [column for column in columns if column.is_sure]
    marks = {mark for column in sure if not column.is_choices for mark in column.marks}
    marks = marks or {column.leaning for column in columns if column.leaning}
    marks = marks or {mark for column in sure for mark in column.marks}
    return marks.pop() if len(marks) == 1 else None


def _reading(
    name: str, evidence: Evidence, is_label: bool, decimal: str | None, agreed: str | None, sep: str
) -> Reading:
    """The type of one column. `decimal` is the mark that is stated, and `agreed` the table's."""
    if not evidence.filled:
        return Reading("text" if is_label else "real")
    if evidence.logical:
        return Reading("logical", evidence.missing)
    marks = evidence.marks & {decimal} if decimal else evidence.marks
    if not marks or not evidence.count or (evidence.is_choices and (decimal or agreed) == "."):
        return Reading("text")
    if is_label:
        return _label_reading(evidence, max(marks))
    mark = max(marks)
    if len(marks) == 2 and evidence.doubt:
        # The mark that goes with the separator, if the cells give no reason to doubt it.
        mark = agreed or ("," if sep == ";" else ".")
        if not agreed and (mark not in evidence.doubt[0] or (evidence.hundreds and sep != ",")):
            raise _in_doubt(name, evidence.doubt)
    elif evidence.doubt and not (decimal or evidence.is_sure or mark == agreed):
        if agreed:
            return Reading("text")
        if (mark, sep) != (".", ","):
            raise _in_doubt(name, evidence.doubt)
    if mark not in evidence.whole:
        return Reading("real", mark=mark)
    return Reading("text") if evidence.code else Reading("whole", evidence.missing, mark)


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


def _kept_columns(names: Sequence[str], evidence: Sequence[Evidence]) -> dict[int, str]:
    """The position and name of each column that has a name or values.

    An unnamed first column keeps the name "": it holds the row names.
    """
    kept: dict[int, str] = {}
    for position, name in enumerate(names):
        if not name and evidence[position].filled and kept:
            name = f"V{position + 1}"
            while name in names:
                name += "_"
        if name or evidence[position].filled:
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
