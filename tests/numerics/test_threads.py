import pytest

from oddpoint import OddpointError
from oddpoint.numerics.jit.threads import thread_count


def test_a_bad_thread_count_is_named(monkeypatch):
    monkeypatch.setenv("ODDPOINT_THREADS", "all")
    with pytest.raises(OddpointError, match="ODDPOINT_THREADS is 'all'"):
        thread_count()
