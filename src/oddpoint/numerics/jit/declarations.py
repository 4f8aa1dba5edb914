"""Mark the functions that may be compiled. Each stays an ordinary Python function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

#: For each kernel, the function that is compiled in its place: as a rule, itself.
bodies: dict[Callable[..., Any], Callable[..., Any]] = {}
inlined: set[Callable[..., Any]] = set()
typed: set[Callable[..., Any]] = set()


def kernel(function: F) -> F:
    """Declare a function that compiled code may call."""
    bodies[function] = function
    return function


def inline_kernel(function: F) -> F:
    """Declare a kernel that the compiler must inline, so that loops around it can vectorise."""
    inlined.add(function)
    return kernel(function)


def kernel_or(array_form: F) -> Callable[[Callable[..., Any]], F]:
    """Declare a loop for other kernels to call; interpreted, ``array_form`` gives the same bits."""

    def declare(loop: Callable[..., Any]) -> F:
        bodies[array_form] = loop
        return array_form

    return declare


def for_arrays(of_array: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Declare a kernel for a number; interpreted, it hands an array on to ``of_array``."""
    return lambda of_number: kernel_or(
        lambda x, *others: (of_array if type(x) is np.ndarray else of_number)(x, *others)
    )(of_number)


def typed_kernel(function: F) -> F:
    """Declare an entry kernel that is compiled once, for the types that its annotations name.

    Those are ``int``, ``bool`` and the kernel types of :mod:`oddpoint.numerics.arrays`, so one
    compilation serves every layout. It returns nothing.
    """
    typed.add(function)
    return function
