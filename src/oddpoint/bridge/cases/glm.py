"""Generalised linear models and their diagnostics."""

from __future__ import annotations

from oddpoint.bridge.cases._models import Model, cases_in_turn

SCRIPTS = ["models"]

#: Clotting times of plasma, from McCullagh and Nelder (1989).
_CLOTTING = (
    "data.frame(u = c(5, 10, 15, 20, 30, 40, 60, 80, 100),"
    " time = c(118, 58, 42, 35, 27, 25, 21, 19, 18))"
)

MODELS = [
    Model("mtcars", "mtcars", "am ~ wt + hp", "binomial"),
    Model("warpbreaks", "warpbreaks", "breaks ~ wool + tension", "poisson"),
    Model("clotting", _CLOTTING, "time ~ log(u)", "Gamma"),
    Model("menarche", "MASS::menarche", "cbind(Menarche, Total - Menarche) ~ Age", "binomial"),
    Model("trees", "trees", "Volume ~ log(Girth) + log(Height)", "Gamma(link = 'log')"),
    Model("women", "women", "weight ~ height", "gaussian"),
    Model("proportions", "MASS::menarche", "I(Menarche / Total) ~ Age", "binomial", "Total"),
    Model("claims", "MASS::Insurance", "Claims ~ ordered(Age) + offset(log(Holders))", "poisson"),
    Model("sleep", "sleep", "group ~ extra", "binomial"),
    Model("sprays", "InsectSprays", "count ~ spray", "quasipoisson"),
    Model("cars", "cars", "dist ~ speed", "gaussian(link = 'log')"),
    Model("random-1", "random_table(1, 25)", "k ~ x + g + I(2 * x)", "poisson", "w"),
    Model("random-2", "random_table(2, 25)", "cbind(k, trials - k) ~ x + z", "quasibinomial", "w"),
    Model("random-3", "random_table(3, 25)", "y ~ x * g", "Gamma(link = 'identity')", "w"),
]

CASES = [
    *cases_in_turn(MODELS),
    Model("separated", "women", "I(weight > 135) ~ height", "binomial").case("fit"),
    Model("not-a-share", "cars", "dist ~ speed", "binomial").case("fit", error="0 <= y <= 1"),
    Model("negative-count", "sleep", "extra ~ group", "poisson").case("fit", error="negative"),
    Model("zero", "InsectSprays", "count ~ spray", "Gamma").case("fit", error="non-positive"),
]
