"""Rows that share a point are counted, not overprinted."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import oddpoint as op


@pytest.fixture(scope="module")
def ratings():
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.binomial(3, 0.5, (600, 6)) + 1, columns=list("abcdef"))
    return op.screen(table, list(table), level=0.9)


def counts(ax):
    return {text.xy: text.get_text() for text in ax.texts if "/" in text.get_text()}


def test_each_shared_point_says_how_many_rows_it_holds_and_how_many_are_flagged(ratings):
    (ax,) = ratings.plot("joint", columns=["a", "b"], fig=Figure()).axes
    points = ratings.table.flagged.groupby([ratings.data.a, ratings.data.b]).agg(["sum", "size"])
    assert points["sum"].sum() > 0
    assert counts(ax) == {place: f"{k}/{n}" for place, (k, n) in points.iterrows()}
    assert not [line for line in ax.lines if line.get_label() == "flagged"]
    discs = {part.get_label(): part for part in ax.collections}
    assert len(discs["share flagged"].get_offsets()) == (points["sum"] > 0).sum()
    plain = discs["share not flagged"]
    assert tuple(plain.get_offsets()[plain.get_sizes().argmax()]) == points["size"].idxmax()


@pytest.mark.parametrize("kind", ["histogram", "boxplot"])
def test_a_lane_of_flags_counts_the_unflagged_rows_too(ratings, kind):
    figure = ratings.plot(kind, columns="a", fig=Figure())
    values = ratings.table.flagged.groupby(ratings.data.a).agg(["sum", "size"]).query("sum > 1")
    assert len(values)
    found = {x: text for (x, _), text in counts(figure.axes[0]).items()}
    assert found == {value: f"{k}/{n}" for value, (k, n) in values.iterrows()}
    assert "Not in this view" not in figure.legends[0].get_title().get_text()


def test_a_boxplots_point_says_how_many_rows_it_stands_for():
    result = op.screen({"v": [1] * 5 + [5, 6] * 20}, "v", method="tukey")
    (ax,) = result.plot(fig=Figure()).axes
    assert [text.get_text() for text in ax.texts] == ["\N{MULTIPLICATION SIGN}5"]
