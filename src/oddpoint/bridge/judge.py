"""Run a case in Python and judge it against R's answer."""

from __future__ import annotations

import inspect
import re
import warnings
from dataclasses import dataclass, field
from typing import Any

from oddpoint.bridge.answers import Answers
from oddpoint.bridge.case import Case
from oddpoint.bridge.compare import Comparison, compare
from oddpoint.bridge.values import decode
from oddpoint.errors import OddpointError, OddpointWarning


@dataclass(frozen=True)
class Outcome:
    """A judged case. ``failure`` is empty if it passed."""

    case: Case
    failure: str = ""
    comparison: Comparison = field(default_factory=Comparison)


def judge(case: Case, answers: Answers) -> Outcome:
    """Whether oddpoint keeps the case's promise, given what R said."""
    said = answers.results[case.id]
    r_error = said["r"].get("error")
    if case.error and not re.search(case.error, r_error or ""):
        return Outcome(case, f"R should stop with {case.error!r}, but: {r_error or 'it answered'}")
    if r_error and not case.error:
        return Outcome(case, f"R stopped: {r_error}")
    must_raise = not case.instead and bool(case.error or case.departure)
    try:
        ours = _call(case, decode(answers.inputs[case.setup]) or {})
    except OddpointError as error:
        return Outcome(case, "" if must_raise else f"oddpoint refused: {error}")
    except Exception as error:
        return Outcome(case, f"oddpoint crashed: {error!r}")
    if must_raise:
        return Outcome(case, "oddpoint answered where it should refuse")

    expected = said["instead" if case.instead else "r"]
    if "error" in expected:
        return Outcome(case, f"R stopped: {expected['error']}")
    comparison = compare(ours, decode(expected["value"]))
    if not comparison.meets(case.tier):
        return Outcome(case, str(comparison), comparison)
    if (
        case.departure
        and not r_error
        and compare(ours, decode(said["r"]["value"])).meets(case.tier)
    ):
        return Outcome(case, "R gives the same answer, so this is no departure", comparison)
    return Outcome(case, "", comparison)


def _call(case: Case, inputs: dict[str, Any]) -> Any:
    wanted = inspect.signature(case.python).parameters
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", OddpointWarning)
        return case.python(**{name: inputs[name] for name in wanted if name in inputs})
