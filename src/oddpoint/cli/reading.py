"""The options that say how to read FILE."""

from collections.abc import Iterable, Mapping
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


def arguments(settings: Mapping[str, Any], labels: Iterable[str] = ()) -> dict[str, Any]:
    """The arguments for `read_table`. `labels` are further columns to read as text."""
    # A name may hold a comma, so the whole of each value counts as well as its parts.
    text = [name for value in settings["text"] for name in (value, *value.split(","))]
    names = list(dict.fromkeys([*text, *labels]))
    return {name: settings[name] for name in NAMES} | {"text": names}
