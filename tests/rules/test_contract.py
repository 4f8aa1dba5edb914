"""Every output works for every rule, and for rules that the package has never heard of."""

import ast
import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import oddpoint as op
from oddpoint import rules
from oddpoint.bridge import answers, registry
from oddpoint.bridge.values import decode
from oddpoint.cli import main
from oddpoint.rules.problems import Problem
from oddpoint.screening.plan import make_plan
from oddpoint.screening.running import run_plan

SOURCE = Path(op.__file__).parent
MODEL = {"model": "y ~ x + kind", "weights": "w"}
SERIES = {"method": "toy_series", "order": "time", "threshold": {"x": 9, "y": 12}}


@pytest.fixture(scope="module", autouse=True)
def _toys():
    path = Path(__file__).parent / "outside" / "toys.py"
    spec = importlib.util.spec_from_file_location("toys", path)
    sys.modules["toys"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["toys"])
    yield
    for name in ("toy_model", "toy_series", "toy_wide"):
        del rules.REGISTERED[name]


@pytest.fixture
def table():
    random, n = np.random.default_rng(1), 40
    x, kind = random.normal(size=n).round(2), np.resize(["b", 'a"; stop()', "c"], n)
    y = (2 * x + (kind == "b") + random.normal(0, 0.3, n)).round(2)
    y[7], y[20], x[11] = 25, -25, np.nan
    time = pd.date_range("2020-01-01", periods=n, freq="h")[::-1]
    columns = {"y": y, "x": x, "kind": kind, "w": np.resize([0.5, 0.25], n), "time": time}
    return pd.DataFrame(columns | {"site": np.repeat(["n", "s"], n // 2)}, index=range(1, n + 1))


def direct_cases(method):
    cases = registry.cases_of(f"screen_{method}")
    return [case for case in cases if getattr(case, "screening", None)]


def shipped(method):
    """The screening of a rule's first direct case."""
    case = direct_cases(method)[0]
    return case.screening(decode(answers.load(f"screen_{method}").inputs[case.setup])["d"])


def run_every_output(result, folder):
    first = int(np.argmax(result.assessment.flagged | ~result.assessment.flagged.any()))
    texts = [str(result), result._repr_html_(), result.methods_text()]
    texts += [str(result.explain(position=first)), repr(result.reference)]
    texts.append(re.sub(r"base64,\S+", "", result.report(folder / "r.html").read_text("utf-8")))
    assert re.findall(r".{30}\b(?:nan|None)\b", " ".join(texts[:3] + texts[4:])) == []
    assert result.plot().axes
    assert result.table.reason.isna().equals(result.table.flagged.notna())
    result.write(folder / "out.csv")
    result.review(folder / "log.jsonl").record(position=first, verdict="valid", reason="checked")
    if result.rule.scores_new_rows:
        result.reference.save(folder / "reference.json")
        again = op.screen(result.data, reference=folder / "reference.json")
        assert again.table.equals(op.screen(result.data, reference=result.reference).table)
    else:
        with pytest.raises(op.OddpointError, match="no reference for new rows"):
            result.reference.save(folder / "reference.json")
        with pytest.raises(op.OddpointError, match="no reference for new rows"):
            op.screen(result.data, reference=result.reference)


def run_in_r(result, folder, r):
    checked = result.verify(r=r)
    assert checked.ok, repr(checked)
    assert checked.table["r_flagged"].equals(result.table["flagged"])
    script = result.r_script(folder / "check.R")
    said = r("capture.output(source(path, local = new.env()))", path=[str(script)])
    assert "R's flags are the same" in said[-1]


@pytest.mark.parametrize("method", rules.METHODS)
class TestShippedRule:
    def test_it_has_a_direct_case_which_does_not_use_its_r_side(self, method):
        assert direct_cases(method)
        assert not any(re.search(r"_rule\(|screened\(", case.r) for case in direct_cases(method))

    def test_every_output(self, method, tmp_path):
        result = shipped(method)
        run_every_output(result, tmp_path)
        assert "validated against" in result.methods_text()

    def test_r_repeats_it(self, method, tmp_path, live_r):
        run_in_r(shipped(method), tmp_path, live_r)

    def test_its_recording_depends_on_no_other_rule(self, method):
        scripts = registry.scripts_of(f"screen_{method}")
        own = {f"rules/{path.stem}" for path in scripts if path.parent.name == "rules"}
        assert own - set(rules.rule_class(method).r_scripts) == {f"rules/{method}"}


TOYS = {
    "model": MODEL | {"by": "site"},
    "series": SERIES | {"by": "site"},
    "one-sided": SERIES | {"side": "low", "columns": "y", "threshold": 12},
}


@pytest.mark.parametrize("toy", TOYS)
def test_every_output_of_a_toy(toy, table, tmp_path):
    result = op.screen(table, **TOYS[toy])
    run_every_output(result, tmp_path)
    assert result.chance is None
    assert not re.search("validated|chance|lean normal", result.methods_text() + str(result))


@pytest.mark.parametrize("toy", TOYS)
def test_r_repeats_a_toy(toy, table, tmp_path, live_r):
    run_in_r(op.screen(table, **TOYS[toy]), tmp_path, live_r)


def test_a_model_names_its_columns_and_has_a_cutoff_for_each_row(table):
    result = op.screen(table, **MODEL)
    assert (result.method, result.columns) == ("toy_model", ["y"])
    assert result.flagged.index.tolist() == [8, 21]
    assert result.table.cutoff[[1, 2]].tolist() == [6, 12]
    assert result.table.reason[12] == "missing value in 'x'"
    assert result.explain(8).text.startswith("y is 25 where the model predicts")
    assert "6 to 12 by row; Legendre, 1805)" in result.methods_text()
    assert result.plot("against_fitted").axes[0].get_xlabel() == "fitted"


def test_a_saved_model_keeps_its_levels(table, tmp_path, live_r):
    op.screen(table, **MODEL).reference.save(tmp_path / "model.json")
    new = table.head(3).assign(kind=["c", "c", "unheard of"])
    result = op.screen(new, reference=tmp_path / "model.json", cutoff=0.01)
    assert result.table.flagged.tolist() == [True, True, pd.NA]
    assert result.table.reason[3] == "new level of kind; fit again"
    assert "because of new level of kind." in result.methods_text()
    run_in_r(result, tmp_path, live_r)


def test_a_series_has_reasons_for_single_rows_and_a_table_of_steps(table):
    result = op.screen(table, **SERIES)
    assert result.table.reason.dropna().to_dict() == {
        11: "the reading before it is missing",
        12: "missing value in 'x'",
        40: "it is the first reading",
    }
    assert result.table.side.dropna().to_dict() == {7: "low", 8: "high", 20: "high", 21: "low"}
    assert result.table.cutoff[8] == 12
    assert "above the upper limit" in result.explain(8).text
    steps = result.tables["steps"]
    assert list(steps) == ["column", "row", "step"]
    assert set(steps.row[steps.column == "y"]) <= {7, 8, 20, 21}
    assert "Steps" in str(result)
    assert op.screen(table, side="high", **SERIES).flagged.index.tolist() == [8, 20]


def test_the_least_rule_has_its_own_column_limit_and_no_r_side(tmp_path):
    x = np.random.default_rng(0).normal(size=(12, 1200))
    x[3] += 1
    assert op.screen(x, method="toy_wide").flagged.index.tolist() == [3]
    result = op.screen(x[:, :4], method="toy_wide", alpha=0)
    run_every_output(result, tmp_path)
    assert result.chance.expected == pytest.approx(6, abs=0.5)
    with pytest.raises(op.OddpointError, match="limit of 1,000"):
        op.screen(x, method="mad")
    with pytest.raises(op.OddpointError, match="has no R side"):
        result.r_script(tmp_path / "check.R")
    assert op.screen(x[:, :2], method="mad").r_script(tmp_path / "check.R").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "toy_series"}, "needs `order`"),
        (SERIES | {"order": "hour"}, "no column 'hour'"),
        (SERIES | {"columns": "y"}, "no column 'x'"),
        (SERIES | {"threshold": {"y": -1}}, "`threshold` is -1; give a number above 0"),
        (MODEL | {"cutoff": "F"}, "give a number above 0, or use one of '3/w'"),
    ],
)
def test_a_bad_option_is_named(options, message, table):
    with pytest.raises(op.OddpointError, match=message):
        op.screen(table, **options)


@pytest.mark.parametrize(
    ("arguments", "headline"),
    [
        (["--model", "y ~ x + kind", "--weights", "w", "--cutoff", "9"], "2 of 40"),
        (["-m", "toy_series", "--order", "time", "--threshold", "x=9,y=12"], "4 of 40"),
        (["-m", "toy_wide", "-c", "x,y", "--alpha", "-100"], "39 of 40"),
    ],
)
def test_the_command_takes_a_rules_options(arguments, headline, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.to_csv("t.csv", index=False)
    done = CliRunner().invoke(main, ["screen", "t.csv", *arguments, "--report", "r.html"])
    assert done.output.startswith(headline), done.output
    streamed = CliRunner().invoke(main, ["screen", "t.csv", *arguments, "--stream"])
    assert "judges all rows at once" in streamed.output
    assert "not the MCD's alpha" in " ".join(
        CliRunner().invoke(main, ["screen", "-h"]).output.split()
    )


def test_the_command_imports_only_the_rule_that_it_runs():
    code = (
        "import sys; from oddpoint.cli import main; "
        "main(['screen', sys.argv[1], '-m', 'mad', '--threshold', '2'], standalone_mode=False); "
        "print([name for name in sys.modules if 'rules.methods.' in name])"
    )
    arguments = [sys.executable, "-c", code, str(op.sample_path("seeded"))]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "['oddpoint.rules.methods.mad']"


def test_rows_can_be_kept_out_of_a_screening_with_a_reason(table, tmp_path, live_r):
    early = np.arange(40) < 25
    plan = make_plan(table, "y", method="mad", by="site")
    result = run_plan(plan, table, {Problem("an earlier step flagged it"): early})
    alone = op.screen(table[~early], "y", method="mad", by="site")
    assert result.table.score[~early].equals(alone.table.score)
    assert set(result.table.reason[early]) == {"an earlier step flagged it"}
    run_in_r(result, tmp_path, live_r)


def test_no_code_outside_the_rules_asks_which_rule_it_has():
    def asks(node):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in (
            "isinstance",
            "hasattr",
            "getattr",
        ):
            is_literal = ast.unparse(node.func) == "isinstance" or isinstance(
                node.args[1], ast.Constant
            )
            return is_literal and ast.unparse(node.args[0]).endswith("rule")
        if isinstance(node, ast.Compare):
            texts = {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}
            return texts & set(rules.METHODS) and re.search("method|rule", ast.unparse(node))
        return False

    above = ("screening", "review", "present", "bridge", "cli")
    found = [
        f"{path.name}:{node.lineno}"
        for path in (path for layer in above for path in (SOURCE / layer).rglob("*.py"))
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if asks(node)
    ]
    assert found == []
    assert asks(ast.parse("result.method in ('mcd', 'lof')").body[0].value)
    assert asks(ast.parse("isinstance(result.rule, BoxRule)").body[0].value)
