"""The benchmark command runs its contestants, and notices a wrong answer."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks need Linux")

SMALL_RUN = """
from benchmarks import __main__ as command, ours, peers, tables
from benchmarks.case import Case
from benchmarks.cases import SETS
from benchmarks.data import Data
from benchmarks.measure import Call, RCall
from benchmarks.rules import JOBS
from oddpoint.rules import method_names

others = [RCall("R", peers.R_DISTANCES), Call("unfitted", peers.numpy_given_distances)]
case = Case("Small", Data(200, 2), Call("", ours.distances), others)
print(*tables.comparison_row(case), sep="|")
assert all(cases() for cases in SETS.values())
assert {job.method for job in JOBS} == set(method_names())
assert command.with_table(command.PAGE.read_text("utf-8"), "@\\n").count("@") == 1
"""


def test_a_small_case(pinned_r):
    pinned_r("openblas")
    root = Path(__file__).parents[1]
    row = subprocess.check_output([sys.executable, "-c", SMALL_RUN], cwd=root, text=True)
    answers = dict(answer.split(" ", 1) for answer in row.split("|")[-1].split(", "))
    assert "WRONG" not in answers["R"]
    assert "WRONG" in answers["unfitted"]
