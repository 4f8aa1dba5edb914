"""The promised false-alarm rates, against seeded simulations of their own."""

import numpy as np
import pandas as pd
import pytest

import oddpoint as op
from oddpoint.numerics.mcd.simulation import simulated_distances


def many_clean_samples(samples, n, p, seed=5):
    x = np.random.default_rng(seed).normal(size=(samples * n, p))
    return pd.DataFrame(x).assign(g=np.repeat(np.arange(samples), n))


def assert_as_promised(counts, chance):
    error = counts.std() / np.sqrt(len(counts))
    assert counts.mean() == pytest.approx(chance.expected, abs=4 * error + 0.06 * chance.expected)
    assert (counts > 0).mean() == pytest.approx(chance.at_least_one, abs=0.05)


@pytest.mark.parametrize(
    ("n", "p", "samples", "options"),
    [
        (15, 2, 4000, {}),
        (30, 3, 4000, {}),
        (200, 10, 1000, {"level": 0.995}),
        (12, 5, 4000, {"cutoff": "exact"}),
        (40, 2, 4000, {"cutoff": "exact", "level": 0.95}),
        (5, 1, 4000, {"method": "tukey"}),
        (100, 1, 2000, {"method": "tukey", "quartiles": 7}),
        (20, 3, 4000, {"method": "tukey"}),
        (50, 2, 4000, {"method": "zscore", "threshold": 2.5}),
        (25, 1, 4000, {"method": "mad"}),
        (60, 1, 2000, {"method": "adjbox"}),
        (60, 2, 1500, {"method": "lof"}),
        (30, 3, 1000, {"method": "mcd"}),
    ],
)
def test_expected_flags_are_what_clean_data_give(n, p, samples, options):
    frame = many_clean_samples(samples, n, p)
    counts = op.screen(frame, by="g", **options).counts.flagged
    assert_as_promised(counts, op.screen(frame.head(n), by="g", **options).chance)


@pytest.mark.parametrize("options", [{}, {"cutoff": "exact"}, {"method": "tukey"}])
def test_expected_flags_among_new_rows(options):
    reference = op.screen(many_clean_samples(3000, 20, 3), by="g", **options).reference
    new = many_clean_samples(3000, 30, 3, seed=6)
    counts = op.screen(new, reference=reference).counts.flagged
    assert_as_promised(counts, op.screen(new.head(30), reference=reference).chance)


def test_a_known_reference_gives_the_textbook_figures():
    chance = op.screen(np.zeros((1000, 2)), center=[0, 0], cov=np.eye(2), level=0.99).chance
    assert chance.expected == pytest.approx(10)
    assert chance.at_least_one == pytest.approx(0.99995682875258929, rel=1e-12)


@pytest.mark.parametrize("adjust", ["bonferroni", "holm", "BH"])
def test_an_adjustment_bounds_the_chance_of_any_flag(adjust, clean):
    frame = clean(100)
    frame.loc[:2, "a"] += [7, -8, 9]
    result = op.screen(frame, cutoff="exact", adjust=adjust, level=0.95)
    table = result.table
    assert table.flagged.any()
    assert table.p_adjusted.tolist() == op.r.p_adjust(table.p_value, method=adjust).tolist()
    assert (table.flagged == (table.p_adjusted < 0.05)).all()
    assert (table.flagged == (table.score > table.cutoff)).all()
    assert result.chance.at_least_one == pytest.approx(0.05, abs=0.002)


def test_mcd_flags_far_more_than_its_nominal_rate_unless_calibrated():
    frame = many_clean_samples(1500, 30, 3)
    assert op.screen(frame.head(30), by="g", method="mcd").chance.expected / 30 > 0.11
    calibrated = op.screen(frame, by="g", method="mcd", cutoff="calibrated").table
    assert calibrated.flagged.mean() == pytest.approx(0.025, abs=0.006)
    assert (calibrated.p_value < 0.1).mean() == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize("n", [39, 40])
def test_a_cutoff_between_simulated_sizes_is_calibrated_and_ignores_other_groups(n):
    clean = np.random.default_rng(n).normal(size=(1500, n, 3))
    options = {"method": "mcd", "cutoff": "calibrated"}
    alone = op.screen(clean[0], **options).table.cutoff.iloc[0]
    grouped = op.screen(clean.reshape(-1, 3)[: n + 35], by=np.arange(n + 35) // n, **options)
    assert grouped.table.cutoff.iloc[0] == alone
    scores = simulated_distances(clean, clean, 0.5, False)
    assert (scores > alone).mean() == pytest.approx(0.025, abs=0.004)


class TestAdvice:
    @pytest.mark.parametrize(("n", "p"), [(20, 2), (30, 3), (60, 1), (100, 8), (1000, 4)])
    def test_it_is_quiet_on_clean_normal_data(self, n, p, clean):
        assert sum(bool(op.screen(clean(n, p, seed)).notes) for seed in range(150)) <= 2

    def test_one_outlier_is_neither_skew_nor_masking(self):
        assert op.screen(op.sample_data("seeded")).notes == []

    def test_masking_names_the_robust_rule(self, clean):
        frame = clean(100)
        frame.loc[:17] = frame.loc[:17] / 3 + [23, 4, 14]
        result = op.screen(frame)
        assert result.table.flagged[:18].sum() < 5
        assert "masking" in result.notes[0]
        assert "'mcd'" in result.notes[0]
        assert op.screen(frame, method="mcd").table.flagged[:18].all()

    @pytest.mark.parametrize("p", [1, 3])
    def test_skew_names_the_adjusted_boxplot_and_a_transform(self, p):
        samples = np.random.default_rng(3).gamma(2, size=(100, 100, p))
        notes = [" ".join(op.screen(x).notes) for x in samples]
        assert sum("'adjbox'" in note and "`transform`" in note for note in notes) >= 80
