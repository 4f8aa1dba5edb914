"""What each plot draws. A mark's artist carries the name that it has in the legend."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import oddpoint as op
from oddpoint import r
from oddpoint.present import plots

SEEDED = op.sample_data("seeded")
PENGUINS = op.sample_data("penguins").drop(columns="year")


def draw(kind, result, **options):
    return plots.plot(result, kind, fig=Figure(), **options)


def points(ax, *names):
    found = [line.get_xydata() for line in ax.lines if line.get_label() in names]
    return np.concatenate([np.empty((0, 2)), *found])


def xs(ax, *names):
    return sorted(points(ax, *names)[:, 0])


def notes(figure):
    return " ".join(figure.legends[0].get_title().get_text().split())


def wide():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(300, 25)) + 1.5 * rng.normal(size=(300, 1)))
    table.iloc[40, 17] += 12
    table.iloc[99, [6, 21]] += [8, -8]
    return table.add_prefix("item ")


@settings(max_examples=25)
@given(st.lists(st.integers(-20, 20).map(lambda v: v**3 / 7), min_size=8, max_size=30, unique=True))
@pytest.mark.parametrize(
    ("method", "stats"), [("tukey", r.boxplot_stats), ("adjbox", r.adjbox_stats)]
)
def test_boxplot_draws_rs_points_whiskers_and_notch(method, stats, values):
    (ax,) = draw("boxplot", op.screen({"v": values}, method=method), notch=True).axes
    box, extreme = stats(values), stats(values, coef=3).out
    assert xs(ax, "flagged, mild") == sorted(set(box.out) - set(extreme))
    assert xs(ax, "flagged, extreme") == sorted(extreme)
    whiskers = xs(ax, "_whisker")
    assert [whiskers[0], whiskers[-1]] == [min(box.stats[:2]), max(box.stats[3:])]
    assert set(ax.patches[0].get_xy()[:, 0]) == {*box.stats[1:4], *box.conf}


def test_boxplot_follows_the_quartile_type():
    table = {"v": [1, 2, 3, 4, 5, 9]}
    drawn = [draw("boxplot", op.screen(table, quartiles=q)).axes[0] for q in ("hinges", 7)]
    assert [xs(ax, "flagged, mild") for ax in drawn] == [[], [9]]


def test_conditional_boxplot_puts_each_flag_on_its_group():
    (ax,) = draw("boxplot", op.screen(PENGUINS, "body_mass_g", by="species")).axes
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["Adelie", "Chinstrap", "Gentoo"]
    assert points(ax, "flagged, mild").tolist() == [[4800, 1], [2700, 1]]


def test_boxplot_of_a_joint_result_marks_its_rows_beside_tukeys_box():
    for ax, value in zip(draw("boxplot", op.screen(SEEDED)).axes, (7, 95), strict=True):
        assert xs(ax, "flagged") == [value]
        assert xs(ax, "beyond the box's fence") == []


def test_boxplot_against_a_saved_reference_draws_its_box_and_fences():
    reference = op.screen({"v": [1, 2, 3, 4, 5]}).reference
    figure = draw("boxplot", op.screen({"v": [6.5, 8, 30]}, reference=reference))
    (ax,) = figure.axes
    assert set(xs(ax, "limit")) == {-1, 7}
    assert (xs(ax, "flagged, mild"), xs(ax, "flagged, extreme")) == ([8], [30])
    assert max(xs(ax, "_whisker")) == 6.5
    assert "estimated from other rows" in notes(figure)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "mcd"},
        {"cutoff": "exact", "adjust": "holm"},
        {"transform": "log"},
        {"center": [7, 80], "cov": [[1, -9], [-9, 100]]},
    ],
    ids=str,
)
def test_the_ellipse_is_the_cutoff_and_parts_the_flags(options):
    result = op.screen(SEEDED, **options)
    (ax,), (reference,) = draw("joint", result).axes, result.references
    cutoff = result.table.cutoff.iloc[0]

    def squared(name):
        return r.mahalanobis(points(ax, name), reference.center, reference.cov)

    assert squared("cutoff") == pytest.approx(np.full(241, cutoff), rel=1e-9)
    assert squared("not flagged").max() <= cutoff < squared("flagged").min()
    assert len(points(ax, "flagged")) == len(result.flagged)


def test_the_seeded_row_is_within_both_marginal_whiskers():
    (ax,) = draw("joint", op.screen(SEEDED)).axes
    right, top = ax.child_axes
    assert points(ax, "flagged").tolist() == [[7, 95]]
    assert xs(top, "_whisker")[0] == SEEDED.x.min()
    assert points(right, "_whisker")[:, 1].max() == SEEDED.y.max()
    assert (top.lines[-1].get_xdata(), right.lines[-1].get_ydata()) == ([7], [95])


def test_no_unflagged_row_lies_outside_a_shadow():
    result = op.screen(PENGUINS, by="species")
    figure, reference = draw("pairs", result, group="Gentoo"), result.reference["Gentoo"]
    cutoff, pairs = r.qchisq(0.975, 4), [[j, i] for i in range(4) for j in range(i)]
    for ax, pair in zip(figure.axes, pairs, strict=True):
        part = reference.center[pair], reference.cov[np.ix_(pair, pair)]
        edge = r.mahalanobis(points(ax, "shadow of the cutoff"), *part)
        assert edge == pytest.approx(np.full(241, cutoff))
        assert r.mahalanobis(points(ax, "not flagged"), *part).max() < cutoff
        shared = [c.get_offsets() for c in ax.collections if c.get_label() == "share flagged"]
        assert len(points(ax, "flagged")) + sum(map(len, shared)) == 3
    assert "a row inside it may be flagged too" in notes(figure)
    assert "Not in this view: 4 flagged rows" in notes(figure)


@pytest.mark.parametrize("slope", [0, 2, -300])
def test_an_exact_fit_is_a_line_and_its_scores_sit_on_the_edge(slope):
    x = np.arange(20.0)
    result = op.screen({"x": x, "y": slope * x + 1 + 50 * (x == 7)}, method="mcd")
    line = points(draw("joint", result).axes[0], "exact fit")
    assert len(line) == 2
    assert line[:, 1] == pytest.approx(slope * line[:, 0] + 1)
    (ax,) = draw("scores", result).axes
    assert points(ax, "flagged, off the scale").tolist() == [[7, ax.get_ylim()[1]]]


def test_lof_has_no_ellipse():
    figure = draw("joint", op.screen(SEEDED, method="lof"))
    assert not len(points(figure.axes[0], "cutoff"))
    assert "no ellipse" in notes(figure)


@pytest.mark.parametrize("method", ["mahalanobis", "mcd", "lof"])
def test_pairs_finds_the_telling_columns_of_a_wide_table(method):
    options = {"threshold": 1.3} if method == "lof" else {}
    figure = draw("pairs", op.screen(wide(), method=method, **options))
    shown = {name for ax in figure.axes for name in (ax.get_xlabel(), ax.get_ylabel())}
    assert {"item 6", "item 17", "item 21"} <= shown
    assert "5 of 25 columns" in notes(figure)


@pytest.mark.parametrize("kind", ["histogram", "dotplot"])
def test_single_columns_show_limits_and_flags_on_the_transformed_scale(kind):
    values = np.array([*range(10, 30), 900, 0])
    result = op.screen({"v": values}, method="mad", transform="log10")
    (ax,), (reference,) = draw(kind, result).axes, result.references
    ends = reference.center + 3 * reference.scale * np.array([-1, -1, 1, 1])
    assert xs(ax, "limit") == pytest.approx(ends)
    assert xs(ax, "flagged") == pytest.approx([np.log10(900)])
    assert ax.get_xlabel() == "log10(v)"
    assert sum(bar.get_height() for bar in ax.patches) + len(points(ax, "not flagged")) in (20, 21)


def test_dotplot_tells_a_flagged_cell_from_a_flagged_row():
    first, second = draw(
        "dotplot", op.screen({"a": [*range(9), 99], "b": range(10)}, ["a", "b"], method="tukey")
    ).axes
    assert points(first, "flagged").tolist() == [[99, 10]]
    assert (xs(second, "flagged"), xs(second, "flagged in another column")) == ([], [9])


def test_scores_show_every_verdict():
    panels = draw("scores", op.screen(PENGUINS, by="species")).axes
    assert [xs(ax, "flagged") for ax in panels] == [[15, 20, 130], [294], [170, 186, 190]]
    assert [xs(ax, "not assessed") for ax in panels] == [[4], [], [272]]
    assert set(points(panels[0], "cutoff")[:, 1]) == {r.qchisq(0.975, 4)}


def test_scores_follow_a_time_index():
    days = pd.date_range("1970-01-02", periods=121, tz="Asia/Tokyo")
    (ax,) = draw("scores", op.screen(SEEDED.set_axis(days))).axes
    assert (ax.get_xlabel(), xs(ax, "flagged")) == ("time", [121])


@pytest.mark.parametrize("n", [10, 121])
def test_qq_has_rs_quantiles(n, live_r):
    result = op.screen(SEEDED[:n])
    drawn = points(draw("qq", result).axes[0], "not flagged", "flagged")
    assert drawn[:, 0] == pytest.approx(live_r(f"qchisq(ppoints({n}), 2)"), rel=1e-12)
    assert drawn[:, 1].tolist() == sorted(result.table.score)


@pytest.mark.parametrize("method", ["mahalanobis", "mcd", "lof"])
def test_distances_are_classical_against_robust(method):
    (ax,) = draw("distances", op.screen(SEEDED, method=method)).axes
    expected = [op.screen(SEEDED, method=m).table.score[121] ** 0.5 for m in ("mahalanobis", "mcd")]
    assert points(ax, "flagged")[-1] == pytest.approx(expected)


@pytest.mark.parametrize("method", ["mahalanobis", "lof"])
def test_contributions_sum_to_the_score(method):
    result = op.screen(wide(), method=method)
    (ax,) = draw("contributions", result, label=40).axes
    names = [tick.get_text() for tick in ax.get_yticklabels()]
    assert (names[0], names[-1]) == ("item 17", "13 other columns")
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(result.table.score[40])


def test_many_groups_are_capped_and_the_rest_counted():
    table = pd.DataFrame({"v": np.tile([*range(9), 99.0], 40), "g": np.repeat(range(40), 10)})
    table.loc[[9, 19], "v"] = 5
    figure = draw("scores", op.screen(table, "v", by="g", keep_codes=True))
    assert [ax.get_title("left") for ax in figure.axes] == [f"g {g}" for g in range(2, 14)]
    assert "12 of 40 groups" in notes(figure)
    assert "Not in this view: 26 flagged rows" in notes(figure)


def test_a_flagged_row_without_a_coordinate_is_counted():
    table = {"a": [*range(9), 99], "b": [*range(9), np.nan]}
    assert "Not in this view: 1 flagged row" in notes(
        draw("joint", op.screen(table, ["a", "b"], method="tukey"))
    )


@pytest.mark.parametrize("kind", ["joint", "scores", "qq", "dotplot"])
def test_a_large_table_is_thinned_but_keeps_every_flag(kind):
    result = op.screen(np.random.default_rng(0).normal(size=(60_000, 2)), level=0.9)
    figure = draw(kind, result)
    assert len(points(figure.axes[0], "flagged")) == len(result.flagged) > 5000
    assert 4000 <= len(points(figure.axes[0], "not flagged")) < 8000
    assert "thinned" in notes(figure)


def test_labels_name_the_worst_rows_and_do_not_overlap():
    result = op.screen(wide(), method="mcd")
    figure = draw("qq", result, labels=20)
    figure.draw_without_rendering()
    shown = [label for label in figure.axes[0].texts if label.get_visible()]
    boxes = [label.get_bbox_patch().get_window_extent() for label in shown]
    assert [label.get_text() for label in shown[:2]] == ["40", "99"]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)
    assert not draw("qq", result, labels=0).axes[0].texts


def test_a_point_that_zooming_leaves_out_loses_its_label():
    [ax] = draw("boxplot", op.screen(pd.DataFrame({"mass": [*range(10, 20), 90]}), "mass")).axes
    for end, shown in ((95, True), (89.5, False)):
        ax.set_xlim(0, end)
        ax.figure.draw_without_rendering()
        assert [text.get_visible() for text in ax.texts] == [shown]
