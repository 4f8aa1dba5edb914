"""A table means the same whether pandas, Polars or Arrow holds it."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from oddpoint import OddpointError, r

TABLE = {"a": [1.0, 2, 4, 9, 3], "b": [30.0, 50, 70, 200, 10]}
SUMMARIES = [r.mean, r.sd, r.median, r.mad, r.iqr, r.quantile, r.fivenum, r.qn, r.mc]


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def table(request):
    return request.param


@pytest.mark.parametrize("summary", SUMMARIES)
def test_columns_are_never_pooled(table, summary):
    with pytest.raises(OddpointError, match=f"table of 2 columns.*r.{summary.__name__}"):
        summary(table(TABLE))
    np.testing.assert_array_equal(summary(table({"a": TABLE["a"]})), summary(TABLE["a"]))


def test_a_matrix_is_pooled_as_in_r():
    assert r.median(np.array(list(TABLE.values()))) == 9.5


@pytest.mark.parametrize("box", [r.boxplot_stats, r.adjbox_stats])
def test_a_box_is_of_one_column(table, box):
    with pytest.raises(OddpointError, match="table"):
        box(table(TABLE))


def test_mahalanobis_matches_names(table):
    x, swapped = table(TABLE), table({name: TABLE[name] for name in "ba"})
    center, cov = r.col_means(x), r.cov(x)
    plain = r.mahalanobis(np.column_stack(list(TABLE.values())), center.values, cov.values)
    np.testing.assert_allclose(r.mahalanobis(swapped, center, cov), plain)
    one_row = table({name: [center[name]] for name in "ba"})
    np.testing.assert_array_equal(r.mahalanobis(x, one_row, cov), plain)
    np.testing.assert_array_equal(r.scale(x, center=one_row), r.scale(x))
    with pytest.raises(OddpointError, match="labelled"):
        r.mahalanobis(table({"a": TABLE["a"], "c": TABLE["b"]}), center, cov)


def test_a_column_that_is_not_numeric_is_named(table):
    with pytest.raises(OddpointError, match="site"):
        r.col_means(table({"a": [1, 2], "site": ["1", "2"]}))


@pytest.mark.parametrize("column", [pl.Series, pa.array, lambda v: pa.chunked_array([v])])
def test_a_null_is_missing(column):
    assert r.mean(column([1, None, 4]), na_rm=True) == 2.5
    assert r.mean(column([True, None, False]), na_rm=True) == 0.5
    assert np.isnan(r.median(column([None, None])))
