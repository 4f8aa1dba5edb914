"""Time one contestant on one input, in a process of its own. Memory is read from Linux's /proc."""

import ctypes
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.data import Data
from oddpoint.bridge import environments

#: A call is repeated for this long, and a whole process twice as long. The best run counts.
BUDGET_SECONDS = 1.0
_MOST_RUNS = 200
_WARMING_RUNS = 3
_WARM_UP_ROWS, _WARM_UP_COLUMNS = 1000, 20


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int
    answer: np.ndarray | None


@dataclass(frozen=True)
class Contestant:
    """``tolerance`` bounds its relative difference from oddpoint; None if it uses another rule."""

    name: str
    job: object
    tolerance: float | None = 1e-9


class Call(Contestant):
    """``job(x, codes)`` prepares the input untimed, and returns the function to time."""

    def measure(self, data: Data, folder: Path) -> Measurement:
        return in_new_process(_time_call, self.job, data)


@dataclass(frozen=True)
class RCall(Contestant):
    """``job`` is R code that does the same: it sees ``x`` and ``g``, and gives a function."""

    environment: str = "openblas"

    def measure(self, data: Data, folder: Path) -> Measurement:
        in_new_process(_write_for_r, data, folder)
        (folder / "job.R").write_text(self.job)
        script = Path(__file__).with_name("measure.R")
        numbers = map(str, (data.rows, data.columns, BUDGET_SECONDS, _MOST_RUNS))
        command = [rscript(self.environment), "--vanilla", script, *numbers]
        subprocess.run(command, cwd=folder, check=True)
        found = np.fromfile(folder / "found")
        return Measurement(found[0], int(found[1]), found[2:])


@dataclass(frozen=True)
class Process(Contestant):
    """``job`` holds Python's or Rscript's arguments. Its answer is the first number printed.

    ``source`` is a file for the data to be written to. ``cache`` is the state of the kernel cache:
    "cold" as after installing, or "warm" as after a few runs; a peer has None.
    """

    source: str | None = None
    cache: str | None = None
    is_r: bool = False

    def measure(self, data: Data, folder: Path) -> Measurement:
        if self.source and not (folder / self.source).exists():
            in_new_process(data.write, folder / self.source)
        # A child's peak memory starts at its parent's, so its parent must be small.
        return in_new_process(self._best_run, folder)

    def _best_run(self, folder: Path) -> Measurement:
        variables = os.environ | {"ODDPOINT_KERNELS": "", "ODDPOINT_CACHE": str(folder / "cache")}
        for _ in range(_WARMING_RUNS if self.cache == "warm" else 0):
            self._run(folder, variables)

        def run() -> Measurement:
            with tempfile.TemporaryDirectory() as empty:
                cold = {"ODDPOINT_CACHE": empty} if self.cache == "cold" else {}
                return self._run(folder, variables | cold)

        return min(_repeated(run, 2 * BUDGET_SECONDS), key=lambda found: found.seconds)

    def _run(self, folder: Path, variables: dict[str, str]) -> Measurement:
        start, command = (
            time.perf_counter(),
            [rscript() if self.is_r else sys.executable, *self.job],
        )
        with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE) as child:
            printed = child.stdout.read().decode()
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
        count = re.match(r"[\d,]+", printed)
        answer = count and np.array([float(count[0].replace(",", ""))])
        return Measurement(seconds, usage.ru_maxrss * 1024, answer)


def rscript(environment: str = "openblas") -> Path:
    return environments.prefix(environment) / "bin" / "Rscript"


def in_new_process(function: Callable, *arguments: object):
    """Keeps this process small, and one library's idle threads out of another's way."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _repeated(run: Callable, seconds: float) -> list:
    end, results = time.perf_counter() + seconds, [run()]
    while time.perf_counter() < end and len(results) < _MOST_RUNS:
        results.append(run())
    return results


def _time_call(prepare: Callable, data: Data) -> Measurement:
    os.environ["ODDPOINT_KERNELS"] = "compile"
    x, codes = data.matrix(), data.codes()
    # Imports and compiling happen here, so that the next call shows the memory of the work alone.
    prepare(x[:_WARM_UP_ROWS, :_WARM_UP_COLUMNS], codes[:_WARM_UP_ROWS] % 3)()
    call = prepare(x, codes)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _peak_bytes(), time.perf_counter()
    answer = call()
    first, peak = time.perf_counter() - start, _peak_bytes() - before

    def timed() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    times = [first] if first > 2 * BUDGET_SECONDS else _repeated(timed, BUDGET_SECONDS)
    return Measurement(min(first, *times), peak, np.asarray(answer, dtype=float).ravel())


def _peak_bytes() -> int:
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def _write_for_r(data: Data, folder: Path) -> None:
    np.ascontiguousarray(data.matrix().T, float).tofile(folder / "x")
    data.codes().astype(np.int32).tofile(folder / "g")
