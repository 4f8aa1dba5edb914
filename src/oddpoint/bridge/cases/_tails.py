"""Cases that ask a distribution for both of its tails."""

from __future__ import annotations

from typing import Any

from oddpoint import r
from oddpoint.bridge.case import Case, Tier


def both_tails(
    function: str, name: str, setup: str, tier: Tier = Tier.IDENTICAL, *, log_p: bool = False
) -> Case:
    """``setup`` assigns ``args``, an unnamed list of the function's positional arguments."""

    def python(args: list[Any]) -> list[Any]:
        ours = getattr(r, function)
        return [ours(*args, lower_tail=lower, log_p=log_p) for lower in (True, False)]

    return Case(
        f"{function}-{name}{'-log' * log_p}",
        function,
        setup,
        f"do.call(both_tails, c({function}, args, log.p = {str(log_p).upper()}))",
        python,
        tier,
    )


def crossed(*values: str) -> str:
    """A setup that gives every combination of these R vectors."""
    return f"args <- unname(as.list(expand.grid({', '.join(values)})))"
