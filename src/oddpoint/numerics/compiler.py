"""Compile declared kernels with numba. Only :mod:`oddpoint.numerics.kernels` imports this."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable

from oddpoint.numerics import kernels
from oddpoint.numerics.native import register

_ANNOTATED = {
    "int": numba.int64,
    "bool": numba.boolean,
    "Rows": numba.types.Array(numba.float64, 2, "A", readonly=True),
    "Codes": numba.types.Array(numba.int64, 1, "A", readonly=True),
    "Buffer": numba.float64[::1],
    "Table": numba.float64[:, ::1],
    "IntBuffer": numba.int64[::1],
}

register()
_lock = threading.Lock()
_registered: set[Callable[..., Any]] = set()


def compile_kernel(function: Callable[..., Any], folder: Path) -> Callable[..., Any]:
    """``function`` as machine code that releases the GIL, cached in ``folder`` if it can be."""
    with _lock:
        for callee in kernels.declared.keys() - _registered:
            register_jitable(error_model="numpy", **kernels.declared[callee])(callee)
            _registered.add(callee)
        compiled = numba.njit(nogil=True, error_model="numpy")(function)
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        # With nowhere to write, the kernel is compiled again in each process.
        with contextlib.suppress(RuntimeError):
            compiled.enable_caching()
        numba.config.CACHE_DIR = users_folder
        if function in kernels.typed:
            *arguments, _ = function.__annotations__.values()
            compiled.compile(tuple(_ANNOTATED[name] for name in arguments))
            compiled.disable_compile()
    return compiled  # type: ignore[no-any-return]
