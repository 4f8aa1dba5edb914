"""Two people record in one log."""

import os
import stat
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import oddpoint as op

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has other permissions")
LAB, FIRST, SECOND = 60000, 60001, 60002


@pytest.fixture
def log():
    """In a folder that other users can reach, with the usual mask."""
    before = os.umask(0o022)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder, "review.jsonl")
    os.umask(before)


@contextmanager
def acting_as(user):
    users, groups = os.getresuid(), os.getresgid()
    os.setresgid(LAB, LAB, 0)
    os.setresuid(user, user, 0)
    try:
        yield
    finally:
        os.setresuid(*users)
        os.setresgid(*groups)


@pytest.mark.parametrize(
    ("folder", "mask", "expected"),
    [(0o755, 0o022, 0o644), (0o770, 0o022, 0o664), (0o770, 0o077, 0o600), (0o1777, 0o022, 0o644)],
)
def test_a_log_is_as_open_as_its_folder_and_its_lock_shuts_out_nobody(
    folder, mask, expected, sensors, review_of, log
):
    log.parent.chmod(folder)
    os.umask(mask)
    review_of(sensors).record(59, "valid", "Checked")
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in log.parent.iterdir()}
    assert modes.pop(log) == expected
    assert set(modes.values()) <= {0o666}


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="only root can change user")
def test_two_users_take_turns(sensors, review_of, log, tmp_path):
    review = review_of(sensors)
    # The other users may not be able to read the modules, so load them first.
    review.result.review(tmp_path / "first.jsonl").record(59, "valid", "Checked")
    os.chown(log.parent, 0, LAB)
    log.parent.chmod(0o770)
    for user, row in [(FIRST, 59), (SECOND, 116), (FIRST, 116)]:
        with acting_as(user):
            review.result.review(log).record(row, "valid", "Checked", reviewer=str(user))
    assert len(log.read_text().splitlines()) == 3
    log.chmod(0o644)
    with acting_as(SECOND), pytest.raises(op.OddpointError, match="Ask its owner"):
        review.record(59, "unresolved", "Asked")
