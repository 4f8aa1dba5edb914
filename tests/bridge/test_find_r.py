"""Finding the user's own R, and saying what is missing."""

import sys
from contextlib import nullcontext

import numpy as np
import pytest

from oddpoint.bridge import environments
from oddpoint.bridge.find_r import start_r
from oddpoint.bridge.live import LiveR, RUnavailableError


def test_without_the_reference_the_r_on_the_path_is_used(pinned_r, monkeypatch, tmp_path):
    expected = pinned_r("openblas").versions()
    monkeypatch.setenv("PATH", f"{environments.prefix('openblas') / 'bin'}:/usr/bin:/bin")
    monkeypatch.setenv("ODDPOINT_CACHE", str(tmp_path))
    monkeypatch.delenv("R_HOME", raising=False)
    with start_r() as r:
        assert r.versions() == expected


@pytest.mark.parametrize("can_install", [True, False])
def test_no_r_offers_the_reference_only_where_it_exists(monkeypatch, tmp_path, can_install):
    monkeypatch.setattr(environments, "can_install", lambda: can_install)
    for name in ("PATH", "ODDPOINT_CACHE", "R_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    for choice in (None, "reference", tmp_path, "no-such-r"):
        with pytest.raises(RUnavailableError, match="R ") as raised:
            start_r(choice)
        assert ("oddpoint install-r" in str(raised.value)) == can_install


def test_no_rpy2_names_the_version_that_fits(pinned_r, monkeypatch, tmp_path):
    pinned_r("robustbase095")
    (tmp_path / "rpy2.py").write_text("raise ImportError('does not fit')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(RUnavailableError, match=r'does not fit.*pip install "rpy2<3\.6"'):
        start_r(environments.prefix("robustbase095") / "bin" / "R")


@pytest.mark.parametrize("choice", ["reference", "own"])
def test_r_starts_without_workspace_or_profile(live_r, monkeypatch, tmp_path, choice):
    workspace = np.array([str(tmp_path / ".RData")])
    live_r("mad <- function(...) 0; save(mad, file = path)", path=workspace)
    (tmp_path / ".Rprofile").write_text("stop('a failing profile')\n")
    (tmp_path / "site.R").write_text("median <- function(...) 0\n")
    monkeypatch.setenv("R_PROFILE", str(tmp_path / "site.R"))
    monkeypatch.chdir(tmp_path)
    with start_r(environments.prefix("reference") if choice == "own" else choice) as r:
        assert r("c(mad(c(1, 2, 4)), median(c(1, 2, 4)))").tolist() == [1.4826, 2]


def test_an_r_that_dies_is_reported_as_such():
    with LiveR(sys.executable, {"PYTHONHOME": "nowhere"}) as r:
        for _ in range(2):
            with pytest.raises(RUnavailableError, match="R stopped"):
                r("1" * 200_000)


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has a registry")
def test_r_is_looked_for_in_the_registry(monkeypatch, tmp_path):
    import winreg

    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "Rscript.bat").write_text("@exit /b 1")
    monkeypatch.setattr(winreg, "OpenKey", lambda root, key: nullcontext())
    monkeypatch.setattr(winreg, "QueryValueEx", lambda key, name: (str(tmp_path), winreg.REG_SZ))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("R_HOME", raising=False)
    with pytest.raises(RUnavailableError, match=r"(?i)Rscript\.bat does not start"):
        start_r("system")
