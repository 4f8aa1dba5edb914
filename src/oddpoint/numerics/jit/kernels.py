"""Write a loop once as plain Python; interpret it for small jobs and compile it for large ones.

Loading numba takes longer than interpreting a typical lab table, so :func:`select` interprets
until the time spent that way would have paid for the compiler. Both forms give the same bits:
nothing is compiled with fast-math, so no operation is reordered or fused.

Kernels live in this package and import each other as ``from oddpoint.numerics.x import y``.
Operations with a compiled form of their own, such as vectors and FMA, are in ``lanes``.
Set ``ODDPOINT_KERNELS`` to ``interpret`` or ``compile`` to force one form.
"""

from __future__ import annotations

import ast
import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")

#: Rough seconds to get a compiled kernel: from the disk cache into a process that has numba
#: running, into one that has not, and from source.
_LOAD_SECONDS = 0.005
_START_SECONDS = 0.15
_COMPILE_SECONDS = 1.5

#: Every kernel, with the options that it was declared with.
declared: dict[Callable[..., Any], dict[str, Any]] = {}
typed: set[Callable[..., Any]] = set()
_compiled: dict[Callable[..., Any], Callable[..., Any]] = {}
_interpreted_seconds: dict[Callable[..., Any], float] = {}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Declare a function that compiled code may call. It stays an ordinary Python function."""
    declared[function] = {}
    return function


def inline_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Declare a kernel that the compiler must inline, so that loops around it can vectorise."""
    declared[function] = {"forceinline": True}
    return function


def typed_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Declare an entry kernel that is compiled once, for the types that its annotations name.

    Those are ``int``, ``bool`` and the kernel types of :mod:`oddpoint.numerics.arrays`, so one
    compilation serves every layout. It allocates no arrays and returns nothing.
    """
    typed.add(function)
    return function


def select(function: Callable[P, R], seconds: float) -> Callable[P, R]:
    """The form of a kernel that will finish sooner, given the ``seconds`` to interpret the job."""
    mode = os.environ.get("ODDPOINT_KERNELS")
    if mode == "interpret" or not (mode == "compile" or _worth_compiling(function, seconds)):
        return _interpreted(function)
    if function not in _compiled:
        from oddpoint.numerics.jit.compiler import compile_kernel

        _compiled[function] = compile_kernel(function, _cache_folder(function))
    return _compiled[function]


def is_compiled(function: Callable[..., Any]) -> bool:
    """Whether :func:`select` returned this as compiled code, which threads can run at once."""
    return hasattr(function, "py_func")


def _interpreted(function: Callable[P, R]) -> Callable[P, R]:
    def quiet(*args: P.args, **kwargs: P.kwargs) -> R:
        with np.errstate(all="ignore"):
            return function(*args, **kwargs)

    return quiet


def _worth_compiling(function: Callable[..., Any], seconds: float) -> bool:
    if function in _compiled:
        return True
    spent = _interpreted_seconds[function] = _interpreted_seconds.get(function, 0.0) + seconds
    # Starting numba is paid for once, by all kernels together.
    is_started = "oddpoint.numerics.jit.compiler" in sys.modules
    if spent < _LOAD_SECONDS or not (
        is_started or sum(list(_interpreted_seconds.values())) > _START_SECONDS
    ):
        return False
    folder = _cache_folder(function)
    return spent > _COMPILE_SECONDS or folder.exists() or _tally(folder, seconds) > _COMPILE_SECONDS


def _tally(folder: Path, seconds: float) -> float:
    """The seconds that all processes have spent for want of a cached kernel, with these added.

    So a middling job that is run again and again comes to be compiled, and is quick from then on.
    """
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".tally").open("ab") as marks:
            marks.write(b"|" * round(seconds / _LOAD_SECONDS))
            return marks.tell() * _LOAD_SECONDS
    except OSError:
        return 0.0


@functools.cache
def _cache_folder(function: Callable[..., Any]) -> Path:
    """A per-user folder named after the kernel's source and all the source that it imports.

    numba itself notices a change to a kernel's own file only, not to the kernels that it calls.
    """
    from oddpoint.locations import cache_folder

    digest = hashlib.sha256(sys.version.encode())
    modules = [function.__module__, f"{__package__}.compiler"]
    for module in modules:
        path = Path(__file__).parents[3].joinpath(*module.split(".")).with_suffix(".py")
        if path.exists():
            digest.update(source := path.read_bytes())
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.ImportFrom) and node.module:
                    named = {node.module, *(f"{node.module}.{name.name}" for name in node.names)}
                    modules.extend(sorted(named - set(modules)))
    return cache_folder() / "kernels" / f"{function.__name__}-{digest.hexdigest()[:16]}"
