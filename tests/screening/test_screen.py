"""What holds for every method."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oddpoint as op

METHODS = ["mahalanobis", "mcd", "lof", "tukey", "adjbox", "zscore", "mad"]
every_method = pytest.mark.parametrize("method", METHODS)


def test_penguins_by_species(penguins):
    result = op.screen(penguins, by="species")
    assert result.flagged.index.tolist() == [15, 20, 130, 170, 186, 190, 294]
    assert result.not_assessed.index.tolist() == [4, 272]
    assert {ref.group: ref.n for ref in result.references} == {
        "Adelie": 151,
        "Chinstrap": 68,
        "Gentoo": 123,
    }


def test_the_default_method_follows_the_number_of_columns(clean):
    assert op.screen(clean(30), "a").method == "tukey"
    assert op.screen(clean(30), ["a", "b"]).method == "mahalanobis"


@every_method
@settings(max_examples=25)
@given(data=st.data())
def test_every_row_gets_a_verdict_or_a_reason(method, data):
    cell = st.sampled_from([np.nan, np.inf, -np.inf, 0.0, 1.0, 1e6]) | st.floats(-9, 9)
    rows = data.draw(
        st.lists(st.tuples(cell, cell, st.sampled_from(["u", "v", None])), max_size=20)
    )
    sound = np.random.default_rng(len(rows)).normal(size=(25, 2))
    frame = pd.DataFrame([*rows, *((a, b, "w") for a, b in sound)], columns=["a", "b", "g"])
    before = frame.copy()
    result = op.screen(frame, by="g", method=method)
    table = result.table

    pd.testing.assert_frame_equal(frame, before)
    assert table.index.equals(frame.index)
    assert (table.flagged.isna() == table.reason.notna()).all()
    judged = table[table.flagged.notna()]
    assert (judged.flagged == (judged.score > judged.cutoff)).all()
    fine = frame[table.flagged.eq(False).fillna(False)]
    assert np.isfinite(fine[["a", "b"]]).all(axis=None)
    assert fine.g.notna().all()
    alone = op.screen(frame[frame.g == "w"], method=method).table
    assert table.score.tail(25).tolist() == alone.score.tolist()
    assert all(result.explain(label).text for label in frame.index[: len(rows)])


@every_method
@pytest.mark.parametrize("units", [(1e-9, 1e9, 1), (1e-7, 1e-7, 1e-7), (1e40, 1, 1e-40)])
def test_units_never_matter(method, units, clean):
    frame = clean(80)
    frame.loc[5, "a"] += 12
    plain, scaled = (op.screen(x, method=method).table for x in (frame, frame * list(units)))
    assert plain.flagged[5]
    assert plain.flagged.equals(scaled.flagged)
    np.testing.assert_allclose(scaled.score, plain.score, rtol=1e-9, atol=1e-12)


@every_method
def test_an_infinite_value_does_not_poison_its_group(method, clean):
    frame = clean(60)
    frame.loc[3, "b"], frame.loc[9, "a"] = np.inf, 60
    table = op.screen(frame, method=method).table
    assert table.flagged.drop(3).notna().all()
    assert table.flagged[9]
    assert table.flagged.fillna(True)[3]


@every_method
def test_duplicate_labels(method, clean):
    frame = clean(40).set_axis(["x", "y"] * 20)
    frame.iloc[7, 0] = 60
    result = op.screen(frame, "a" if method == "adjbox" else None, method=method)
    assert result.table.flagged.iloc[7]
    assert len(result.flagged) == result.table.flagged.sum()
    assert result.explain(position=7).flagged
    assert result.to_frame().a.tolist() == frame.a.tolist()


@every_method
def test_a_result_can_be_sent_to_another_process(method, penguins):
    result = op.screen(penguins, by="species", method=method)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).table, result.table)


def test_columns_with_two_levels_of_names(clean):
    frame = pd.concat({"left": clean(20, 1), "right": clean(20, 1, seed=1)}, axis=1)
    assert op.screen(frame).to_frame().columns[:3].tolist() == [*frame.columns, "flagged"]


def test_a_shared_label_needs_a_position(clean):
    with pytest.raises(op.OddpointError, match="position="):
        op.screen(clean(10).set_axis(["x"] * 10), "a").explain("x")


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
        pa.Table.from_pandas,
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object),
        lambda frame: frame.to_records(index=False),
    ],
)
def test_any_kind_of_table(convert, penguins):
    frame = penguins.reset_index(drop=True)
    expected = op.screen(frame, by="species").table.score
    np.testing.assert_array_equal(op.screen(convert(frame), by="species").table.score, expected)


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, lambda x: x.tolist()])
def test_arrays_with_groups_in_another(layout, clean):
    x, group = clean(60).to_numpy(), np.arange(60) % 2
    table = op.screen(layout(x), by=group).table
    odd = x[1::2]
    expected = op.r.mahalanobis(odd, op.r.col_means(odd), op.r.cov(odd))
    assert table.score[1::2].tolist() == expected.tolist()


def test_columns_in_any_order_or_subset_of_an_array(clean):
    x = np.ascontiguousarray(clean(50, 4))
    for columns in ([0, 1], [2, 0], [1, 2, 3], [3, 2, 1, 0]):
        part = x[:, columns]
        expected = op.r.mahalanobis(part, op.r.col_means(part), op.r.cov(part))
        assert op.screen(x, columns).table.score.tolist() == expected.tolist()


def test_editing_the_table_afterwards_changes_nothing(clean):
    frame = clean(30)
    result, first = op.screen(frame), frame.a[0]
    frame.loc[0, "a"] = 1e9
    assert result.explain(0).columns.value["a"] == first


class TestGroups:
    def test_categories_keep_their_order(self, penguins):
        order = ["Gentoo", "unused", "Adelie", "Chinstrap"]
        penguins["species"] = pd.Categorical(penguins.species, order)
        counts = op.screen(penguins, by="species").counts
        assert counts.flagged.to_dict() == {"Gentoo": 3, "Adelie": 3, "Chinstrap": 1}
        assert counts.index.tolist() == ["Gentoo", "Adelie", "Chinstrap"]

    def test_several_columns_and_rows_without_a_group(self):
        frame = op.sample_data("penguins")
        result = op.screen(frame, "body_mass_g", by=["species", "sex"])
        assert len(result.references) == 6
        assert result.reference["Gentoo", "male"].n == 61
        assert result.table.reason[frame.sex.isna()].str.startswith("no group").all()

    def test_labels_that_would_collide_stay_apart(self, clean):
        frame = clean(20, 1).assign(g=["a", "a, b"] * 10, h=["b, c", "c"] * 10)
        assert op.screen(frame, by=["g", "h"]).table.group.nunique() == 2

    def test_a_small_or_singular_group_does_not_stop_the_others(self, clean):
        frame = clean(62, 2).assign(g=["good"] * 30 + ["flat"] * 30 + ["tiny"] * 2)
        frame.loc[frame.g == "flat", "b"] = 0.1
        reasons = op.screen(frame, by="g").table.groupby(frame.g).reason.first()
        assert pd.isna(reasons["good"])
        assert "'b' is constant" in reasons["flat"]
        assert "too few rows" in reasons["tiny"]

    def test_lookalike_labels_are_pointed_out(self, clean):
        frame = clean(40).assign(site=["North", "north "] * 20)
        assert "differ only in case" in op.screen(frame, by="site").notes[0]


class TestColumns:
    def test_the_numeric_ones_are_taken_and_the_rest_named(self, clean):
        frame = clean(20, 2).assign(who="x", ok=True, day=pd.Timestamp(0), empty=np.nan, id="007")
        frame.insert(0, "Unnamed: 0", range(20))
        result = op.screen(frame)
        assert result.columns == ["a", "b"]
        assert result.left_out == {
            "Unnamed: 0": "row names",
            "who": "text",
            "ok": "true or false",
            "day": "dates or times",
            "empty": "no values",
            "id": "text",
        }

    @pytest.mark.parametrize("columns", [None, ["a", "lead"]])
    def test_numbers_with_faults_are_never_dropped_silently(self, columns, clean):
        frame = clean(8, 2).assign(lead=["1.5", "<0.1", "2", "12..3", "NA", "4", "5", "6"])
        with pytest.raises(op.OddpointError, match=r"'lead'.*row 1: '<0.1'; row 3: '12..3'"):
            op.screen(frame, columns)

    def test_names_match_whatever_their_case(self, clean):
        assert op.screen(clean(20), [" A", "B"]).columns == ["a", "b"]

    def test_a_users_column_is_not_overwritten(self, clean):
        frame = clean(20, 2).rename(columns={"a": "score"})
        result = op.screen(frame)
        assert result.to_frame().score.equals(frame.score)
        assert result.to_frame().oddpoint_score.equals(result.table.score)

    def test_a_transform_is_recorded_and_names_what_it_excludes(self, shipped):
        frame = shipped("box_log")
        assert op.screen(frame).flagged.x.tolist() == [90]
        assert op.screen(frame, transform="log10").flagged.empty
        result = op.screen({"x": [*frame.x, 0]}, transform="log")
        assert result.reference.transforms == {"x": "log"}
        assert result.table.reason[9] == "'x' is zero or negative, so it has no log"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"columns": ["a", "bb"]}, "no column 'bb'.*Did you mean 'b'"),
        ({"columns": ["a", "a"]}, "named twice"),
        ({"columns": []}, "no column of numbers"),
        ({"by": "site"}, "no column 'site'"),
        ({"columns": ["a"], "by": "a"}, "both `columns` and `by`"),
        ({"method": "magic"}, "`method` is 'magic'"),
        ({"level": 97.5}, "`level` is 97.5"),
        ({"level": float("nan")}, "`level` is nan"),
        ({"method": "tukey", "level": 0.99}, "`level` does not apply"),
        ({"method": "tukey", "quartiles": 10}, "`quartiles` is 10"),
        ({"transform": "exp"}, "`transform` is 'exp'"),
        ({"cutoff": "f"}, "cutoff='exact'"),
        ({"levle": 0.9}, "`levle` does not apply"),
    ],
)
def test_bad_arguments_are_named(arguments, message, clean):
    with pytest.raises(op.OddpointError, match=message):
        op.screen(clean(20), **arguments)


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(op.OddpointError, match="limit of 1,000"):
        op.screen(np.zeros((2, 1001)))


def test_compare_shows_which_flags_depend_on_the_rule(shipped):
    frame = shipped("box_hinges")
    both = op.compare(hinges=op.screen(frame), ggplot=op.screen(frame, quartiles=7))
    assert both.disputed.index.tolist() == [8]
    assert both.agreed.empty
    assert both.table.loc[8, ["hinges", "ggplot"]].tolist() == [False, True]
    with pytest.raises(op.OddpointError, match="other rows"):
        op.compare(op.screen(frame), op.screen(frame.head(6)))
