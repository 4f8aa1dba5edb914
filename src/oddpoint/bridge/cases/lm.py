"""Linear models and their diagnostics."""

from __future__ import annotations

from oddpoint import r
from oddpoint.bridge.case import Case, Departure, Tier
from oddpoint.bridge.cases._models import Model, cases_in_turn

SCRIPTS = ["models"]

_HILLS = Model("hills", "MASS::hills", "time ~ dist + climb")
MODELS = [
    Model("cars", "cars", "dist ~ poly(speed, 2)"),
    Model("airquality", "airquality[1:61, ]", "log(Ozone) ~ Solar.R + Wind + factor(Month)"),
    Model("warpbreaks", "warpbreaks", "breaks ~ wool * tension"),
    Model("mtcars", "mtcars", "mpg ~ wt * factor(am) + I(hp / 100)"),
    Model("swiss", "swiss", "Fertility ~ Agriculture + Education + I(Catholic > 50)"),
    Model("savings", "LifeCycleSavings", "sr ~ pop15 + ddpi"),
    Model("trees", "trees", "log(Volume) ~ log(Girth) + offset(log(Height))"),
    Model("longley", "longley", "Employed ~ ."),
    Model("women", "women", "weight ~ poly(height, 3, raw = TRUE)"),
    Model("tooth-growth", "ToothGrowth", "len ~ supp * ordered(dose)"),
    Model("plant-growth", "PlantGrowth", "weight ~ group - 1"),
    Model("npk-aliased", "npk", "yield ~ block + N * P * K"),
    Model("sprays", "InsectSprays", "sqrt(count) ~ relevel(spray, ref = 'C')"),
    Model("stackloss", "stackloss", "stack.loss ~ ."),
    Model("attitude", "attitude", "rating ~ (complaints + learning + raises)^2"),
    Model("anscombe", "anscombe", "y3 ~ x3"),
    Model("pressure", "pressure", "log10(pressure) ~ I(1 / (temperature + 273))"),
    Model("puromycin", "Puromycin", "rate ~ state / log(conc)"),
    Model("formaldehyde", "Formaldehyde", "optden ~ 0 + carb"),
    Model("orange", "Orange", "circumference ~ ordered(Tree) + scale(age)"),
    Model("sleep", "sleep", "extra ~ group + ID"),
    _HILLS,
    Model("animals", "MASS::Animals", "log(brain) ~ log(body)"),
    Model("phones", "MASS::phones", "calls ~ year"),
    Model("whiteside", "MASS::whiteside", "Gas ~ Insul / Temp - 1"),
    Model("duncan", "carData::Duncan", "prestige ~ income + education + type"),
    Model("stars", "robustbase::starsCYG", "log.light ~ log.Te"),
    Model("arrests-weighted", "USArrests", "Murder ~ Assault", weights="UrbanPop"),
    Model("random-1", "random_table(1, 20)", "y ~ x * g + z", weights="w"),
    Model("random-2", "random_table(2, 20)", "y ~ x + z + I(x - z) + offset(k)", weights="w"),
    Model("random-3", "random_table(3, 20)", "y ~ g:x + poly(z, 2) - 1"),
]

_SEEDED = Model("seeded", "seeded_example()", "y ~ x")
_LINE = "data.frame(x = 1:10, y = 2 * (1:10) + 1{})"
_ALONE = Model("leverage-1", "anscombe", "y4 ~ x4")
_TIMES = Model("timestamps", "data.frame(x = 1e8 + 1:10, y = 1:10 + rnorm(10))", "y ~ x")
_GAPS = Model("gaps", "random_table(4, 12)", "y ~ x", weights="w")
_MANY = "data.frame(y = c(50 + 1:12, rep(-1:1, 100)))"
_RSTUDENT_BY_REFIT = (
    "t <- rstudent(m); s <- sigma(lm(y ~ x, d[-3, ]));"
    "replace(t, 3, resid(m)[3] / (s * sqrt(1 - hatvalues(m)[3])))"
)


def _departure(model: Model, asked: str, instead: str, departure: Departure) -> Case:
    return model.case(asked, departure=departure, instead=f"{model.in_r}; {instead}")


_GROSS = Departure(
    "`rstudent` of a row that holds nearly all the residual sum of squares",
    "Gives NaN, rounding noise or the whole fit's scale, so `outlierTest` can miss the row",
    "Takes the scale from a fit without the row; infinite if that fit is exact",
)
_UNDEFINED = Departure(
    "Regression diagnostics of an exact fit, or with one residual degree of freedom",
    "Studentises rounding noise, and can report an outlier",
    "Gives NaN",
)

CASES = [
    *cases_in_turn(MODELS),
    *map(_SEEDED.case, ("fit", "rstudent", "cooks_distance", "outlier-test")),
    *map(_ALONE.case, ("hatvalues", "rstudent", "cooks_distance")),
    Case(
        "lm-check-outliers",
        "cooks_distance",
        _HILLS.setup,
        f"{_HILLS.in_r}; as.vector(performance::check_outliers(m))",
        lambda d: r.cooks_distance(_HILLS.fit(d)) > r.qf(0.5, 3, len(d) - 3),
    ),
    Model("huge", "transform(women, height = height * 1e160)", "weight ~ height").case("hatvalues"),
    Model("tiny", "transform(women, height = height / 1e160)", "weight ~ height").case("hatvalues"),
    Model("log-of-0", "data.frame(x = 0:3, y = 1:4)", "y ~ log(x)").case("fit", error="Inf"),
    Model("one-level", "sleep[1:10, ]", "extra ~ group").case("fit", error="2 or more levels"),
    Model("negative-weight", "sleep", "extra ~ group", weights="extra").case("fit", error="negat"),
    _departure(Model("exact", _LINE.format(""), "y ~ x"), "rstudent", "rep(NaN, 10)", _UNDEFINED),
    _departure(
        Model("one-df", "cars[c(1, 3, 6), ]", "dist ~ speed"), "dffits", "rep(NaN, 3)", _UNDEFINED
    ),
    _departure(
        Model("exact-but-one", _LINE.format(" + 5 * (1:10 == 3)"), "y ~ x"),
        "rstudent",
        "replace(rstudent(m), 3, Inf)",
        _GROSS,
    ),
    _departure(
        Model("gross-outlier", _LINE.format(" + rnorm(10) + 1e12 * (1:10 == 3)"), "y ~ x"),
        "rstudent",
        _RSTUDENT_BY_REFIT,
        _GROSS,
    ),
    _departure(
        _ALONE,
        "dfbetas",
        "b <- dfbetas(m); b[8, ] <- NaN; b",
        Departure(
            "`dfbeta` and `dfbetas` of a row with leverage 1",
            "Gives 0, though a coefficient rests on that row alone",
            "Gives NaN, as for the other measures",
        ),
    ),
    _departure(
        _TIMES,
        "fit",
        "fit_summary(lm(y ~ x, d, tol = 1e-8))",
        Departure(
            "`lm` with a column that lies far from 0, such as a timestamp",
            "Takes it for the intercept, and drops it without a warning",
            "Keeps it, as `lm` does with a smaller `tol`",
        ),
    ),
    Case(
        "lm-gaps-in-place",
        "hatvalues",
        _GAPS.setup,
        "hatvalues(lm(y ~ x, d, weights = w, na.action = na.exclude))",
        lambda d: r.hatvalues(_GAPS.fit(d)),
        departure=Departure(
            "Regression diagnostics with `na.exclude`, or with a weight of 0",
            "Gives an incomplete row a leverage of 0, and omits or misplaces rows of weight 0",
            "Keeps every row in place, with NaN for both kinds",
        ),
        instead=f"{_GAPS.in_r}; in_place(hatvalues(m), d)",
    ),
    Case(
        "lm-twelve-outliers",
        "outlier_test",
        f"d <- {_MANY}",
        "car::outlierTest(lm(y ~ 1, d))$p",
        lambda d: r.outlier_test(r.lm("y ~ 1", d)).p,
        Tier.SAME_DECISIONS,
        departure=Departure(
            "`car::outlierTest` with more than ten outliers",
            "Returns ten, without saying so",
            "Returns them all, unless `n_max` is given",
        ),
        instead="car::outlierTest(lm(y ~ 1, d), n.max = Inf)$p",
    ),
]
