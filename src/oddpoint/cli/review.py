"""``oddpoint review``."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import click

from oddpoint.cli.options import INPUT, OUTPUT, ScreeningCommand, run, screening_options
from oddpoint.wording import counted, printable

_MOST_LISTED = 50


@click.command("review", cls=ScreeningCommand)
@screening_options
@click.option("--log", type=OUTPUT, required=True, help="The review log, as JSON lines.")
@click.option("--write-sheet", type=OUTPUT, help="A sheet of the flags to fill in: xlsx or csv.")
@click.option("--load-sheet", type=INPUT, help="A filled-in sheet, whose verdicts go to the log.")
def command(
    log: Path,
    write_sheet: Path | None,
    load_sheet: Path | None,
    **settings: Any,
) -> None:
    """Record and show verdicts on the flags of FILE, which is never changed."""
    if write_sheet and load_sheet:
        raise click.UsageError("Give either --write-sheet or --load-sheet, not both.")
    if not (write_sheet or load_sheet or log.exists()):
        raise click.UsageError(f"There is no log {log} yet; begin with --write-sheet.")
    result, lines = run(settings, will_write=bool(write_sheet)), []
    with warnings.catch_warnings(record=True) as caught:
        review = result.review(log)
        if write_sheet:
            review.write_sheet(write_sheet)
            lines.append(f"Wrote {write_sheet} with {counted(len(result.flagged), 'flag')}.")
        if load_sheet:
            lines.append(f"Recorded {counted(review.load_sheet(load_sheet), 'new verdict')}.")
        lines.append(str(review.yield_))
        cases = sorted(review.cases(), key=lambda case: case.stands)
    for case in cases[:_MOST_LISTED]:
        named = f" [{review.id} {case.latest.values.get(review.id)}]" if review.id else ""
        lines.append(f"  row {case.label}: {' '.join(case.described.split())}{named}")
    if len(cases) > _MOST_LISTED:
        lines.append(f"  ... and {len(cases) - _MOST_LISTED:,} more")
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        click.echo(printable(f"Warning: {message}"), err=True)
    click.echo(printable("\n".join(lines), keep="\n"))
