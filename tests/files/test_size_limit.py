"""Small files that stand for huge tables."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from oddpoint import OddpointError
from oddpoint.files import read_table

DATA = Path(__file__).parent / "data"
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**29, 3 * 2**29))
import pyarrow
pyarrow.set_cpu_count(2)
from oddpoint import OddpointError
from oddpoint.files import read_batches, read_table
for path in sys.argv[1:]:
    try:
        read_table(path)
    except OddpointError as error:
        print(error)
print(len(next(read_batches(sys.argv[1]))))
"""


def two_sheets(path, far_value):
    book = openpyxl.Workbook()
    for row in (["x"], [1], [2]):
        book.active.append(row)
    far = book.create_sheet("other").cell(1_048_576, 16_384, far_value)
    far.font = openpyxl.styles.Font(bold=True)
    book.save(path)
    return path


def test_a_far_cell_counts_only_if_it_has_a_value_and_its_sheet_is_read(tmp_path):
    assert read_table(two_sheets(tmp_path / "format.xlsx", None))["x"].tolist() == [1, 2]
    path = two_sheets(tmp_path / "value.xlsx", 1)
    with pytest.raises(OddpointError, match=r"'other' reach row 1,048,576.*`sheet`"):
        read_table(path)
    assert read_table(path, sheet=1)["x"].tolist() == [1, 2]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on memory.")
def test_huge_tables_are_refused_within_a_memory_cap(tmp_path):
    text = pa.DictionaryArray.from_arrays(np.zeros(500_000, np.int32), ["x" * 10_000])
    nested = pa.ListArray.from_arrays(np.arange(len(text) + 1), text)
    paths = [tmp_path / "text.parquet", tmp_path / "nested.parquet"]
    for path, column in zip(paths, [text, nested], strict=True):
        parquet.write_table(
            pa.table({"a": column}), path, store_schema=False, write_statistics=False
        )
    paths += [DATA / "billion.rds", DATA / "billion_cells.rds", two_sheets(tmp_path / "t.xlsx", 1)]
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stderr
    *messages, streamed = run.stdout.splitlines()
    assert ["the limit" in message for message in messages] == [True] * len(paths)
    assert 0 < int(streamed) < len(text)
