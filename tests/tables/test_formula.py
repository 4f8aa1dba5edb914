"""Formulas and conditions mean what they mean in R, and are never run."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from oddpoint.errors import OddpointError
from oddpoint.tables.design import Design, learn_design
from oddpoint.tables.evaluation import parse_condition, rows_where
from oddpoint.tables.expressions import write
from oddpoint.tables.formula import parse_formula
from oddpoint.tables.vectors import as_vector

VARIABLES = [
    *("x", "z", "a", "text", "flag", "dose", "`body mass`", "log(pos.x)", "I(x^2)", "I(2*x/z)"),
    *("poly(z, 2)", "poly(x, degree=3, raw=TRUE)", "factor(k)", "scale(x)", "I(x > 0)", "exp(-z)"),
    *("relevel(a, ref='q')", "ordered(k)", "I(z - mean(z))", "log(pos.x, 3)", "I(pos.x^-1.5)"),
    *("as.numeric(a)", "ifelse(z < 0, 'lo', 'Hi')", "I(k %% 2)", "factor(k, levels=c(3, 1, 2))"),
    *("factor(k * 1e5)", "I(z / sd(z))", "pmax(x, 0.001)", "is.na(x)", "scale(z, scale=FALSE)"),
]


def table(seed=1, n=60):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "y": rng.normal(size=n),
            "x": rng.normal(size=n),
            "z": rng.normal(size=n),
            "pos.x": rng.gamma(2, size=n),
            "body mass": rng.integers(5, 50, n),
            "k": rng.integers(1, 4, n),
            "a": pd.Categorical(rng.choice(list("pqr"), n), list("rupq")),
            "text": rng.choice(["b", "B", "_c", "É"], n),
            "flag": pd.array(rng.random(n) < 0.5, "boolean"),
            "dose": pd.Categorical(rng.choice(list("lmh"), n), list("lmh"), ordered=True),
        }
    )
    for name in ("y", "a", "text", "flag"):
        frame.loc[rng.integers(n), name] = None
    return frame


def in_r(code):
    return f"d$dose <- as.ordered(d$dose); new$dose <- as.ordered(new$dose); {code}"


def random_terms(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(VARIABLES)
    left, right = random_terms(rng, depth - 1), random_terms(rng, depth - 1)
    forms = ["{} + {}", "{} * {}", "{}:{}", "({})/({})", "({} + {})^2", "({}) %in% ({})"]
    return rng.choice([*forms, "({}):({})"]).format(left, right)


def assert_r_matrix(live_r, text, frame):
    formula = parse_formula(text, frame.columns)
    rows = learn_design(formula, frame)[1]
    for written in (text, str(formula)):
        made = f"m <- model.frame({written}, d, drop.unused.levels = TRUE)"
        parts = "list(x, colnames(x), attr(x, 'assign'), as.integer(rownames(x)))"
        code = in_r(f"{made}; x <- model.matrix(terms(m), m); {parts}")
        x, names, assign, used = live_r(code, d=frame, new=frame)
        assert list(rows.names) == list(names), written
        assert_array_equal(rows.x, x, written)
        assert_array_equal(rows.assign, assign)
        assert_array_equal(np.flatnonzero(rows.used) + 1, used)


def test_random_formulas_give_r_matrix(live_r):
    rng, frame = random.Random(1), table()
    for _ in range(120):
        ending = rng.choice(["", "", " - 1", " + 0", " - a", " + offset(z)", " - x:z"])
        assert_r_matrix(live_r, f"y ~ {random_terms(rng, 2)}{ending}", frame)


@pytest.mark.parametrize(
    "text",
    [
        *("y ~ .", "log(pos.x) ~ . - y", "y ~ z:x + .", "y ~ (. - a - text - dose)^2", "y ~ 1"),
        *("y ~ 0 + x:a + text", "y ~ -1 + flag + a", "y ~ x - 1 + 1", "y ~ a:text", "y ~ x + y"),
        *("y ~ (x + z + a)^3 - x:z", "y ~ x^2", "y ~ sqrt(x)", "y ~ log2(pos.x) + sin(2*pi*z)"),
        *("y ~ poly(z, 1) + poly(`body mass`, 4)", "y ~ ordered(`body mass`)", "y ~ x - (z - 1)"),
        "y ~ I(x * 1e-4 + 100000 - 0.00012) + I(k %/% 2) + I(!flag | k %in% 1:2)",
    ],
)
def test_formulas_give_r_matrix(live_r, text):
    assert_r_matrix(live_r, text, table())


def test_text_is_sorted_as_in_r(live_r):
    rng = random.Random(2)
    letters = "aAbBeEoOsz019 _-.,:/()+<=%&#'éÉèêäÄöØøåßæçñαБ中"
    words = list({"".join(rng.choices(letters, k=rng.randint(1, 4))) for _ in range(1500)})
    assert list(as_vector(pd.Series(words)).levels) == list(live_r("sort(w)", w=np.array(words)))


def test_a_stored_design_codes_new_rows_as_r_does(live_r):
    frame, new = table().dropna(), table(2, 9).dropna()
    text = "y ~ poly(z, 3) * dose + scale(x) + text + factor(k) + flag + `body mass`"
    design = learn_design(parse_formula(text, frame.columns), frame)[0]
    stored = Design.from_json(json.loads(json.dumps(design.to_json())))
    made = f"m <- lm({text}, d); t <- delete.response(terms(m))"
    code = f"{made}; model.matrix(t, model.frame(t, new, xlev = m$xlevels))"
    assert stored == design
    ours = stored.apply(new.drop(columns="y"), response=False).x
    assert_array_equal(ours, live_r(in_r(code), d=frame, new=new))


def test_new_rows_say_why_they_cannot_be_used():
    old = pd.DataFrame({"y": [1, 2, 4], "x": [1, 2, 6], "g": list("aba")})
    new = pd.DataFrame({"y": 1, "x": [9, None, -1, 0, 9], "g": list("bbbbc")})
    design = learn_design(parse_formula("y ~ log(x) + g + I(x - mean(x))", old.columns), old)[0]
    rows = design.apply(new)
    assert {(kind, name): np.flatnonzero(at).tolist() for kind, name, at in rows.faults} == {
        ("missing", "x"): [1],
        ("undefined", "log(x)"): [2],
        ("infinite", "log(x)"): [3],
        ("new level", "g"): [4],
    }
    assert rows.x[:, 2:].tolist() == [[1, 6]]
    with pytest.raises(OddpointError, match=r"x is not numbers \(it holds 'n.d.'\)"):
        design.apply(new.assign(x="n.d."))


def test_random_effects_and_survival_are_set_apart():
    frame = table()
    text = "Surv(pos.x, k == 1) ~ x + (1 + z || a/text) + (0 + x | k:flag) + strata(dose)"
    formula = parse_formula(text, frame.columns)
    assert str(formula) == text
    assert [
        (str(term.effects), term.effects.intercept, [*map(write, term.factors)], term.correlated)
        for term in formula.random
    ] == [
        ("~1 + z", True, ["text", "a"], False),
        ("~1 + z", True, ["a"], False),
        ("~0 + x", False, ["k", "flag"], True),
    ]
    rows = learn_design(formula, frame)[1]
    assert rows.names == ("(Intercept)", "x")
    assert rows.response.values.shape == (len(frame.dropna(subset=["a", "text", "flag"])), 2)
    assert [*map(write, formula.strata)] == ["dose"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ system('ls')", r"calls system\(\)"),
        ("y ~ splines::ns(x)", "'::' at character 12"),
        ("y ~ `system`('ls')", r"'\(' at character"),
        ("y ~ d$x", r"'\$'"),
        ("y ~ x; q()", "';'"),
        ("y ~ x %*% z", r"%\*%"),
        ("y ~ body mass", "backticks"),
        ("y ~ (x + z", "ends too soon"),
        ("y ~ 2 * x", r"2 is not a term"),
        ("y ~ x^0.5", "whole power"),
        ("y ~ poly(x, 2, simple = TRUE)", "simple"),
        ("y ~ poly(k, 3)", "more distinct values"),
        ("y ~ log(text)", "text is not numbers"),
        ("y ~ pos_x", "Did you mean 'pos.x'"),
        ("y ~ I(x - mean(y))", "na.rm"),
        ("y ~ factor(k > 9)", "only the level 'FALSE'"),
        ("y ~ factor(x):factor(z)", r"of them for factor\(x\):factor\(z\)"),
        ("y ~ " + "(" * 500, "nests more than"),
        ("y ~ x" + " - z" * 2000, "nests more than"),
        ("y + x", "has no ~"),
    ],
    ids=lambda text: text[:30],
)
def test_unsupported_formulas_are_refused_by_name(text, message):
    frame = table()
    with pytest.raises(OddpointError, match=message):
        learn_design(parse_formula(text, frame.columns), frame)


def test_any_name_and_text_reach_r_as_text(live_r):
    names = ["a`); stop(1); (`", "back\\", "if", "new\nline", "m²", "größe", "2nd", "not", 'q"']
    frame = pd.DataFrame(np.random.default_rng(3).normal(size=(4, 10)), columns=["y", *names])
    formula = parse_formula("y ~ .", frame.columns)
    assert list(live_r(f"all.vars({formula})")) == ["y", *names]
    assert parse_formula(str(formula), frame.columns).terms == formula.terms
    condition = parse_condition("""y == '"); stop(1); \\\\'""", frame.columns)
    assert live_r(f"quote({write(condition)})[[3]]")[0] == '"); stop(1); \\'


def test_a_wide_table_fits_in_a_formula():
    frame = pd.DataFrame(np.eye(3, 1001), columns=[f"v{i}" for i in range(1001)])
    formula = parse_formula(str(parse_formula("v0 ~ .", frame.columns)), frame.columns)
    assert_array_equal(learn_design(formula, frame)[1].x[:, 1:], frame.iloc[:, 1:])


def test_random_conditions_follow_r_logic(live_r):
    tests = ["y > 0", "flag", "a == 'p'", "text != 'b'", "is.na(y)", "dose >= 'm'", "k == '2'"]
    tests += ["text %in% c('B', NA)", "k %in% c(1, 3)", "abs(y - x) <= -z^2 + 1", "a != text", "NA"]
    rng, frame = random.Random(3), table(n=12)

    def condition(depth):
        if depth == 0:
            return rng.choice(tests)
        form = rng.choice(["{} & {}", "{} | {}", "!{} & {}", "!({} | {})", "({}) == ({})"])
        return form.format(condition(depth - 1), condition(depth - 1))

    for text in (condition(rng.randint(0, 3)) for _ in range(100)):
        tree = parse_condition(text, frame.columns)
        code = in_r(f"with(d, rep_len(as.numeric({text}), nrow(d)))")
        truth = live_r(code, d=frame, new=frame)
        assert_array_equal(rows_where(tree, frame), (truth == 1, np.isnan(truth)), text)
        assert parse_condition(write(tree), frame.columns) == tree


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("k == 1 and not flag or x > 0", "k == 1 & !flag | x > 0"),
        ("k + 1 in [2, 3]", "(k + 1) %in% c(2, 3)"),
        ("a not in ('p', 'q') and flag == True", '!a %in% c("p", "q") & flag == TRUE'),
        ("0 < X**2 <= 1", "0 < x^2 & x^2 <= 1"),
    ],
)
def test_python_spellings_become_r(python, r):
    assert write(parse_condition(python, table().columns)) == r


def test_times_compare_with_text():
    times = pd.Series(pd.to_datetime(["2024-03-01 23:00", "2024-03-02 00:00", None]))
    local = times.dt.tz_localize("Asia/Tokyo")
    frame = pd.DataFrame({"time": times, "local": local, "day": times.dt.date})
    for name in frame:
        met, unknown = rows_where(parse_condition(f"{name} >= '2024-03-02'", frame.columns), frame)
        assert (met.tolist(), unknown.tolist()) == ([False, True, False], [False, False, True])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k = 1", "compare with `==`"),
        ("k", "not true or false"),
        ("a == c('p', 'q')", "after %in%"),
        ("text > 200", "needs numbers"),
        ("a == p", "no column 'p'"),
        ("k %in% x", "is a column"),
        ("__import__('os')", "'_' at character 1"),
    ],
)
def test_bad_conditions_are_refused(text, message):
    frame = table()
    with pytest.raises(OddpointError, match=message):
        rows_where(parse_condition(text, frame.columns), frame)
