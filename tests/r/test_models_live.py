"""Every question about real and seeded random models, put to live R."""

import random
import warnings

import pytest

from oddpoint.bridge import registry
from oddpoint.bridge.cases import glm, lm
from oddpoint.bridge.cases._models import QUESTIONS, Model
from oddpoint.bridge.compare import compare
from oddpoint.bridge.values import decode
from oddpoint.errors import OddpointError, OddpointWarning

TERMS = ["x", "z", "g", "x:g", "I(x + z)", "I(x^2)", "poly(z, 2)", "log(z)", "offset(x / 9)"]
RESPONSES = {
    None: "y",
    "gaussian": "y",
    "gaussian(link = 'inverse')": "y",
    "binomial": "cbind(k, trials - k)",
    "binomial(link = 'log')": "cbind(k, trials - k)",
    "quasibinomial": "I(k > 2)",
    "poisson": "k",
    "poisson(link = 'identity')": "k",
    "poisson(link = 'sqrt')": "k",
    "Gamma": "y",
    "Gamma(link = 'log')": "y",
}


def random_model(seed):
    rng = random.Random(seed)
    family = rng.choice([None] * 5 + list(RESPONSES))
    terms = " + ".join(rng.sample(TERMS, rng.randint(2, 5))) + rng.choice(["", "", " - 1"])
    table = f"random_table({seed}, {rng.randint(40, 70)})"
    weights = rng.choice([None, "w"])
    return Model(f"seed-{seed}", table, f"{RESPONSES[family]} ~ {terms}", family, weights)


def assert_as_in_r(live_r, model):
    asked = ", ".join(f"`{name}` = {{{question.r}}}" for name, question in QUESTIONS.items())
    scripts = registry.scripts_of("lm")
    d = decode(live_r.ask(model.setup, scripts=scripts)["value"])
    said = live_r.ask(f"{model.setup}; {model.in_r}; list({asked})", scripts=scripts)
    if "error" in said:
        with pytest.raises(OddpointError, match="no valid fit"):
            model.fit(d)
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", OddpointWarning)
        fitted = model.fit(d)
    for name, theirs in decode(said["value"]).items():
        comparison = compare(QUESTIONS[name].python(fitted, d), theirs)
        assert comparison.meets(QUESTIONS[name].tier), f"{model}, {name}: {comparison}"


@pytest.mark.parametrize("model", [*lm.MODELS, *glm.MODELS], ids=lambda model: model.name)
def test_registered_models(live_r, model):
    assert_as_in_r(live_r, model)


@pytest.mark.parametrize("seed", range(60))
def test_random_models(live_r, seed):
    assert_as_in_r(live_r, random_model(seed))
