"""Where plots are drawn and saved, and what they refuse."""

import io
import shutil
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import oddpoint as op
from oddpoint.present import plots

KINDS = ["boxplot", "joint", "pairs", "dotplot", "histogram", "scores", "qq", "distances"]
SEEDED = op.screen(op.sample_data("seeded"))
PENGUINS = op.screen(op.sample_data("penguins").drop(columns="year"), by="species")


def every_plot(result):
    """Each plot that the method has, on a figure of its own."""
    for kind in KINDS:
        if kind != "qq" or result.method in ("mahalanobis", "mcd"):
            yield plots.plot(result, kind, fig=Figure())
    yield plots.contributions(result, position=result.ranked()[0], fig=Figure())


@pytest.mark.parametrize(
    ("method", "columns", "kind"),
    [
        ("tukey", 2, "boxplot"),
        ("adjbox", 1, "boxplot"),
        ("mad", 2, "histogram"),
        ("mahalanobis", 1, "histogram"),
        ("lof", 2, "joint"),
        ("mcd", 3, "pairs"),
    ],
)
def test_plot_picks_the_view(method, columns, kind):
    result = op.screen(PENGUINS.data, PENGUINS.columns[:columns], method=method)
    picked, named = result.plot(fig=Figure()), getattr(op.plots, kind)(result, fig=Figure())
    assert list(map(type, picked.findobj())) == list(map(type, named.findobj()))


@pytest.mark.parametrize("kind", KINDS)
def test_one_panel_goes_on_the_axes_given(kind):
    ax, other = Figure().subplots(1, 2)
    count = {"joint": 2, "pairs": 2, "boxplot": 1, "dotplot": 1, "histogram": 1}.get(kind)
    options = {"columns": PENGUINS.columns[:count]} if count else {}
    assert PENGUINS.plot(kind, ax=ax, group="Chinstrap", **options) is ax
    ax.figure.draw_without_rendering()
    assert "flagged" in [text.get_text() for text in ax.get_legend().texts]
    assert any("6 flagged rows" in " ".join(text.get_text().split()) for text in ax.texts)
    assert not other.lines


def test_a_figure_keeps_its_owners_size_and_takes_subfigures():
    figure = Figure(figsize=(9, 4))
    left, right = figure.subfigures(1, 2)
    assert (SEEDED.plot(fig=left), SEEDED.plot("qq", fig=right)) == (left, right)
    figure.draw_without_rendering()
    assert SEEDED.plot(fig=Figure(figsize=(9, 4))).get_size_inches().tolist() == [9, 4]


def test_only_a_new_figure_is_known_to_pyplot_and_no_setting_changes(tmp_path):
    pyplot.close(pyplot.figure())
    settings, before = mpl.rcParams.copy(), pyplot.get_fignums()
    list(every_plot(SEEDED))
    plots.save_plot(SEEDED, tmp_path / "a.svg")
    assert pyplot.get_fignums() == before
    figure = SEEDED.plot()
    assert pyplot.gcf() is figure
    pyplot.close(figure)
    assert mpl.rcParams == settings


def test_users_text_stays_text():
    names = [r"$\nope$", "_$a^$ <b>", "$g_$", r"$\row{$"]
    table = SEEDED.data.set_axis(names[:2], axis=1).rename({121: names[3]}).assign(g=names[2])
    for figure in every_plot(op.screen(table, by="g")):
        with mpl.rc_context({"svg.fonttype": "none"}):
            figure.savefig(svg := io.StringIO(), format="svg")
        text = "".join(ElementTree.fromstring(svg.getvalue()).itertext())
        assert names[2] in text
        assert names[3] in text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["mahalanobis", "mcd", "lof", "tukey", "adjbox", "mad"])
def test_awkward_rows_and_groups_are_drawn(method):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(54, 2)), columns=["a", "b"])
    table["g"] = ["fine"] * 40 + ["flat"] * 10 + ["lone", "empty", "empty", None]
    table.loc[:3, "a"] = [np.inf, -np.inf, np.nan, 1e9]
    table.loc[40:49, "b"], table.loc[51:52, ["a", "b"]] = 3, np.nan
    for figure in every_plot(op.screen(table, by="g", method=method)):
        assert "Not in this view" not in figure.legends[0].get_title().get_text() or (
            figure.axes[0].get_ylabel() == "robust distance"
        )
        for ax in figure.axes:
            assert all(np.isfinite(line.get_xydata()).all() for line in ax.lines)
        names = [ax.get_title("left") for top in figure.axes for ax in (top, *top.child_axes)]
        names += [tick.get_text() for tick in figure.axes[0].get_yticklabels()]
        assert "lone (not assessed)" in names or figure.get_suptitle().startswith("Row")


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF"), ("a.svg", b"<?xml")]
)
def test_save_plot_writes_the_format_named(name, start, tmp_path):
    assert plots.save_plot(SEEDED, tmp_path / name, "scores").read_bytes().startswith(start)


def test_save_plot_leaves_files_alone_when_it_refuses(tmp_path):
    source = shutil.copy(op.sample_path("seeded"), tmp_path)
    (tmp_path / "link.png").symlink_to(source)
    result = op.screen(op.read_table(source))
    for name, kind, message in [
        ("a.jpg", None, r"\.png, \.pdf or \.svg"),
        ("link.png", None, "would replace the input"),
        ("a.png", "pie", "use one of"),
    ]:
        with pytest.raises(op.OddpointError, match=message):
            plots.save_plot(result, tmp_path / name, kind)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link.png", "seeded.csv"]


@pytest.mark.parametrize(
    ("result", "options", "message"),
    [
        (SEEDED.data, {}, "pass what `screen` returns"),
        (SEEDED, {"notch": True}, "does not apply to the plot 'joint'"),
        (SEEDED, {"group": "a"}, "has no groups"),
        (SEEDED, {"labels": -1}, "how many rows"),
        (SEEDED, {"columns": ["x", "z"]}, "'z'"),
        (SEEDED, {"kind": "joint", "columns": "x"}, "two columns, not 1"),
        (SEEDED, {"kind": "contributions"}, "Name the row"),
        (SEEDED, {"ax": Figure()}, "one Matplotlib Axes"),
        (SEEDED, {"fig": Figure().add_subplot().figure}, "already holds"),
        (PENGUINS, {"group": "Emperor"}, "only 'Adelie'"),
        (PENGUINS, {"ax": Figure().add_subplot()}, "9 panels"),
        (PENGUINS, {"kind": "contributions", "label": 4}, "not assessed"),
        (op.screen(SEEDED.data, "x"), {"kind": "qq"}, "needs distances"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_says_what_to_do_and_opens_no_figure(result, options, message):
    before = pyplot.get_fignums()
    with pytest.raises(op.OddpointError, match=message):
        plots.plot(result, **options)
    assert pyplot.get_fignums() == before


@pytest.mark.parametrize(("backend", "stays_open"), [("inline", False), ("widget", True)])
def test_a_figure_that_jupyter_has_shown_is_not_shown_again(backend, stays_open, monkeypatch):
    figure = SEEDED.plot()
    monkeypatch.setattr(mpl, "get_backend", lambda: backend)
    assert figure._repr_mimebundle_(include=None, exclude=None) is None
    assert pyplot.fignum_exists(figure.number) == stays_open
    pyplot.close(figure)
