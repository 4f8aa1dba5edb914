"""Rules that are registered from outside the package. Between them they use all the contract."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from oddpoint.present.plots.canvas import Canvas
from oddpoint.present.plots.marks import span, verdicts
from oddpoint.rules import register
from oddpoint.rules.base import SCORES, Rule, View
from oddpoint.rules.by_column import ColumnRule
from oddpoint.rules.explanation import RowExplanation
from oddpoint.rules.options import REQUIRED, Number, Text, for_column, option
from oddpoint.rules.problems import Problem, too_few
from oddpoint.rules.results import Verdicts
from oddpoint.tables.design import Design, learn_design
from oddpoint.tables.formula import parse_formula

R_SIDE = (str(Path(__file__).with_suffix("")),)


def against_fitted(result, *, labels=None, ax=None, fig=None):
    canvas = Canvas(result, ax, fig, labels)
    (panel,) = canvas.panels(1)
    x, y = result.table["expected"].to_numpy(), result.assessment.score
    span(panel.xaxis, x)
    span(panel.yaxis, y)
    verdicts(canvas, panel, np.arange(len(x)), x, y)
    panel.set_xlabel("fitted")
    return canvas.finish()


@register("toy_model")
@dataclass(frozen=True)
class ToyModel(Rule):
    """A response has factor predictors."""

    score_name = "absolute residual"
    default_with = "model"
    scores_new_rows = True
    r_scripts = R_SIDE

    model: str = option(REQUIRED, "The model, such as y ~ x.", Text.ANY)
    family: str = option("gaussian", "The law of the errors.", "gaussian")
    weights: str | None = option(None, "The column of weights.", Text.COLUMN)
    cutoff: float | str = option("3/w", "The largest residual.", Number(0), "3/w", decides=True)

    def columns(self, frame, named):
        return parse_formula(self.model, frame.columns).columns[:1]

    def further_columns(self, frame):
        predictors = parse_formula(self.model, frame.columns).columns[1:]
        return [*predictors, *super().further_columns(frame)]

    def shapes(self, p):
        return {"coefficients": (-1,)}

    def fit_group(self, part, progress):
        if len(part) < 5:
            return too_few(len(part), 1, 5)
        frame = part.further.assign(**{part.names[0]: part.columns[0]})
        design, rows = learn_design(parse_formula(self.model, frame.columns), frame)
        root = np.sqrt(self._weights(part))
        found = np.linalg.lstsq(rows.x * root[:, None], part.columns[0] * root, rcond=None)[0]
        return {"coefficients": found, "design": design.to_json()}

    def judge_group(self, part, estimates, origin):
        rows = Design.from_json(estimates["design"]).apply(part.further, response=False)
        expected = np.full(len(part), np.nan)
        expected[rows.used] = rows.x @ estimates["coefficients"]
        return Verdicts(
            np.abs(part.columns[0] - expected),
            3 / self._weights(part) if self.cutoff == "3/w" else self.cutoff,
            unassessed={Problem(f"{f.kind} of {f.name}", "fit again"): f.rows for f in rows.faults},
            details={"expected": expected},
        )

    def _weights(self, part):
        return part.further[self.weights].to_numpy(float) if self.weights else np.ones(len(part))

    @property
    def estimator(self):
        return f"the linear model {self.model}"

    def criterion(self, p, origin):
        return f"its residual exceeded {self.cutoff}"

    def citations(self, origin):
        return ("toy_legendre",)

    def explain(self, row, estimates):
        expected = np.array([row.detail("expected")])
        text = f"{row.stated(0)} {row.against(0, expected, 'the model predicts')}"
        return RowExplanation(text, {"expected": expected})

    def views(self, p):
        return [View(against_fitted, "Residuals", "Against the fitted values."), SCORES]

    def r_functions(self, origin):
        return ("lm",)


@register("toy_series")
@dataclass(frozen=True)
class ToySeries(ColumnRule):
    """A series should not jump."""

    score_name = "size of the step"
    complete_rows = False
    r_scripts = R_SIDE

    order: str = option(REQUIRED, "The column of times.", Text.COLUMN)
    threshold: float = option(2.0, "The largest step.", Number(0), by_column=True)

    def judge_group(self, part, estimates, origin):
        times = part.further[self.order].reset_index(drop=True)
        rows = times.dropna().sort_values(kind="stable").index.to_numpy()
        before, first = np.full(len(part), np.nan), np.arange(len(part)) == rows[0]
        before[rows[1:]] = part.columns[0][rows[:-1]]
        step, limit = part.columns[0] - before, for_column(self.threshold, part.names[0])
        largest = np.argsort(-np.nan_to_num(np.abs(step)))[:2]
        return Verdicts(
            np.abs(step),
            limit,
            unassessed={
                Problem("it is the first reading"): first,
                Problem("the reading before it is missing"): np.isnan(before),
            },
            details={"high": step > 0, "lower": before - limit, "upper": before + limit},
            tables={"steps": pd.DataFrame({"row": largest, "step": step[largest]})},
        )

    def criterion(self, p, origin):
        return "a value jumped"

    def r_functions(self, origin):
        return ("diff",)


@register("toy_wide")
@dataclass(frozen=True)
class ToyWide(Rule):
    """There are far more columns than rows. This is the least that a rule has to say."""

    score_name = "mean of the row"
    most_columns = 100_000
    simulated_cells = 3000

    alpha: float = option(0.5, "The highest mean, which is not the MCD's alpha.", Number())

    def judge_group(self, part, estimates, origin):
        return Verdicts(part.x.mean(axis=1), self.alpha)

    def criterion(self, p, origin):
        return "its mean was too high"

    def r_functions(self, origin):
        return ("rowMeans",)
