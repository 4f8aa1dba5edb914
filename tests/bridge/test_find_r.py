"""Finding the user's own R, and saying what is missing."""

import pytest

from oddpoint.bridge import environments
from oddpoint.bridge.find_r import start_r
from oddpoint.bridge.live import RUnavailableError


def test_without_the_reference_the_r_on_the_path_is_used(pinned_r, monkeypatch, tmp_path):
    expected = pinned_r("openblas").versions()
    monkeypatch.setenv("PATH", f"{environments.prefix('openblas') / 'bin'}:/usr/bin:/bin")
    monkeypatch.setenv("ODDPOINT_CACHE", str(tmp_path))
    monkeypatch.delenv("R_HOME", raising=False)
    with start_r() as r:
        assert r.versions() == expected


def test_no_r_says_what_to_install(monkeypatch, tmp_path):
    for name in ("PATH", "ODDPOINT_CACHE", "R_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    for choice in (None, "reference", tmp_path, "no-such-r"):
        with pytest.raises(RUnavailableError, match="oddpoint install-r"):
            start_r(choice)


def test_no_rpy2_names_the_version_that_fits(pinned_r, monkeypatch, tmp_path):
    pinned_r("robustbase095")
    (tmp_path / "rpy2.py").write_text("raise ImportError('does not fit')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(RUnavailableError, match=r'does not fit.*pip install "rpy2<3\.6"'):
        start_r(environments.prefix("robustbase095") / "bin" / "R")
