"""The grammar of numbers that files, columns of text and review sheets share."""

import numpy as np
import pandas as pd
import pytest

from oddpoint.tables.numbers import parse_numbers


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["45,9 %", "3%", "0"], None, [45.9, 3, 0]),
        (["052", " 7 ", "1E5", "+.5", "-Inf"], None, [52, 7, 1e5, 0.5, -np.inf]),
        (["1,204.5", "2,300", "−3", "-", "<0.1"], None, [1204.5, 2300, -3, "missing", "censored"]),
        (["1,204", "7"], None, ["faulty", 7]),
        (["1,204", "7"], ".", [1204, 7]),
        (["1,204", "7"], ",", [1.204, 7]),
        (["1.5", "2.5", "3,5"], None, [1.5, 2.5, "faulty"]),
        (["45 %", "50 %", "0.5"], None, [45, 50, "faulty"]),
        (
            [0.1 + 0.2, None, pd.NA, "0x1A", "≥ 4,5"],
            None,
            [0.1 + 0.2, *["missing"] * 2, "faulty", "censored"],
        ),
        ([], None, []),
    ],
)
def test_each_cell_is_a_number_missing_censored_or_faulty(cells, decimal, expected):
    found = parse_numbers(cells, decimal)
    outcome = found.values.astype(object)
    for kind in ("missing", "censored", "faulty"):
        assert np.isnan(found.values[getattr(found, kind)]).all()
        outcome[getattr(found, kind)] = kind
    assert outcome.tolist() == expected
