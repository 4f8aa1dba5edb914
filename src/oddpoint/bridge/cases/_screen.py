"""What the screening topics share: their tables, and a case that checks a whole screening."""

from __future__ import annotations

from typing import Any

import pandas as pd

from oddpoint.bridge.case import Case, Tier
from oddpoint.bridge.r_code import Code, call
from oddpoint.bridge.r_side import SCRIPTS as R_SIDE
from oddpoint.bridge.r_side import rule_call
from oddpoint.rules import make_rule
from oddpoint.rules.base import Origin
from oddpoint.screening.result import Screening
from oddpoint.screening.screen import screen

SCRIPTS = [*R_SIDE, "screen_cases"]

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


def screen_table(d: pd.DataFrame, **options: Any) -> Screening:
    """Screen every column of a case's table, within its groups."""
    columns = [name for name in d if name != "g"]
    return screen(d, columns, by="g" if "g" in d else None, **options)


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
    method: str, table: str, tier: Tier, transform: str | None = None, **options: Any
) -> Case:
    """``table`` is a key of ``TABLES``, or else the name of an input file."""

    def python(d: pd.DataFrame, new: pd.DataFrame | None = None) -> dict[str, Any]:
        result = screen_table(d, method=method, transform=transform, **options)
        return answer(result if new is None else screen(new, reference=result.reference))

    is_new = table == "earlier"
    rule = rule_call(make_rule(method, options), Origin.EARLIER if is_new else Origin.OWN)
    more: dict[str, Any] = {"new": Code("new")} if is_new else {}
    if transform:
        more["transforms"] = call("rep", transform, Code("ncol(measured(d))"))
    name = "-".join([table, *filter(None, [transform]), *(f"{n}={v}" for n, v in options.items())])
    return Case(
        f"screen-{method}-{name}",
        f"screen ({method})",
        TABLES.get(table, f'd <- Filter(is.numeric, input("{table}"))'),
        str(call("screened", Code("d"), rule, **more)),
        python,
        tier,
    )
