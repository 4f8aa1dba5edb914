"""Every question about seeded random mixed and Cox models, put to live R."""

import warnings

import pytest

from oddpoint.bridge import registry
from oddpoint.bridge.cases import coxph, lmer
from oddpoint.bridge.compare import compare
from oddpoint.bridge.values import decode
from oddpoint.errors import OddpointWarning

RANDOM = ["(1 | id) + (1 | item)", "(x | id)", "(x || id) + (1 | item)", "(1 | item) + (x | id)"]
TERMS = ["x + z", "x * g + strata(site)", "log(z) + offset(x / 3) + strata(g, site)"]


def assert_as_in_r(live_r, topic, cases):
    scripts, setup = registry.scripts_of(topic), cases[0].setup
    d = decode(live_r.ask(setup, scripts=scripts)["value"])
    for case in cases:
        theirs = decode(live_r.ask(f"{setup}; {case.r}", scripts=scripts)["value"])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", OddpointWarning)
            comparison = compare(case.python(d), theirs)
        assert comparison.meets(case.tier), f"{case.id}: {comparison}"


@pytest.mark.parametrize("seed", range(10, 18))
def test_random_mixed_models(live_r, seed):
    table, weights = f"random_trials({seed}, {3 * seed}, 9)", None if seed % 3 else "w"
    model = lmer.Mixed("random", table, f"y ~ x + {RANDOM[seed % 4]}", seed % 5 > 0, weights)
    assert_as_in_r(live_r, "lmer", [model.case(asked) for asked in lmer.QUESTIONS])


@pytest.mark.parametrize("seed", range(10, 16))
def test_random_cox_models(live_r, seed):
    formula = f"Surv(time, status) ~ {TERMS[seed % 3]}"
    model = coxph.Cox("random", f"random_times({seed}, {8 * seed})", formula)
    assert_as_in_r(live_r, "coxph", [model.case(asked) for asked in coxph.QUESTIONS])
