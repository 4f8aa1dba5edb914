"""Codes for missing values are told from values, and the advice on them gets further."""

import re

import numpy as np
import pandas as pd
import pytest

import oddpoint as op

READINGS = np.linspace(8, 12, 30)


@pytest.mark.parametrize(
    ("rest", "codes"),
    [
        (READINGS, [998] * 6),
        (READINGS, [-9] * 6),
        (READINGS, [1e30] * 6),
        (READINGS, [float(np.float32(-99.9))] * 2),
        (READINGS, [9.96921e36, 9.969209968386869e36] * 3),
        (READINGS, [-3.4028234663852886e38] * 6),
        (range(18, 66), [99] * 6),
        (range(18, 86), [-9] * 6),
        ([1, 2, 3, 4, 5] * 6 + [55], [99] * 6),
    ],
)
def test_the_advice_makes_just_the_codes_missing(rest, codes):
    x = pd.Series([*rest, *codes], dtype=float)
    with pytest.raises(op.OddpointError, match="code for a missing value") as stop:
        op.screen(x)
    na = eval(re.search(r"add na=(.*?)\. To", str(stop.value))[1])
    assert op.screen(x, na=na).not_assessed.x.tolist() == codes


@pytest.mark.parametrize(
    ("rest", "values"),
    [(READINGS * 1e6, [1e8, 1e8]), (range(30), [-1] * 5), (range(60), [99, 99])],
)
def test_values_that_resemble_codes_are_screened(rest, values):
    assert op.screen(pd.Series([*rest, *values])).not_assessed.empty
