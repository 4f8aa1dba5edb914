"""R repeats a screening by each kind of model."""

import numpy as np
import pandas as pd
import pytest

import oddpoint as op
from oddpoint.bridge import registry
from oddpoint.bridge.cases import glm, lm
from oddpoint.bridge.values import decode

# The Gamma model of that name does not converge, and so is refused.
MODELS = [*lm.MODELS, *(model for model in glm.MODELS if model.name != "random-3")]
METHODS = ["rstudent", "cooks", "dfbetas", "residual", "leverage", "dffits"]


@pytest.fixture
def awkward():
    rng, n = np.random.default_rng(2), 120
    frame = pd.DataFrame({"y": rng.exponential(size=n), "x": rng.normal(size=n)})
    frame["größe (m)"], frame["w"] = rng.uniform(size=(2, n))
    frame["a"] = rng.choice(["b", "A", 'c"); stop("#', "É"], n)
    frame["o"] = pd.Categorical(rng.choice(["lo", "mid", "hi"], n), ["lo", "mid", "hi"], True)
    frame["g"], frame["k"] = np.repeat(list("pqrst"), [40, 40, 30, 7, 3]), rng.poisson(3, n)
    frame["t"] = pd.date_range("2024-01-01", periods=n, freq="s")
    frame["alive"], frame["id"] = rng.choice(["yes", "no"], n), np.arange(n) % 8
    frame["line"] = 2 * frame.k + (frame.index == 2)
    frame.loc[[3, 8], "x"], frame.loc[[5, 50], "w"] = [np.nan, np.inf], [0, np.nan]
    frame.loc[45, "y"], frame.loc[90, "a"] = 1e12, "alone"
    return frame


def assert_r_repeats(result, live_r, folder):
    checked = result.verify(r=live_r)
    assert checked.ok, repr(checked)
    assert checked.table["r_flagged"].equals(result.table["flagged"])
    script = result.r_script(folder / "check.R")
    said = live_r("capture.output(source(path, local = new.env()))", path=[str(script)])
    assert "R's flags are the same" in said[-1]


@pytest.mark.parametrize("place", range(len(MODELS)))
def test_real_and_random_tables(live_r, place):
    model = MODELS[place]
    d = decode(live_r.ask(model.setup, scripts=registry.scripts_of("lm"))["value"])
    options = {"model": model.formula, "family": model.family, "weights": model.weights}
    method = METHODS[place % len(METHODS)]
    options |= {"method": method, "threshold": 1.5 if method == "residual" else None}
    checked = op.screen(d, keep_codes=True, **options).verify(r=live_r)
    assert checked.verdict in ("identical", "same decisions", "last-bit noise"), repr(checked)


@pytest.mark.parametrize(
    ("options", "methods"),
    [
        ({"model": "y ~ x + a", "by": "g", "weights": "w"}, METHODS),
        ({"model": "line ~ k", "by": "g"}, METHODS[:3]),
        ({"model": "log(w) ~ poly(x, 2) + scale(`größe (m)`) * o + I(a == 'É')"}, METHODS[:1]),
        ({"model": "w ~ t + I(t > '2024-01-01 00:01') + sin(k)"}, METHODS[:1]),
        ({"model": "w ~ 1"}, METHODS[:1]),
        ({"model": "k ~ x + a", "family": "poisson", "by": "g", "weights": "w"}, METHODS[:3]),
        ({"model": "alive ~ x", "family": "binomial", "by": "g"}, METHODS[1:2]),
        ({"model": "cbind(k, k * id) ~ x", "family": "quasibinomial"}, METHODS[:1]),
        ({"model": "k ~ x + (1 | g)", "weights": "w"}, ["leverage"]),
        ({"model": "k ~ x + offset(w) + (1 | alive)", "by": "g"}, ["rstudent", "residual"]),
        ({"model": "k ~ x + I(id > mean(id)) + (1 | g)", "delete": "id"}, ["cooks", "dfbetas"]),
        ({"model": "k ~ x + o + a + (1 | id)", "delete": "id"}, ["cooks"]),
        (
            {"model": "Surv(w, k > 1) ~ x + o + I(id > mean(id)) + strata(alive)"},
            ["residual", "dfbetas"],
        ),
    ],
    ids=lambda given: ascii(given["model"]) if "model" in given else "",
)
def test_an_awkward_table(options, methods, awkward, live_r, tmp_path):
    for method in methods:
        assert_r_repeats(op.screen(awkward, method=method, **options), live_r, tmp_path)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "w ~ poly(x, 2) + scale(`größe (m)`) + o + relevel(a, 'b') + I(k - mean(k))"},
        {"model": "w ~ x + a + I(2 * x) + as.numeric(o) + I(k / sd(k)) + offset(id)", "by": "g"},
        {"model": "k ~ x", "by": "g", "weights": "w"},
    ],
)
def test_new_rows(options, awkward, live_r, tmp_path):
    op.screen(awkward[::2], **options).reference.save(tmp_path / "lm.json")
    new = awkward[1::2].assign(a=lambda d: d.a.mask(d.index == 11, "unheard of"))
    assert_r_repeats(op.screen(new, reference=tmp_path / "lm.json"), live_r, tmp_path)


def test_verify_promises_nothing_of_a_fit_that_is_not_steady(awkward, live_r):
    checked = op.screen(awkward, model="k ~ x + (I(x + 2000) | id)").verify(r=live_r)
    assert checked.verdict == "not promised"
    assert "not steady" in checked.notes[0]
