"""The objects in an RDS or RData file, as the rdata package parses them.

R stores ``1:n`` and ``as.character(numbers)`` as recipes (ALTREP). They stay recipes here until
their values are asked for, so that their size can be judged first.
"""

import bz2
import gzip
import json
import lzma
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, RObjectInfo, RObjectType, parse_data

from oddpoint.files.request import Request, Unreadable, check_size, read_within_limit

_OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
    b"\x28\xb5": lambda path, _: pa.input_stream(str(path), compression="zstd"),
}
_WORKSPACE_STARTS, _RDS_STARTS = (b"RDX", b"RDA", b"RDB"), (b"X\n", b"A\n", b"A\r\n", b"B\n")
#: The parser goes one call deeper for each object of a workspace.
_DEEPEST = 100_000
_NUMBER_BYTES, _STRING_BYTES = 8, 64
#: The low half of a double that tells R's NA from other NaNs.
_NA_BITS = 1954


@dataclass(frozen=True)
class _Recipe:
    size: int
    make: Callable[[], Any]


def parse(request: Request) -> tuple[RData, bool]:
    """The file's content, and whether it is a workspace."""
    check_size(request.path.stat().st_size)
    with request.path.open("rb") as file:
        opener = _OPENERS.get(file.read(2), open)
    with opener(request.path, "rb") as stream:
        content = read_within_limit(stream)
    is_workspace = content.startswith(_WORKSPACE_STARTS)
    if not (is_workspace or content.startswith(_RDS_STARTS)):
        raise ValueError("it does not start as R's files do")
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(max(depth, _DEEPEST))
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern the insides of functions.
            extension = ".rda" if is_workspace else ".rds"
            parsed = parse_data(content, altrep_constructor_dict=_RECIPES, extension=extension)
    except MemoryError:
        raise
    except Exception as error:
        # What came whole out of its compression is sound. A bare file may have been cut short.
        is_unknown = isinstance(error, NotImplementedError | KeyError) or "RObjectT" in str(error)
        if opener is open and not is_unknown:
            raise
        raise Unreadable(
            "it holds an object that only R can read, such as a raw vector or a ggplot. "
            f"Save the table alone in R: {_r_line(request, is_workspace)}"
        ) from None
    finally:
        sys.setrecursionlimit(depth)
    return parsed, is_workspace


def values_of(node: RObject) -> Any:
    """A vector's values. Those of a character vector are parsed strings, `str` or None."""
    if not isinstance(node.value, _Recipe):
        return node.value
    check_size(node.value.size)
    return node.value.make()


def size_of(node: RObject) -> int:
    """About how many bytes a vector, or a list of them, will take."""
    if isinstance(node.value, _Recipe):
        return node.value.size
    if node.info.type == RObjectType.VEC:
        return sum(map(size_of, node.value))
    return _NUMBER_BYTES * len(node.value) if isinstance(node.value, np.ndarray | list) else 0


def _r_line(request: Request, is_workspace: bool) -> str:
    path = json.dumps(request.path.as_posix(), ensure_ascii=False)
    sheet = None if str(request.sheet).isdecimal() else request.sheet
    name = json.dumps(sheet or "name of the table", ensure_ascii=False)
    if is_workspace:
        return f'load({path}); saveRDS(get({name}), "table.rds")'
    if request.sheet is not None:
        return f'saveRDS(readRDS({path})[[{name if sheet else request.sheet}]], "table.rds")'
    return f'write.csv(readRDS({path}), "table.csv")'


def _info(kind: RObjectType) -> RObjectInfo:
    return RObjectInfo(type=kind, object=False, attributes=False, tag=False, gp=0, reference=0)


def _sequence(kind: RObjectType, state: RObject) -> tuple[RObjectInfo, _Recipe]:
    n, first, step = map(int if kind == RObjectType.INT else float, state.value)
    return _info(kind), _Recipe(_NUMBER_BYTES * int(n), lambda: first + step * np.arange(int(n)))


def _deferred_strings(state: RObject) -> tuple[RObjectInfo, _Recipe]:
    numbers, scipen = state.value

    def make() -> list[str | None]:
        values = values_of(numbers)
        if values.dtype.kind == "i":
            return [None if value is None else str(value) for value in values.tolist()]
        is_na = np.isnan(values) & (values.view(np.uint64).astype(np.uint32) == _NA_BITS)
        penalty = int(scipen.value[0])
        pairs = zip(values.tolist(), is_na, strict=True)
        return [None if missing else _as_character(value, penalty) for value, missing in pairs]

    return _info(RObjectType.STR), _Recipe(size_of(numbers) // _NUMBER_BYTES * _STRING_BYTES, make)


def _as_character(x: float, scipen: int) -> str:
    """Up to 15 significant digits, in fixed notation unless that is wider by over `scipen`."""
    if not np.isfinite(x):
        return {"nan": "NaN", "inf": "Inf", "-inf": "-Inf"}[str(x)]
    mantissa, exponent = f"{x + 0.0:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimals = max(0, len(mantissa.partition(".")[2]) - int(exponent))
    fixed, scientific = f"{x + 0.0:.{decimals}f}", f"{mantissa}e{exponent}"
    return fixed if len(fixed) <= len(scientific) + scipen else scientific


_RECIPES: dict[bytes, Any] = {
    **DEFAULT_ALTREP_MAP,
    b"compact_intseq": lambda state: _sequence(RObjectType.INT, state),
    b"compact_realseq": lambda state: _sequence(RObjectType.REAL, state),
    b"deferred_string": _deferred_strings,
    b"wrap_list": DEFAULT_ALTREP_MAP[b"wrap_real"],
}
