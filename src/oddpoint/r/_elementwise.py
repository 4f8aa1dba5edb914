"""Run the kernel of a distribution function over arguments of any shape."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import is_compiled, select
from oddpoint.numerics.jit.threads import split_range
from oddpoint.r._inputs import as_floats, is_pandas, labelled

#: A thread is worth starting for work that would take this long to interpret.
_THREAD_SECONDS = 0.1
#: Whole-array steps: the fewest values that repay them, the most at once, and the time for each.
_LEAST_BLOCK, _BLOCK, _STEP_SECONDS = 200, 16384, 1.5e-6


def broadcastable(given: dict[str, Any]) -> tuple[list[Floats], tuple[int, ...]]:
    """The arguments as floats, and the shape that they broadcast to."""
    arrays = [as_floats(value, name) for name, value in given.items()]
    try:
        return arrays, np.broadcast(*arrays).shape
    except ValueError:
        shapes = ", ".join(f"`{n}` {a.shape}" for n, a in zip(given, arrays, strict=True))
        raise OddpointError(
            f"The shapes do not fit together: {shapes}. Give one value, or one for each."
        ) from None


def evaluate(
    fill: Callable[..., None],
    seconds: float,
    lower_tail: bool,
    log_p: bool,
    steps: Callable[..., Floats] | None = None,
    **given: Any,
) -> Any:
    """Run a kernel that takes ``seconds`` a value to interpret over the broadcast arguments.

    Until compiling pays, ``steps`` gives the kernel's plain probabilities for an array, or NaN for
    those that it leaves to the kernel. It gets each parameter as a number, if that has one value.
    """
    for name, flag in (("lower_tail", lower_tail), ("log_p", log_p)):
        if not np.isscalar(flag) or flag not in (True, False):
            raise OddpointError(f"`{name}` is {flag!r}; use True or False.")
    arrays, shape = broadcastable(given)
    labels = _labels(given, shape)
    result = np.empty(shape)
    out = result.reshape(-1)
    values = _flat(arrays[0], shape)
    parameters = [_flat(a, a.shape if a.size == 1 else shape) for a in arrays[1:]]
    if log_p or out.size < _LEAST_BLOCK:
        steps = None
    run = select(fill, (_STEP_SECONDS if steps else seconds) * out.size)
    if steps and not is_compiled(run):
        run = partial(_in_steps, steps, fill, seconds)

    def fill_part(start: int, stop: int) -> bool:
        part = slice(start, stop)
        inputs = [values[part], *(a if a.size == 1 else a[part] for a in parameters)]
        run(*inputs, bool(lower_tail), bool(log_p), out[part])
        unexplained = np.isnan(out[part])
        if not unexplained.any():
            return False
        for array in inputs:
            unexplained &= ~np.isnan(array)
        return bool(unexplained.any())

    smallest = int(_THREAD_SECONDS / seconds) if is_compiled(run) else out.size
    if out.size and any(split_range(fill_part, out.size, smallest)):
        warnings.warn(
            f"NaNs produced: some values of {' or '.join(f'`{name}`' for name in given)} "
            "are out of range.",
            OddpointWarning,
            stacklevel=3,
        )
    return labelled(result, *labels) if shape else result.item()


def _in_steps(
    steps: Callable[..., Floats], fill: Callable[..., None], seconds: float, *arguments: Any
) -> None:
    values, *parameters, lower, log_p, out = arguments
    with np.errstate(all="ignore"):
        for start in range(0, out.size, _BLOCK):
            part = slice(start, start + _BLOCK)
            out[part] = steps(
                values[part], *(a[0] if a.size == 1 else a[part] for a in parameters), lower
            )
    left = np.flatnonzero(np.isnan(out) & ~np.isnan(values))
    others, run = np.empty(left.shape), select(fill, seconds * left.size)
    parameters = [a if a.size == 1 else _flat(a[left], left.shape) for a in parameters]
    run(_flat(values[left], left.shape), *parameters, lower, log_p, others)
    out[left] = others


def _labels(given: dict[str, Any], shape: tuple[int, ...]) -> list[Any]:
    """The axes of the pandas arguments. Values pair up by position, so these must agree."""
    found = [(name, x.axes) for name, x in given.items() if is_pandas(x) and x.shape == shape]
    for name, axes in found[1:]:
        if not all(axis.equals(first) for axis, first in zip(axes, found[0][1], strict=True)):
            raise OddpointError(
                f"`{found[0][0]}` and `{name}` have different labels; align them first."
            )
    return found[0][1] if found else []


def _flat(array: Floats, shape: tuple[int, ...]) -> Floats:
    """Always contiguous and read-only, so that each kernel is compiled for one signature."""
    flat = (array if array.shape == shape else np.broadcast_to(array, shape)).ravel()
    flat.flags.writeable = False
    return flat
