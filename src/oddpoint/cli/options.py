"""The options that say what to screen and how, shared by the commands that run a screening."""

from __future__ import annotations

import csv
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from oddpoint.cli import reading
from oddpoint.wording import command_line

if TYPE_CHECKING:
    from oddpoint.rules.options import Option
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


def _listing(*names: str, callback: Any = _names, **settings: Any) -> Any:
    return click.option(*names, multiple=True, callback=callback, **settings)


_OPTIONS = [
    click.argument("file", type=reading.TABLE_IN),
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
    click.option("--method", "-m", help="By default mahalanobis, or tukey for one column."),
    _listing(
        "--transform", callback=_transform, help="log, log10, log1p or sqrt, or pairs: a=log."
    ),
    click.option("--reference", type=INPUT, help="Score against this saved reference."),
    _listing("--center", callback=_center, help="A known centre: a=0,b=0."),
    click.option("--cov", callback=_matrix, help="A known covariance, by rows: '1,0.9;0.9,1'."),
    *reading.OPTIONS,
]


class ScreeningCommand(click.Command):
    """Takes the options that the rules declare. It imports only the rules that it has to."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not {"-h", "--help"} & set(args):
            own = {flag for one in self.params for flag in (*one.opts, *one.secondary_opts)}
            flags = {arg.partition("=")[0] for arg in args if arg.startswith("--")} - own
            ctx.meta[__name__] = _rule_options(flags, args) if flags else []
        return super().parse_args(ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if __name__ not in ctx.meta:
            ctx.meta[__name__] = _rule_options()
        return [*super().get_params(ctx), *ctx.meta[__name__]]

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from oddpoint.rules import method_names, rule_class

        with formatter.section("Methods, and when to use them"):
            formatter.write_dl([(name, rule_class(name).use()) for name in method_names()])


def _rule_options(flags: set[str] | None = None, args: Sequence[str] = ()) -> list[click.Option]:
    """Every rule's options, or those of the method among ``args`` if they hold all ``flags``."""
    from oddpoint.rules import TOGETHER, method_names, rule_class

    declared: dict[str, dict[str, Option]] = {}
    named = [name for name in method_names() if name in args]
    for method in (named or [TOGETHER]) if flags else method_names():
        for name, one in rule_class(method).options().items():
            declared.setdefault(name, {})[method] = one
    options = [_rule_option(name, by_method) for name, by_method in declared.items()]
    known = {flag for one in options for flag in (*one.opts, *one.secondary_opts)}
    return _rule_options() if flags and flags - known else options


def _rule_option(name: str, by_method: dict[str, Option]) -> click.Option:
    """One option of the command for all rules that have this name, whatever each means by it."""
    meanings: dict[str, list[str]] = {}
    for method, one in by_method.items():
        meanings.setdefault(one.described, []).append(method)
    text = " ".join(f"{', '.join(methods)}: {meaning}" for meaning, methods in meanings.items())
    flag, kinds = name.replace("_", "-"), list(by_method.values())
    if all(isinstance(kind, bool) for one in kinds for kind in one.accepts):
        return click.Option([f"--{flag}/--no-{flag}"], default=None, help=text)
    return click.Option([f"--{flag}"], metavar="VALUE", callback=partial(_value, kinds), help=text)


def _value(kinds: list[Option], context: click.Context, option: click.Parameter, text: Any) -> Any:
    """Text as a number, or as numbers by column, if a rule takes that. The rule checks it."""
    if text and "=" in text and any(one.by_column for one in kinds):
        pairs = _pairs(context, option, (text,)).items()
        return {name: _value(kinds, context, option, value) for name, value in pairs}
    for number in (int, float) * any(one.takes_numbers for one in kinds):
        with suppress(TypeError, ValueError):
            return number(text)
    return text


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
    if by_column := [code for code in settings["na"] if "=" in code]:
        how["na"] = by_column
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
