"""A streamed file gets the summary and the output that it gets in memory."""

import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import oddpoint as op
from oddpoint.cli import main

METHODS = ["mahalanobis", "mcd", "lof", "tukey", "adjbox", "zscore", "mad"]


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch, tmp_path):
    monkeypatch.setattr("oddpoint.files.parquet.BATCH_CELLS", 500)
    monkeypatch.setattr("oddpoint.files.delimited.BLOCK_BYTES", 4000)
    monkeypatch.setattr("oddpoint.files.blocks._TAIL_BYTES", 2000)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def frame():
    """Whatever is odd about it shows only after the first batch, or only in the first."""
    random, n = np.random.default_rng(3), 300
    table = pd.DataFrame({"x": random.lognormal(size=n), "y": random.normal(5, size=n)})
    table["late"] = np.where(np.arange(n) < 130, np.nan, random.normal(size=n))
    table["code"] = [str(i) if i < 100 else f"id{i}" for i in range(n)]
    table["void"], table["ok"] = np.nan, True
    table["g"], table["half"] = random.choice(["m", "n"], n), np.arange(n) % 2
    table.loc[:110, "g"], table.loc[250:, "g"], table.loc[295:, "g"] = None, "b", "a"
    table.loc[[140, 270], "x"], table.loc[200, "y"], table.loc[260, "x"] = np.nan, np.inf, -1
    return table


def saved(frame, suffix):
    name = f"data.{suffix}"
    frame.to_parquet(name) if suffix == "parquet" else frame.to_csv(name, index=False)
    return name


def screen(*arguments):
    return CliRunner().invoke(main, ["screen", *arguments], catch_exceptions=False)


def assert_same(tmp_path, *arguments, out="csv"):
    results = []
    for mode in ("--no-stream", "--stream"):
        done = screen(*arguments, mode, "-o", f"out.{out}", "--save-reference", "saved.json")
        assert done.exit_code == 0, done.output
        path = tmp_path / f"out.{out}"
        written = pd.read_parquet(path).to_csv() if out == "parquet" else path.read_text()
        results.append((done.output, written, (tmp_path / "saved.json").read_text()))
    assert results[0] == results[1]
    return results[1][0]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    "options",
    [
        "",
        "--by g,half --show 2",
        "-c x,y --by g --cutoff exact --transform x=log",
        "-c y --method mahalanobis --level 0.9999999 --show 0",
        "--center x=1,y=5 --cov 1,0;0,1 --by half",
    ],
)
def test_classical(frame, suffix, options, tmp_path):
    assert_same(tmp_path, saved(frame, suffix), *options.split(), out=suffix)


@pytest.mark.parametrize("method", METHODS)
def test_saved_reference(frame, method, tmp_path):
    more = {"nsamp": 10} if method == "mcd" else {}
    op.screen(frame[:250], ["x", "y"], by="g", method=method, **more).reference.save("old.json")
    summary = assert_same(tmp_path, saved(frame, "parquet"), "--reference=old.json", out="parquet")
    assert "the reference has no such group" in summary


def test_notes_count_the_rows_of_all_batches(frame, tmp_path):
    flat = frame[["x"]].assign(y=np.where(np.arange(300) % 10, 2 * frame.x, 7))
    op.screen(flat, method="mcd", nsamp=10).reference.save("old.json")
    summary = assert_same(tmp_path, saved(flat, "csv"), "--reference=old.json", out="json")
    assert "An exact fit: 270 rows" in summary


def test_advice_on_a_long_file(monkeypatch, tmp_path):
    monkeypatch.setattr("oddpoint.files.parquet.BATCH_CELLS", 12_000)
    long = pd.DataFrame(np.random.default_rng(1).lognormal(size=(10_000, 2)), columns=["a", "b"])
    assert "skewed" in assert_same(tmp_path, saved(long, "parquet"))


@pytest.mark.parametrize("options", ["", "--center x=1,y=5 --cov 1,0;0,1"])
def test_row_names_whose_first_gap_comes_late(frame, options, tmp_path):
    frame[["x", "y"]].set_axis([*range(1, 281), *range(300, 320)]).to_csv("data.csv")
    assert_same(tmp_path, "data.csv", *options.split())
    assert op.read_table("out.csv").index[-1] == 319


def test_single_precision_rounding_is_not_variation(frame):
    single = frame[["x", "y"]].astype("float32").assign(total=lambda t: t.x + t.y)
    whole, streamed = (screen(saved(single, "parquet"), m) for m in ("--no-stream", "--stream"))
    assert "linearly dependent" in streamed.output
    assert (streamed.exit_code, streamed.output) == (1, whole.output)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method mcd", "save that reference"),
        ("-c x", "Method 'tukey' is fitted to all rows"),
        ("--missing pairwise", "complete rows"),
        ("--adjust holm", "--adjust is"),
        ("--report r.html", "--report needs all rows"),
        ("--explain 3", "--explain needs all rows"),
        ("-c x,void", "No row has a usable value of 'void'"),
        ("-c x,code", "row 101: 'id100'"),
    ],
)
def test_refusals_write_nothing(frame, options, message, tmp_path):
    done = screen(saved(frame, "csv"), "--stream", "-o", "out.csv", *options.split())
    assert done.exit_code == 1
    assert message in done.output
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_a_large_file_streams_or_else_is_read_whole_if_it_fits(frame, monkeypatch):
    name = saved(frame, "parquet")
    expected = [screen(name).output, screen(name, "-c", "x").output]
    monkeypatch.setattr("oddpoint.cli.screen._COMFORTABLE_BYTES", 1000)
    assert screen(name, "-c", "x").output == expected[1]
    monkeypatch.setattr("oddpoint.files.request.MAX_BYTES", 2000)
    monkeypatch.setattr("oddpoint.cli.stream.MAX_BYTES", 2000)
    assert screen(name).output == expected[0]
    assert "too large for memory" in screen(name, "-c", "x").output


INTERRUPTED = """
import os, sys
from oddpoint.cli import main
from oddpoint.files import parquet
from oddpoint.screening.result import Screening

parquet.BATCH_CELLS, to_frame = 500, Screening.to_frame
def interrupt(result):
    if result.data.index[0] > 1:
        os.kill(os.getpid(), int(sys.argv[1]))
    return to_frame(result)
Screening.to_frame = interrupt
main(["screen", "data.parquet", "--stream", "-o", "out.csv"])
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_old_output(frame, number, tmp_path):
    saved(frame, "parquet")
    (tmp_path / "out.csv").write_text("old")
    done = subprocess.run(
        [sys.executable, "-c", INTERRUPTED, str(int(number))],
        capture_output=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert done.returncode == {signal.SIGINT: 1, signal.SIGTERM: 143}[number]
    assert b"Traceback" not in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.parquet", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "old"


def test_a_small_file_loads_nothing_heavy():
    code = (
        "import sys; from oddpoint.cli import main; "
        "main(['screen', sys.argv[1], '--by', 'species'], standalone_mode=False); "
        "print(*sys.modules)"
    )
    variables = {name: value for name, value in os.environ.items() if name != "ODDPOINT_KERNELS"}
    command = [sys.executable, "-c", code, op.sample_path("penguins")]
    loaded = subprocess.check_output(command, text=True, env=variables).splitlines()[-1].split()
    assert "oddpoint.screening.screen" in loaded
    assert not {"dask", "numba", "scipy", "matplotlib", "oddpoint.screening.chunked"} & set(loaded)


def test_header_option_and_skipped_lines(tmp_path):
    rows = "".join(f"{i},{i * i % 7}\n" for i in range(20))
    (tmp_path / "data.csv").write_text(f"Plot survey\nx,y\n{rows},\n{rows}")
    summary = assert_same(tmp_path, "data.csv", "--header", "2")
    assert "1 empty row" in summary
    assert "line 1" in summary
    assert "Plot survey" not in summary
