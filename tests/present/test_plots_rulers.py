"""A saved plot is drawn with less work than Matplotlib's own, and must look the same."""

import io

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imread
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


@pytest.mark.parametrize("setting", ["axes.grid", "xtick.top", "xtick.minor.visible"])
def test_an_axis_with_more_than_numbers_is_left_to_matplotlib(setting):
    with mpl.rc_context({setting: True}):
        ax = Figure().subplots()
        use_rulers(ax.figure)
    assert ax.xaxis.get_visible()


def test_numbers_keep_an_offset_that_only_the_layout_brings():
    ax = Figure(layout="constrained").subplots()
    ax.set_xlim(1000.85, 1001.7)
    ax.set_yticks([0], ["long name " * 5])
    use_rulers(ax.figure)
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    assert ">0.2<" in svg.getvalue()
    assert ">+1.001e3<" in svg.getvalue()


def test_a_png_follows_the_users_settings_for_saving(tmp_path):
    with mpl.rc_context({"savefig.transparent": True}):
        path = op.plots.save_plot(op.screen(TABLE, "a"), tmp_path / "a.png")
    assert imread(path)[0, 0, 3] == 0


def test_autoscaling_keeps_the_boxes_in_view():
    [ax] = op.screen(pd.DataFrame({"mass": [*range(10, 20), 90]}), "mass").plot(fig=Figure()).axes
    ax.autoscale()
    assert ax.get_xlim()[0] < 10
