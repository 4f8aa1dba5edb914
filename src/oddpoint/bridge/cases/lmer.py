"""Linear mixed models and their diagnostics."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddpoint import r
from oddpoint.bridge.case import Case, Departure, Tier

SCRIPTS = ["models", "mixed"]


def _summary(m: Any) -> dict[str, Any]:
    table = m.coefficient_table.dropna()
    logs = {"log_error": np.log(table["std_error"]), "log_sigma": np.log(m.sigma)}
    found = {"names": list(table.index), "statistic": table["statistic"], "theta": m.theta}
    return found | logs | {"is_steady": m.is_steady}


def _scaled(m: Any) -> list[Any]:
    z = r.residuals(m, scaled=True)  # type: ignore[call-arg]
    return [z, z.abs() > 2.5]


def _relative(scores: Any) -> list[Any]:
    relative = scores * scores.count()
    return [relative, relative > 4]


#: Leverages and distances are multiplied by their number, which puts their cutoffs above 1.
_RELATIVE = "s <- s * sum(!is.na(s)); list(s, !is.na(s) & s > 4)"
QUESTIONS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "fit": ("mixed_summary(m)", _summary),
    "residuals": (
        "z <- in_place(residuals(m, scaled = TRUE), d); list(z, !is.na(z) & abs(z) > 2.5)",
        _scaled,
    ),
    "hatvalues": (
        f"s <- in_place(hatvalues(m), d); {_RELATIVE}",
        lambda m: _relative(r.hatvalues(m)),
    ),
    "rstudent": ("in_place(rstudent(m), d)", r.rstudent),
    "cooks": (
        f"s <- in_place(cooks.distance(m), d); {_RELATIVE}",
        lambda m: _relative(r.cooks_distance(m)),
    ),
}


@dataclass(frozen=True)
class Mixed:
    """A model of the table that the R code ``table`` makes."""

    name: str
    table: str
    formula: str
    reml: bool = True
    weights: str | None = None

    @property
    def setup(self) -> str:
        """R code that assigns the table ``d``."""
        also = f", {self.weights!r}" if self.weights else ""
        return f"d <- columns_of({self.formula}, {self.table}{also})"

    @property
    def in_r(self) -> str:
        """R code that assigns the fit ``m``. The call holds the table, for R's refits."""
        weights = f", weights = {self.weights}" if self.weights else ""
        call = f"lme4::lmer({self.formula}, .(d), REML = {str(self.reml).upper()}{weights})"
        return f"m <- suppressMessages(eval(bquote({call})))"

    def fit(self, d: Any) -> Any:
        """Our fit to the same table."""
        return r.lmer(self.formula, d, reml=self.reml, weights=self.weights)

    def case(self, asked: str, **options: Any) -> Case:
        """One of the ``QUESTIONS`` as a case."""
        code, python = QUESTIONS[asked]
        return Case(
            f"lmer-{self.name}-{asked}",
            "lmer",
            self.setup,
            f"{self.in_r}; {code}",
            lambda d: python(self.fit(d)),
            Tier.SAME_OPTIMUM,
            **options,
        )

    def deletion(
        self, groups: str | None, departure: Departure | None = None, instead: str = ""
    ) -> Case:
        """Cook's distances by refitting. ``instead`` corrects R's distances ``s``."""
        by = f", {groups!r}" if groups else ""
        code = f"{self.in_r}; s <- cooks.distance(suppressMessages(influence(m{by})))"
        return Case(
            f"lmer-{self.name}-without-{groups or 'rows'}",
            "influence",
            self.setup,
            f"{code}; {_RELATIVE}",
            lambda d: _relative(r.cooks_distance(r.influence(self.fit(d), groups))),
            Tier.SAME_OPTIMUM,
            departure=departure,
            instead=f"{code}; {instead}; {_RELATIVE}" if departure else None,
        )


_SLEEP = Mixed("sleep", "lme4::sleepstudy", "Reaction ~ Days + (Days | Subject)")
_DYE = Mixed("dyestuff", "lme4::Dyestuff", "Yield ~ 1 + (1 | Batch)")
_PENICILLIN = Mixed("penicillin", "lme4::Penicillin", "diameter ~ (1 | sample) + (1 | plate)")
_OATS = Mixed("oats", "MASS::oats", "Y ~ N + V + (1 | B / V)")
_PLANTS = "transform(CO2, Plant = factor(Plant, ordered = FALSE))"

MODELS = [
    _SLEEP,
    _DYE,
    _PENICILLIN,
    _OATS,
    Mixed("uncorrelated", "lme4::sleepstudy", "Reaction ~ Days + (Days || Subject)", reml=False),
    Mixed("singular", "lme4::Dyestuff2", "Yield ~ 1 + (1 | Batch)"),
    Mixed("pastes", "lme4::Pastes", "strength ~ 1 + (1 | batch / cask)"),
    Mixed("cake", "lme4::cake", "angle ~ recipe + temp + (1 | recipe:replicate)"),
    Mixed("plants", _PLANTS, "uptake ~ log(conc) + Type * Treatment + (1 | Plant)"),
    Mixed("oranges", "Orange", "circumference ~ age + (1 | Tree)"),
    Mixed("peas", "npk", "yield ~ N * P + K + (1 | block)"),
    Mixed("petrol", "MASS::petrol", "Y ~ EP + (1 | No)", reml=False),
    Mixed("ozone", "airquality", "log(Ozone) ~ Temp + Wind + (1 | Month)"),
    Mixed("spruces", "MASS::Sitka", "size ~ treat + scale(Time) + (scale(Time) | tree)"),
    Mixed("random-1", "random_trials(1, 10, 8)", "y ~ x + (x | id) + (1 | item)"),
    Mixed("random-2", "random_trials(2, 8, 8)", "y ~ x + I(2 * x) + (x || id)", weights="w"),
    Mixed("random-3", "random_trials(3, 45, 5)", "y ~ offset(x) + (1 | item) + (x || id)"),
]

_OTHERS = list(QUESTIONS)[2:]
_ALONE = "transform(lme4::Dyestuff, x = as.numeric(seq_along(Batch) == 3))"

CASES = [
    *(
        model.case(asked)
        for place, model in enumerate(MODELS)
        for asked in ("fit", "residuals", _OTHERS[place % len(_OTHERS)])
    ),
    _SLEEP.deletion(None),
    _SLEEP.deletion("Subject"),
    _DYE.deletion(None),
    _PENICILLIN.deletion("plate"),
    Mixed("few-blocks", "MASS::oats", "Y ~ N * V + (1 | B)").deletion(
        "B",
        Departure(
            "lme4's `influence` with no more groups m than coefficients p",
            "Gives Cook's distances that are 0 or negative, through a factor (m − p)/m",
            "Leaves that factor out",
        ),
        "s <- s * 6 / (6 - 12)",
    ),
    Mixed("alone", _ALONE, "Yield ~ x + (1 | Batch)").deletion(
        None,
        Departure(
            "lme4's `influence` when a coefficient rests on the rows left out",
            "Misaligns the coefficients, and gives a meaningless distance",
            "Gives NaN",
        ),
        "s[3] <- NA",
    ),
    Mixed("gaps", "within(lme4::Dyestuff, Yield[4] <- NA)", _DYE.formula).deletion(
        None,
        Departure(
            "lme4's `influence` with incomplete rows",
            "Counts them, and gives them a distance of about 0",
            "Gives them NaN, and counts the complete rows",
        ),
        "s[4] <- NA; s <- s * (28 / 29) / (29 / 30)",
    ),
    Mixed("zero-weight", "cbind(lme4::Dyestuff, w = 0:29)", _DYE.formula, weights="w").case(
        "residuals",
        departure=Departure(
            "`lmer` with a weight of 0", "Returns its starting values as the fit", "Refuses"
        ),
    ),
    Mixed("no-term", "cars", "dist ~ speed").case("fit", error="No random effects"),
    Mixed("one-level", "cbind(cars, g = 1)", "dist ~ (1 | g)").case("fit", error="sampled level"),
    Mixed("all-levels", "women", "weight ~ (1 | height)").case("fit", error="number of levels"),
]
