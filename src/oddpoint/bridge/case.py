"""What a parity case is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any


class Tier(Enum):
    """What a case promises."""

    IDENTICAL = "identical"
    SAME_DECISIONS = "same decisions"
    SAME_OPTIMUM = "same optimum"
    DEPARTURE = "departure"


@dataclass(frozen=True)
class Departure:
    """A place where R is silently wrong: one row of the table of departures.

    A case that carries one passes only while R still misbehaves and oddpoint does not.
    """

    situation: str
    r_does: str
    oddpoint_does: str


@dataclass(frozen=True)
class Case:
    """One question put to both R and oddpoint.

    Attributes
    ----------
    id : str
        Unique in the registry.
    function : str
        The row of the validation table that the case counts towards.
    setup : str
        R code that assigns the inputs. R makes them and the recording stores their bits, so both
        sides see the same numbers on any platform. The random seed starts at 1.
    r : str
        The R call, evaluated among those inputs.
    python : callable
        The oddpoint call. Its parameters name the inputs that it wants. Vectors arrive as arrays
        (nullable pandas arrays for text, and for integers or logicals with NA), matrices as 2-D
        arrays and data frames as DataFrames. It returns what R does: a list is a dict, a
        dataclass or a sequence.
    error : str, optional
        A pattern that R's error must match; oddpoint must then raise an ``OddpointError``.
    departure : Departure, optional
        oddpoint must differ from ``r``: it raises, or it gives the answer of ``instead``.
    instead : str, optional
        For a departure, an R call that gives the right answer. ``tier`` says how closely.
    oracle : str
        The environment in ``r_reference/environments.toml`` that answers.
    """

    id: str
    function: str
    setup: str
    r: str
    python: Callable[..., Any]
    tier: Tier = Tier.IDENTICAL
    error: str | None = None
    departure: Departure | None = None
    instead: str | None = None
    oracle: str = "reference"
