"""``oddpoint validate``."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import click

from oddpoint.atomic import check_target
from oddpoint.bridge import environments, registry, validation
from oddpoint.bridge.live import LiveR
from oddpoint.bridge.validation import Run
from oddpoint.bridge.validation_tables import TextTable, described, result_rows, verdict
from oddpoint.progress import progress_bar

_MOST_LISTED = 20
_LONGEST_REASON = 200
_ANOTHER_R_DIFFERS = 3


@click.command("validate")
@click.argument("topics", nargs=-1, type=click.Choice(registry.topics()), metavar="[TOPIC]...")
@click.option(
    "--live",
    is_flag=True,
    help="Also put the cases to real R: the reference R if it is installed, or else your own.",
)
@click.option(
    "--r", "choice", metavar="WHICH", help="The R to use, as in `verify`; implies --live."
)
@click.option("--report", type=click.Path(path_type=Path), help="Write the evidence as HTML.")
def command(topics: tuple[str, ...], live: bool, choice: str | None, report: Path | None) -> None:
    """Check this installation against R's answers to every parity case.

    It needs no R, as the answers are recorded. The exit status is 1 if a case fails or a recording
    is unusable, and 3 if all is well except that an R other than the reference differs by more
    than last-bit noise.
    """
    chosen = list(dict.fromkeys(topics)) or registry.topics()
    if report:
        check_target(report)
    with ExitStack() as stack:
        oracles = _start_oracles(chosen, choice, stack) if live or choice else {}
        with progress_bar("Recorded answers") as progress:
            recorded = validation.against_recordings(chosen, progress)
        runs = {"R's recorded answers": recorded}
        if oracles:
            with progress_bar("Live R") as progress:
                runs["live R"] = validation.against_live(chosen, oracles, recorded, progress)
    _show(runs)
    if report:
        from oddpoint.bridge.validation_report import write_report

        click.echo(f"Wrote {write_report(runs, chosen, report)}")
    if not all(run.is_sound for run in runs.values()):
        sys.exit(1)
    if any(run.larger for run in runs.values()):
        sys.exit(_ANOTHER_R_DIFFERS)


def _start_oracles(topics: Sequence[str], choice: str | None, stack: ExitStack) -> dict[str, LiveR]:
    from oddpoint.bridge.find_r import start_r

    oracles = {"reference": stack.enter_context(start_r(choice))}
    for name in {case.oracle for topic in topics for case in registry.cases_of(topic)} - {*oracles}:
        if environments.is_installed(name):
            oracles[name] = stack.enter_context(LiveR.pinned(name))
    return oracles


def _show(runs: dict[str, Run]) -> None:
    source, last = list(runs.items())[-1]
    click.echo(f"Against {source}")
    for oracle, versions in last.versions.items():
        click.echo(f"  {oracle}: {described(versions)}")
    click.echo(f"\n{_aligned(result_rows(last))}\n")
    for source, run in runs.items():
        click.echo("\n".join(verdict(run, source)))
        for label, outcomes in (("FAILED", run.failed), ("differs", run.larger)):
            for outcome in outcomes[:_MOST_LISTED]:
                reason = " ".join(outcome.failure.split())[:_LONGEST_REASON]
                click.echo(f"  {label} {outcome.case.id}: {reason}")
            if len(outcomes) > _MOST_LISTED:
                click.echo(f"  ... and {len(outcomes) - _MOST_LISTED:,} more, which --report lists")
    if len(runs) == 1:
        click.echo("Live R did not run; --live runs it.")


def _aligned(rows: TextTable) -> str:
    sizes = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = "<<".ljust(len(sizes), ">")
    return "\n".join(
        "  ".join(
            f"{cell:{side}{size}}" for cell, side, size in zip(row, sides, sizes, strict=True)
        )
        for row in rows
    )
