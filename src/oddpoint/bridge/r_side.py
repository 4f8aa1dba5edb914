"""A screening as R code: the one translation behind the parity cases, ``verify`` and the script."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from oddpoint.bridge.r_code import Code, call, definitions, literal
from oddpoint.numerics.arrays import Floats
from oddpoint.rules import METHODS
from oddpoint.rules.base import Origin, Rule
from oddpoint.rules.mahalanobis import Mahalanobis

if TYPE_CHECKING:
    from oddpoint.screening.result import Screening

#: The files of ``r_reference`` that hold the R side.
SCRIPTS = ["screen", "lof", "adjbox", *(f"rules/{method}" for method in METHODS)]

_PLANE = ("normal", "slack")
#: R works these out again from a saved reference's points.
_RECOMPUTED = ("k_distance", "density", "factor")


@dataclass(frozen=True)
class RSide:
    """R code that screens the matrix ``x`` within ``group``, leaving its answer in ``found``.

    ``references`` assigns what the code takes from oddpoint, and ``given`` says it in words.
    """

    code: str
    references: str
    given: tuple[str, ...]
    package: str | None


def rule_call(rule: Rule, origin: Origin = Origin.OWN, **more: Any) -> Code:
    """The R rule with the same options, or with those of ``more`` in their place."""
    options = asdict(rule)
    if isinstance(rule, Mahalanobis):
        options["cutoff"] = rule.law_name(origin)
    if rule.name == "lof" and origin is not Origin.OWN:
        options["new_rows"] = Code("lof_new_rows")
    known = definitions(["screen", f"rules/{rule.name}"])
    for name, value in options.items():
        if f"{name}_{value}" in known:
            options[name] = Code(f"{name}_{value}")
    return call(f"{rule.name}_rule", **options | more)


def transform_call(transforms: Iterable[str | None]) -> Code:
    """``x`` with each column under its transform, if it has one."""
    return call("transformed", Code("x"), [name or Code("NA") for name in transforms])


def r_inputs(result: Screening) -> dict[str, Floats]:
    """The values before any transform, and each row's group counted from 1, or NaN."""
    rows = np.arange(len(result.sample))
    group = result.sample.group_of(rows)
    return {"x": result.values(rows), "group": np.where(group < 0, np.nan, group + 1)}


def r_side(result: Screening, **overrides: Any) -> RSide:
    """The R code of a screening. ``overrides`` replace arguments of the R rule."""
    own, exact = result.origin is Origin.OWN, _exact_fits(result)
    more, given = _further_arguments(result), []
    if "cutoff" in more:
        given.append("the calibrated cutoffs, which oddpoint simulated")
    rule = rule_call(result.rule, result.origin, **more | overrides)
    lines = [f"rule <- {rule}"]
    if exact.any():
        lines.append("rule <- with_exact_fits(rule)")
    if transforms := result.reference.transforms:
        lines.append(f"x <- {transform_call(map(transforms.get, result.columns))}")

    references, arguments = "", ""
    if not own or exact.any():
        chosen = exact if own else result.fit.usable
        each = [_reference(result, g, exact[g]) if chosen[g] else None for g in range(len(exact))]
        references = "references <- list(\n  " + ",\n  ".join(map(literal, each)) + "\n)"
        arguments = f", given = references, own = {literal(own)}"
        given.append(
            {
                Origin.OWN: "the plane of an exact fit, used only if covMcd misreports it",
                Origin.EARLIER: "the saved reference, which was estimated from other rows",
                Origin.KNOWN: "the known centre and covariance",
            }[result.origin]
        )
    lines.append(f"found <- screen_rows(x, group, rule{arguments})")
    packages = [name.split("::")[0] for name in result.rule.r_functions if "::" in name]
    needs_package = packages and (own or result.method == "lof")
    return RSide("\n".join(lines), references, tuple(given), packages[0] if needs_package else None)


def _further_arguments(result: Screening) -> dict[str, Any]:
    more: dict[str, Any] = {}
    if result.options.get("cutoff") == "calibrated":
        usable = result.fit.usable
        sizes, first = np.unique(result.fit.n[usable], return_index=True)
        more["cutoff"] = call("cutoff_given", sizes, result.assessment.cutoff[usable][first])
    if result.method == "mcd" and result.sample.p == 1:
        more["estimator"] = Code("mcd_of_one_column")
    if result.origin is Origin.OWN and np.any(result.fit.estimates.get("reweighted") == 0):
        more["estimator"] = call("or_raw", more.get("estimator", Code("mcd_in_any_units")))
    if "level" in result.options and np.max(result.sample.precision) > np.finfo(float).eps:
        more["precision"] = result.sample.precision
    return more


def _exact_fits(result: Screening) -> Any:
    normal = result.fit.estimates.get("normal", np.full((len(result.groups), 1), np.nan))
    return ~np.isnan(normal[:, 0])


def _reference(result: Screening, group: int, is_exact: bool) -> dict[str, Any]:
    unused = (*_RECOMPUTED, "reweighted", *(("cov",) if is_exact else _PLANE))
    estimates = {n: v[group] for n, v in result.fit.estimates.items() if n not in unused}
    return ({"n": result.fit.n[group]} if result.rule.is_joint else {}) | estimates
