"""The options that say what to screen and how, shared by the commands that run a screening."""

from __future__ import annotations

import csv
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from oddpoint.cli import reading
from oddpoint.wording import command_line

if TYPE_CHECKING:
    from oddpoint.screening.result import Screening

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)


def _names(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    """Names separated by commas; one that holds a comma may go in double quotes."""
    rows = csv.reader(values, skipinitialspace=True)
    return [name for row in rows for name in row if name] or None


def _pairs(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    """``a=1,b=2`` as a dict, or ``1,2`` as a list."""
    items = _names(context, option, values)
    if items is None or not any("=" in item for item in items):
        return items
    if not all("=" in item for item in items):
        raise click.BadParameter("name the column of every value, or of none")
    return {name: value.strip() for name, _, value in (item.rpartition("=") for item in items)}


def _transform(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    given = _pairs(context, option, values)
    if isinstance(given, list) and len(given) > 1:
        raise click.BadParameter("give one for all columns, or pairs such as mass=log,count=sqrt")
    return given[0] if isinstance(given, list) else given


def _center(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    given = _pairs(context, option, values)
    if isinstance(given, dict):
        return {name: click.FLOAT(value, option) for name, value in given.items()}
    return given and [click.FLOAT(value, option) for value in given]


def _matrix(_: click.Context, option: click.Parameter, text: str | None) -> Any:
    return text and [[click.FLOAT(v, option) for v in row.split(",")] for row in text.split(";")]


def _count_or_word(_: click.Context, __: click.Parameter, text: str | None) -> int | str | None:
    return int(text) if text and text.isdecimal() else text


def _listing(*names: str, callback: Any = _names, **settings: Any) -> Any:
    return click.option(*names, multiple=True, callback=callback, **settings)


_OPTIONS = [
    click.argument("file", type=INPUT),
    _listing(
        "--columns",
        "-c",
        metavar="A,B",
        help="The measurements, or ranges: A1:O5. By default, all that look like one.",
    ),
    _listing("--exclude", "-x", metavar="A,B", help="Columns, or ranges of them, to leave out."),
    click.option("--id", metavar="COLUMN", help="The column that labels the rows."),
    click.option("--keep-codes", is_flag=True, help="Screen codes such as -999 as values."),
    _listing("--by", "-b", metavar="G,H", help="Give each group a reference of its own."),
    click.option(
        "--method",
        "-m",
        help="mahalanobis (default for several columns), mcd, lof, tukey (default for one), "
        "adjbox, zscore or mad.",
    ),
    _listing("--transform", callback=_transform, help="log, log10 or sqrt, or pairs: mass=log."),
    click.option("--level", type=float, help="mahalanobis, mcd: the share of clean rows to pass."),
    click.option("--cutoff", help="chisq, exact (mahalanobis) or calibrated (mcd)."),
    click.option("--adjust", help="mahalanobis, mcd: bonferroni, holm or BH."),
    click.option("--missing", help="mahalanobis: complete, or pairwise for psych's rule."),
    click.option("--quartiles", help="tukey: hinges, or a quantile type from 1 to 9."),
    click.option("--coef", type=float, help="tukey, adjbox: box lengths to the fences."),
    click.option("--extreme", type=float, help="tukey, adjbox: box lengths to extreme values."),
    click.option("--threshold", type=float, help="zscore, mad, lof: the highest score to pass."),
    click.option("--seed", type=int, help="mcd: as in set.seed."),
    click.option("--alpha", type=float, help="mcd: the share of rows in the core."),
    click.option("--nsamp", callback=_count_or_word, help="mcd: starts, or deterministic."),
    click.option("--robustbase", help="mcd: 0.99, or 0.95 for the older reweighting."),
    click.option("--min-pts", type=int, help="lof: the size of a neighbourhood."),
    click.option("--scale/--no-scale", default=None, help="lof: standardise the columns first."),
    click.option("--reference", type=INPUT, help="Score against this saved reference."),
    _listing("--center", callback=_center, help="A known centre: a=0,b=0."),
    click.option("--cov", callback=_matrix, help="A known covariance, by rows: '1,0.9;0.9,1'."),
    *reading.OPTIONS,
]


def screening_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command FILE and every option of a screening; pass them on to :func:`run`."""
    command = command_line()(command)
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def input_files(settings: dict[str, Any]) -> list[Path]:
    """The files that no output may replace."""
    return [settings[name] for name in ("file", "reference") if settings[name]]


def split(settings: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments for reading the file, and those for screening it."""
    from oddpoint.screening.reference import Reference
    from oddpoint.tables.frames import CommaList

    how = {n: v for n, v in settings.items() if n not in (*reading.NAMES, "file") and v is not None}
    how |= {name: CommaList(how[name]) for name in ("columns", "exclude", "by") if name in how}
    by = how.get("by", [])
    # The commas may turn out to belong to one name.
    by = [*by, ",".join(by), ", ".join(by)] if len(by) > 1 else by
    if "reference" in how:
        how["reference"] = Reference.load(how["reference"])
        by = by or [str(name) for name in how["reference"].groups.by]
    return reading.arguments(settings, labels=[*by, *filter(None, [settings["id"]])]), how


def run(settings: dict[str, Any]) -> Screening:
    """Read the file and screen it."""
    from oddpoint.files import read_table
    from oddpoint.screening.screen import screen

    to_read, how = split(settings)
    return screen(read_table(settings["file"], **to_read), **how)
