"""What the topics of the model rules share: a model of each kind, as a lab would fit it in R."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from oddpoint.bridge.case import Case, Tier
from oddpoint.bridge.cases._screen import ScreenCase, direct_case, scripts
from oddpoint.rules import make_rule
from oddpoint.rules.results import Origin
from oddpoint.screening.screen import screen


def model_scripts(method: str) -> list[str]:
    """The ``SCRIPTS`` of a model rule's topic."""
    return [*scripts(method), "models"]


@dataclass(frozen=True)
class Typed:
    """``fit`` is the R call, with ``{}`` for the formula. ``table`` is R code too."""

    name: str
    table: str
    formula: str
    fit: str = "lm({}, d)"
    tier: Tier = Tier.IDENTICAL
    options: dict[str, str] = field(default_factory=dict)

    def case(
        self, method: str, column: str, r: str, tier: Tier | None = None, **options: Any
    ) -> Case:
        """A column of the result against ``r``, whose values are named after the rows of ``m``."""
        code = f"m <- {self.fit.format(self.formula)}; unname(in_place({r}, d))"
        if "g =" in self.table:
            code = f"unsplit(lapply(split(d, d$g), function(d) {{{code}}}), d$g)"
        name = "-".join([self.name, column, *map(str, options.values())])
        given = {"model": self.formula, **self.options, **options}
        return direct_case(
            method, name, f"d <- {self.table}", code, column, tier or self.tier, **given
        )

    def cases(self, method: str, score: str, cutoff: str, /, **options: Any) -> list[Case]:
        """The scores ``s``, and the flags at the cutoff."""
        return [
            self.case(method, "score", f"abs({score})", **options),
            self.case(method, "flagged", f"{{s <- abs({score}); s > {cutoff}}}", **options),
        ]


def _own(formula: str, table: str, also: str = "NULL") -> tuple[str, str]:
    return f"columns_of({formula}, {table}, {also})", formula


SEEDED = Typed("seeded", *_own("y ~ x", "seeded_example()"))
HILLS = Typed("hills", *_own("time ~ dist + climb", "MASS::hills"))
MONTHS = Typed("months", "data.frame(airquality[c(1, 4)], g = airquality$Month)", "Ozone ~ Temp")
WEIGHTED = Typed(
    "weighted",
    *_own("y ~ x * factor(k > 2)", "random_table(5, 30)", "'w'"),
    fit="lm({}, d, weights = w)",
    options={"weights": "w"},
)
BREAKS = Typed(
    "poisson",
    *_own("breaks ~ wool * tension", "warpbreaks"),
    fit="glm({}, poisson, d)",
    options={"family": "poisson"},
)
CARS = Typed(
    "binomial",
    *_own("am ~ wt + hp", "mtcars"),
    fit="glm({}, binomial, d)",
    options={"family": "binomial"},
)
SLEEP = Typed(
    "mixed",
    *_own("Reaction ~ Days + (Days | Subject)", "lme4::sleepstudy"),
    fit="do.call(lme4::lmer, list({}, d))",
    tier=Tier.SAME_OPTIMUM,
)
OVARIAN = Typed(
    "cox",
    "data.frame(survival::ovarian[c('futime', 'fustat', 'age', 'rx')], row.names = NULL)",
    "Surv(futime, fustat) ~ age + rx",
    fit="survival::coxph(survival::{}, d)",
    tier=Tier.SAME_DECISIONS,
)
REGRESSIONS = (HILLS, MONTHS, WEIGHTED, BREAKS, CARS)
#: R code that gives each row of the sleep study the value ``s`` of its subject.
BY_SUBJECT = "setNames(({})[match(d$Subject, unique(d$Subject))], rownames(d))"


def new_rows_case(method: str, tier: Tier = Tier.IDENTICAL) -> Case:
    """The prediction errors of new rows, one of which has a level that the fit did not see."""
    formula = "log(mpg) ~ poly(wt, 2) + factor(cyl)"
    setup = "d <- mtcars[1:22, c(1, 2, 6)]; new <- mtcars[23:32, c(1, 2, 6)]; new$cyl[2] <- 5"
    r = (
        f"m <- lm({formula}, d); new$cyl[2] <- NA; s <- sigma(m);"
        "p <- predict(m, new, se.fit = TRUE, scale = s);"
        "unname(abs(log(new$mpg) - p$fit) / sqrt(p$se.fit^2 + s^2))"
    )

    def python(d: Any, new: Any) -> Any:
        return screen(new, reference=screen(d, model=formula, method=method).reference).table.score

    used = frozenset(make_rule(method, {"model": formula}).r_functions(Origin.EARLIER))
    name = f"screen-{method}-new-rows"
    return ScreenCase(name, f"screen ({method})", setup, r, python, tier, r_functions=used)
