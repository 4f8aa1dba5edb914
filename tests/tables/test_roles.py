"""Which columns are screened, by default and on request."""

import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import oddpoint as op
from oddpoint.cli import main
from oddpoint.tables.columns import choose_columns

N = 60
random = np.random.default_rng(0)
COUNT = np.arange(1, N + 1)
READINGS = random.integers(20, 70, N)
RATINGS = random.integers(1, 6, N)


def table(**columns):
    a, b = np.random.default_rng(1).normal(size=(2, N))
    return pd.DataFrame({"a": a, **columns, "b": b})


def run(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("ID", random.integers(10**6, 10**7, N), "id"),
        ("subjid", READINGS, "id"),
        ("Sample Number", READINGS, "id"),
        ("participantNo", READINGS, "id"),
        ("tree", np.repeat(READINGS[:12], 5), "id"),
        ("crab", COUNT, "counter"),
        ("k", np.tile(COUNT[:15], 4), "counter"),
        ("k", np.repeat(COUNT[:10], 6), "counter"),
        ("k", np.concatenate([COUNT[:size] for size in [1, 4, 2, 5, 3] * 4]), "counter"),
        ("Year", 1950 + READINGS, "date or time"),
        ("birth_month", RATINGS, "date or time"),
        ("time", COUNT * 0.25, "date or time"),
        ("timestamp", 1.7e9 + READINGS, "date or time"),
        ("smoker", RATINGS % 2, "only two values"),
        ("temp_flag", RATINGS, "code"),
        ("education", RATINGS, "code"),
        ("remark_cd", RATINGS, "code"),
        ("Pig", np.repeat(READINGS[:12], 5), "id"),
        ("ttt", random.permutation(COUNT % 5), "code"),
        ("rate", 59.94, "constant"),
        ("late", np.where(COUNT > 50, READINGS, np.nan), "too many missing values"),
        ("mass", [f"{x / 10} µg/L" for x in READINGS], "numbers with units"),
        ("price", [f"${x}" for x in READINGS], "numbers with units"),
        ("dose", ["10 mg", "20 mg"] * 30, "text"),
        ("tray", [f"{x}a" for x in READINGS], "text"),
        ("answer", ["1", "2", "1,3"] * 20, "lists of choices"),
        ("size", ["<=20", "20-50", ">50"] * 20, "text"),
    ],
)
def test_what_is_no_measurement_is_left_out_unless_it_is_named(name, values, reason):
    frame = table(**{name: values})
    result = op.screen(frame)
    assert (result.columns, result.left_out) == (["a", "b"], {name: reason})
    if frame[name].dtype.kind in "if" and reason != "constant":
        assert op.screen(frame, ["a", name]).columns == ["a", name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("lipid", READINGS),
        ("ID_mm", READINGS),
        ("NO", READINGS),
        ("no_eggs", RATINGS),
        ("cell_number", READINGS),
        ("uv_index", np.sort(RATINGS)),
        ("litter", np.clip(READINGS // 6, 4, 10)),
        ("state", READINGS),
        ("sensor", READINGS),
        ("serial_recall", RATINGS),
        ("education", READINGS // 3),
        ("sleep_quality", RATINGS),
        ("years", READINGS),
        ("steps_per_day", READINGS),
        ("time", np.sort(random.geometric(0.15, N))),
        ("height", COUNT + 57),
        ("q7", np.sort(RATINGS)),
        ("dia", READINGS),
        ("mon", RATINGS),
        ("Vp", READINGS * 50),
        ("Cd", RATINGS),
        ("CAT", RATINGS),
        ("outcome", READINGS // 7),
        ("T", 15 + COUNT // 2 / 10),
        ("stuck", np.where(COUNT == 9, 50.0, 5.0)),
        ("gappy", np.where(COUNT > 20, READINGS, np.nan)),
    ],
)
def test_a_measurement_that_only_resembles_one_is_screened(name, values):
    assert op.screen(table(**{name: values})).columns == ["a", name, "b"]


def test_few_values_make_no_code_of_a_measurement_in_a_short_table():
    frame = table(cond=READINGS * 10, treatment=COUNT % 3).head(12)
    assert op.screen(frame, method="tukey").left_out == {"treatment": "code"}


def test_columns_that_together_cost_most_rows_lose_the_emptiest():
    early, late = np.where(COUNT <= 40, READINGS, np.nan), np.where(COUNT > 25, RATINGS, np.nan)
    frame = table(early=early, late=late)
    assert op.screen(frame).left_out == {"late": "too many missing values"}
    assert op.screen(frame, missing="pairwise").left_out == {}


def test_a_table_wider_than_long_is_judged_alike():
    genes = np.random.default_rng(3).poisson(300, size=(12, 30))
    frame = pd.DataFrame(genes).add_prefix("gene").assign(k=range(12), who="x", mass=COUNT[:12] / 7)
    assert op.screen(frame, method="tukey").left_out == {"k": "counter", "who": "text"}


def test_among_thousands_of_genes_only_the_outer_columns_have_roles():
    genes = pd.DataFrame(np.random.default_rng(3).poisson(300, size=(12, 1100))).add_prefix("g")
    frame = genes.assign(g500=[0, 1] * 6, batch=COUNT[:12] % 3).rename(columns={"g600": "ID1"})
    assert choose_columns(frame, None, most=100_000).left_out == {"batch": "id"}


def test_arrays_and_references_keep_all_their_columns():
    frame = table(id=COUNT)
    assert op.screen(frame.to_numpy()).columns == [0, 1, 2]
    assert op.screen(frame, center=[0, 30, 0], cov=np.eye(3)).columns == ["a", "id", "b"]
    assert op.screen(frame, reference=op.screen(frame, "a:b").reference).columns == ["a", "id", "b"]


def test_ranges_and_exclusions():
    frame = table(g=RATINGS % 2, c=READINGS, d=RATINGS)
    assert op.screen(frame, "a:d", by="g").columns == ["a", "c", "d"]
    assert op.screen(frame, ["B:d", "a"], exclude="d").columns == ["b", "a"]
    assert op.screen(frame, exclude=["g:c"]).left_out == {"g": "excluded", "c": "excluded"}
    assert op.screen(frame.rename(columns={"c": "a:d"}), "a:d").columns == ["a:d"]
    with pytest.raises(op.OddpointError, match="no column 'e'"):
        op.screen(frame, "a:e")
    with pytest.raises(op.OddpointError, match="named in `exclude`"):
        op.screen(frame, exclude="e")


@pytest.mark.parametrize(
    "names",
    [["Temp, C", "Temp", "C"], ["$(touch x)", "it's `b`"], ['say "c"', "-d"], list("cdefghi")],
)
def test_the_printed_option_repeats_the_choice(names, tmp_path):
    columns = dict(zip(names, np.random.default_rng(2).normal(size=(len(names), N)), strict=True))
    table(id=COUNT, **columns).to_csv(path := tmp_path / "d.csv", index=False)
    chosen = run("screen", path)
    line = next(line for line in chosen.splitlines() if line.startswith("Repeat"))
    assert '"$(' not in line
    again = run("screen", path, *shlex.split(line)[1:])
    assert again == chosen.replace(line + "\n", "").replace("id (id)", "id (not chosen)")


def test_names_with_commas_need_no_inner_quotes(tmp_path):
    frame = table(**{"Temp, C": READINGS, "RH, %": RATINGS, "site, new": ["n", "s"] * 30})
    frame.to_csv(path := tmp_path / "d.csv", index=False)
    summary = run("screen", path, "-c", "a,Temp, C,RH, %", "-x", "RH, %", "--by", "site, new")
    assert "Columns    a and Temp, C\n" in summary


def test_an_id_labels_the_rows_and_is_not_screened(tmp_path):
    frame = table(crab=random.permutation(N) * 7.0 + 500)
    frame.loc[4, "a"], frame.loc[9, "b"] = 40, np.nan
    crab, lost = frame.crab[[4, 9]].astype(int)
    result = op.screen(frame, id="crab")
    assert result.columns == ["a", "b"]
    assert result.table.index.equals(frame.index)
    assert (result.explain(crab).position, result.explain(position=4).label) == (4, crab)
    assert f"4    {crab}" in str(result)
    assert f"1 row ({lost})" in str(result)
    review = result.review(tmp_path / "log.jsonl")
    review.record(crab, "valid", "Checked.")
    assert review.verdicts["id"].to_dict() == {4: crab}
    assert op.screen(frame.set_index("crab"), id="crab").explain(crab).position == 4
    frame.to_csv(path := tmp_path / "d.csv", index=False)
    assert "is flagged" in run("screen", path, "--id", "crab", "--explain", frame.crab[4])
