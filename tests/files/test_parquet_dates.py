import datetime

import pyarrow as pa
import pytest
from pyarrow import parquet

from oddpoint.files import read_table, write_batches, write_table

DAYS = [None, datetime.date(2024, 3, 4)]


@pytest.fixture
def table(tmp_path):
    parquet.write_table(pa.table({"day": DAYS, "x": [1, 2]}), tmp_path / "in.parquet")
    return read_table(tmp_path / "in.parquet")


def test_dates_stay_dates_when_the_first_batch_has_none(table, tmp_path):
    write_batches([table[:1], table[1:]], tmp_path / "out.parquet")
    assert parquet.read_table(tmp_path / "out.parquet")["day"].to_pylist() == DAYS


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_dates_reach_other_formats(table, extension, tmp_path):
    write_table(table, tmp_path / f"out.{extension}")
    assert str(read_table(tmp_path / f"out.{extension}").day[2]).startswith("2024-03-04")
