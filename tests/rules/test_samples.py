"""The rules for sample QC, and ``cov_rob``."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import oddpoint as op
from oddpoint.cli import main
from oddpoint.screening.screen import judge

WIDE = {"pca": {}, "tree": {"k": 2}, "connectivity": {}}


def genes(n=14, p=60):
    random = np.random.default_rng(n)
    x = random.uniform(4, 12, p) + random.normal(0, 0.5, (n, p))
    x[4] += random.normal(0, 1.5, p)
    names = [f"g{j}" for j in range(p)]
    return pd.DataFrame(x.round(3), [f"s{i}" for i in range(n)], names)


@st.composite
def tables(draw, widths):
    """With ties, gaps, infinities, a constant and an empty column, a failed row, and groups."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, p = draw(st.integers(5, 40)), draw(widths)
    x = random.standard_t(4, (n, p)).round(draw(st.sampled_from([0, 1, 15])))
    is_odd = random.random(x.shape) < draw(st.sampled_from([0, 0.01, 0.2]))
    x[is_odd] = random.choice([np.nan] * 8 + [np.inf, -np.inf], is_odd.sum())
    if p > 5:
        x[:, 1], x[:, 2], x[3, p // 3 :] = 7, np.nan, np.nan
    return x, random.integers(0, draw(st.integers(1, 2)), n)


def assert_r_agrees(r, table, verdicts, **options):
    try:
        result = judge(table[0], by=table[1], keep_codes=True, **options)
    except op.OddpointError as error:
        assert "No group can be screened" in str(error) or "No row has a usable" in str(error)  # noqa: PT017
        return
    checked = result.verify(r=r)
    assert checked.verdict in verdicts, repr(checked)
    assert checked.table.r_flagged.equals(result.table.flagged)
    assert result.table.reason.isna().equals(result.table.flagged.notna())


widths = st.integers(2, 5) | st.integers(20, 80)
cuts = st.sampled_from([{"k": 2}, {"k": 4}, {"height": 3}, {"height": 12}])
linkages = st.sampled_from(["average", "complete", "single", "ward.D2", "ward.D"])


@settings(max_examples=40)
@given(tables(widths), cuts, linkages, st.booleans())
def test_the_tree_is_rs(live_r, table, cut, linkage, scale):
    assert_r_agrees(
        live_r, table, ["identical"], method="tree", linkage=linkage, scale=scale, **cut
    )


@settings(max_examples=30)
@given(tables(widths), st.sampled_from([1.5, 2.5]), st.booleans())
def test_connectivity_is_rs(live_r, table, limit, scale):
    options = {"method": "connectivity", "threshold": limit, "scale": scale}
    assert_r_agrees(live_r, table, ["identical"], **options)


@settings(max_examples=40)
@given(tables(widths), st.integers(1, 3), st.sampled_from([None, 2.2]), st.booleans())
def test_pca_is_rs(live_r, table, k, limit, scale):
    options = {"method": "pca", "components": k, "threshold": limit, "scale": scale}
    assert_r_agrees(live_r, table, ["identical", "same decisions"], **options)


@settings(max_examples=20)
@given(tables(st.integers(1, 3)), st.sampled_from([0.5, 0.75]), st.integers(-5, 5))
def test_cov_rob_is_rs(live_r, table, share, seed):
    assert_r_agrees(live_r, table, ["identical"], method="cov_rob", share=share, seed=seed)


@pytest.mark.parametrize("method", WIDE)
def test_constant_and_empty_genes_and_a_failed_sample_change_nothing(method):
    clean = op.screen(genes(), method=method, **WIDE[method])
    untidy = genes().assign(flat=1.0, empty=np.nan)
    untidy.loc["failed"] = np.where(np.arange(62) < 20, 1.0, np.nan)
    result = op.screen(untidy.to_numpy(), method=method, **WIDE[method])
    assert clean.flagged.index.tolist() == ["s4"]
    assert result.table.score[:14].tolist() == pytest.approx(clean.table.score.tolist(), 1e-12)
    assert result.table.reason[14] == "half or more of its values are missing or infinite"
    assert "played no part" in result.notes[0]
    assert result.explain(4).columns.share.sum() == pytest.approx(result.table.score[4])


@pytest.mark.parametrize("method", WIDE)
def test_a_small_group_with_gaps_is_blamed_for_its_size(method):
    table = genes().assign(batch=["a"] * 12 + ["b"] * 2)
    table.iloc[13, 0] = np.nan
    result = op.screen(table, method=method, by="batch", **WIDE[method])
    assert result.table.reason["s13"].startswith("too few rows: 2 usable rows")
    assert "s12, s13" in result.plot().legends[0].get_title().get_text()


def test_gaps_cost_pca_columns_in_a_wide_table_and_rows_in_a_tall_one():
    wide, tall = genes(), genes(30, 4)
    wide.iloc[0, 1] = tall.iloc[0, 1] = np.nan
    without = op.screen(wide.drop(columns="g1"), method="pca")
    assert op.screen(wide, method="pca").table.score.equals(without.table.score)
    reasons = op.screen(tall, method="pca").table.reason.dropna()
    assert reasons.to_dict() == {"s0": "missing or infinite value in 'g1'"}


def test_new_samples_are_projected_as_r_predicts_them(live_r, tmp_path):
    table = genes(20).assign(flat=1.0)
    op.screen(table[:15], list(table), method="pca").reference.save(tmp_path / "pca.json")
    result = op.screen(table[15:], reference=tmp_path / "pca.json")
    expected = live_r("predict(prcomp(x[1:15, ]), x[16:20, ])[, 1:2]", x=table.to_numpy())
    assert abs(result.table[["PC1", "PC2"]].to_numpy()) == pytest.approx(abs(expected))
    assert "other directions" in result.notes[0]
    assert result.verify(r=live_r).ok


def test_pca_tells_of_a_far_row_that_its_components_miss():
    table = genes(40, 200)
    table += np.outer(np.resize([3, -3], 40), np.ones(200))
    table.iloc[4] += np.resize([5, -5], 200)
    result = op.screen(table, method="pca", components=1)
    assert result.flagged.empty
    assert "1 lies far from the rest" in result.notes[0]


def test_clusters_that_tie_for_the_largest_all_pass():
    result = op.screen(np.array([[0.0], [1], [10], [11], [40]]), method="tree", k=3)
    assert result.table.flagged.tolist() == [False] * 4 + [True]
    assert result.table.score.tolist() == [1, 1, 1, 1, 34.5]
    assert "2 clusters tie" in result.notes[0]


@pytest.mark.parametrize(
    "options", [{"method": "pca"}, {"method": "pca", "threshold": 2}, {"method": "connectivity"}]
)
def test_chance_is_what_clean_samples_give(options):
    x = np.random.default_rng(0).normal(size=(16 * 200, 20))
    result = op.screen(x, by=np.arange(len(x)) // 16, **options)
    expected = result.chance.expected
    assert abs(len(result.flagged) - expected) < 3 * expected**0.5


@pytest.mark.parametrize(
    ("n", "share", "level", "rate"), [(30, 0.5, 0.99, 0.178), (100, 0.75, 0.99, 0.025)]
)
def test_cov_robs_chance_is_near_the_rate_measured_in_r(n, share, level, rate):
    x = np.random.default_rng(0).normal(size=(n, 3))
    chance = op.screen(x, method="cov_rob", share=share, level=level).chance
    assert chance.expected / n == pytest.approx(rate, rel=0.2)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (genes(), {}, "'connectivity', .*'pca' and 'tree' take more columns than rows"),
        (genes(5, 1001), {}, "'pca', 'tree' and 'connectivity' take 100,000"),
        (genes(), {"method": "tree"}, "either `k`.* or `height`"),
        (genes(), {"method": "tree", "k": 2, "height": 9}, "either `k`.* or `height`"),
        (genes(), {"method": "tree", "k": 14}, "15 are needed; add rows, or lower `k`"),
        (genes(), {"method": "tree", "height": 0.1}, "raise `height`: the rows join between"),
        (genes(8), {"method": "connectivity"}, "9 are needed; lower `threshold`"),
        (np.eye(12), {"method": "connectivity"}, "equally connected"),
        (genes(5001, 3), {"method": "connectivity"}, "samples are in columns, transpose"),
        (genes(8), {"method": "pca", "threshold": 3}, "none of 8 can lie 3 SD"),
        (genes(), {"method": "pca", "threshold": 3, "level": 0.9}, "`level` or `threshold`"),
        (genes(20, 2), {"method": "pca", "components": 3}, "2 directions; use components=2"),
        (np.eye(12), {"method": "pca"}, "equal variance"),
        (genes() * 1e200, {"method": "pca"}, "too large or too small"),
        (genes(20, 2).assign(w=[0] * 19 + [5]), {"method": "cov_rob"}, "IQR of column 'w' is 0"),
        (genes(6, 4), {"method": "cov_rob"}, "at least 7 are needed"),
    ],
)
def test_an_unsuitable_table_or_option_is_named(table, options, message):
    with pytest.raises(op.OddpointError, match=message):
        op.screen(table, **options)


def test_genes_in_rows_and_raw_counts_get_a_note():
    assert "transpose" in op.screen(genes(6, 1200).T, method="pca").notes[0]
    counts = genes().assign(g7=genes().g7 * 1000)
    assert "is in 'g7'" in op.screen(counts, method="connectivity").notes[0]


@pytest.mark.parametrize("method", WIDE)
@pytest.mark.parametrize("n", [14, 90])
def test_a_plot_names_the_flagged_sample(method, n):
    figure = op.screen(genes(n), method=method, **WIDE[method]).plot(fig=Figure())
    figure.draw_without_rendering()
    (ax,) = figure.axes
    shown = [text for text in (*ax.texts, *ax.get_yticklabels()) if text.get_visible()]
    assert "s4" in [text.get_text() for text in shown]
    assert "Not in this view" not in figure.legends[0].get_title().get_text()


def test_the_dendrogram_has_rs_leaves_and_pca_takes_colours():
    table = genes()
    order = op.r.hclust(op.r.dist(table), "average").order
    (ax,) = op.screen(table, method="tree", k=2).plot().axes
    assert [name.get_text() for name in ax.get_yticklabels()] == table.index[order].tolist()
    result = op.screen(table.assign(run=["a", "b"] * 7), method="pca")
    keys = [text.get_text() for text in result.plot(color="run").legends[0].texts]
    assert {"run: a", "run: b", "flagged (ringed)"} <= set(keys)
    with pytest.raises(op.OddpointError, match="at most 12"):
        result.plot(color="g1")


class TestMoreThanAThousandColumns:
    @pytest.fixture
    def counts(self):
        random = np.random.default_rng(1)
        x = random.poisson(random.gamma(0.3, 100, 1500), (12, 1500))
        x[4], x[:, 500], x[0, 500] = random.permutation(x[4]), 0, 999
        x[:, 501] += 5000
        return pd.DataFrame(x, columns=[f"g{j}" for j in range(1500)])

    def test_a_code_counts_only_if_it_is_far_from_every_column(self, counts):
        assert op.screen(counts, method="connectivity").flagged.index.tolist() == [4]
        coded, gaps = counts.copy(), counts.astype(float)
        coded.iloc[:2, 501], gaps.iloc[:2, 501] = -999, np.nan
        with pytest.raises(op.OddpointError, match="'g501' has 2 cells of -999"):
            op.screen(coded, method="connectivity")
        expected = op.screen(gaps, method="connectivity", transform="log1p")
        for na in ([-999], {"g501": [-999]}):
            result = op.screen(coded, method="connectivity", na=na, transform="log1p")
            assert result.table.equals(expected.table)
            assert np.allclose(result.sample.x, np.log1p(gaps[result.columns]), equal_nan=True)

    def test_a_verdict_follows_its_row(self, counts, tmp_path):
        review = op.screen(counts, method="pca").review(tmp_path / "log.jsonl")
        review.record(4, verdict="valid", reason="checked")
        review.write_sheet(tmp_path / "sheet.csv")
        assert pd.read_csv(tmp_path / "sheet.csv").shape[1] < 40
        counts.iloc[4, 1400] += 1
        (case,) = op.screen(counts, method="pca").review(tmp_path / "log.jsonl").cases()
        assert (case.position, case.changed) == (4, ("g1400",))

    def test_the_command_prints_little(self, counts, tmp_path):
        counts.to_csv(tmp_path / "t.csv", index=False)
        done = CliRunner().invoke(main, ["screen", str(tmp_path / "t.csv"), "-m", "connectivity"])
        assert done.output.startswith("1 of 12 rows flagged")
        assert len(done.output) < 1800


def test_connectivity_is_rs_where_its_sums_outgrow_64_bits(live_r):
    x = np.random.default_rng(1).normal(size=(2600, 2))
    expected = live_r("d <- as.matrix(dist(x)); unname(colSums(1 - (d / max(d))^2)) - 1", x=x)
    found = op.screen(x, method="connectivity").to_frame()["connectivity"]
    assert found.tolist() == list(expected)
