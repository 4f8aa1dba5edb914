"""Compile declared kernels with numba. Only :mod:`oddpoint.numerics.jit.kernels` imports this."""

from __future__ import annotations

import contextlib
import os
import platform
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.extending import intrinsic, overload, register_jitable

from oddpoint.numerics.jit import kernels, primitives
from oddpoint.numerics.jit.simd_compiled import register

_ANNOTATED = {
    "int": numba.int64,
    "bool": numba.boolean,
    "Rows": numba.types.Array(numba.float64, 2, "A", readonly=True),
    "Codes": numba.types.Array(numba.int64, 1, "A", readonly=True),
    "Buffer": numba.float64[::1],
    "Table": numba.float64[:, ::1],
    "IntBuffer": numba.int64[::1],
}

_registered: set[Callable[..., Any]] = set()


def _has_fma() -> bool:
    """Whether numba's target has the instruction. Without it LLVM would call the C library."""
    if platform.machine().lower() in ("aarch64", "arm64"):
        return True
    features = numba.config.CPU_FEATURES
    if features is None:
        features = llvmlite.binding.get_host_cpu_features().flatten()
    return bool(numba.config.ENABLE_AVX) and "+fma" in features.split(",")


@intrinsic  # type: ignore[untyped-decorator]
def _fused(typing: Any, a: Any, b: Any, c: Any) -> Any:
    double = numba.float64
    return double(double, double, double), lambda _, builder, __, values: builder.fma(*values)


_fma = _fused if _has_fma() else primitives.emulated_fma
overload(primitives.fma)(lambda a, b, c: lambda a, b, c: _fma(a, b, c))
overload(primitives.bits_of)(lambda x: lambda x: np.float64(x).view(np.int64))
overload(primitives.from_bits)(lambda n: lambda n: np.int64(n).view(np.float64))
register()
if hasattr(os, "register_at_fork"):
    # A worker forked while another thread compiles would otherwise wait for the lock for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without readying the compiler, which takes most of numba's start-up."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def compile_kernel(function: Callable[..., Any], folder: Path) -> Callable[..., Any]:
    """``function`` as machine code that releases the GIL, cached in ``folder`` if it can be."""
    with global_compiler_lock:
        for callee in kernels.declared.keys() - _registered:
            register_jitable(error_model="numpy", **kernels.declared[callee])(callee)
            _registered.add(callee)
        compiled = numba.njit(nogil=True, error_model="numpy")(function)
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        # With nowhere to write, the kernel is compiled again in each process.
        with contextlib.suppress(RuntimeError):
            compiled._cache = _QuickCache(function)
        numba.config.CACHE_DIR = users_folder
        if function in kernels.typed:
            *arguments, _ = function.__annotations__.values()
            compiled.compile(tuple(_ANNOTATED[name] for name in arguments))
            compiled.disable_compile()
    return compiled  # type: ignore[no-any-return]
