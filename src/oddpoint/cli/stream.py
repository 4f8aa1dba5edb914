"""``oddpoint screen`` on a file that is read in passes."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from oddpoint.cli.options import input_files, split
from oddpoint.errors import NeedsAllRowsError, OddpointError
from oddpoint.files import read_batches, write_batches
from oddpoint.files.request import MAX_BYTES
from oddpoint.progress import progress_bar
from oddpoint.screening.chunked.parts import NO_STEPS
from oddpoint.screening.chunked.stream import Passes, screen_in_passes
from oddpoint.screening.result import Screening

_STREAMED_OUTPUTS = ("out", "save_reference", "save_protocol")


class _LateLabelsError(Exception):
    """Row names that began as 1, 2, 3 have left that count, so they are labels after all."""


def run_in_passes(
    settings: dict[str, Any], outputs: dict[str, Any], most: int, *, size_in_memory: int | None
) -> Screening | None:
    """Screen the file and write ``outputs["out"]``; the result serves for a summary only.

    For a job that cannot be streamed it is None, if a table of ``size_in_memory`` bytes can be
    read whole instead. That size is None if the user asked for streaming.
    """
    path, out = settings["file"], outputs.get("out")
    try:
        for name, is_wanted in outputs.items():
            if is_wanted and name not in _STREAMED_OUTPUTS:
                raise NeedsAllRowsError(
                    f"--{name.replace('_', '-')} needs all rows at once. Leave it out, or use it "
                    "on a part of the file, with the --reference that --save-reference wrote."
                )
        reading, (how, *later) = split(settings)
        if later:
            raise NeedsAllRowsError(NO_STEPS)
        write = (
            partial(write_batches, path=out, inputs=input_files(settings), as_typed=True)
            if out
            else None
        )
        try:
            return screen_in_passes(_passes(path, reading, is_labelled=False), how, most, write)
        except _LateLabelsError:
            return screen_in_passes(_passes(path, reading, is_labelled=True), how, most, write)
    except NeedsAllRowsError as error:
        if size_in_memory is None:
            raise OddpointError(
                f"This cannot be streamed: {error} If the file fits in memory, drop --stream."
            ) from None
        if size_in_memory > MAX_BYTES:
            raise OddpointError(
                f"{path} is too large for memory, and this cannot be streamed: {error}"
            ) from None
        return None


def _passes(path: Path, reading: dict[str, Any], *, is_labelled: bool) -> Passes:
    numbers, version = itertools.count(), _version(path)

    def start(purpose: str, columns: Sequence[Hashable] | None) -> Iterator[pd.DataFrame]:
        names = None if columns is None else list(map(str, columns))
        number, was_counting = next(numbers), False
        with progress_bar(f"Pass {number}: {purpose.lower()}" if number else purpose) as progress:
            for batch in read_batches(path, columns=names, progress=progress, **reading):
                if _version(path) != version:
                    raise OddpointError(
                        f"{path} changed while it was being read. Try again when it is complete."
                    )
                if not len(batch):
                    continue
                is_counting = isinstance(batch.index, pd.RangeIndex)
                if is_labelled and is_counting:
                    batch.index = pd.Index(batch.index.to_numpy())
                elif was_counting and not is_counting:
                    raise _LateLabelsError
                was_counting = is_counting and not is_labelled
                yield batch

    return start


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
