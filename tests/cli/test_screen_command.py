import json
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

import oddpoint as op
from oddpoint.cli import main
from oddpoint.locations import FIXTURES

BODY = "bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g"
PENGUINS = [op.sample_path("penguins"), "--by", "species", "--columns", BODY]
SEVEN = [15, 20, 130, 170, 186, 190, 294]


def shipped(name):
    return FIXTURES / "inputs" / f"{name}.csv"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def screen(*arguments, status=0):
    done = CliRunner().invoke(main, ["screen", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return " ".join(done.output.split())


def flags(*arguments):
    screen(*arguments, "--out", "flags.csv")
    return op.read_table("flags.csv")


def rows(table):
    return table.index[table.flagged.fillna(False).astype(bool)].tolist()


def test_the_summary_of_the_penguins():
    summary = screen(*PENGUINS)
    assert "7 of 344 rows flagged, 2 not assessed" in summary
    assert "0.975 quantile of the chi-square" in summary
    assert "island, sex and year (not chosen)" in summary
    assert "Adelie 152 151 3 3.3" in summary
    assert all(f" {row} " in summary for row in SEVEN)


def test_a_small_table_loads_nothing_heavy():
    code = (
        "import sys; from oddpoint.cli import main; main(sys.argv[1:], standalone_mode=False);"
        "print({'numba', 'scipy', 'matplotlib', 'rpy2', 'rich'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, "screen", *PENGUINS]
    assert subprocess.check_output(command, text=True).endswith("set()\n")


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
def test_out_holds_every_row_with_its_values_and_bits(extension):
    screen(*PENGUINS, "--out", f"flags.{extension}")
    out, given = op.read_table(f"flags.{extension}"), op.sample_data("penguins")
    assert rows(out) == SEVEN
    assert out.body_mass_g.dropna().tolist() == given.body_mass_g.dropna().tolist()
    expected = op.screen(given, BODY.split(","), by="species").table.score
    assert out.score.dropna().tolist() == expected.dropna().tolist()


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("box_hinges", [], []),
        ("box_hinges", ["--quartiles", 7], [8]),
        ("box_missing", [], [8]),
        ("box_log", [], [9]),
        ("box_log", ["--transform", "x=log10"], []),
        ("maha_basic", [], [16]),
        ("maha_basic", ["--cutoff", "exact", "--adjust", "holm"], [16]),
        ("maha_missing", [], [16]),
        ("maha_total", ["--columns", "A, b"], [16]),
        ("mcd_clean", ["--method", "mcd", "--seed", 1], [1, 8, 9, 10, 15, 19, 20]),
        ("mcd_exact_fit", ["--method", "mcd"], [9, 10, 11, 12]),
        ("lof_plain", ["--method", "lof", "--min-pts", 4, "--no-scale"], [8]),
    ],
)
def test_the_files_on_which_python_and_r_disagree(name, options, expected):
    assert rows(flags(shipped(name), *options)) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([shipped("maha_constant"), "-c", "a,b,batch"], "'batch' is constant"),
        ([shipped("maha_total")], "'a', 'b' and 'total' are linearly dependent"),
        ([shipped("bridge_missing")], "Too few rows"),
        ([shipped("maha_basic"), "-c", "a,z"], "no column 'z'"),
        ([shipped("maha_basic"), "--out", shipped("maha_basic")], "would replace the input"),
        ([shipped("maha_basic"), "--reference", shipped("seeds")], "not an oddpoint reference"),
        ([shipped("maha_basic"), "--explain", 99], "No row has the label 99"),
    ],
)
def test_bad_input_gets_a_message(arguments, message):
    assert message in screen(*arguments, status=1)


def test_a_known_reference(tmp_path):
    (tmp_path / "ab.csv").write_text("b;a\n-1;1\n2;2\n")
    out = flags("ab.csv", "--center", "a=0,b=0", "--cov", "1,0.9;0.9,1", "--level", 0.99)
    assert out.score.tolist() == [20.000000000000007, 4.2105263157894726]
    assert rows(out) == [1]


def test_fit_on_one_file_and_score_another(tmp_path):
    frame = pd.DataFrame({"site": ["007", "7"] * 10, "x": range(20)})
    frame.to_csv("earlier.csv", index=False)
    (tmp_path / "later.csv").write_text("X,Site\n99,007\n9,007\n9,8\n")
    screen("earlier.csv", "--by", "site", "--save-reference", "fences.json")
    assert json.loads((tmp_path / "fences.json").read_text())["version"] == 1
    assert flags("later.csv", "--reference", "fences.json").flagged.tolist() == [True, False, pd.NA]


def test_explain_compare_and_seeds():
    arguments = [shipped("mcd_clean"), "-m", "mcd", "--compare", "mahalanobis", "--seeds", 3]
    summary = screen(*arguments, "--explain", 9)
    assert "Row 9 is flagged" in summary
    assert "7 rows where it depends on the rule" in summary
    out = flags(*arguments)
    assert out.flag_share[9] == 1
    assert not out.flagged_mahalanobis.any()


def test_a_label_cannot_steer_the_terminal(tmp_path):
    lines = [f"a\x1b]0;x\x07,{value}" for value in (1, 2, 3, 4, 99)]
    (tmp_path / "t.csv").write_text("\n".join(["g,x", *lines]))
    assert "\x1b" not in screen("t.csv", "--by", "g", "--explain", 5)
