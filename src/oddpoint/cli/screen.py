"""``oddpoint screen``."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from oddpoint.cli.options import (
    INPUT,
    OUTPUT,
    ScreeningCommand,
    input_files,
    run,
    screening_options,
)
from oddpoint.cli.reading import TABLE_OUT
from oddpoint.cli.spelling import respelt

if TYPE_CHECKING:
    import pandas as pd

    from oddpoint.screening.result import Screening

#: A larger table is streamed, since a screening in memory takes a few times its size.
_COMFORTABLE_BYTES = 2**28
_USUAL_COMPRESSION = 4
#: The words of --fail-on, each with the count that it looks at.
_FAILURES = {"flags": "flagged", "unassessed": "unassessed"}
#: The options of a rule that --compare hands on, as they set no cutoff.
_SHARED_OPTIONS = {"seed", "model", "family", "weights", "order", "gap"}


def _failures(_: click.Context, option: click.Parameter, text: str | None) -> list[str]:
    choice = click.Choice(list(_FAILURES))
    return [] if text is None else [_FAILURES[choice(w.strip(), option)] for w in text.split(",")]


@click.command("screen", cls=ScreeningCommand)
@screening_options
@click.option(
    "--out", "-o", type=TABLE_OUT, help="Every row with its flag: csv, xlsx, parquet, json."
)
@click.option("--report", type=OUTPUT, help="An HTML report in one file.")
@click.option(
    "--review", type=INPUT, help="A review log for the report, the methods and --sensitivity."
)
@click.option("--plot", type=OUTPUT, help="The plot that suits the method: png, pdf or svg.")
@click.option("--save-reference", type=OUTPUT, help="The reference as JSON, for --reference.")
@click.option("--save-protocol", type=OUTPUT, help="The steps as TOML, for --protocol.")
@click.option("--r-script", type=OUTPUT, help="An R script that repeats the screening.")
@click.option("--methods-text", type=OUTPUT, help="A methods paragraph with its BibTeX.")
@click.option(
    "--unit", default="row", help="What the methods paragraph calls a row, such as trial."
)
@click.option(
    "--sensitivity",
    metavar="FORMULA",
    help="Fit this with and without the flagged rows; the word model stands for --model.",
)
@click.option("--sensitivity-family", metavar="FAMILY", help="Makes that formula a glm.")
@click.option("--sensitivity-plot", type=OUTPUT, help="Its estimates: png, pdf or svg.")
@click.option(
    "--explain", multiple=True, metavar="ROW", help="Explain the row with this id or label."
)
@click.option("--compare", metavar="M,N", help="Show which flags these other methods share.")
@click.option("--seeds", type=click.IntRange(1), help="How often each row is flagged in N seeds.")
@click.option("--show", type=click.IntRange(0), default=50, help="The most flagged rows to list.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@click.option(
    "--fail-on",
    metavar="flags,unassessed",
    callback=_failures,
    help="Exit with 3 if a row is flagged, or unassessed but for --where or the ends of a series.",
)
@click.option(
    "--stream/--no-stream",
    default=None,
    help="Read CSV or Parquet in passes, in little memory; the default for a large file.",
)
def command(
    review: Path | None,
    unit: str,
    sensitivity: str | None,
    sensitivity_family: str | None,
    explain: tuple[str, ...],
    compare: str | None,
    seeds: int | None,
    show: int,
    as_json: bool,
    fail_on: list[str],
    stream: bool | None,
    **settings: Any,
) -> None:
    """Screen the rows of FILE for outliers. Finding flags is success, but for --fail-on."""
    from oddpoint.present import as_json as for_programs
    from oddpoint.present.summary import summary

    paths = {name: path for name in _WRITERS if (path := settings.pop(name))}
    _check_outputs(paths, input_files(settings) + ([review] if review else []))
    if not sensitivity and (sensitivity_family or "sensitivity_plot" in paths):
        raise click.UsageError("Give the formula to fit, with --sensitivity.")
    result = None
    unwritten = dict(paths)
    if stream or (stream is None and _table_bytes(settings["file"]) > _COMFORTABLE_BYTES):
        from oddpoint.cli.stream import run_in_passes

        outputs = paths | {"review": review, "explain": explain, "compare": compare, "seeds": seeds}
        outputs["sensitivity"] = sensitivity
        size = None if stream else _table_bytes(settings["file"])
        if result := run_in_passes(settings, outputs, show, size_in_memory=size):
            unwritten.pop("out", None)
    result = result or run(settings, will_write="out" in paths)
    if len(result.steps) > 1 and (compare or seeds):
        raise click.UsageError("--compare and --seeds take one step; leave them out of a sequence.")
    texts = [] if as_json else [summary(result, show, respelt)]
    extra: list[pd.Series[Any]] = []
    texts += [repr(result.explain(position=at)) for text in explain for at in _rows(result, text)]
    if compare:
        text, flags = _compared(result, compare, settings)
        texts, extra = [*texts, text], extra + flags
    if seeds:
        extra.append(result.seed_stability(seeds))
        texts.append(_stability(extra[-1].set_axis(result.labels), seeds, show))
    refits = None
    if sensitivity:
        formula = None if sensitivity == "model" else sensitivity
        refits = result.sensitivity(formula, family=sensitivity_family, review=review)
        texts += [] if as_json else [repr(refits)]
    write_up = {"unit": unit, "review": review, "sensitivity": refits}
    for name, path in unwritten.items():
        _WRITERS[name](result, path, {"extra": extra, "write_up": write_up})
    written = [f"Wrote {', '.join(map(str, paths.values()))}"] if paths else []
    if as_json:
        found = for_programs.as_json(result, show)
        found |= {"sensitivity": refits.as_json()} if refits else {}
        found["notes"] = list(map(respelt, found["notes"]))
        found["reasons"] = [one | {"reason": respelt(one["reason"])} for one in found["reasons"]]
        click.echo(json.dumps(found, indent=1, allow_nan=False))
    if texts or written:
        click.echo("\n\n".join(texts + written), err=as_json)
    if any(for_programs.totals(result)[count] for count in fail_on):
        click.get_current_context().exit(3)


def _table_bytes(path: Path) -> int:
    """Roughly the size of a file's table, or 0 if it is not of a kind that can be streamed."""
    from oddpoint.files import can_stream

    if not can_stream(path):
        return 0
    suffix, size = path.suffix.lower(), path.stat().st_size
    if suffix in (".parquet", ".pq"):
        from pyarrow import ArrowException, parquet

        # A damaged file is left to the reader, which words the fault.
        with suppress(ArrowException, OSError):
            stored = parquet.read_metadata(path)
            groups = map(stored.row_group, range(stored.num_row_groups))
            unpacked = sum(group.total_byte_size for group in groups)
            size = max(unpacked, 8 * stored.num_rows * stored.num_columns)
    return size * (_USUAL_COMPRESSION if suffix == ".gz" else 1)


def _write_plot(result: Screening, path: Path, _: object) -> None:
    from oddpoint.present.plots import save_plot

    save_plot(result, path)


def _write_methods(result: Screening, path: Path, more: dict[str, Any]) -> None:
    from oddpoint.atomic import atomic_path

    text = result.methods_text(**more["write_up"])
    with atomic_path(path) as temporary:
        temporary.write_text(f"{text}\n\n{text.bibtex}\n", encoding="utf-8", newline="\n")


_WRITERS: dict[str, Any] = {
    "out": lambda result, path, more: result.write(path, *more["extra"]),
    "save_reference": lambda result, path, _: result.reference.save(path),
    "save_protocol": lambda result, path, _: result.protocol.save(path),
    "report": lambda result, path, more: result.report(path, **more["write_up"]),
    "sensitivity_plot": lambda _, path, more: more["write_up"]["sensitivity"].save_plot(path),
    "plot": _write_plot,
    "r_script": lambda result, path, _: result.r_script(path),
    "methods_text": _write_methods,
}


def _check_outputs(paths: dict[str, Path], inputs: list[Path]) -> None:
    """Refuse, before any work is done, an output that would replace an input or another output."""
    if not paths:
        return
    from oddpoint.atomic import check_target
    from oddpoint.files import check_output

    # On Windows and macOS, names that differ only in case are one file.
    if len({str(path.resolve()).casefold() for path in paths.values()}) < len(paths):
        raise click.UsageError("Two outputs have the same name; give each its own.")
    for name, path in paths.items():
        (check_output if name == "out" else check_target)(path, inputs=inputs)


def _rows(result: Screening, text: str) -> list[int]:
    """The rows that a typed label means: of several, the flagged ones, or else the worst."""
    rows = (result.labels.map(str) == text).nonzero()[0]
    if not len(rows):
        is_number = result.data.index.dtype.kind in "iu" and text.isdecimal()
        rows = result.positions_of(int(text) if is_number else text)
    scores = result.table["score"].iloc[rows].fillna(-1).to_numpy()
    flagged: list[int] = rows[result.assessment.flagged[rows]].tolist()
    return flagged or [int(rows[scores.argmax()])]


def _compared(
    result: Screening, methods: str, settings: dict[str, Any]
) -> tuple[str, list[pd.Series[Any]]]:
    """Each other method gets the same rows, columns, groups and model, and its default cutoff."""
    from oddpoint.rules import rule_class
    from oddpoint.screening.comparison import compare
    from oddpoint.screening.screen import screen

    shared: dict[str, Any] = {
        "by": list(result.groups.by),
        "transform": result.reference.transforms or None,
        "id": result.plan.id,
        "where": result.where,
        "na": result.plan.na,
        "keep_codes": True,
    }
    own = result.options | {"seed": settings.get("seed")}
    others = []
    for method in methods.split(","):
        taken = _SHARED_OPTIONS & rule_class(method).options().keys()
        options: dict[str, Any] = shared | {name: own.get(name) for name in taken}
        others.append(screen(result.data, result.columns, method=method, **options))
    comparison = compare(result, *others)
    flags = [flag.rename(f"flagged_{name}") for name, flag in comparison.flags.items()]
    return repr(comparison), flags[1:]


def _stability(share: pd.Series[float], seeds: int, most: int) -> str:
    unsure = share[(share > 0) & (share < 1)].sort_values(ascending=False, kind="stable")
    lines = [f"  row {label}: {value:.0%}" for label, value in unsure.head(most).items()]
    head = (
        f"Over {seeds} seeds, rows flagged always: {(share == 1).sum()}; sometimes: {len(unsure)}"
    )
    return "\n".join([head, *lines])
