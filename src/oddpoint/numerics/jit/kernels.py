"""Write a loop once as plain Python; interpret it for small jobs and compile it for large ones.

Loading numba takes longer than interpreting a typical lab table, so :func:`select` interprets
until the time spent that way would have paid for the compiler. Both forms give the same bits:
nothing is compiled with fast-math, so no operation is reordered or fused.
Set ``ODDPOINT_KERNELS`` to ``interpret`` or ``compile`` to force one form.
"""

from __future__ import annotations

import inspect
import os
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from oddpoint.errors import OddpointWarning
from oddpoint.numerics.jit import cache, declarations
from oddpoint.numerics.jit.declarations import inline_kernel as inline_kernel
from oddpoint.numerics.jit.declarations import kernel as kernel
from oddpoint.numerics.jit.declarations import kernel_or as kernel_or
from oddpoint.numerics.jit.declarations import typed_kernel as typed_kernel

P = ParamSpec("P")
R = TypeVar("R")

#: Rough seconds to get a compiled kernel: from the disk cache into a process that has numba
#: running, into one that has not, and from source.
_LOAD_SECONDS = 0.02
_START_SECONDS = 0.45
_COMPILE_SECONDS = 3.0
#: The command sets this. Other programs may have their own use for numba, which is left as it is.
owns_process = False

_compiled: dict[Callable[..., Any], _Compiled] = {}
_failed: set[Callable[..., Any]] = set()
_interpreted_seconds: dict[Callable[..., Any], float] = {}

_compiling = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A worker forked while another thread compiles would otherwise wait for numba for ever.
    os.register_at_fork(
        before=_compiling.acquire,
        after_in_parent=_compiling.release,
        after_in_child=_compiling.release,
    )


def select(function: Callable[P, R], seconds: float) -> Callable[P, R]:
    """The form of a kernel that will finish sooner, given the ``seconds`` to interpret the job."""
    mode = os.environ.get("ODDPOINT_KERNELS")
    if mode == "interpret":
        return _interpreted(function)
    if function not in _compiled:
        is_off = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")
        if is_off or not (mode == "compile" or _worth_compiling(function, seconds)):
            return _interpreted(function)
        _compiled[function] = _Compiled(function)
    return _interpreted(function) if function in _failed else _compiled[function]


def is_compiled(function: Callable[..., Any]) -> bool:
    """Whether :func:`select` returned this to run as machine code, which threads can do at once."""
    return isinstance(function, _Compiled)


def _interpreted(function: Callable[P, R]) -> Callable[P, R]:
    def quiet(*args: P.args, **kwargs: P.kwargs) -> R:
        with np.errstate(all="ignore"):
            return function(*args, **kwargs)

    return quiet


class _Compiled:
    """A kernel's machine code, fetched for each kind of arguments when that first comes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._forms: dict[object, Callable[..., Any]] = {}
        self._only_form = _machine_code(function, ()) if function in declarations.typed else None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if kwargs or self._function.__defaults__:
            bound = inspect.signature(self._function).bind(*args, **kwargs)
            bound.apply_defaults()
            args = bound.args
        if self._only_form:
            return self._only_form(*args)
        if (kind := _kind(args)) not in self._forms:
            self._forms[kind] = _machine_code(self._function, args)
        return self._forms[kind](*args)


def _kind(value: Any) -> object:
    """Tells apart all that numba's types do, in a tenth of the time."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(_kind, value)) if isinstance(value, tuple) else type(value)


def _machine_code(function: Callable[..., Any], args: tuple[Any, ...]) -> Callable[..., Any]:
    """The compiled form, or the plain one if compiling fails and was not demanded."""
    with _compiling:
        # SciPy is optional to numba and no kernel needs it, yet it is a third of numba's start.
        if hides_scipy := owns_process and "scipy" not in sys.modules:
            sys.modules["scipy"] = None  # type: ignore[assignment]
        try:
            from oddpoint.numerics.jit.compiler import compile_kernel

            return compile_kernel(function, args)
        except Exception as error:
            if os.environ.get("ODDPOINT_KERNELS") == "compile":
                raise
            if not _failed:
                cause = f"{type(error).__name__}: {error}".splitlines()[0]
                warnings.warn(
                    f"numba could not compile ({cause}). The results are the same, but large "
                    "tables take longer. Try `pip install --upgrade numba`.",
                    OddpointWarning,
                    stacklevel=2,
                )
            _failed.add(function)
            return _interpreted(function)
        finally:
            if hides_scipy:
                del sys.modules["scipy"]


def _worth_compiling(function: Callable[..., Any], seconds: float) -> bool:
    spent = _interpreted_seconds[function] = _interpreted_seconds.get(function, 0.0) + seconds
    # Only the time beyond that of loading the kernel could have been saved.
    if (lost := spent - (_LOAD_SECONDS if _compiled else _START_SECONDS)) <= 0:
        return False
    return (
        spent > _COMPILE_SECONDS
        or cache.holds(function)
        or cache.tally(function, min(seconds, lost)) > _COMPILE_SECONDS
    )
