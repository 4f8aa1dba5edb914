"""Spread independent pieces of compiled or whole-array work over the cores.

Threads live for one call only, so that forked workers inherit no pool.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

from oddpoint.errors import OddpointError

R = TypeVar("R")

#: Marks the workers of :func:`in_order`, which start no threads of their own.
_worker = threading.local()


def thread_count() -> int:
    """``ODDPOINT_THREADS`` if it is set, otherwise the cores that this process may use."""
    if hasattr(_worker, "is_busy"):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = os.environ.get("ODDPOINT_THREADS", "").strip()
    if wanted and not wanted.isdecimal():
        raise OddpointError(f"ODDPOINT_THREADS is {wanted!r}; set it to a whole number.")
    return max(1, int(wanted or cores or 1))


def split_range(task: Callable[[int, int], R], count: int, smallest: int) -> list[R]:
    """Call ``task(start, stop)`` on slices of ``range(count)``, each at least ``smallest`` long."""
    if (pieces := count // max(smallest, 1)) <= 1 or (pieces := min(pieces, thread_count())) == 1:
        return [task(0, count)]
    first, *others = pairwise(count * piece // pieces for piece in range(pieces + 1))
    with ThreadPoolExecutor(len(others)) as pool:
        futures = [pool.submit(task, *bounds) for bounds in others]
        return [task(*first), *(future.result() for future in futures)]


def in_order(task: Callable[[int], R], count: int, threads: int) -> Iterator[R]:
    """Yield ``task(0)``, ``task(1)`` and so on. An interrupt waits only for those under way."""
    if threads == 1:
        yield from map(task, range(count))
        return
    with ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "is_busy", 1)) as pool:
        yield from pool.map(task, range(count))
