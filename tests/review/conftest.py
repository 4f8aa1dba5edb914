import pytest

import oddpoint as op


@pytest.fixture
def sensors():
    return op.sample_data("sensors").copy()


@pytest.fixture
def log(tmp_path):
    return tmp_path / "review.jsonl"


@pytest.fixture
def review_of(log):
    """The review of a version of the sensor table. Rows 59 and 116 of the sample are flagged."""

    def opened(table, **options):
        return op.screen(table, ["flow_l_min", "pressure_kpa"], by="mode").review(log, **options)

    return opened
