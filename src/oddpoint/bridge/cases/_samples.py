"""What the topics of sample QC share: wide tables, and a case that compares every row."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from oddpoint.bridge.case import Case, Tier
from oddpoint.bridge.cases._screen import screen_case

_GENES = "x <- matrix(rnorm(24 * 60), 24) + rep(runif(60, 4, 12), each = 24); "
_GENES += "x[c(5, 20), ] <- x[c(5, 20), ] + rnorm(120, sd = 2); "
WIDE = {
    "arrests": "d <- USArrests",
    "genes": f"{_GENES}d <- as.data.frame(x)",
    # Constant and empty genes, scattered gaps, a failed sample, a tiny group and a row in none.
    "untidy": f"{_GENES}x[, 3] <- 0; x[, 7] <- NA; x[sample(length(x), 20)] <- NA; "
    "x[2, 9] <- -Inf; x[8, 1:40] <- NA; d <- grouped(x, rep(c(1, 2, 3, NA), c(11, 10, 2, 1)))",
    "ratings": "d <- as.data.frame(matrix(sample(3, 30 * 4, replace = TRUE), 30))",
}


def rows_case(method: str, table: str, tier: Tier = Tier.IDENTICAL, **options: Any) -> Case:
    """A whole screening's verdicts. The estimates have cases under ``prcomp`` and ``hclust``."""
    case = screen_case(method, table, tier, setup=WIDE.get(table, ""), **options)
    return replace(case, r=f'{case.r}["rows"]')
