"""What the MCD topics share: their data, and a case that checks every stage of a fit."""

from __future__ import annotations

from typing import Any

from oddpoint import r
from oddpoint.bridge.case import Case, Tier

#: R code that makes ``x``, by name.
REAL_DATA = {
    "hbk": 'x <- robust_data("hbk")[, 1:3]',
    "stars": 'x <- robust_data("starsCYG")',
    "stackloss": "x <- data.matrix(stackloss)",
    "milk": 'x <- robust_data("milk")',
    "bushfire": 'x <- robust_data("bushfire")',
    "adelie": 'x <- penguin_species("Adelie")',
    "chinstrap": 'x <- penguin_species("Chinstrap")',
    "gentoo": 'x <- penguin_species("Gentoo")',
    "clean": 'x <- input("mcd_clean")',
}


def stages(x: Any, seed: int = 1, **options: Any) -> dict[str, Any]:
    """The twin of ``mcd_stages`` in ``r_reference/mcd.R``."""
    rng = r.Rng(seed)
    fit = r.cov_mcd(x, rng=rng, **options)
    plane = fit.singularity and vars(fit.singularity) | {"coeff": fit.singularity.coeff.round(6)}
    return vars(fit) | {"singularity": plane, "next_uniform": rng.runif(1)}


def r_options(options: dict[str, Any]) -> str:
    """Python's keyword arguments as further arguments of an R call."""
    return "".join(
        f", {name.replace('_', '.')} = {str(value).upper() if type(value) is bool else repr(value)}"
        for name, value in options.items()
    )


def stages_case(name: str, setup: str, seed: int = 1, *, old: bool = False, **options: Any) -> Case:
    """One fit, by robustbase 0.95 if ``old``."""
    version = "0.95" if old else "0.99"
    return Case(
        f"cov_mcd-{name}",
        "cov_mcd",
        setup,
        f"mcd_stages(x, {seed}{r_options(options)})",
        lambda x: stages(x, seed, robustbase=version, **options),
        Tier.SAME_DECISIONS,
        oracle="robustbase095" if old else "reference",
    )
