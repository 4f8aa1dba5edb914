"""Protocol files, and the command's sequences, JSON and exit status."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import oddpoint as op
from oddpoint.cli import main
from oddpoint.present.provenance import provenance

STORED = Path(__file__).with_name("stored")
STEPS = """--where "year > 2007" -c body_mass_g -m limits --lower 2900 --upper 6000
    --then -c bill_length_mm -m zscore --threshold 2.5 -b species,year"""


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(op.sample_path("penguins"), "p.csv")


@pytest.fixture
def penguins():
    return op.read_table("p.csv")


def sequence(penguins):
    limits = {"method": "limits", "lower": 2900, "upper": 6000}
    first = op.screen(penguins, "body_mass_g", where="year > 2007", **limits)
    return first.then("bill_length_mm", method="zscore", threshold=2.5, by=["species", "year"])


def screen(arguments, status=0, **more):
    run = CliRunner().invoke(
        main, ["screen", *shlex.split(arguments)], catch_exceptions=False, **more
    )
    assert run.exit_code == status, run.output
    return run


@pytest.mark.parametrize(
    "options",
    [
        {"by": "species", "exclude": "year", "adjust": "holm", "transform": {"body_mass_g": "log"}},
        {"method": "limits", "upper": {"body_mass_g": 6000}, "id": "year", "na": {"year": [2007]}},
        {"center": {"bill_length_mm": 40, "bill_depth_mm": 17}, "cov": [[30, 0.1], [0.1, 4]]},
        {"model": "body_mass_g ~ flipper_length_mm + sex", "where": 'island != "Dream"'},
    ],
    ids=str,
)
def test_a_saved_protocol_repeats_the_screening(options, penguins):
    result = op.screen(penguins, **options).then("bill_depth_mm", method="tukey", by="species")
    result.protocol.save("p.toml")
    again = op.screen(penguins, protocol="p.toml")
    assert again.table.equals(result.table)
    assert again.protocol.text == Path("p.toml").read_text(encoding="utf-8")
    with pytest.raises(op.OddpointError, match="would replace the input"):
        again.protocol.save("p.toml")


def test_many_columns_are_found_by_name_in_another_order():
    items = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 45))).add_prefix("q")
    result = op.screen(items, method="mad")
    moved = items[["q0", "q44", *items.columns[1:44]]]
    assert op.screen(moved, protocol=result.protocol).columns == result.columns


def test_version_1_opens(penguins):
    limits = {
        "lower": {"body_mass_g": 2900},
        "upper": {"body_mass_g": 6000, "flipper_length_mm": 230},
    }
    expected = (
        op.screen(penguins, method="limits", where="island != 'Torgersen'", **limits)
        .then(
            "bill_length_mm", by=["species", "sex"], method="zscore", transform="log", threshold=2.5
        )
        .then(reference=STORED / "version1-mad.json", threshold=3)
    )
    result = op.screen(penguins, protocol=STORED / "version1-protocol.toml")
    assert result.table.equals(expected.table)
    assert result.flow.flagged.gt(0)[[1, 2]].all()


def test_a_reference_is_found_from_the_protocols_folder(penguins):
    reference = op.screen(penguins, "body_mass_g").reference
    with pytest.raises(op.OddpointError, match="needs its reference in a file"):
        op.screen(penguins, reference=reference).protocol.save("p.toml")
    Path("lab").mkdir()
    reference.save("lab/normal.json")
    op.screen(penguins, reference="lab/normal.json").protocol.save("lab/p.toml")
    Path("lab").rename("moved")
    assert op.screen(penguins, protocol="moved/p.toml").method == "tukey"


ONE = 'version = 1\n[[step]]\nmethod = "mad"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ONE + "treshold = 2", "Step 1: The key 'treshold' is unknown.*Did you mean 'threshold'"),
        (ONE + 'threshold = "2"', "Step 1: `threshold` is '2'; give a number"),
        (ONE + '[[step]]\nmethod = "zcore"', "Step 2: `method` is 'zcore'"),
        (ONE + "by = true", "`by` is True; give a name"),
        (ONE + "columns = [[1]]", r"`columns` is \[\[1\]\]"),
        (ONE + 'transform = "ln"', "`transform` is 'ln'"),
        (ONE + "where = \"open('ran', 'w')\"", r"calls open\(\), which is not supported"),
        (ONE + "na = [1]", "put it before the first"),
        (ONE + "by = species", "line 4"),
        (ONE.replace("1", "2"), "needs a newer oddpoint"),
        (ONE.replace("step", "steps"), "'steps' is unknown.*Did you mean 'step'"),
        (ONE.replace("[[step]]", "[step]"), "has no step"),
        (ONE.replace("method", "metod"), "names no method.*'metod'"),
        (ONE.removeprefix("version = 1"), "must begin with the line"),
        (ONE + "columns = []", r"`columns` is \[\]"),
        ("na = [[1]]\n" + ONE, r"`na` is \[\[1\]\]"),
    ],
    ids=range(16),
)
def test_a_fault_is_named_on_loading(text, message):
    Path("p.toml").write_text(text, encoding="utf-8-sig")
    with pytest.raises(op.OddpointError, match=f"Cannot use the protocol p.toml: .*{message}"):
        op.Protocol.load("p.toml")
    assert not Path("ran").exists()


def test_nothing_overrides_a_protocol(penguins):
    with pytest.raises(op.OddpointError, match="`threshold` cannot be given beside a protocol"):
        op.screen(penguins, protocol=sequence(penguins).protocol, threshold=3)


def test_the_command_writes_saves_and_runs_a_sequence(penguins):
    expected = sequence(penguins)
    first = screen(f"p.csv {STEPS} --na -999 --save-protocol p.toml -o first.csv").stdout
    assert pd.read_csv("first.csv").step.astype("Int64").tolist() == expected.table.step.tolist()
    assert op.Protocol.load("p.toml").steps == expected.protocol.steps
    assert op.Protocol.load("p.toml").shared == {"na": ["-999"]}
    repeated = provenance(expected).code.removeprefix("oddpoint screen")
    for arguments in ("p.csv --protocol p.toml", repeated):
        assert screen(f"{arguments} -o again.csv").stdout[:900] == first[:900]
        assert Path("again.csv").read_bytes() == Path("first.csv").read_bytes()
    assert "would replace" in screen("p.csv --protocol p.toml --report p.toml", 1).stderr


def test_the_python_call_in_a_report_repeats_a_sequence(penguins):
    penguins.loc[penguins.index[0], "year"] = 2009
    result, names = sequence(penguins), {"data": penguins}
    exec(provenance(result).code, names)
    assert names["result"].table.equals(result.table)


def test_a_nightly_job_reads_json_and_the_exit_status(penguins):
    result, table = sequence(penguins), Path("p.csv").read_bytes()
    found = json.loads(screen(f"- {STEPS} --json --fail-on flags -o o.csv", 3, input=table).stdout)
    counts = [found[name] for name in ("flagged", "fine", "outside", "unassessed")]
    assert counts == [len(result.flagged), result.is_fine.sum(), (penguins.year == 2007).sum(), 1]
    rows = [row["row"] for step in found["steps"] for row in step["flagged_rows"]]
    assert sorted(rows) == result.flagged.index.tolist()
    worst = found["steps"][0]["flagged_rows"][0]
    assert worst["values"] == {"body_mass_g": penguins.body_mass_g[worst["row"]]}
    assert [(one["step"], one["first_rows"][0]) for one in found["reasons"]] == [
        (1, str(result.not_assessed.index[0])),
        (1, str(penguins.query("year > 2007 and body_mass_g.isna()").index[0])),
    ]
    assert [step["flow"]["left"] for step in found["steps"]] == result.flow.left.tolist()
    piped = screen(f"- {STEPS} --fail-on unassessed -o -", 3, input=table)
    assert piped.stdout_bytes == Path("o.csv").read_bytes()
    screen(
        'p.csv -c body_mass_g --where "body_mass_g > 0 & year == 2008" --fail-on flags,unassessed'
    )
    assert "'flag' is not one of" in screen("p.csv --fail-on flag", 2).stderr


@pytest.mark.parametrize(("lost", "status", "unassessed"), [([], 0, 0), ([0], 3, 2), ([20], 3, 7)])
def test_the_ends_of_a_series_are_no_dropout(lost, status, unassessed):
    night = pd.DataFrame({"time": pd.date_range("2026-05-01", periods=40, freq="10min")})
    night["temp"] = pd.Series(np.arange(40.0)).drop(lost)
    steps = "-c temp -m hampel --order time --then -m limits --upper 38"
    done = screen(f"- {steps} --json --fail-on unassessed", status, input=night.to_csv(index=False))
    found = json.loads(done.stdout)
    assert found["at_ends"] + found["unassessed"] + found["fine"] == 39
    assert found["unassessed"] == unassessed
    (flag,) = found["steps"][1]["flagged_rows"]
    assert flag["values"] == {"temp": 39}


def test_a_stream_runs_one_step_and_refuses_more():
    screen("p.csv -c body_mass_g,bill_depth_mm -b species --stream --save-protocol p.toml")
    whole, streamed = (
        screen(f"p.csv --protocol p.toml --json {s}").stdout for s in ("", "--stream")
    )
    assert streamed == whole
    assert "--where needs all rows" in screen('p.csv --where "year > 1" --stream', 1).stderr
    assert "A sequence of steps needs" in screen("p.csv --then -m mad --stream", 1).stderr


def test_a_stream_takes_required_options_from_the_reference():
    screen("p.csv -c body_mass_g -m limits --upper 6000 --save-reference r.json")
    assert screen("p.csv --reference r.json --stream").stdout.startswith("2 of 344 rows flagged")


def test_compare_hands_on_the_model(penguins):
    model = "body_mass_g ~ flipper_length_mm"
    flags = len(op.screen(penguins, model=model, method="cooks").flagged)
    assert f"cooks {flags}" in screen(f'p.csv --model "{model}" --compare cooks,mad').stdout


def test_advice_beside_a_protocol_names_its_keys():
    Path("p.toml").write_text('version = 1\n[[step]]\nmethod = "mad"\ncolumns = "x"')
    said = screen("- --protocol p.toml", 1, input="x,y\n1,1\n2,2\nERR,3\n4,4\n").stderr
    assert "with --na ERR, or leave the column out with the protocol's `exclude` set to x" in said


def test_the_command_names_its_own_options():
    said = " ".join(screen("p.csv -c body_mass_g -m zscore").stdout.split())
    assert "sqrt --transform or --method adjbox" in said
    assert "--threshold is -1" in screen("p.csv -m zscore --threshold -1", 1).stderr
    assert "needs --lower" in screen("p.csv -c year -m limits", 1).stderr
