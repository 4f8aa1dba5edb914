"""What pandas notes in a Parquet file: its index and its categories."""

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from oddpoint.files import read_batches, read_table

TABLE = pd.DataFrame({"x": [0.5, 1.5, 2.5], "dose": pd.Categorical([20, None, 5], ordered=True)})


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(101, 104, name="subject"),
        pd.RangeIndex(3, name="subject"),
        pd.RangeIndex(10, 16, 2),
        pd.Index([7, 3, 5], name="subject"),
        pd.Index([7, 3, 5]),
        pd.MultiIndex.from_arrays([[1, 1, 2], [1, 2, 1]], names=["subject", "trial"]),
    ],
)
def test_the_index_and_categories_come_back(tmp_path, index):
    path, table = tmp_path / "t.parquet", TABLE.set_axis(index)
    table.to_parquet(path, row_group_size=2)
    pd.testing.assert_frame_equal(read_table(path), table)
    pd.testing.assert_frame_equal(pd.concat(read_batches(path)), table)
    named = ["x", *filter(None, index.names)]
    pd.testing.assert_frame_equal(pd.concat(read_batches(path, columns=named)), table[["x"]])


def test_rows_count_from_one_if_pandas_only_counted_them_or_its_note_is_stale(tmp_path):
    path = tmp_path / "t.parquet"
    TABLE.to_parquet(path)
    assert read_table(path).index.tolist() == [1, 2, 3]
    parquet.write_table(pa.table(TABLE.set_axis(pd.RangeIndex(101, 104))).slice(1), path)
    assert read_table(path).index.tolist() == [1, 2]


@pytest.mark.parametrize("encoding", [None, "DELTA_BYTE_ARRAY"])
@pytest.mark.parametrize("rows", [0, 2])
def test_text_is_measured_however_it_is_stored(tmp_path, encoding, rows):
    path = tmp_path / "t.parquet"
    table = pa.table({"a": ["p", None], "b": [["q"], None], "c": [{"d": "r", "e": 1}, None]})
    options = {"use_dictionary": False, "column_encoding": {"a": encoding}} if encoding else {}
    parquet.write_table(table.slice(0, rows), path, **options)
    assert read_table(path).shape == (rows, 3)
