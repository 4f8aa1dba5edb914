"""Read a model's response and family, and check that they suit each other."""

from __future__ import annotations

import re

import numpy as np

from oddpoint.errors import OddpointError
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.numerics.models.families import FAMILIES, Family, family_named
from oddpoint.tables.design import Design, ModelRows
from oddpoint.tables.expressions import write
from oddpoint.tables.factors import Factor, a_word_of
from oddpoint.tables.vectors import Numbers
from oddpoint.wording import as_given, quoted

_FAMILY = re.compile(r"""(\w+)(?:\((?:link=)?(["']?)(\w*)\2\))?""")


def parse_family(text: object) -> Family:
    """A family as R writes it: ``poisson``, or ``Gamma(link = "log")``."""
    found = _FAMILY.fullmatch("".join(text.lower().split())) if isinstance(text, str) else None
    family = next((f for f in FAMILIES.values() if found and f.name.lower() == found[1]), None)
    if not (found and family):
        raise OddpointError(f"`family` is {text!r}; use one of {quoted(FAMILIES)}.")
    link = found[3] or family.link.name
    if link not in family.links:
        raise OddpointError(
            f"The {family.name} family has no {link} link here; use one of {quoted(family.links)}."
        )
    return family_named(family.name, link)


def numeric_response(design: Design, rows: ModelRows) -> Floats:
    """The response as one column of numbers."""
    if not isinstance(rows.response, Numbers):
        word = a_word_of(rows.response) if rows.response else ""
        raise OddpointError(f"{_subject(design)} is not numbers{word}; correct or convert it.")
    if rows.response.names[1:]:
        raise OddpointError(
            f"{_subject(design)} has several columns; model one at a time, or for successes and "
            "failures give the binomial family two."
        )
    return rows.response.values.flatten()


def family_response(
    design: Design, rows: ModelRows, family: Family, positions: Ints
) -> tuple[Floats, Floats | None]:
    """The response, and the trials if it is a proportion made from successes and failures.

    ``positions`` are those of the rows in their table, for a message.
    """
    response, is_binomial = rows.response, family.name.endswith("binomial")
    if is_binomial and isinstance(response, Factor):
        if response.is_text and len(response.levels) != 2:
            raise OddpointError(
                f"{_subject(design)} holds {quoted(response.levels)}, not two outcomes; correct "
                "it, or compare it with the one that is a success."
            )
        return (response.codes > 0).astype(np.float64), None
    if is_binomial and isinstance(response, Numbers) and len(response.names) == 2:
        _check(design, positions, response.values.min(axis=1), 0, np.inf, "counts of 0 or more")
        trials = response.values[:, 0] + response.values[:, 1]
        return response.values[:, 0] / np.where(trials > 0, trials, 1), trials
    y = numeric_response(design, rows)
    if is_binomial:
        _check(design, positions, y, 0, 1, "values from 0 to 1, or cbind(successes, failures)")
    elif family.name.endswith("poisson"):
        _check(design, positions, y, 0, np.inf, "counts of 0 or more")
    elif family.name == "Gamma" or family.link.name == "log":
        _check(design, positions, y, np.nextafter(0, 1), np.inf, "values above 0")
    return y, None


def _check(
    design: Design, positions: Ints, y: Floats, lowest: float, highest: float, needs: str
) -> None:
    if (outside := np.flatnonzero((y < lowest) | (y > highest))).size:
        raise OddpointError(
            f"{_subject(design)} holds {as_given(y[outside[0]])} at position "
            f"{positions[outside[0]]}, but its family needs {needs}; correct it, "
            "or choose another family."
        )


def _subject(design: Design) -> str:
    response = design.formula.response
    return "The response" if response is None else f"The response {write(response)}"
