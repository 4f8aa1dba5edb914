"""A saved plot is drawn with less work than Matplotlib's own, and must look the same."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy.ndimage import binary_dilation

import oddpoint as op
from oddpoint.present.plots.rulers import use_rulers

X = np.random.default_rng(1).normal(size=(40, 3))
TABLE = pd.DataFrame({"a": X[:, 0], "b": X[:, 1] * 300, "far": 1e7 + X[:, 2], "g": ["p", "q"] * 20})


def greys(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].mean(axis=2)


@pytest.mark.parametrize(
    ("kind", "by"), [("pairs", None), ("joint", "g"), ("boxplot", "g"), ("dotplot", None)]
)
def test_rulers_give_matplotlibs_picture_to_within_a_pixel(kind, by):
    result = op.screen(TABLE, ["a", "b", "far"], by=by)
    plain, quick = (result.plot(kind, fig=Figure(dpi=160)) for _ in range(2))
    use_rulers(quick)
    assert not quick.axes[0].xaxis.get_visible()
    ours, theirs = greys(quick), greys(plain)
    for one, other in ((ours, theirs), (theirs, ours)):
        assert binary_dilation(other < 200, np.ones((3, 3)))[one < 128].all()
    for one, other in zip(quick.axes, plain.axes, strict=True):
        assert one.bbox.bounds == pytest.approx(other.bbox.bounds)
