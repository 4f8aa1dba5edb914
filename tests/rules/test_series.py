"""The rules for series: order, ends, gaps and missing readings."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import oddpoint as op
from oddpoint.cli import main
from oddpoint.screening.screen import judge

RULES = [
    {"method": "hampel"},
    {"method": "hampel", "window": 3, "threshold": 1},
    {"method": "rolling", "window": 4, "threshold": {"x": 1, "y": 0.5}},
    {"method": "rolling", "window": 5, "threshold": 0.5, "relative": True},
    {"method": "rolling", "window": 4, "threshold": 1, "average": "median"},
    {"method": "rolling", "window": 3, "threshold": 1, "average": "median", "relative": True},
    {"method": "jump", "threshold": {"x": 2, "y": 1}},
]
HOURS = pd.date_range("2024-03-11 20:00", periods=60, freq="h")


def logger(seed=0):
    random = np.random.default_rng(seed)
    x, y = random.standard_t(3, 60).round(1), random.poisson(1, 60).astype(float)
    return pd.DataFrame({"x": x, "y": y, "time": HOURS})


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from(RULES), st.sampled_from(["both", "low", "high"]))
def test_r_gives_the_same_bits_for_untidy_series(live_r, seed, options, side):
    random = np.random.default_rng(seed)
    table = pd.concat([logger(seed).assign(g=1), logger(seed + 1).assign(g=2).head(seed % 30)])
    table = table.reset_index(drop=True)
    for column, value in (("x", np.nan), ("y", np.inf), ("time", pd.NaT), ("time", HOURS[9])):
        table.loc[random.random(len(table)) < 0.02, column] = value
    table = table.sample(frac=0.97, random_state=random)
    result = judge(table, columns=["x", "y"], order="time", by="g", side=side, **options)
    checked = result.verify(r=live_r)
    assert checked.ok, repr(checked)
    assert checked.table["r_flagged"].equals(result.table["flagged"])
    np.testing.assert_array_equal(checked.table["r_score"], result.table["score"])


@pytest.mark.parametrize("options", RULES)
def test_lost_readings_shift_no_other_verdict(options):
    table, lost = logger(), [20, 40, 41]
    screen = lambda rows: op.screen(rows, ["x", "y"], order="time", **options).table.flagged  # noqa: E731
    whole, absent = screen(table), screen(table.drop(lost).sample(frac=1, random_state=1))
    blank = screen(table.mask(table.index.isin(lost)[:, None] & (table.columns != "time")))
    assert absent.sort_index().equals(blank.drop(lost))
    assert blank.count() < whole.count() - len(lost)
    assert blank.dropna().equals(whole[blank.notna()])


def test_each_reading_without_a_verdict_has_its_reason():
    table = pd.DataFrame(
        {
            "t": [1, 2, 3, 4, 5, 9, 10, 10, 11, 12, np.nan, 13],
            "x": [0, 5, np.nan, 5, 5, 8, 8, 8, 8, 8, 8, np.inf],
        }
    )
    result = op.screen(table, "x", method="jump", threshold=2, order="t")
    assert result.explain(1).text == "x is 5, up 5 from 0"
    assert result.table.reason.dropna().str.split("[;,]").str[0].to_dict() == {
        0: "it is the first of its series",
        2: "missing value in 'x'",
        3: "a nearby reading of 'x' is missing",
        5: "it is next to a gap in time",
        **dict.fromkeys([6, 7, 8], "readings at or near its time share a time"),
        10: "missing value in 't'",
        11: "infinite value in 'x'",
    }
    for gap in (4, "ignore"):
        across = op.screen(table, "x", method="jump", threshold=2, order="t", gap=gap)
        assert across.flagged.index.tolist() == [1, 5]


@pytest.mark.parametrize(
    "times",
    [
        *(
            HOURS.strftime(form)
            for form in (
                "%Y-%m-%d %H:%M",
                "%Y-%m-%dT%H:%M:%SZ",
                "%Y/%m/%d %H:%M:%S",
                "%d/%m/%Y %H:%M",
                "%m/%d/%y %I:%M:%S %p",
                "%d.%m.%Y %H:%M",
                "%d-%b-%Y %H:%M",
            )
        ),
        pd.date_range("2024-10-26", periods=60, freq="h", tz="Europe/Paris").astype(str),
        pd.date_range("2024-10-26", periods=60, freq="h", tz="Europe/Paris"),
        pd.date_range("2023-12-01", periods=60).date,
        pd.period_range("2020-01", periods=60, freq="M"),
        pd.period_range("2020-01", periods=60, freq="M").astype(str),
        [f"{8 + i // 6}:{i % 6}0" for i in range(60)],
        pd.date_range("2024-01-01", periods=60, freq="min").time,
        pd.Categorical([str(i) for i in range(60)]),
        pd.Categorical.from_codes(range(60), [f"visit {i}" for i in range(60)], ordered=True),
    ],
    ids=lambda times: str(times[0]),
)
def test_times_are_sorted_as_times(times):
    table = logger().assign(time=times)
    result = op.screen(table.sample(frac=1, random_state=1), "x", method="hampel", order="time")
    assert result.table.sort_index().equals(op.screen(table.x, method="hampel").table)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            {"time": (HOURS - pd.Timedelta(days=9)).strftime("%d/%m/%Y %H:%M")},
            {},
            "day or the month",
        ),
        ({"time": [*HOURS.astype(str)[:-1], "noon"]}, {}, "row 59 holds 'noon'"),
        ({"time": list(HOURS[:30]) * 2}, {}, "give `by` if the table holds several series"),
        ({}, {"order": ["time", "y"]}, "not a date and a time of day"),
        ({}, {"window": 6}, "give an odd number"),
        ({}, {"window": 61}, "too few rows: 60 readings, of 61 needed"),
        ({}, {"method": "jump"}, "needs `threshold`"),
        ({}, {"method": "jump", "threshold": {"x": 1}}, "`threshold` has no value for 'y'"),
    ],
)
def test_what_cannot_be_screened_is_named(change, options, message):
    with pytest.raises(op.OddpointError, match=message):
        op.screen(
            logger().assign(**change), ["x", "y"], **{"method": "hampel", "order": "time"} | options
        )


def agrees(result, live_r):
    checked = result.verify(r=live_r)
    return checked.ok and checked.table["r_flagged"].equals(result.table["flagged"])


def test_readings_at_random_times_keep_their_verdicts(live_r):
    random = np.random.default_rng(1)
    table = pd.DataFrame({"t": random.exponential(60, 300).cumsum(), "x": random.normal(size=300)})
    table.loc[150:, "t"] += 5000
    result = op.screen(table, "x", method="hampel", order="t")
    assert result.table.flagged[147:153].isna().all()
    assert result.table.flagged.count() > 270
    assert "unevenly spaced" in result.notes[0]
    assert "or 10 times in an unevenly spaced series" in result.methods_text()
    assert agrees(result, live_r)


def test_weekends_are_no_gaps_but_a_lost_month_is(live_r):
    days = pd.bdate_range("2024-01-01", periods=120).delete(range(50, 72))
    result = op.screen(pd.Series(np.sin(np.arange(98)), days, name="x"), method="hampel")
    lost = np.flatnonzero(result.table.flagged.isna()).tolist()
    assert lost == [0, 1, 2, *range(47, 53), 95, 96, 97]
    assert agrees(result, live_r)


@pytest.mark.parametrize("minutes", [7, 30, 60])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_clock_that_goes_back_shifts_no_verdict(live_r, minutes, direction):
    times = pd.date_range("2024-10-26 20:00", periods=90, freq=f"{minutes}min", tz="Europe/Paris")
    times -= pd.to_timedelta(np.arange(90) % 20, "s")
    table = pd.DataFrame({"x": np.arange(90.0), "time": times.tz_localize(None)})[::direction]
    result = op.screen(table, "x", method="jump", threshold=1, order="time")
    assert not len(result.flagged)
    assert 65 < result.table.flagged.count() < 89
    assert agrees(result, live_r)


@pytest.mark.parametrize("clock", ["%H:%M", "%I:%M:%S %p"])
@pytest.mark.parametrize("order", [["day", "clock"], "day,clock", None])
def test_a_date_and_a_time_of_day_order_the_rows(live_r, clock, order):
    table = logger().drop([30, 31])
    split = table[["x"]].assign(
        day=table.time.dt.strftime("%d/%m/%Y"), clock=table.time.dt.strftime(clock)
    )
    result = op.screen(split, method="hampel", order=order)
    assert result.table.equals(op.screen(table, "x", method="hampel", order="time").table)
    assert "in the order of day and clock" in result.methods_text()
    assert agrees(result, live_r)


def test_times_are_found_only_if_the_rows_follow_them():
    table = logger().drop([30, 31])
    order = lambda rows, **more: op.screen(rows, "x", method="hampel", **more).options["order"]  # noqa: E731
    assert order(table) == order(table.astype({"time": str})) == "time"
    assert order(table, gap="ignore") is None
    mixed = pd.concat([table.assign(g=g) for g in "ab"]).sort_values("time")
    assert (order(mixed), order(mixed, by="g")) == (None, "time")
    stacked = pd.concat(
        [table.assign(g=g, time=table.time + pd.Timedelta(minutes=g)) for g in (0, 30)]
    )
    assert (order(stacked), order(stacked, by="g")) == (None, "time")
    assert order(table.sample(frac=1, random_state=1)) is None
    assert order(table.assign(time=table.time.dt.date)) is None


@pytest.mark.parametrize("by", [None, "g"])
def test_a_row_that_an_earlier_step_flagged_leaves_a_hole(live_r, by):
    table = pd.DataFrame({"x": np.arange(20.0), "g": np.arange(20) // 10})
    table.loc[5, "x"] = 500
    first = op.screen(table, "x", method="limits", upper=100)
    result = first.then("x", method="jump", threshold=1, by=by)
    assert result.flagged.index.tolist() == [5]
    assert "next to a row that is left out" in result.table.reason[6]
    assert result.verify(r=live_r).ok


def test_a_spike_without_a_whole_window_is_pointed_out():
    x = np.sin(np.arange(40.0))
    x[[1, 20, 21]] = 50, np.nan, -50
    reasons = op.screen({"x": x}, "x", method="hampel").table.reason.dropna()
    assert reasons.index[reasons.str.contains("far out")].tolist() == [1, 21]


@pytest.mark.parametrize("name", ["time", None])
def test_times_may_be_the_index(live_r, name):
    table = logger().drop([30, 31])
    expected = op.screen(table, "x", method="hampel", order="time").table.flagged.array
    indexed = table.set_index("time").rename_axis(name)
    for data, order in ((indexed.x, None), (indexed, name or "index")):
        result = op.screen(data, "x", method="hampel", order=order)
        assert result.table.flagged.array.equals(expected)
    assert agrees(result, live_r)


def test_hampel_ranks_spikes_above_flickers_of_the_last_digit():
    x = np.r_[np.ones(30), np.arange(20) / 10]
    x[[5, 20, 40]] = 1.1, 30, 9
    assert op.screen({"x": x}, "x", method="hampel").ranked()[:3].tolist() == [20, 40, 5]


def test_an_explanation_names_the_time_and_the_average():
    times = pd.date_range("2024-07-01", periods=5, freq="h", tz="Europe/Paris")
    options = {"method": "rolling", "window": 3, "threshold": 2, "average": "median"}
    for cells, when in ((times.tz_localize(None), "02:00:00"), (times, "00:00:00+00:00")):
        result = op.screen({"x": [1, 1, 9, 1, 1], "t": cells.astype(str)}, "x", **options)
        assert result.explain(2).text == (
            f"at 2024-07-01 {when}, x is 9, above the upper limit 3 (running median 1)"
        )


def test_hampel_says_when_a_flag_rests_on_a_mad_of_zero():
    result = op.screen({"x": [1.0] * 10 + [1.1] + [1.0] * 10}, "x", method="hampel")
    assert result.table.score.dropna().tolist() == [0] * 7 + [np.inf] + [0] * 7
    assert "MAD is 0" in result.notes[0]


def test_hampels_chance_is_that_of_noise():
    result = op.screen(np.random.default_rng(5).normal(size=20_000), method="hampel", side="low")
    assert result.chance.expected == pytest.approx(len(result.flagged), rel=0.15)


def test_the_command_orders_a_file_by_its_dates(tmp_path):
    table = logger().assign(time=HOURS.strftime("%d.%m.%Y %H:%M"))
    table.sample(frac=1, random_state=1).to_csv(tmp_path / "t.csv", index=False)
    options = ["-m", "jump", "--order", "time", "--threshold", "x=3,y=2"]
    done = CliRunner().invoke(main, ["screen", str(tmp_path / "t.csv"), *options])
    flags = ((table.x.diff().abs() > 3) | (table.y.diff().abs() > 2)).sum()
    assert done.output.startswith(f"{flags} of 60 rows flagged, 1 not assessed")


def test_the_plot_marks_each_flag_at_its_time_and_breaks_at_a_gap():
    table = logger().assign(time=np.arange(60.0)).drop([30, 31]).iloc[::-1]
    result = op.screen(table, "x", method="hampel", order="time", threshold=2)
    lines = result.plot().axes[0].lines
    (flags,) = [line for line in lines if line.get_label() == "flagged"]
    assert flags.get_xydata().tolist() == result.flagged[["time", "x"]].values[::-1].tolist()
    assert np.flatnonzero(np.isnan(lines[0].get_ydata())).tolist() == [30]


@pytest.mark.parametrize("options", RULES)
def test_interleaved_groups_are_judged_as_each_is_alone(options):
    parts = [logger(seed).head(n).assign(g=seed) for seed, n in enumerate([60, 2, 45, 33, 60])]
    parts[0].loc[20, "time"] -= pd.Timedelta(minutes=50)
    parts[2].loc[30:, "time"] -= pd.Timedelta(minutes=170)
    parts[3].loc[9, "x"] = np.nan
    parts[4] = parts[4].assign(time=HOURS[::-1], x=parts[4]["x"] + 100)
    table = pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)
    options = options | {"columns": ["x", "y"], "order": "time"}
    together = op.screen(table, by="g", **options).to_frame()
    for g in (0, 2, 3, 4):
        alone = op.screen(table[table["g"] == g], **options).to_frame()
        for name in ("score", "expected", "reason"):
            assert together.loc[alone.index, name].astype(object).equals(alone[name].astype(object))
