"""A progress bar for work that turns out to be long, shown on a terminal only."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from rich.progress import Progress

#: Called with the work done so far and the total.
Report: TypeAlias = Callable[[float, float], None]

_QUIET_SECONDS = 0.5


def silent(done: float, total: float) -> None:
    """Report nothing."""


def part_of(report: Report, part: int, parts: int) -> Report:
    """Where to report progress within one of several equal parts of the work."""
    return lambda done, total: report(part + done / total, parts)


@contextmanager
def progress_bar(description: str) -> Iterator[Report]:
    """Yield a function to report progress to."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield silent
        return
    show_from = time.monotonic() + _QUIET_SECONDS
    bar: Progress | None = None

    def report(done: float, total: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() > show_from:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.add_task(description)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        yield report
