import hashlib
import html
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddpoint as op
from oddpoint.present import report

ODD = ["<script>alert(1)</script>", '-it\'s, "$(x)" = `y`']


@pytest.fixture
def unplotted(monkeypatch):
    monkeypatch.setattr(report, "_pictures", lambda result: [])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def page_of(result, **options):
    return result.report("report.html", **options).read_text(encoding="utf-8")


def code_in(page):
    return html.unescape(re.search('<pre id="repeat">(.*?)</pre>', page, re.DOTALL)[1])


def test_the_report_holds_every_part_and_no_folder(folder):
    path = Path(shutil.copy(op.sample_path("penguins"), folder))
    columns = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
    result = op.screen(op.read_table(path), columns, by="species")
    result.review(folder / "log.jsonl").record(15, "valid", "Matches the field book")
    page = html.unescape(page_of(result, review=folder / "log.jsonl"))
    for text in [
        "7 of 344 rows flagged, 2 not assessed",
        "Clean normal data would give",
        result.explain(294).text,
        result.explain(4).text,
        result.methods_text(review=folder / "log.jsonl"),
        result.methods_text().bibtex,
        hashlib.sha256(path.read_bytes()).hexdigest(),
        "1 flag examined: 0 real problems",
        "Matches the field book",
        *(note.partition("`")[0] for note in result.notes),
    ]:
        assert text in page
    assert page.count("data:image/png") == 4
    assert folder.name not in page


@pytest.mark.parametrize("method", ["mcd", "lof", "tukey", "adjbox", "zscore", "mad"])
def test_every_method_has_its_plots_and_a_call_that_repeats_it(folder, method):
    data = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 1 if method == "mad" else 2)))
    data.iloc[0, 0], data.iloc[1, 0] = np.inf, np.nan
    result = op.screen(data, method=method)
    page, namespace = page_of(result), {"data": data}
    exec(code_in(page), namespace)
    pd.testing.assert_frame_equal(namespace["result"].table, result.table)
    assert page.count("data:image/png") == {"mcd": 4, "mad": 2}.get(method, 3)


@pytest.mark.skipif(os.name != "posix", reason="the command is for a POSIX shell")
@pytest.mark.parametrize(
    "options",
    [
        {"by": "mode", "transform": {ODD[1]: "log"}, "cutoff": "exact", "adjust": "BH"},
        {"method": "mcd", "seed": -5},
        {"method": "lof", "scale": False, "min_pts": 7},
        {"method": "tukey", "quartiles": 7},
        {"center": [-0.1, 250], "cov": [[1 / 3, -2], [-2, 900]], "level": 0.99},
        {"reference": "reference.json", "cutoff": "exact"},
    ],
)
def test_the_command_repeats_the_screening(folder, unplotted, options):
    table = op.sample_data("sensors").copy().set_axis(["reading", "time", "mode", *ODD], axis=1)
    table.iloc[0, 3] = -999
    table.to_csv(folder / "-my $data.csv", sep=";", decimal=",", index=False)
    data = op.read_table(folder / "-my $data.csv", na=[-999])
    op.screen(data[:120], ODD, by="mode").reference.save("reference.json")
    result = op.screen(data, ODD, **options)
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = f"{code_in(page_of(result))} --out again.parquet"
    subprocess.run(command, shell=True, check=True, env=os.environ | {"PATH": search})
    again = pd.read_parquet("again.parquet")
    for name in ("score", "cutoff"):
        np.testing.assert_array_equal(again[name], result.table[name])


@pytest.mark.parametrize("change", ["rows", "value", "group", "file", "gone"])
def test_a_table_that_its_file_does_not_give_gets_no_command(folder, unplotted, change):
    path = Path(shutil.copy(op.sample_path("sensors"), folder))
    data = op.read_table(path).copy()
    if change == "rows":
        data = data[1:]
    elif change == "value":
        data.loc[1, "flow_l_min"] += 1
    elif change == "group":
        data.loc[1, "mode"] = "high"
    elif change == "file":
        path.write_text(path.read_text().replace("37.9", "38.9"))
    else:
        path.unlink()
    page = page_of(op.screen(data, by="mode"))
    assert code_in(page).startswith("import oddpoint")
    assert "SHA-256 of the file" not in page


def test_the_input_and_the_log_are_never_replaced(folder, unplotted):
    shutil.copy(op.sample_path("seeded"), "in.csv")
    result = op.screen(op.read_table("in.csv"))
    result.review("log.html").record(121, "valid", "Checked")
    os.link("in.csv", "in.html")
    for name in ("in.html", "log.html"):
        with pytest.raises(op.OddpointError, match="would replace the input"):
            result.report(name, review="log.html")
    with pytest.raises(op.OddpointError, match=r"end the name in \.html"):
        result.report("log.jsonl")
    with pytest.raises(op.OddpointError, match="no review log"):
        result.report("report.html", review="absent.jsonl")


def test_a_long_table_is_abridged_and_says_so(folder):
    result = op.screen(np.random.default_rng(1).normal(size=(200_000, 2)))
    page = page_of(result)
    assert f"1,000 of {len(result.flagged):,} flagged rows" in page
    assert len(page) < 1_500_000


def test_the_notebook_summary_keeps_text_as_text():
    fragment = op.screen(op.sample_data("seeded").set_axis(ODD, axis=1))._repr_html_()
    assert "1 of 121 rows flagged" in fragment
    assert "<script" not in fragment
    assert ODD[0] in html.unescape(fragment)


def test_a_sequence_shows_its_flow_and_the_call_repeats_it(folder):
    data = op.sample_data("penguins").set_axis(pd.date_range("2020-01-01", periods=344))
    first = op.screen(data, "body_mass_g", method="zscore", threshold=2.5, where="year > 2007")
    result = first.then(model="body_mass_g ~ bill_length_mm", method="cooks", by="species")
    page, namespace = page_of(result, sensitivity="body_mass_g ~ sex", unit="bird"), {"data": data}
    exec(code_in(page), namespace)
    pd.testing.assert_frame_equal(namespace["result"].table, result.table)
    parts = ["Where year &gt; 2007", 'id="flagged"', "without flagged rows", "flow in each group"]
    assert parts == sorted(parts, key=page.index)
    assert "Step 2: Residuals" in page
    assert "A bird was flagged" in page
    assert f"<td>{result.flagged.index[0]:%Y-%m-%d}</td>" in page
    assert "00:00:00" not in page
    assert "Step 2: cooks" in result._repr_html_()
