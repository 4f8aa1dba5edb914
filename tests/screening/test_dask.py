"""A Dask DataFrame gets the verdicts of the same table in memory, to the last bit."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import oddpoint as op

METHODS = ["mahalanobis", "mcd", "lof", "tukey", "adjbox", "zscore", "mad"]


@pytest.fixture(scope="module")
def cluster():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False},
        ) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def frame():
    random = np.random.default_rng(7)
    table = pd.DataFrame(random.standard_t(4, (150, 2)) + 10, columns=["x", "y"])
    table["g"] = random.choice(["b", "c", "d"], 150)
    table.loc[[3, 80], "g"], table.loc[147:, "g"] = None, "a"
    table.loc[5, "x"], table.loc[90, "y"], table.loc[60, "y"] = np.nan, np.inf, -1
    return table


def options(method):
    return {"method": method} | ({"nsamp": 10} if method == "mcd" else {})


def assert_same(lazy, whole):
    table, flagged, unassessed = dask.compute(lazy.table, lazy.flagged, lazy.not_assessed)
    assert list(lazy.table.columns) == list(whole.table.columns)
    texts = dict.fromkeys(whole.table.select_dtypes("category"), "string")
    pd.testing.assert_frame_equal(table.astype(texts), whole.table.astype(texts), check_exact=True)
    assert flagged.index.equals(whole.flagged.index)
    assert unassessed.index.equals(whole.not_assessed.index)


def assert_same_reference(lazy, whole, tmp_path):
    lazy.reference.save(tmp_path / "lazy.json")
    whole.reference.save(tmp_path / "whole.json")
    assert (tmp_path / "lazy.json").read_text() == (tmp_path / "whole.json").read_text()


@pytest.mark.parametrize("method", METHODS)
def test_groups(frame, method, tmp_path):
    how = options(method) | {"by": "g", "transform": {"y": "log"}}
    lazy, whole = op.screen(dd.from_pandas(frame, 4), **how), op.screen(frame, **how)
    assert_same(lazy, whole)
    assert_same_reference(lazy, whole, tmp_path)


@pytest.mark.parametrize("method", METHODS)
def test_saved_reference_and_an_empty_partition(frame, method):
    reference = op.screen(frame[:120], by="g", **options(method)).reference
    parts = dd.from_pandas(frame, 5)
    lazy = op.screen(parts.map_partitions(lambda p: p[p.index >= 30]), reference=reference)
    assert_same(lazy, op.screen(frame[30:], reference=reference))


@pytest.mark.parametrize("by", [None, "g"])
def test_partitions_with_and_without_flags_fit_together(frame, by):
    how = {"method": "tukey", "by": by}
    how |= {} if by else {"reference": op.screen(frame, **how).reference}
    assert_same(op.screen(dd.from_pandas(frame, 30), **how), op.screen(frame, **how))


@pytest.mark.parametrize("scale", [1, 1e130, 1e-130])
@pytest.mark.parametrize("partitions", [1, 7])
def test_pooled(frame, scale, partitions, kernel_form, tmp_path):
    frame["x"] *= scale
    frame["y"] = frame["y"].astype("float32")
    lazy = op.screen(dd.from_pandas(frame, partitions), cutoff="exact")
    whole = op.screen(frame, cutoff="exact")
    assert_same(lazy, whole)
    assert_same_reference(lazy, whole, tmp_path)
    assert lazy.left_out == whole.left_out


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"by": ["g", "half"]},
        {"by": "g", "method": "mcd", "nsamp": 10},
        {"by": "g", "method": "tukey"},
        {"center": [10, 10], "cov": [[1, 0.2], [0.2, 1]]},
    ],
)
def test_on_worker_processes(cluster, frame, how, tmp_path):
    frame["half"] = frame.index % 2
    frame.index = frame.index // 3
    with dask.config.set(scheduler=cluster):
        lazy = op.screen(dd.from_pandas(frame, 5).persist(), ["x", "y"], **how)
        whole = op.screen(frame, ["x", "y"], **how)
        assert_same(lazy, whole)
        assert_same_reference(lazy, whole, tmp_path)


@pytest.mark.parametrize("by", [None, "g"])
def test_from_parquet_to_parquet_on_workers(cluster, frame, by, tmp_path):
    with dask.config.set(scheduler=cluster):
        dd.from_pandas(frame, 3).to_parquet(tmp_path / "in")
        op.screen(dd.read_parquet(tmp_path / "in"), by=by).to_frame().to_parquet(tmp_path / "out")
    scores = pd.read_parquet(tmp_path / "out")["score"]
    np.testing.assert_array_equal(scores, op.screen(frame, by=by).table["score"])


@pytest.mark.parametrize("how", [{}, {"by": "g"}, {"center": [0, 0], "cov": np.eye(2)}])
def test_nothing_is_computed_until_asked(frame, how):
    def refuse(*_, **__):
        raise AssertionError("computed")

    with dask.config.set(scheduler=refuse):
        lazy = op.screen(dd.from_pandas(frame, 3), ["x", "y"], **how)
        assert isinstance(lazy.table, dd.DataFrame)
        assert lazy.flagged.npartitions == 3
        assert "mahalanobis" in repr(lazy)


def test_groups_in_the_index_and_empty_partitions(frame):
    frame = frame.dropna(subset="g").set_index("g").sort_index(kind="stable")
    parts = dd.from_pandas(frame, 3)
    lazy = op.screen(parts.map_partitions(lambda p: p[p.index > "b"]), by="g")
    scores = op.screen(frame[frame.index > "b"], by="g").table["score"]
    np.testing.assert_array_equal(lazy.table["score"].compute(), scores)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"method": "mcd"}, "fitted to all rows at once"),
        ({"missing": "pairwise"}, "fitted to all rows at once"),
        ({"by": "g", "adjust": "holm"}, "over all p-values"),
        ({"by": np.zeros(150)}, "must name columns"),
        ({"columns": ["x", "z"]}, "no column 'z'"),
    ],
)
def test_refusals(frame, how, message):
    with pytest.raises(op.OddpointError, match=message):
        op.screen(dd.from_pandas(frame, 3), **how)


@pytest.mark.parametrize("by", [None, "g"])
def test_a_constant_column_is_named(frame, by):
    lazy = op.screen(dd.from_pandas(frame.assign(z=1.0), 3), ["x", "y", "z"], by=by)
    with pytest.raises(op.SingularError, match="'z' is constant"):
        lazy.table.compute()


def test_a_condition_and_a_sequence_are_refused(frame):
    parts = dd.from_pandas(frame, npartitions=2)
    with pytest.raises(op.OddpointError, match="select the rows first"):
        op.screen(parts, ["x", "y"], where="x > 0")
    steps = op.screen(frame, ["x", "y"]).then(method="mad").protocol
    with pytest.raises(op.OddpointError, match="A sequence of steps needs all rows"):
        op.screen(parts, protocol=steps)


def test_a_row_of_fill_values_is_named_as_the_cause(frame):
    frame.loc[100, ["x", "y"]] = 9.96921e36
    lazy = op.screen(dd.from_pandas(frame, npartitions=3), ["x", "y"], keep_codes=True)
    with pytest.raises(op.OddpointError, match="A wild value swamps the covariance"):
        lazy.table.compute()
