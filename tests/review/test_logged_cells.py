"""A verdict finds its row whichever way a cell was spelled when it was logged."""

import datetime

import pandas as pd
import pytest

import oddpoint as op

DAYS = [datetime.date(2020, 1, day) for day in range(1, 7)]
HOURS = [datetime.time(hour) for hour in range(6)]
LOGICAL = [True, False] * 3


@pytest.mark.parametrize(
    ("logged", "today"),
    [
        (LOGICAL, LOGICAL),
        (DAYS, pd.to_datetime(DAYS)),
        (HOURS, pd.to_timedelta(list(map(str, HOURS)))),
        (["46,4", "#WERT!"] * 3, [46.4, None] * 3),
    ],
    ids=["logical", "days", "times", "numbers"],
)
def test_a_respelled_cell_is_unchanged(tmp_path, logged, today):
    def review(cells):
        table = pd.DataFrame({"x": [1.5, 2.5, 3.1, 4.2, 3.3, 90.0], "other": cells})
        return op.screen(table, "x").review(tmp_path / "log")

    for position in (0, 5):
        review(logged).record(position=position, verdict="valid", reason="Checked")
    assert review(today).verdicts.status.tolist() == ["unchanged"] * 2
