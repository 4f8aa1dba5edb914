"""The kernel cache can never stop a job or change its answer."""

import importlib
import io
import os
import pkgutil
import subprocess
import sys
import time
import warnings

import numpy as np
import pytest
from filelock import FileLock
from numba.core import event

import oddpoint.numerics
from oddpoint.errors import OddpointWarning
from oddpoint.numerics.jit import declarations, kernels
from oddpoint.numerics.jit.kernels import is_compiled, kernel, kernel_or, select

CALLER = """
import toy_callee
from oddpoint.numerics.jit.kernels import kernel

@kernel
def total(x):
    return toy_callee.term(x[0]) + x[1]
"""
CALLEE = """
import numpy as np
from oddpoint.numerics.jit.kernels import kernel

TABLE, FACTOR = np.array([10]), 2

@kernel
def term(value):
    return FACTOR * value + TABLE[0] + 100
"""
JOB = """
import numpy as np, toy_caller
from oddpoint.numerics.jit.kernels import select
for kind in {}:
    print(select(toy_caller.total, 100)(np.array([1.25, 3]).astype(kind)), end=" ")
"""
X, ANSWER = np.array([1.25, 3]), 115.5
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions or limits")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An empty cache, and a kernel that calls another in a second module."""
    (tmp_path / "toy_caller.py").write_text(CALLER)
    (tmp_path / "toy_callee.py").write_text(CALLEE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(kernels, "_failed", set())
    monkeypatch.setenv("ODDPOINT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("ODDPOINT_KERNELS", "")
    return tmp_path / "cache" / "compiled"


def imported():
    """The kernel as a new process would see it."""
    for name in ("toy_caller", "toy_callee"):
        sys.modules.pop(name, None)
    return importlib.import_module("toy_caller").total


def run(function=None):
    """The answer, and whether it took compiling."""
    with event.install_recorder("numba:compile") as compilations:
        answer = select(function or imported(), 100)(X)
    return answer, bool(compilations.buffer)


def start(kinds="[float]", before="", **variables):
    command = [sys.executable, "-B", "-W", "error::UserWarning", "-c", before + JOB.format(kinds)]
    return subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True)


def printed(process):
    return process.communicate()[0].split()


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: bytes(len(content)),
        lambda content: content[:2000] + bytes(1000) + content[3000:],
    ],
    ids=["empty", "cut", "zeroed", "zeros within"],
)
def test_a_damaged_entry_is_compiled_again_and_replaced(damage, folder):
    assert run() == (ANSWER, True)
    (entry,) = folder.glob("*.kernel")
    entry.write_bytes(damage(entry.read_bytes()))
    assert run() == (ANSWER, True)
    assert run() == (ANSWER, False)


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [("+ 100", "+ 200", 100), ("+ 100", "- 100", -200), ("[10]", "[11]", 1), (", 2", ", 6", 5)],
    ids=["literal", "operation", "table", "constant"],
)
def test_an_upgrade_under_a_running_process_leaves_no_stale_code(old, new, change, tmp_path):
    running = imported()
    (tmp_path / "toy_callee.py").write_text(CALLEE.replace(old, new))
    assert run(running) == (ANSWER, True)
    assert run() == (ANSWER + change, True)


def test_a_process_outlives_its_source_files(tmp_path):
    running = imported()
    (tmp_path / "toy_caller.py").unlink()
    assert run(running) == (ANSWER, True)


def test_an_unwritable_folder_serves_no_stale_code(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ODDPOINT_CACHE", str(tmp_path / "file" / "cache"))
    assert run() == (ANSWER, True)
    (tmp_path / "toy_callee.py").write_text(CALLEE.replace("100", "200"))
    assert run() == (ANSWER + 100, True)
    assert not list(tmp_path.rglob("*.nb?"))


def test_numbas_own_cache_is_never_used(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_LOCATOR_CLASSES", "InTreeCacheLocator")
    assert run() == (ANSWER, True)
    assert not list(tmp_path.rglob("*.nb?"))


@posix
@pytest.mark.parametrize("room", [0, 4096])
def test_a_full_disk_leaves_no_entry(room, folder):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    assert printed(start(before=limit)) == ["115.5"]
    assert {path.name for path in folder.iterdir()} <= {"lock"}


def test_a_cache_that_cannot_take_the_entry_is_passed_over(folder):
    folder.mkdir(0o700, parents=True)
    (folder / "draft").mkdir()
    assert run() == (ANSWER, True)
    assert not list(folder.glob("*.kernel"))


def test_a_lock_that_is_never_released_stops_nothing(folder, monkeypatch):
    monkeypatch.setattr("oddpoint.numerics.jit.cache._LOCK_SECONDS", 0.01)
    folder.mkdir(0o700, parents=True)
    with FileLock(folder / "lock"):
        assert run() == (ANSWER, True)
    assert not list(folder.glob("*.kernel"))


def test_two_first_runs_at_once_keep_their_signatures_apart(folder):
    first, second = start("[float, int]"), start("[int, float]")
    assert (printed(first), printed(second)) == (["115.5", "115"], ["115", "115.5"])
    one, other = folder.glob("*.kernel")
    assert run() == (ANSWER, False)
    contents = one.read_bytes(), other.read_bytes()
    other.write_bytes(contents[0])
    one.write_bytes(contents[1])
    assert run() == (ANSWER, True)


@posix
@pytest.mark.parametrize("opened", [".", "*.kernel"])
@pytest.mark.parametrize("mode", [0o720, 0o702])
def test_nothing_is_loaded_that_others_can_write(opened, mode, folder):
    run()
    (folder if opened == "." else next(folder.glob(opened))).chmod(mode)
    assert run() == (ANSWER, True)


def test_nothing_is_loaded_from_another_users_folder(monkeypatch, tmp_path):
    run()
    monkeypatch.setattr(os, "geteuid", lambda: -5, raising=False)
    for name in ("USERPROFILE", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "elsewhere"))
    assert run() == (ANSWER, True)


def test_only_entries_unused_for_a_month_are_pruned(folder):
    def age(path, days):
        path.touch()
        os.utime(path, (time.time() - days * 86400,) * 2)

    run()
    (used,) = folder.glob("*.kernel")
    for name, days in {used.name: 40, "old.kernel": 40, "old.tally": 40, "new.kernel": 20}.items():
        age(folder / name, days)
    assert run() == (ANSWER, False)
    select(imported(), 100)(X.astype(int))
    assert used.exists()
    assert (folder / "new.kernel").exists()
    assert not list(folder.glob("old.*"))


@pytest.mark.parametrize("owns_process", [True, False])
def test_only_the_command_starts_numba_without_scipy(owns_process):
    before = f"""if True:
        import atexit, sys
        from oddpoint.numerics.jit import kernels
        kernels.owns_process = {owns_process}
        atexit.register(lambda: print("scipy" in sys.modules, __import__("scipy").__name__))
    """
    assert printed(start(before=before)) == ["115.5", str(not owns_process), "scipy"]


def test_every_kernel_has_a_name_of_its_own_and_no_closure():
    """Cached machine code is linked by name, and an entry's name does not cover a closure."""
    for module in pkgutil.walk_packages(oddpoint.numerics.__path__, "oddpoint.numerics."):
        importlib.import_module(module.name)
    bodies = {f for f in declarations.bodies.values() if f.__module__.startswith("oddpoint.")}
    assert len({(f.__module__, f.__qualname__) for f in bodies}) == len(bodies) > 100
    assert not [f for f in bodies if f.__closure__]


def test_disabling_the_jit_interprets():
    assert printed(start(NUMBA_DISABLE_JIT="1", ODDPOINT_KERNELS="compile")) == ["115.5"]


def test_a_failure_to_compile_warns_once_and_interprets(monkeypatch):
    first, second = kernel(lambda x: float(repr(x))), kernel(lambda x: len(dir(x)) * 0.0)
    with pytest.warns(OddpointWarning, match="could not compile") as warned:
        assert [select(f, 100)(1.5) for f in (first, second, first)] == [1.5, 0, 1.5]
    assert len(warned) == 1
    assert not is_compiled(select(first, 100))
    monkeypatch.setenv("ODDPOINT_KERNELS", "compile")
    with pytest.raises(Exception, match="dir"):
        select(kernel(lambda x: dir(x)), 0)(1.5)


def test_a_numba_that_does_not_import_warns_and_interprets(monkeypatch):
    monkeypatch.setitem(sys.modules, "oddpoint.numerics.jit.compiler", None)
    with pytest.warns(OddpointWarning, match="ModuleNotFoundError"):
        assert run() == (ANSWER, False)


def test_only_a_terminal_hears_of_compiling_and_only_once(monkeypatch):
    from oddpoint.numerics.jit import compiler

    def heard(is_terminal, *kinds):
        compiler._announce.cache_clear()
        monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
        monkeypatch.setattr(sys, "__stderr__", terminal := io.StringIO())
        terminal.isatty = lambda: is_terminal
        for kind in kinds:
            select(imported(), 100)(X.astype(kind))
        return stream.getvalue().count("Compiling")

    assert [heard(False, "f8"), heard(True, "f8"), heard(True, "i8", "f4")] == [0, 0, 1]


def _summed(x):
    return np.add.accumulate(x)[-1]


@kernel_or(_summed)
def summed(x):
    total = 0.0
    for value in x:
        total += value
    return total


@kernel
def scaled_sum(x, factor=2):
    return factor * summed(x)


def test_a_loop_with_an_array_form_and_every_way_to_pass_arguments(kernel_form):
    with warnings.catch_warnings():
        warnings.simplefilter("error", OddpointWarning)
        form = select(scaled_sum, 100)
        assert [form(X), form(X, factor=0.5), form(X[::-1], 3)] == [8.5, 2.125, 12.75]
