"""A saved plot is drawn with less work than Matplotlib's own, and must look the same."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import oddpoint as op
from oddpoint.present.plots.rulers import use_rulers

X = np.random.default_rng(1).normal(size=(40, 3))
TABLE = pd.DataFrame({"a": X[:, 0], "b": X[:, 1] * 300, "far": 1e7 + X[:, 2], "g": ["p", "q"] * 20})


def pixels(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())


@pytest.mark.parametrize(
    ("kind", "by"), [("pairs", None), ("joint", "g"), ("boxplot", "g"), ("dotplot", None)]
)
def test_rulers_give_matplotlibs_picture(kind, by):
    result = op.screen(TABLE, ["a", "b", "far"], by=by)
    plain, quick = (result.plot(kind, fig=Figure(dpi=97)) for _ in range(2))
    use_rulers(quick)
    assert not quick.axes[0].xaxis.get_visible()
    assert np.array_equal(pixels(quick), pixels(plain))
