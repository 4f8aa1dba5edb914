"""Reading data frames, matrices and vectors from R's RDS and RData files.

The rdata package's own conversion is not used, because it drops columns whose names repeat and
has to convert every object of a workspace.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from rdata.parser import CharFlags, RObject, RObjectType

from oddpoint.files.columns import assemble
from oddpoint.files.layout import check_distinct
from oddpoint.files.r_objects import parse, size_of, values_of
from oddpoint.files.request import Parts, Request, Unreadable, check_size, check_width, choose_part
from oddpoint.files.typed import text_of_gaps, with_labels, without_na

_ATOMIC = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)


def read(request: Request) -> Parts:
    """The table in the file, or the one that `sheet` picks from a workspace or a list."""
    parsed, is_workspace = parse(request)
    encoding = request.encoding or parsed.extra.encoding or "utf-8"
    reader, as_typed = _Reader(encoding, keeps_codes=False), _Reader(encoding, keeps_codes=True)
    chosen, source = parsed.object, {}
    if is_workspace or (chosen.info.type == RObjectType.VEC and not reader.is_table(chosen)):
        objects = dict(reader.pairs(chosen) if is_workspace else reader.items(chosen))
        name = choose_part(
            request.sheet, list(objects), lambda n: reader.is_table(objects[n]), "object"
        )
        chosen, source = objects[name], {"sheet": name}
    elif request.sheet is not None:
        raise Unreadable("it holds one object, so there is none to choose. Leave out `sheet`.")
    check_size(size_of(chosen))
    frame = with_labels(without_na(reader.frame(chosen), request), reader.labels, request)
    frame.attrs["source"] = source
    yield frame, lambda: text_of_gaps(frame, as_typed.frame(chosen))


class _Reader:
    """Turns parsed R objects into columns. Unmarked strings are in `encoding`."""

    def __init__(self, encoding: str, keeps_codes: bool) -> None:
        self._encoding, self._keeps_codes = encoding, keeps_codes
        #: haven's value labels, of each column read so far.
        self.labels: dict[str, dict[Any, str]] = {}

    def pairs(self, node: RObject | None) -> Iterator[tuple[str, RObject]]:
        """The names and values of a pairlist."""
        while node is not None and node.info.type == RObjectType.LIST:
            symbol = node.tag.referenced_object or node.tag
            yield str(self._string(symbol.value)), node.value[0]
            node = node.value[1]

    def items(self, node: RObject) -> list[tuple[str, RObject]]:
        """The names and values of a list."""
        names = self._attribute(node, "names")
        return list(zip(_named(names, len(node.value)), node.value, strict=True))

    def is_table(self, node: RObject) -> bool:
        is_matrix = node.info.type in _ATOMIC and len(self._attribute(node, "dim")) == 2
        return is_matrix or "data.frame" in self._attribute(node, "class")

    def frame(self, node: RObject) -> pd.DataFrame:
        columns = self._columns("", node)
        check_width(len(columns))
        check_distinct([name for name, _ in columns])
        if not columns:
            raise Unreadable("its table has no columns. Check that it is the right file.")
        if node.info.type == RObjectType.VEC:
            row_names = self._attribute(node, "row.names")
        else:
            row_names = self._dimnames(node, 0) or self._attribute(node, "names")
        if row_names and row_names[0] is not None:  # Automatic row names are stored as NA, -n.
            columns.append(("", row_names))
        return assemble(dict(columns), len(columns[0][1]))

    def _columns(self, name: str, node: RObject) -> list[tuple[str, Any]]:
        """One column, or several for a matrix or data frame, named as R prints them."""
        if "data.frame" in self._attribute(node, "class"):
            prefix = name and f"{name}."
            return [c for key, item in self.items(node) for c in self._columns(prefix + key, item)]
        shape = self._attribute(node, "dim")
        if node.info.type not in _ATOMIC or len(shape) > 2:
            what = f"column {name!r}" if name else "the object"
            raise Unreadable(
                f"{what} is not a vector, matrix or data frame. Convert or drop it in R."
            )
        values = self._values(node)
        if len(shape) < 2 or (name and shape[1] == 1):
            self.labels[name or "x"] = self._value_labels(node)
            return [(name or "x", values)]
        rows, width = shape
        check_width(width)
        return [
            (f"{name}.{key}" if name else key, values[j * rows : (j + 1) * rows])
            for j, key in enumerate(_named(self._dimnames(node, 1), width))
        ]

    def _values(self, node: RObject) -> Any:
        if node.info.type == RObjectType.STR:
            strings = pd.Series(self._list(node))
            return strings.mask(self._is_declared_missing(node, strings)).array
        classes = self._attribute(node, "class")
        stored = values_of(node)
        data, missing = np.array(np.ma.getdata(stored)), np.ma.getmaskarray(stored)
        if "factor" in classes:
            levels = [
                "<NA>" if level is None else level for level in self._attribute(node, "levels")
            ]
            codes = np.where(missing, 0, data) - 1
            return pd.Categorical.from_codes(codes, pd.Index(levels), ordered="ordered" in classes)
        if "integer64" in classes:
            data = data.view(np.int64)
            missing = data == np.iinfo(np.int64).min
        with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN.
            coded = self._is_declared_missing(node, pd.Series(data))
            if data.dtype.kind == "f":
                data[np.isnan(data) | coded] = np.nan
            else:
                missing = missing | coded
        if "Date" in classes or "POSIXct" in classes:
            seconds = np.where(missing, np.nan, data) * (86_400 if "Date" in classes else 1)
            times = pd.DatetimeIndex(np.round(seconds * 1e6).astype("datetime64[us]"))
            zone = next(iter(self._attribute(node, "tzone")), "") or "UTC"
            return (times if "Date" in classes else times.tz_localize("UTC").tz_convert(zone)).array
        if not missing.any():
            return data.astype(np.int64) if data.dtype.kind == "i" else data
        if data.dtype.kind == "b":
            return pd.arrays.BooleanArray(data, missing.copy())
        return pd.arrays.IntegerArray(data.astype(np.int64), missing.copy())

    def _is_declared_missing(self, node: RObject, values: "pd.Series[Any]") -> Any:
        """SPSS data imported by haven keep their missing codes, and list them in attributes."""
        if self._keeps_codes:
            return np.zeros(len(values), bool)
        coded = values.isin(self._attribute(node, "na_values"))
        if ends := self._attribute(node, "na_range"):
            coded |= values.between(*ends)
        return coded.to_numpy()

    def _value_labels(self, node: RObject) -> dict[Any, str]:
        codes = dict(self.pairs(node.attributes)).get("labels")
        if codes is None or codes.info.type not in _ATOMIC:
            return {}
        return dict(zip(self._list(codes), self._attribute(codes, "names"), strict=False))

    def _attribute(self, node: RObject, name: str) -> list[Any]:
        found = dict(self.pairs(node.attributes)).get(name)
        return [] if found is None else self._list(found)

    def _dimnames(self, node: RObject, axis: int) -> list[Any]:
        axes = self._attribute(node, "dimnames")
        return self._list(axes[axis]) if axes else []

    def _list(self, node: RObject) -> list[Any]:
        if node.info.type == RObjectType.STR:
            return [self._string(s) if isinstance(s, RObject) else s for s in values_of(node)]
        return values_of(node).tolist() if node.info.type in _ATOMIC else list(node.value or [])

    def _string(self, node: RObject) -> str | None:
        encoding = _marked_encoding(node.info.gp) or self._encoding
        return None if node.value is None else str(node.value, encoding)


@cache
def _marked_encoding(flags: int) -> str | None:
    marked = {CharFlags.UTF8: "utf-8", CharFlags.LATIN1: "cp1252", CharFlags.ASCII: "ascii"}
    return next((encoding for flag, encoding in marked.items() if flags & flag), None)


def _named(names: list[Any], count: int) -> list[str]:
    return [name or f"V{j + 1}" for j, name in enumerate(names or [""] * count)]
