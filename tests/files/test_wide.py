"""A wide table's plain numbers are read as a block, with the result that each column would give."""

import pandas as pd
import pytest

from oddpoint.files import read_table, wide

COLUMNS = {
    "id": ["a", "b", "c", "d"],
    "real": ["1.5", "NA", "-2e-3", "4"],
    "doubtful": ["1.234", "2.500", "", "3.125"],
    "whole": ["1", "0", "-3", "999999999999999"],
    "gaps": ["1", "", "NA", "-999"],
    "code": ["007", "1", "2", "3"],
    "power": ["1e3", "2", "3", "4"],
    "empty": ["", "", "", ""],
    "label": ["1.10", "1.1", "2", "2"],
}


@pytest.mark.parametrize("options", [{}, {"na": [-999]}, {"text": ["label"]}])
def test_a_block_reads_as_its_columns_do(tmp_path, monkeypatch, options):
    pd.DataFrame(COLUMNS).to_csv(path := tmp_path / "t.csv", index=False)
    one_by_one = read_table(path, **options)
    monkeypatch.setattr(wide, "WIDE", 1)
    together = read_table(path, **options)
    pd.testing.assert_frame_equal(together, one_by_one, check_exact=True)
    assert together.attrs == one_by_one.attrs


def test_lines_may_be_longer_than_the_usual_head(tmp_path):
    names = [f"{'gene' * 100}{j}" for j in range(3000)]
    table = pd.DataFrame([[1.5] * 3000, [2.25] * 3000, [0.5] * 3000], [1, 2, 3], names)
    table.to_csv(tmp_path / "t.csv", index=False)
    assert read_table(tmp_path / "t.csv").equals(table)


def test_points_that_may_separate_thousands_follow_the_other_columns(tmp_path):
    names, values = ";".join(f"v{j}" for j in range(wide.WIDE)), ";".join(["1.250"] * wide.WIDE)
    (path := tmp_path / "t.csv").write_text(f"{names};ratio\n{values};0,5\n{values};1,25\n")
    assert read_table(path)["v0"].tolist() == [1250, 1250]
