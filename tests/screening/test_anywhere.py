"""A screening has the same bits in a read-only installation, in threads and in forked workers."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oddpoint as op

METHODS = ["mahalanobis", "mcd", "lof", "tukey", "adjbox", "zscore", "mad"]


def table(rows):
    frame = pd.DataFrame(np.random.default_rng(5).normal(size=(rows, 3)), columns=list("xyz"))
    return frame.assign(g=np.arange(rows) % 3)


def scores(method):
    return op.screen(table(20_000), by="g", method=method).table["score"].to_numpy().tobytes()


def test_a_read_only_installation_with_no_cache(tmp_path):
    site, blocked = tmp_path / "site", tmp_path / "file"
    source = Path(op.__file__).parent
    shutil.copytree(source, site / "oddpoint", ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root; a file where a folder is wanted stops everyone.
    blocked.touch()
    for package in list(site.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    installed = sorted(site.rglob("*"))
    table(300).to_parquet(tmp_path / "in.parquet")
    places = ("HOME", "XDG_CACHE_HOME", "ODDPOINT_CACHE", "NUMBA_CACHE_DIR")
    variables = dict.fromkeys(places, str(blocked / "cache"))
    variables |= {"PYTHONPATH": str(site), "ODDPOINT_KERNELS": "compile"}
    code = "import oddpoint.cli; print(oddpoint.__file__); oddpoint.cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "screen", "in.parquet", "-c", "x", "-o", "out.parquet"],
        cwd=tmp_path,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(str(site))
    assert sorted(site.rglob("*")) == installed
    written = pd.read_parquet(tmp_path / "out.parquet")["score"]
    np.testing.assert_array_equal(written, op.screen(table(300), "x").table["score"])


@pytest.fixture
def expected(monkeypatch):
    monkeypatch.setenv("ODDPOINT_KERNELS", "compile")
    monkeypatch.setenv("ODDPOINT_THREADS", "1")
    alone = list(map(scores, METHODS))
    monkeypatch.setenv("ODDPOINT_THREADS", "3")
    return alone


def test_threads(expected):
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(scores, np.repeat(METHODS, 3)))
    assert found[0::3] == found[1::3] == found[2::3] == expected


def test_threads_that_all_make_the_first_call(expected):
    code = (
        "import runpy, sys; from concurrent.futures import ThreadPoolExecutor\n"
        "tests = runpy.run_path(sys.argv[1])\n"
        "found = ThreadPoolExecutor(14).map(tests['scores'], tests['METHODS'] * 2)\n"
        "sys.stdout.buffer.write(b''.join(found))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, __file__]) == b"".join(expected * 2)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_workers_forked_after_threads_have_run(expected):
    def check():
        assert list(map(scores, METHODS)) == expected

    check()
    fork = multiprocessing.get_context("fork")
    workers = [fork.Process(target=check, daemon=True) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(120)
    assert [worker.exitcode for worker in workers] == [0, 0]
