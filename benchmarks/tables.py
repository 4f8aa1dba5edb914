"""Run cases, check their answers, and word the results as rows of Markdown."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.cases import FASTEST, Case, size
from benchmarks.measure import Measurement

HEADINGS = ["Work", "oddpoint", "Peers", "Speed-up", "Target", "Met", "Peers' answers"]
SCALING_HEADINGS = ["Method", "Rows", "Smaller", "Larger", "Time grows", "Memory grows"]
WRONG = "WRONG"


def comparison_rows(case: Case) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        own = [one.measure(case.data, Path(folder)) for one in case.ours]
        others = {peer.name: peer.measure(case.data, Path(folder)) for peer in case.peers}
    times = {name: found.seconds for name, found in others.items()}
    times |= {FASTEST: min(times.values())} if times else {}
    for contestant, found in zip(case.ours, own, strict=True):
        ratios = {
            name: times[name] / found.seconds for name in case.targets or times.keys() & {FASTEST}
        }
        goals = [f"{wanted:.2g}× {name}" for name, wanted in case.targets.items()]
        met = [ratios[name] >= wanted for name, wanted in case.targets.items()]
        if case.most_bytes:
            goals.append(f"under {case.most_bytes / 1e9:g} GB")
            met.append(found.peak_bytes < case.most_bytes)
        yield [
            ", ".join(filter(None, [case.title, contestant.name])),
            cost(found),
            "; ".join(f"{name} {cost(theirs)}" for name, theirs in others.items()),
            ", ".join(f"{ratio:.2f}×" for ratio in ratios.values()),
            ", ".join(goals),
            "" if not met else "yes" if all(met) else "**no**",
            "; ".join(
                f"{peer.name} {agreement(found.answer, others[peer.name].answer, peer.tolerance)}"
                for peer in case.peers
                if others[peer.name].answer is not None
            ),
        ]


def scaling_rows(case: Case) -> Iterator[list[str]]:
    inputs = replace(case.data, rows=case.data.rows // 10), case.data
    small, large = (case.ours[0].measure(data, Path()) for data in inputs)
    yield [
        case.title,
        " to ".join(map(size, inputs)),
        cost(small),
        cost(large),
        f"{large.seconds / small.seconds:.1f}×",
        f"{large.peak_bytes / max(small.peak_bytes, 1):.1f}×",
    ]


def cost(found: Measurement) -> str:
    """``12.3 ms (8 MB)``."""
    time = f"{found.seconds:.3g} s" if found.seconds > 0.9995 else f"{found.seconds * 1e3:.3g} ms"
    return f"{time} ({found.peak_bytes / 1e6:.0f} MB)"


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
        return f"{error:.0e} (computed otherwise)"
    return f"{error:.0e}" if error <= tolerance else f"{WRONG}: {error:.0e}"
