"""The entry points for reading: check the arguments, pick the format, and word any failure."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from oddpoint.atomic import FilePath
from oddpoint.errors import OddpointError
from oddpoint.files.request import EMPTY, Progress, Request, Texts, Unreadable

#: The module that reads each extension. It is imported only when it is needed.
_READERS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat", ".rdb"], "delimited"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "sheets"),
    **dict.fromkeys([".rds", ".rdata", ".rda"], "r_data"),
    **dict.fromkeys([".sav", ".zsav", ".dta"], "labelled"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
}
#: The options, beyond `na` and `text`, that mean something to each reader.
_OPTIONS = {
    "delimited": {"sep", "decimal", "encoding", "header", "skip"},
    "sheets": {"sheet", "decimal", "header", "skip"},
    "r_data": {"sheet", "encoding"},
    "labelled": {"encoding"},
    "parquet": set(),
}
_MOST_SKIPPED = 1_000_000
_SIGNATURES = {
    b"PK\x03\x04": ".xlsx",
    b"\xd0\xcf\x11\xe0": ".xls",
    b"PAR1\x15": ".parquet",
    b"$FL2": ".sav",
    b"<stata_dta>": ".dta",
}
_kept: ContextVar[dict[str, Any] | None] = ContextVar("kept", default=None)


def read_table(
    path: FilePath,
    *,
    sheet: str | int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    skip: int | str | Iterable[int | str] = (),
    na: Iterable[str | float] = (),
    text: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a table as R, a spreadsheet, SPSS, Stata or a person saved it.

    The options are needed only where the file is ambiguous, and the error then says which.

    Parameters
    ----------
    path : str or path
        A CSV, TSV or text file (also gzipped), an xlsx, xls or ods workbook, or an RDS, RData,
        SPSS, Stata or Parquet file. The extension gives the format.
    sheet : str or int, optional
        The sheet of a workbook or the object in an RData file, by name or counted from 1.
    sep : str, optional
        The character between fields. A space stands for any run of spaces.
    decimal : {".", ","}, optional
        The decimal mark. The other may separate thousands.
    encoding : str, optional
        Needed for text that is not UTF-8, UTF-16 or Windows-1252.
    header : int, optional
        The line that holds the column names, counted from 1, or 0 if there is none.
    skip : int, str or iterable
        Lines of the file to leave out, counted from 1: ``[2, 3]``, ``"2,3"`` or ``"2-3"``. With 0
        among them, no row is taken for units or a summary.
    na : iterable of str or float
        Further values that mean "missing", such as -999.
    text : iterable of str
        Columns whose cells are labels, to be kept as written: 1.10 is then not 1.1.

    Returns
    -------
    pandas.DataFrame
        Indexed by the file's row names, or else by row numbers from 1, as in R.
        ``attrs["source"]`` holds the path, the options used and the lines that were skipped.

    Raises
    ------
    OddpointError
        If the file is missing, damaged, ambiguous or past a limit.

    Examples
    --------
    >>> from oddpoint import sample_path
    >>> penguins = read_table(sample_path("penguins"))
    >>> penguins.shape, penguins.attrs["source"]["sep"]
    ((344, 8), ',')
    >>> print(penguins.loc[1, "body_mass_g"])
    3750
    """
    [frame] = _frames(_request(path, sheet, sep, decimal, encoding, header, skip, na, text))
    return frame


def read_batches(
    path: FilePath,
    *,
    columns: Sequence[str] | None = None,
    progress: Progress | None = None,
    sheet: str | int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    skip: int | str | Iterable[int | str] = (),
    na: Iterable[str | float] = (),
    text: Iterable[str] = (),
) -> Iterator[pd.DataFrame]:
    """Read a text or Parquet file of any length in bounded memory.

    Put together, the batches equal `read_table`'s result, and each has its column types. For that,
    the first call on a text file infers them in a pass of its own, which later calls reuse.

    Parameters
    ----------
    path, sheet, sep, decimal, encoding, header, skip, na, text
        As for `read_table`.
    columns : sequence of str, optional
        The columns to return, in this order. The default is all.
    progress : callable, optional
        Called as ``progress(done, total)`` after each block, in bytes or rows.

    Yields
    ------
    pandas.DataFrame
        At least one, with an index that runs on from the batch before.

    Examples
    --------
    >>> from oddpoint import sample_path
    >>> sum(len(batch) for batch in read_batches(sample_path("penguins"), columns=["year"]))
    344
    """
    request = _request(path, sheet, sep, decimal, encoding, header, skip, na, text)
    request = replace(
        request, streamed=True, columns=columns, progress=progress or request.progress
    )
    yield from _frames(request)


def read_again(call: dict[str, Any], *, streamed: bool) -> Iterator[tuple[pd.DataFrame, Texts]]:
    """Repeat the `call` in a table's source, and give the text of its cells too."""
    request = replace(_request(**call), streamed=streamed, is_repeat=True)
    kept = None if streamed else (_kept.get() or {}).get(repr(call))
    with _worded(request):
        parts = [kept] if kept else ((f, texts()) for f, texts in _module(request).read(request))
        for frame, typed in parts:
            if len(frame):
                yield frame, typed


@contextmanager
def keeping_texts() -> Iterator[None]:
    """Hold the cells of tables that are read whole, so that `read_again` need not open the file.

    It is for a caller that will write such a table, and that changes none of its values.
    """
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


def _frames(request: Request) -> Iterator[pd.DataFrame]:
    """What the file's reader yields, with its source and with any failure worded."""
    given = _given(request)
    call = {"path": str(request.path.absolute()), **given}
    with _worded(request):
        for frame, texts in _module(request).read(request):
            if not request.streamed and (kept := _kept.get()) is not None:
                kept[repr(call)] = frame, texts()  # The file may change while it is screened.
            found = frame.attrs.get("source", {})
            frame.attrs["source"] = {"path": str(request.path), **given, **found, "call": call}
            yield frame


def can_stream(path: FilePath) -> bool:
    """Whether `read_batches` takes a file of this name."""
    return _READERS.get(_extension(Path(path))) in ("delimited", "parquet")


def has_value_labels(path: FilePath) -> bool:
    """Whether a file of this name may label its codes."""
    return _READERS.get(_extension(Path(path))) in ("labelled", "r_data")


def _request(
    path: FilePath,
    sheet: str | int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    skip: int | str | Iterable[int | str] = (),
    na: Iterable[str | float] = (),
    text: Iterable[str] = (),
) -> Request:
    sep = sep and {"\\t": "\t", "tab": "\t", "space": " "}.get(sep, sep)
    if sep is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n'):
        raise OddpointError(f"`sep` must be one character, such as ';' or 'tab', not {sep!r}.")
    if decimal not in (None, ".", ","):
        raise OddpointError(f"`decimal` must be '.' or ',', not {decimal!r}.")
    if header is not None and (type(header) is not int or header < 0):
        raise OddpointError(f"`header` must be a line number, or 0 for none, not {header!r}.")
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise OddpointError(
            f"`encoding` must name a text encoding, such as 'cp1250', not {encoding!r}."
        ) from None
    encoding = encoding and codecs.lookup(encoding).name
    lines = _lines(skip)
    if header and header in lines:
        raise OddpointError(f"Line {header} is in both `header` and `skip`; leave it out of one.")
    file = Path(path).expanduser()
    return Request(file, sheet, sep, decimal, encoding, header, _strings(na), _strings(text), lines)


def _lines(skip: int | str | Iterable[int | str]) -> frozenset[int]:
    lines: set[int] = set()
    for part in filter(None, ",".join(_strings(() if skip is None else skip)).split(",")):
        found = re.fullmatch(r" *([0-9]{1,12})(?: *[-:] *([0-9]{1,12}))? *", part)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else range(0)
        if not span or len(lines) + len(span) > _MOST_SKIPPED:
            raise OddpointError(
                f"`skip` must list up to {_MOST_SKIPPED:,} lines, such as 2,3 or 2-3, not {part!r}."
            )
        lines.update(span)
    return frozenset(lines)


def _strings(values: object) -> tuple[str, ...]:
    several = [values] if isinstance(values, str) or not isinstance(values, Iterable) else values
    return tuple(str(value).strip() for value in several)


def _extension(path: Path) -> str:
    """The extension in lower case, looking past ".gz" on a text file."""
    inner = Path(path.name.lower().removesuffix(".gz")).suffix
    return inner if _READERS.get(inner) == "delimited" else path.suffix.lower()


def _module(request: Request) -> ModuleType:
    """The reader of the file, if the options suit it."""
    path = request.path
    if not path.is_file():
        problem = "it is not a regular file" if path.exists() else "there is no such file"
        raise Unreadable(f"{problem}. Check the name and the folder.")
    reader = _READERS.get(_extension(path))
    if reader is None:
        raise Unreadable(
            f"its extension does not name a known format. Use one of {', '.join(_READERS)}."
        )
    with path.open("rb") as file:
        start = file.read(4096)
    if not start:
        raise Unreadable(EMPTY)
    for signature, extension in _SIGNATURES.items():
        if start.startswith(signature) and _READERS[extension] != reader:
            raise Unreadable(f"its content is that of a {extension} file. Rename it to match.")
    # Instruments often give this extension to text, so that Excel opens it.
    if path.suffix.lower() == ".xls" and _is_text(start):
        reader = "delimited"
    elif reader == "sheets" and _is_text(start):
        raise Unreadable("it holds text, whatever its extension says. Rename it to end in .csv.")
    for option in _given(request):
        if option not in {"na", "text", *_OPTIONS[reader]}:
            raise Unreadable(f"`{option}` does not apply to a {path.suffix} file. Leave it out.")
    if request.streamed and not can_stream(path):
        raise Unreadable("only text and Parquet files can be streamed. Save it as either.")
    return import_module(f"{__package__}.{reader}")


def _is_text(start: bytes) -> bool:
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return is_wide or (b"\0" not in start and bool(re.search(rb"[\n\r]|^<", start)))


def _given(request: Request) -> dict[str, Any]:
    """The options that the caller gave, as `read_table` takes them and JSON holds them."""
    single = ("sheet", "sep", "decimal", "encoding", "header")
    given = {name: value for name in single if (value := getattr(request, name)) is not None}
    several = {"skip": sorted(request.skip), "na": list(request.na), "text": list(request.text)}
    return given | {name: values for name, values in several.items() if values}


@contextmanager
def _worded(request: Request) -> Iterator[None]:
    """Turn a failure into one message that names the file."""
    start = f"Cannot read {request.path}:"
    try:
        yield
    except Unreadable as error:
        raise OddpointError(f"{start} {error}") from None
    except UnicodeError as error:
        raise OddpointError(
            f"{start} {error}. Name the file's `encoding`, such as 'cp1252'."
        ) from error
    except PermissionError as error:
        raise OddpointError(
            f"{start} permission denied. Check its permissions, and close it in other programs."
        ) from error
    except (OddpointError, MemoryError, Warning):
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise OddpointError(
            f"{start} it is damaged, or is not a {request.path.suffix} file "
            f"({str(error)[:200] or type(error).__name__}). "
            "Check its extension, or export it again."
        ) from error
