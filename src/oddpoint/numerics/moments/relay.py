"""The moments of one group as a graph of deferred calls."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from oddpoint.numerics.moments.groups import Moments


def relay_moments(p: int, defer: Callable[..., Any], fold: Callable[..., Any]) -> Any:
    """The deferred ``Moments`` of blocks with ``p`` columns."""
    moments = defer(Moments.start)(1, p)
    for _ in range(Moments.PASSES):
        moments = defer(Moments.end_pass)(fold(Moments.add, moments))
    return moments
