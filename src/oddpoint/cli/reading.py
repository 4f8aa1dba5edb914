"""The options that say how to read FILE, and `-` for standard input and output."""

import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

NAMES = ("sheet", "sep", "decimal", "encoding", "header", "skip", "na", "text")
OPTIONS = [
    click.option("--sheet", help="The sheet of a workbook, or the object in an RData file."),
    click.option("--sep", help="The field separator, if the file leaves it in doubt."),
    click.option("--decimal", help="The decimal mark, if the file leaves it in doubt."),
    click.option("--encoding", help="The text encoding, if the file leaves it in doubt."),
    click.option("--header", type=int, help="The line that holds the column names; 0 for none."),
    click.option(
        "--skip",
        multiple=True,
        metavar="LINES",
        help="Lines to leave out, such as 2,3 or 2-3; 0 keeps rows that look like summaries.",
    ),
    click.option("--na", multiple=True, help="A further code for a missing value, such as -999."),
    click.option(
        "--text", multiple=True, metavar="A,B", help="Columns of labels, to be kept as written."
    ),
]


class _PathOrDash(click.Path):
    """A file, or `-` for a pipe. The pipe passes through a file, as a table is read in passes."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value != "-" or ctx is None:
            return super().convert(value, param, ctx)
        folder = Path(ctx.with_resource(TemporaryDirectory(ignore_cleanup_errors=True)))
        if not self.exists:
            return ctx.with_resource(_printed(folder / "stdout.csv"))
        with (folder / "stdin.csv").open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        return folder / "stdin.csv"


@contextmanager
def _printed(path: Path) -> Iterator[Path]:
    """Print the file once it is written. Until then, what is printed goes to standard error."""
    with redirect_stdout(sys.stderr):
        yield path
    if path.exists():
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.flush()


#: The types of FILE and of ``--out``.
TABLE_IN = _PathOrDash(exists=True, dir_okay=False, path_type=Path)
TABLE_OUT = _PathOrDash(dir_okay=False, path_type=Path)


def arguments(settings: Mapping[str, Any], labels: Iterable[str] = ()) -> dict[str, Any]:
    """The arguments for `read_table`. `labels` are further columns to read as text."""
    # A name may hold a comma, so the whole of each value counts as well as its parts.
    text = [name for value in settings["text"] for name in (value, *value.split(","))]
    from oddpoint.files.read import has_value_labels

    if has_value_labels(settings["file"]):  # There `text` would put labels in place of the codes.
        labels = ()
    names = list(dict.fromkeys([*text, *labels]))
    return {name: settings[name] for name in NAMES} | {"text": names}
