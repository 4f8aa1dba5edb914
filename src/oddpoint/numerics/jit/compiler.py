"""Compile declared kernels with numba. Only :mod:`oddpoint.numerics.jit.kernels` imports this."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic, overload

from oddpoint.numerics.jit import cache, declarations, primitives, processor, simd_compiled

_ANNOTATED = {
    "int": numba.int64,
    "bool": numba.boolean,
    "Rows": numba.types.Array(numba.float64, 2, "A", readonly=True),
    "Codes": numba.types.Array(numba.int64, 1, "A", readonly=True),
    "Stack": numba.types.Array(numba.float64, 3, "A", readonly=True),
    "Totals": numba.float64[:, :, :],
    "Buffer": numba.float64[::1],
    "Table": numba.float64[:, ::1],
    "IntBuffer": numba.int64[::1],
}
#: All that decides machine code, besides the kernel and its arguments' types.
_TOOLS = (
    (numba.__version__, np.__version__, processor.NAME, processor.FEATURES),
    sorted(setting for setting in os.environ.items() if setting[0].startswith("NUMBA_")),
    [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))],
)

_registered: set[Callable[..., Any]] = set()


def compile_kernel(function: Callable[..., Any], args: tuple[Any, ...]) -> Callable[..., Any]:
    """``function`` as machine code for such arguments, which releases the GIL."""
    if function in declarations.typed:
        *names, _ = function.__annotations__.values()
        return _compile(function, tuple(_ANNOTATED[name] for name in names))
    return _compile(function, tuple(map(numba.typeof, args)))


@functools.cache
def _compile(function: Callable[..., Any], signature: tuple[Any, ...]) -> Callable[..., Any]:
    for callee in declarations.bodies.keys() - _registered:
        _register(callee, declarations.bodies[callee])
    jit = functools.partial(numba.njit, nogil=True, error_model="numpy")
    code = function.__code__
    name = cache.entry_name(function, (signature, code.co_filename, code.co_firstlineno, _TOOLS))
    if not (files := cache.read(name)):
        _announce()
    compiled = None
    # numba's own cache checks nothing, so it sees only a private copy of a checked entry.
    with (
        contextlib.suppress(OSError, RuntimeError),
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
    ):
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, scratch
        try:
            cached = jit(cache=True)(function)
        finally:
            numba.config.CACHE_DIR = users_folder
        if (folder := Path(cached.stats.cache_path)).is_relative_to(scratch):
            for file, content in files.items():
                (folder / file).write_bytes(content)
            compiled = cached
            compiled.compile(signature)
            if compiled.stats.cache_misses:
                cache.write(name, {path.name: path.read_bytes() for path in folder.iterdir()})
    if compiled is None or not compiled.signatures:
        compiled = jit(function)
        compiled.compile(signature)
    compiled.disable_compile()
    return compiled  # type: ignore[no-any-return]


@functools.cache
def _announce() -> None:
    # Under a progress bar, older versions of Rich make `sys.stderr` deny that it is a terminal.
    if sys.stderr and sys.__stderr__ and sys.__stderr__.isatty():
        print("Compiling for large tables. Later runs will be quicker.", file=sys.stderr)


def _register(function: Callable[..., Any], body: Callable[..., Any]) -> None:
    """Compile calls of ``function`` as ``body``."""
    options = {"error_model": "numpy", "forceinline": function in declarations.inlined}
    overload(function, jit_options=options, strict=False)(lambda *args, **kwargs: body)
    _registered.add(function)


@intrinsic  # type: ignore[untyped-decorator]
def _fma_instruction(typing: Any, a: Any, b: Any, c: Any) -> Any:
    double = numba.float64
    return double(double, double, double), lambda _, builder, __, values: builder.fma(*values)


def _fma(a: float, b: float, c: float) -> Any:
    return _fma_instruction(a, b, c)


def _bits_of(x: float) -> Any:
    return np.float64(x).view(np.int64)


def _from_bits(n: int) -> Any:
    return np.int64(n).view(np.float64)


# Without the instruction LLVM would call the C library's `fma`, which is not exact everywhere.
_register(primitives.fma, _fma if processor.has_feature("fma") else primitives.emulated_fma)
_register(primitives.bits_of, _bits_of)
_register(primitives.from_bits, _from_bits)
simd_compiled.register()
