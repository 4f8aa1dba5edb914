import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from oddpoint import OddpointError
from oddpoint.files import read_batches, read_table, write_batches, write_table

ROWS = 6000


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("oddpoint.files.delimited.BLOCK_BYTES", 30_011)
    monkeypatch.setattr("oddpoint.files.parquet.BATCH_CELLS", 5000)


def check_batches(path, **options):
    whole = read_table(path, **options)
    seen = []
    batches = list(read_batches(path, progress=lambda *state: seen.append(state), **options))
    assert len(batches) > 2
    assert all(batch.dtypes.equals(whole.dtypes) for batch in batches)
    assert_frame_equal(pd.concat(batches), whole, check_exact=True)
    assert seen == sorted(seen)
    assert seen[-1][0] == seen[-1][1]
    assert len(whole) == ROWS
    return whole


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_the_last_row_can_change_every_type(tmp_path, encoding):
    rows = [f'{i};{i};{i};1.200;{i % 3};"é\r\n""{i}"""' for i in range(ROWS - 1)]
    lines = ["Title", "real;gap;bad;mass;plot;note", *rows, "0,5;NA;<1;7;007;a", "", "A note"]
    (tmp_path / "t.csv").write_bytes("\r\n".join(lines).encode(encoding))
    whole = check_batches(tmp_path / "t.csv", text=["plot"])
    assert whole.loc[2].tolist() == [1.0, 1, "1", 1200, "1", 'é\n"1"']


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_batches_in_and_out(tmp_path, extension):
    frame = pd.DataFrame({name: np.random.default_rng(1).normal(size=ROWS) for name in "xy"})
    frame["n"] = pd.array([*range(ROWS - 1), None], "Int64")
    frame["g"] = pd.Categorical(["b"] * (ROWS - 1) + ["a"], ["b", "a"])
    source, copy = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    write_table(frame, source)
    write_batches(read_batches(source), copy, inputs=[source])
    assert_frame_equal(check_batches(copy), check_batches(source), check_exact=True)
    assert next(read_batches(source, columns=["N", "x"])).columns.tolist() == ["n", "x"]
    with pytest.raises(OddpointError, match="no column 'z'"):
        next(read_batches(source, columns=["z"]))


def test_a_ragged_row_far_down_is_named_by_its_line(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "1.5,2.5\n" * 30_000 + "1,2,3\n" + "1,2\n" * 30_000)
    with pytest.raises(OddpointError, match="line 30002 "):
        list(read_batches(tmp_path / "t.csv"))
