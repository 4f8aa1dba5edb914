"""A model fitted in both languages, and the questions to ask of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from oddpoint import r
from oddpoint.bridge.case import Case, Tier


@dataclass(frozen=True)
class Question:
    """R code about the fit ``m`` to the table ``d``, and the same question to ours."""

    function: str
    r: str
    python: Callable[[Any, Any], Any]
    tier: Tier = Tier.IDENTICAL


def _summary(m: Any, d: Any) -> dict[str, Any]:
    summary = m.summary()
    table = summary.coefficients
    counts = {"rank": m.rank, "df_residual": m.df_residual, "iter": getattr(m, "iter", None)}
    return {"names": list(table.index), **dict(table.items()), **vars(summary), **counts}


def _by_row(function: str, kind: str | None = None) -> Question:
    option, options = (f", type = {kind!r}", {"type": kind}) if kind else ("", {})
    code = f"in_place({function.replace('_', '.')}(m{option}), d)"
    return Question(function, code, lambda m, d: getattr(r, function)(m, **options))


def _measures(m: Any, d: Any) -> list[Any]:
    measures = r.influence_measures(m)
    return [measures.infmat, measures.is_inf.to_numpy(float, na_value=float("nan"))]


_FIT = "the fit itself"
_MEASURES = ("rstudent", "cooks_distance", "hatvalues", "rstandard", "dffits", "covratio")
QUESTIONS = {
    "fit": Question(_FIT, "fit_summary(m)", _summary),
    "p-values": Question(
        _FIT,
        "coefficient_table(m)[, 4]",
        lambda m, d: m.summary().coefficients["p_value"],
        Tier.SAME_DECISIONS,
    ),
    **{name: _by_row(name) for name in (*_MEASURES, "dfbeta", "dfbetas", "residuals")},
    "pearson": _by_row("residuals", "pearson"),
    "fitted": Question(_FIT, "in_place(fitted(m), d)", lambda m, d: m.fitted_values),
    "other-rstandard": Question(
        "rstandard",
        "in_place(rstandard(m, type = if (inherits(m, 'glm')) 'pearson' else 'predictive'), d)",
        lambda m, d: r.rstandard(m, type="pearson" if isinstance(m, r.Glm) else "predictive"),
    ),
    "measures": Question(
        "influence_measures",
        "unname(lapply(influence.measures(m)[c('infmat', 'is.inf')], in_place, d))",
        _measures,
    ),
    "predict": Question(
        "predict",
        "p <- predict(m, d, se.fit = TRUE, type = 'response'); p$se.fit[is.na(p$fit)] <- NA;"
        "p[c('fit', 'se.fit', 'residual.scale')]",
        lambda m, d: r.predict(m, d, se_fit=True, type="response"),
    ),
    "outlier-test": Question(
        "outlier_test",
        "t <- unclass(car::outlierTest(m)); c(t, list(rows = as.integer(names(t$p)) - 1L))",
        lambda m, d: r.outlier_test(m),
        Tier.SAME_DECISIONS,
    ),
}


@dataclass(frozen=True)
class Model:
    """``table`` is R code. Without a ``family`` the model is an ``lm``."""

    name: str
    table: str
    formula: str
    family: str | None = None
    weights: str | None = None

    @property
    def setup(self) -> str:
        """R code that assigns the table ``d``."""
        also = f", {self.weights!r}" if self.weights else ""
        return f"d <- columns_of({self.formula}, {self.table}{also})"

    @property
    def in_r(self) -> str:
        """R code that assigns the fit ``m``."""
        start = f"glm({self.formula}, {self.family}" if self.family else f"lm({self.formula}"
        return f"m <- {start}, d, weights = {self.weights or 'NULL'})"

    def fit(self, d: Any) -> Any:
        """Our fit to the same table."""
        if self.family:
            return r.glm(self.formula, self.family, d, weights=self.weights)
        return r.lm(self.formula, d, weights=self.weights)

    def case(self, asked: str, **options: Any) -> Case:
        """One of the ``QUESTIONS`` as a case."""
        question, kind = QUESTIONS[asked], "glm" if self.family else "lm"
        return Case(
            f"{kind}-{self.name}-{asked}",
            kind if question.function == _FIT else question.function,
            self.setup,
            f"{self.in_r}; {question.r}",
            lambda d: question.python(self.fit(d), d),
            question.tier,
            **options,
        )


def cases_in_turn(models: Sequence[Model]) -> Iterator[Case]:
    """Each model's fit and p-values, and two more questions, which keeps the recording small."""
    others = list(QUESTIONS)[2:]
    for place, model in enumerate(models):
        taken = (others[(2 * place + step) % len(others)] for step in (0, 1))
        yield from map(model.case, ("fit", "p-values", *taken))
