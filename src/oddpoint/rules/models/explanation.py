"""A row's observed and predicted value, and the coefficient that it moves most."""

from __future__ import annotations

import math

import numpy as np

from oddpoint.rules.explanation import Row, RowExplanation, beside
from oddpoint.rules.models.groups import Models, models_of
from oddpoint.rules.models.model import Model, Request
from oddpoint.tables.expressions import Call, Name, Node, write
from oddpoint.tables.transforms import TRANSFORMS
from oddpoint.tables.vectors import as_factor, as_vector
from oddpoint.wording import as_given, number


def explain(request: Request, row: Row) -> RowExplanation:
    """Why a row got its score."""
    models = models_of(row.assessment)
    why = _against_prediction(request, row, models)
    parts = [why.text]
    if request.method == "leverage":
        parts.insert(0, f"it makes up {100 * row.score:.3g}% of its own prediction")
    if request.delete:
        unit = f"{request.delete} {_label(models, request.delete, row)!r}"
        parts = [*_moved(*models.at(row.position), unit), f"here {why.text}"]
    elif row.is_own:
        parts += _moved(*models.at(row.position), "it")
    return RowExplanation("; ".join(parts), why.columns)


def _against_prediction(request: Request, row: Row, models: Models) -> RowExplanation:
    observed, predicted = (models.by_row(name)[row.position] for name in ("observed", "predicted"))
    response: Node | None = request.formula.response
    match response:
        case Call("Surv"):
            outcome = "an event" if observed else "no event"
            expected = f"the model expects {number(predicted, 3)} events by then"
            return RowExplanation(f"{row.stated(0)} with {outcome}, where {expected}")
        case Call("cbind", (successes, *_)):
            stated = f"the proportion of {write(successes)} is {number(observed)}"
            return RowExplanation(f"{stated} where the model predicts {number(predicted)}")
        case Name(name) if request.family and models.frame[name].dtype.kind != "f":
            if request.family.name.endswith("binomial"):
                chance = number(predicted if observed else 1 - predicted, 3)
                stated = f"{name} is {_label(models, name, row)!r}"
                return RowExplanation(f"{stated}, which the model gives a probability of {chance}")
        case Call(function, (Name(),), ()) if function in TRANSFORMS:
            predicted = TRANSFORMS[function].back(np.array([predicted]))[0]
        case Call():
            stated = f"{write(response)} is {as_given(observed)}"
            return RowExplanation(f"{stated} where the model predicts {_near(predicted, observed)}")
    text = f"{row.stated(0)} where the model predicts {_near(predicted, row.values[0])}"
    return RowExplanation(text, {"expected": np.array([predicted])})


def _near(predicted: float, value: float) -> str:
    is_rounding = math.isclose(predicted, value, rel_tol=1e-13)
    return as_given(value) if is_rounding else beside(predicted, value)


def _label(models: Models, column: str, row: Row) -> str:
    factor = as_factor(as_vector(models.frame[column].iloc[[row.position]]))
    return factor.levels[int(factor.codes[0])]


def _moved(model: Model, place: int, subject: str) -> list[str]:
    """The coefficient that changes by the most standard errors, if the model has any."""
    changes, coefficients = model.changes()[place], model.coefficients
    if not (changes.any() and np.isfinite(changes).all()):
        return ["a coefficient rests on it alone"] * bool(np.isnan(changes).any())
    j = int(np.argmax(abs(changes / model.standard_errors)))
    column = np.flatnonzero(~np.isnan(coefficients.to_numpy()))[j]
    name, now = coefficients.index[column], float(coefficients.iloc[column])
    what = "the intercept" if name == "(Intercept)" else f"the coefficient of {name}"
    # Enough digits to show the change.
    digits = 3 + sum(abs(changes[j]) < share * abs(now) for share in (3e-2, 3e-3, 3e-4, 3e-5))
    before = f"{'about ' * model.is_one_step}{number(now - changes[j], digits)}"
    return [f"{subject} moves {what} most, from {before} without it to {number(now, digits)}"]
