"""Run cases, check their answers, and word the results as rows of Markdown."""

import functools
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.case import IMPORT_PANDAS, Case, size
from benchmarks.data import Data
from benchmarks.measure import Contestant, Measurement

HEADINGS = ["Work", "oddpoint", "Fastest peer", "Other peers", "Speed-up", "Peers' answers"]
SCALING_HEADINGS = ["Method", "Rows", "Smaller", "Larger", "Time grows", "Memory grows"]
WRONG = "WRONG"


def comparison_row(case: Case) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        own = case.ours.measure(case.data, Path(folder))
        others = [
            (
                peer,
                _import_pandas()
                if peer == IMPORT_PANDAS
                else peer.measure(case.data, Path(folder)),
            )
            for peer in case.peers
        ]
    others.sort(key=lambda other: other[1].seconds)
    return [
        case.title,
        cost(own),
        "".join(f"{peer.name} {cost(theirs)}" for peer, theirs in others[:1]),
        ", ".join(f"{peer.name} {duration(theirs.seconds)}" for peer, theirs in others[1:]),
        "".join(ratio(own, peer, theirs) for peer, theirs in others[:1]),
        ", ".join(
            f"{peer.name} {agreement(own.answer, theirs.answer, peer.tolerance)}"
            for peer, theirs in others
            if theirs.answer is not None
        ),
    ]


@functools.cache
def _import_pandas() -> Measurement:
    return IMPORT_PANDAS.measure(Data(0), Path())


def ratio(own: Measurement, peer: Contestant, theirs: Measurement) -> str:
    if peer == IMPORT_PANDAS:
        return f"takes {own.seconds / theirs.seconds:.1f}× as long"
    return f"{float(f'{theirs.seconds / own.seconds:.2g}'):g}×"


def scaling_row(case: Case) -> list[str]:
    inputs = replace(case.data, rows=case.data.rows // 10), case.data
    small, large = (case.ours.measure(data, Path()) for data in inputs)
    return [
        case.title,
        " to ".join(map(size, inputs)),
        cost(small),
        cost(large),
        f"{large.seconds / small.seconds:.1f}×",
        f"{large.peak_bytes / max(small.peak_bytes, 1):.1f}×",
    ]


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds > 0.9995 else f"{seconds * 1e3:.3g} ms"


def cost(found: Measurement) -> str:
    """``12.3 ms (8 MB)``."""
    return f"{duration(found.seconds)} ({found.peak_bytes / 1e6:.0f} MB)"


def agreement(ours: np.ndarray, theirs: np.ndarray, tolerance: float | None) -> str:
    """The largest relative difference, marked as wrong if it is past the tolerance."""
    if ours.shape != theirs.shape or (np.isnan(ours) != np.isnan(theirs)).any():
        return f"{WRONG}: other rows"
    differ = (ours != theirs) & ~np.isnan(ours)
    if not differ.any():
        return "identical"
    ours, theirs = ours[differ], theirs[differ]
    error = (abs(ours - theirs) / np.maximum(abs(ours), abs(theirs))).max()
    if tolerance is None:
        return f"{error:.0e} (other rule)"
    return f"{error:.0e}" if error <= tolerance else f"{WRONG}: {error:.0e}"
