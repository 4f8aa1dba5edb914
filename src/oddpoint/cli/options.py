"""The options that say what to screen and how, shared by the commands that run a screening."""

from __future__ import annotations

import csv
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from oddpoint.cli import reading
from oddpoint.cli.spelling import respelt
from oddpoint.errors import OddpointError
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


#: What each step of a sequence has for itself, beside its rule's options.
_OF_A_STEP = [
    click.option("--where", metavar="CONDITION", help='Screen only such rows: "acc == 1".'),
    _listing(
        "--columns",
        "-c",
        metavar="A,B",
        help="The measurements, or ranges: A1:O5. By default, all that look like one.",
    ),
    _listing("--exclude", "-x", metavar="A,B", help="Columns, or ranges of them, to leave out."),
    _listing("--by", "-b", metavar="G,H", help="Give each group a reference of its own."),
    click.option("--method", "-m", help="By default mahalanobis, or tukey for one column."),
    _listing(
        "--transform", callback=_transform, help="log, log10, log1p or sqrt, or pairs: a=log."
    ),
    click.option("--reference", type=INPUT, help="Score against this saved reference."),
    _listing("--center", callback=_center, help="A known centre: a=0,b=0."),
    click.option("--cov", callback=_matrix, help="A known covariance, by rows: '1,0.9;0.9,1'."),
]
_THEN = "--then"
_OPTIONS = [
    click.argument("file", type=reading.TABLE_IN),
    *_OF_A_STEP,
    click.option(
        _THEN, is_flag=True, help="Begin a further step, for the rows that are not yet flagged."
    ),
    click.option("--protocol", type=INPUT, help="Run the steps of this TOML file."),
    click.option("--id", metavar="COLUMN", help="The column that labels the rows."),
    click.option("--keep-codes", is_flag=True, help="Screen codes such as -999 as values."),
    *reading.OPTIONS,
]


class ScreeningCommand(click.Command):
    """Takes the options that the rules declare. It imports only the rules that it has to."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if {"-h", "--help"} & set(args):
            return super().parse_args(ctx, args)
        own = {flag for one in self.params for flag in (*one.opts, *one.secondary_opts)}
        flags = {arg.partition("=")[0] for arg in args if arg.startswith("--")} - own
        ctx.meta[__name__] = _rule_options(flags, args) if flags else []
        cuts = [-1, *(at for at, arg in enumerate(args) if arg == _THEN), len(args)]
        first, *later = (args[start + 1 : end] for start, end in pairwise(cuts))
        step = click.command(params=list(ctx.meta[__name__]))(_with(_OF_A_STEP, lambda: None))
        steps = [
            step.make_context(_THEN, words, ignore_unknown_options=True, allow_extra_args=True)
            for words in later
        ]
        # What a step does not take, such as an output, belongs to the whole command.
        rest = super().parse_args(ctx, [*first, *(word for one in steps for word in one.args)])
        ctx.params["then"] = [one.params for one in steps]
        return rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with command_line():
                return super().invoke(ctx)
        except OddpointError as error:
            raise OddpointError(respelt(str(error))) from None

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
    return _with(_OPTIONS, command)


def _with(options: list[Any], command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(options):
        command = option(command)
    return command


def input_files(settings: dict[str, Any]) -> list[Path]:
    """The files that no output may replace."""
    files = [settings[name] for name in ("file", "reference", "protocol")]
    return list(filter(None, [*files, *(step["reference"] for step in settings["then"])]))


def split(settings: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The arguments for reading the file, and those of each step."""
    from oddpoint.screening.protocol import Protocol

    others = (*reading.NAMES, "file", "then", "protocol")
    first = {name: value for name, value in settings.items() if name not in others}
    first["na"] = [code for code in settings["na"] if "=" in code] or None
    steps = [_step(given) for given in (first, *settings["then"])]
    if settings["protocol"]:
        if settings["then"]:
            raise click.UsageError("Give either --protocol or --then; a protocol holds all steps.")
        steps = Protocol.load(settings["protocol"]).calls(steps[0])
    labels = [*(name for step in steps for name in _grouping(step)), steps[0].get("id")]
    return reading.arguments(settings, labels=map(str, filter(None, labels))), steps


def _step(given: dict[str, Any]) -> dict[str, Any]:
    from oddpoint.screening.reference import Reference
    from oddpoint.tables.frames import CommaList

    how = {name: value for name, value in given.items() if value is not None}
    how |= {name: CommaList(how[name]) for name in ("columns", "exclude", "by") if name in how}
    return how | ({"reference": Reference.load(how["reference"])} if "reference" in how else {})


def _grouping(step: dict[str, Any]) -> list[str]:
    """The names of the columns that may group a step's rows."""
    from oddpoint.tables.frames import as_list

    saved = step["reference"].groups.by if "reference" in step else []
    by = list(map(str, as_list(step.get("by", saved))))
    # The commas may turn out to belong to one name.
    return [*by, ",".join(by), ", ".join(by)] if len(by) > 1 else by


def run(settings: dict[str, Any], *, will_write: bool = False) -> Screening:
    """Read the file and screen it. A command that `will_write` its cells keeps them as typed."""
    from oddpoint.files.read import keeping_texts, read_table
    from oddpoint.screening.screen import run_steps

    if will_write:
        click.get_current_context().with_resource(keeping_texts())
    to_read, steps = split(settings)
    return run_steps(read_table(settings["file"], **to_read), steps)
