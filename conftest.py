"""Live R for the tests, and a plain statement of whether it ran."""

import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from oddpoint.bridge import environments
from oddpoint.bridge.live import LiveR

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_started = {}
#: The names of the Rs that ran, and of those that were wanted and are not installed.
_seen = {"ran": set(), "missing": set()}


def pytest_addoption(parser):
    parser.addoption(
        "--require-r",
        action="store_true",
        default=bool(os.environ.get("CI")),
        help="fail, rather than skip, the tests that need live R (the default in CI)",
    )


@pytest.fixture(scope="session")
def pinned_r(request):
    """Call it with the name of a pinned environment to get that R, running."""

    def start(name):
        if not environments.is_installed(name):
            _seen["missing"].add(name)
            stop = pytest.fail if request.config.getoption("--require-r") else pytest.skip
            stop(f"the {name} R is not installed")
        if name not in _started:
            _started[name] = LiveR.pinned(name)
            _seen["ran"].add(name)
            request.addfinalizer(_started[name].close)
        return _started[name]

    return start


@pytest.fixture(scope="session")
def live_r(pinned_r):
    """The reference R: ``live_r("mean(x)", x=array)``."""
    return pinned_r("reference")


@pytest.fixture(params=["interpret", "compile"])
def kernel_form(request, monkeypatch):
    """Runs a test once with interpreted kernels and once with compiled ones."""
    monkeypatch.setenv("ODDPOINT_KERNELS", request.param)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def pytest_sessionfinish(session):
    """Under pytest-xdist, each worker hands what it saw to the process that reports."""
    getattr(session.config, "workeroutput", {}).update(_seen)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    for kind, names in _seen.items():
        names.update(getattr(node, "workeroutput", {}).get(kind, ()))


def pytest_terminal_summary(terminalreporter):
    write = terminalreporter.write_line
    ran, missing = (", ".join(sorted(names)) for names in _seen.values())
    if ran:
        write(f"Live R ran: {ran}.", green=True)
    if missing:
        write(
            f"Live R did NOT run ({missing}): only R's recorded answers were "
            "checked. `python tools/run.py test` installs R and runs everything.",
            yellow=True,
        )
