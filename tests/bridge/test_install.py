"""`oddpoint install-r` gives an R that works, or names the cause."""

import shutil
import subprocess

import pytest
from click.testing import CliRunner

from oddpoint.bridge import environments
from oddpoint.bridge.live import LiveR, RUnavailableError
from oddpoint.cli import main

NAME = "robustbase095"


def install():
    return CliRunner().invoke(main, ["install-r", NAME])


def test_another_machine_is_told_to_use_its_own_r(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    done = install()
    assert done.exit_code == 1
    assert "--r system" in done.output
    assert "Installing" not in done.output


def test_a_space_in_the_path_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(environments, "can_install", lambda: True)
    monkeypatch.setenv("ODDPOINT_CACHE", str(tmp_path / "my cache"))
    done = install()
    assert done.exit_code == 1
    assert "ODDPOINT_CACHE" in done.output
    assert not (tmp_path / "my cache").exists()


def test_a_moved_or_half_deleted_r_is_named_and_repaired(pinned_r, monkeypatch, tmp_path):
    expected, installed = pinned_r(NAME).versions(), environments.prefix(NAME)
    monkeypatch.setenv("ODDPOINT_CACHE", str(tmp_path))
    folder = environments.prefix(NAME)
    shutil.copytree(installed / "lib/R/bin", folder / "lib/R/bin")
    shutil.copy(installed / environments.stamp(NAME).name, folder)
    with pytest.raises(RUnavailableError, match=r"(?s)moved.*install-r"):
        LiveR.pinned(NAME)
    assert "Installing" in install().output

    shutil.rmtree(folder / "lib/R/library/robustbase")
    with monkeypatch.context() as offline:
        failure = subprocess.CompletedProcess([], 1, "", "no network")
        offline.setattr(subprocess, "run", lambda *args, **kwargs: failure)
        assert "could not be installed from conda-forge: no network" in install().output
    (folder / "lib/R/lib/libR.so").unlink()
    with pytest.raises(RUnavailableError, match="install-r") as raised, LiveR.pinned(NAME) as r:
        r("1")
    assert "Traceback" not in str(raised.value)
    assert "Installing" in install().output
    assert "Installing" not in install().output
    with LiveR.pinned(NAME) as r:
        assert r.versions() == expected
    shutil.rmtree(folder)
