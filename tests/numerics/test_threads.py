import numpy as np
import pandas as pd
import pytest

from oddpoint import OddpointError, screen
from oddpoint.numerics.jit.threads import in_order, thread_count


def test_a_bad_thread_count_is_named(monkeypatch):
    monkeypatch.setenv("ODDPOINT_THREADS", "all")
    with pytest.raises(OddpointError, match="ODDPOINT_THREADS is 'all'"):
        thread_count()


def test_workers_start_no_threads_of_their_own(monkeypatch):
    monkeypatch.setenv("ODDPOINT_THREADS", "3")
    assert list(in_order(lambda i: (i, thread_count()), 4, 3)) == [(i, 1) for i in range(4)]
    assert thread_count() == 3


@pytest.mark.parametrize("method", ["mcd", "cov_rob"])
def test_groups_searched_on_threads_get_the_same_fits(monkeypatch, method):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(205, 8))).add_prefix("x")
    table["g"] = np.repeat(list("abcde"), [60, 5, 45, 50, 45])
    table.loc[table.g == "d", "x3"] = 1.0
    tables = []
    for threads in "13":
        monkeypatch.setenv("ODDPOINT_THREADS", threads)
        tables.append(screen(table, method=method, by="g").table)
    assert tables[0].flagged.isna().sum() == 55
    pd.testing.assert_frame_equal(*tables, check_exact=True)
