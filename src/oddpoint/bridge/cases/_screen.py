"""What the screening topics share: their tables, and a case that checks a whole screening."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from oddpoint.bridge.case import Case, Tier
from oddpoint.bridge.r_side import rule_call, rule_scripts
from oddpoint.rules import make_rule, rule_class
from oddpoint.rules.r_code import Code, call
from oddpoint.rules.results import Origin
from oddpoint.screening.result import Screening
from oddpoint.screening.screen import judge, screen

#: R code that makes the table ``d``, by name. Its column ``g``, if there is one, is the group.
TABLES = {
    "penguins": "d <- birds()",
    "airquality": "d <- grouped(airquality[1:4], airquality$Month)",
    "iris": "d <- grouped(iris[1:4], iris$Species)",
    "seeded": "d <- as.data.frame(seeded_example())",
    "hbk": 'd <- dataset("hbk", "robustbase")[1:3]',
    "clusters-pooled": "d <- two_clusters()[1:2]",
    "clusters-grouped": "d <- grouped(two_clusters()[1:2], two_clusters()$side)",
    "unequal-units": "d <- as.data.frame(correlated(40, 3) * rep(c(1e-8, 1, 1e8), each = 40))",
    # Infinite and missing values, rows without a group, a tiny group and a constant column.
    "awkward": "d <- grouped(correlated(64, 2) + 2, rep(c(1:3, NA), c(40, 3, 18, 3))); "
    "d[c(2, 5, 9), 1] <- c(Inf, NA, 14); d[7, ] <- c(NA, -Inf, 1); d[44:61, 2] <- 1",
    "earlier": "d <- grouped(iris[c(TRUE, FALSE), 1:4], iris$Species[c(TRUE, FALSE)]); "
    "new <- grouped(iris[c(FALSE, TRUE), 1:4], iris$Species[c(FALSE, TRUE)])",
}
GROUPED = ("penguins", "airquality", "iris")
#: The tables and input files for rules that judge each column alone.
COLUMN_TABLES = (
    *GROUPED, "unequal-units", "awkward", "earlier", "box_hinges", "box_missing", "box_log"
)  # fmt: skip
OZONE = "d <- grouped(airquality[1], airquality$Month)"
NILE = "d <- data.frame(flow = as.vector(Nile))"
#: Two shuffled series with missing and infinite readings, a gap, and missing and shared times.
LOGGERS = (
    "d <- data.frame(x = round(rt(160, 3) + 5, 1), y = rpois(160, 1), time = 1:80, "
    "g = rep(1:2, each = 80)); d$x[c(20, 100)] <- c(NA, Inf); d$time[c(50, 130)] <- c(NA, 51); "
    "d <- d[sample(setdiff(1:160, 30:32)), ]"
)


@dataclass(frozen=True)
class ScreenCase(Case):
    """A case that is evidence for the ``r_functions`` that its rule uses."""

    r_functions: frozenset[str] = frozenset()
    #: Of a direct case: makes its screening from its table.
    screening: Callable[[pd.DataFrame], Screening] | None = None


def scripts(method: str) -> list[str]:
    """The ``SCRIPTS`` of a rule's topic."""
    return [*rule_scripts(rule_class(method)), "screen_cases"]


def screen_table(d: pd.DataFrame, method: str, transform: Any = None, **options: Any) -> Screening:
    """Screen a case's table within its groups: the columns that the rule names, or else all."""
    rule = make_rule(method, options)
    others = [name for name in d if name not in ("g", *rule.further_columns(d))]
    columns, by = None if rule.columns(d, None) else others, "g" if "g" in d else None
    return judge(d, columns=columns, method=method, by=by, transform=transform, **options)


def answer(result: Screening) -> dict[str, Any]:
    """The twin of ``screened`` in ``r_reference/screen_cases.R``."""
    table = result.table
    rows = dict(table.items()) | {"cutoff": table["cutoff"].where(table["score"].notna())}
    if "severity" in table:
        rows["extreme"] = table["severity"] == "extreme"
    references = [
        None if fit.problem else fit.estimates | {"n": fit.n or 0} for fit in result.references
    ]
    return {"rows": rows, "references": references}


def screen_case(
    method: str,
    table: str,
    tier: Tier = Tier.IDENTICAL,
    transform: str | None = None,
    *,
    setup: str = "",
    frame: Sequence[str] = (),
    **options: Any,
) -> Case:
    """A whole screening against the rule's R side.

    ``table`` is a key of ``TABLES``, an input file, or the name of what the R code ``setup`` makes.
    R gets a matrix, or the columns ``frame`` as a data frame: the screened ones, then the further.
    """

    def python(d: pd.DataFrame, new: pd.DataFrame | None = None) -> dict[str, Any]:
        result = screen_table(d, method=method, transform=transform, **options)
        return answer(result if new is None else screen(new, reference=result.reference))

    setup = setup or TABLES.get(table, f'd <- Filter(is.numeric, input("{table}"))')
    rule, origin = make_rule(method, options), Origin.EARLIER if "new <-" in setup else Origin.OWN
    more: dict[str, Any] = {} if origin is Origin.OWN else {"new": Code("new")}
    if transform:
        more["transforms"] = call("rep", transform, Code("ncol(measured(d))"))
    if frame:
        more["frame"] = list(frame)
    name = "-".join([table, *filter(None, [transform]), *(f"{n}={v}" for n, v in options.items())])
    r = str(call("screened", Code("d"), rule_call(rule, origin, frame), **more))
    used = frozenset(rule.r_functions(origin))
    return ScreenCase(
        f"screen-{method}-{name}", f"screen ({method})", setup, r, python, tier, r_functions=used
    )


def series_case(method: str, **options: Any) -> Case:
    """A screening of ``LOGGERS`` in the order of their times."""
    frame = ("x", "y", "time")
    return screen_case(method, "loggers", setup=LOGGERS, frame=frame, order="time", **options)


def direct_case(
    method: str,
    name: str,
    setup: str,
    r: str,
    column: str = "flagged",
    tier: Tier = Tier.IDENTICAL,
    transform: str | None = None,
    **options: Any,
) -> Case:
    """A column of the result against the call that a lab would type, without the rule's R side."""
    rule = make_rule(method, options)

    def screening(d: pd.DataFrame) -> Screening:
        return screen_table(d, method, transform, **options)

    return ScreenCase(
        f"screen-{method}-direct-{name}",
        f"screen ({method})",
        setup,
        r,
        lambda d: screening(d).table[column],
        tier,
        oracle=rule.oracle,
        r_functions=frozenset(rule.r_functions(Origin.OWN)),
        screening=screening,
    )


def within_groups(r: str) -> str:
    """R code that gives ``r`` of the matrix ``x`` of each group's complete rows."""
    return f"within_groups(d, function(x) {r})"


def explanation_case(method: str, table: str, row: int, rows: str, fit: str) -> Case:
    """The explanation of a row by a saved reference: the ``fit`` to those ``rows``."""

    def python(d: pd.DataFrame) -> dict[str, Any]:
        why = screen(d, reference=screen_table(d, method).reference).explain(position=row - 1)
        assert why.axes is not None
        loadings = why.axes.filter(like="loading").to_numpy().T
        # With two columns the loadings are equal in size, so rounding picks their sign.
        signed = loadings if len(loadings) > 2 else None
        return {"columns": why.columns, "axes": why.axes, "loadings": signed}

    r = f"x <- measured({rows}); fit <- {fit}; explained(measured(d)[{row}, ], fit$center, fit$cov)"
    name = f"screen-{method}-explains-{table}"
    return Case(name, "explain", TABLES[table], r, python, Tier.SAME_DECISIONS)
