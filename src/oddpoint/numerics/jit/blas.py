"""Keep the BLAS from starting threads of its own inside ours, which would halve the speed."""

from __future__ import annotations

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_limiting = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so only the first caller sets it and lifts it."""
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limiting.release()


@functools.cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
