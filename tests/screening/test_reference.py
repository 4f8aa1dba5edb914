import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddpoint as op

METHODS = ["mahalanobis", "mcd", "lof", "tukey", "adjbox", "zscore", "mad"]
POINTS = pd.DataFrame({"a": [1, 2], "b": [-100, 200]}, index=["A", "B"])
COV = pd.DataFrame([[1, 90], [90, 10000]], index=["a", "b"], columns=["a", "b"])
STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize(
    "known",
    [
        {"center": [0, 0], "cov": COV.to_numpy()},
        {"center": {"a": 0, "b": 0}, "cov": COV.iloc[::-1, ::-1]},
        {"center": pd.Series({"b": 0, "a": 0}), "cov": COV, "columns": ["a", "b"]},
        {"reference": op.Reference.known([0, 0], COV.to_numpy(), ["A", "B"])},
    ],
)
def test_a_known_reference_is_matched_by_name(known):
    table = op.screen(POINTS, level=0.99, **known).table
    assert table.score.tolist() == [20, 4.2105263157894743]
    assert table.cutoff["A"] == 9.2103403719761818
    assert table.flagged.tolist() == [True, False]


@pytest.mark.parametrize(
    ("center", "cov", "message"),
    [
        ([0], COV.to_numpy(), "needs 2 values"),
        ([0, 0], None, "both `center` and `cov`"),
        ([0, 0], [[1, 2], [2, 1]], "not positive definite"),
        ([0, 0], [[1, 0.5], [0.1, 1]], "not symmetric"),
        ([0, 0], [[1, 1], [1, 1]], "'a' and 'b' are linearly dependent"),
        ([0, np.nan], COV.to_numpy(), "must be finite"),
        ({"a": 0, "c": 0}, COV.to_numpy(), "no column 'c'"),
    ],
)
def test_a_bad_known_reference_is_refused(center, cov, message):
    with pytest.raises(op.OddpointError, match=message):
        op.screen(POINTS, center=center, cov=cov)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_reference_has_the_same_bits(method, penguins, tmp_path):
    earlier, later = penguins.iloc[::2].copy(), penguins.iloc[1::2, ::-1]
    earlier.iloc[0, 0] = "Lonely"
    fitted = op.screen(earlier, by="species", method=method, transform={"body_mass_g": "log"})
    fitted.reference.save(tmp_path / "reference.json")
    loaded = op.Reference.load(tmp_path / "reference.json")
    for ours, theirs in zip(loaded, fitted.reference, strict=True):
        np.testing.assert_equal(vars(ours), vars(theirs))
    direct = op.screen(later, reference=fitted.reference)
    pd.testing.assert_frame_equal(op.screen(later, reference=loaded).table, direct.table)
    assert direct.table.flagged.notna().sum() == 170
    assert "estimated from other rows" in " ".join(str(direct).split())


@pytest.mark.parametrize("method", METHODS)
def test_files_of_format_version_1_still_open(method, penguins):
    """These files are never written again: later releases must read them as they are."""
    earlier, later = penguins.iloc[::8], penguins.iloc[1::8]
    fitted = op.screen(earlier, by="species", method=method, transform={"body_mass_g": "sqrt"})
    stored = op.screen(later, reference=STORED / f"version1-{method}.json")
    pd.testing.assert_frame_equal(stored.table, op.screen(later, reference=fitted.reference).table)


@pytest.mark.parametrize("method", METHODS)
def test_a_group_that_the_reference_lacks_is_not_assessed(method, penguins):
    reference = op.screen(
        penguins[penguins.species != "Gentoo"], by="species", method=method
    ).reference
    result = op.screen(penguins.dropna(), reference=reference)
    assert set(result.not_assessed.species) == {"Gentoo"}
    assert set(result.table.reason.dropna()) == {"the reference has no such group"}
    assert result.chance.expected_by_group[2] == 0


def test_a_plain_centre_beside_a_reordered_covariance_is_in_doubt():
    with pytest.raises(op.OddpointError, match="in doubt"):
        op.screen(POINTS, ["b", "a"], center=[100, 0], cov=COV)


def test_no_output_replaces_the_reference(clean, tmp_path):
    path = tmp_path / "reference.json"
    op.screen(clean(20)).reference.save(path)
    with pytest.raises(op.OddpointError, match="would replace the input"):
        op.screen(clean(5), reference=path).write(path)


def test_group_values_match_across_types(clean):
    frame = clean(40).assign(g=[1, 2] * 20)
    fitted = op.screen(frame, by="g")
    for kind in (float, str):
        again = op.screen(frame.astype({"g": kind}), reference=fitted.reference)
        assert again.table.score.equals(fitted.table.score)


def test_only_the_cutoff_of_a_reference_can_change(clean):
    reference = op.screen(clean(40), method="mcd", level=0.99).reference
    assert op.screen(clean(5), reference=reference).options["level"] == 0.99
    assert op.screen(clean(5), reference=reference, level=0.9).options["level"] == 0.9
    for change in ({"seed": 2}, {"method": "lof"}, {"columns": ["a", "b"]}, {"transform": "log"}):
        with pytest.raises(op.OddpointError, match=f"`{next(iter(change))}` differs"):
            op.screen(clean(5), reference=reference, **change)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(version=2), "upgrade oddpoint"),
        (lambda d: d.update(format="other"), "not an oddpoint reference"),
        (lambda d: d.pop("columns"), "'columns' is missing"),
        (lambda d: d.update(groups=[]), "damaged"),
        (lambda d: d["groups"][0]["estimates"]["center"].pop(), "does not fit 3 columns"),
        (lambda d: d["groups"][0]["estimates"]["cov"][0].__setitem__(0, -1), "must be positive"),
    ],
)
def test_a_damaged_file_is_refused(damage, message, clean, tmp_path):
    path = tmp_path / "reference.json"
    op.screen(clean(20)).reference.save(path)
    document = json.loads(path.read_text())
    damage(document)
    path.write_text(json.dumps(document))
    with pytest.raises(op.OddpointError, match=message):
        op.Reference.load(path)
