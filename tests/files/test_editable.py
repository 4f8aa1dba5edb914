import pandas as pd
import pytest

from oddpoint.files import read_table, write_table


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
def test_every_cell_of_a_table_that_was_read_can_be_corrected(extension, tmp_path):
    columns = {"x": [0.5, 1.5], "n": [1, 2], "m": pd.array([1, None]), "ok": [True, False]}
    write_table(pd.DataFrame(columns | {"who": ["a", "b"]}), tmp_path / f"t.{extension}")
    table = read_table(tmp_path / f"t.{extension}")
    for name in table:
        table.loc[2, name] = table.loc[1, name]
    assert table.loc[2].tolist() == [0.5, 1, 1, True, "a"]
