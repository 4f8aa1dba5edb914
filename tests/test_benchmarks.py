"""The benchmark command runs its contestants, and notices a wrong answer and a missed target."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks need Linux")

SMALL_RUN = """
from benchmarks import __main__ as command, ours, peers, tables
from benchmarks.cases import SETS, Case
from benchmarks.data import Data
from benchmarks.measure import Call, RCall

others = [RCall("R", peers.R_DISTANCES), Call("unfitted", peers.numpy_given_distances)]
case = Case("Small", Data(200, 2), [Call("", ours.distances)], others, {"R": 1e9})
print(*next(tables.comparison_rows(case)), sep="|")
page = command.PAGE.read_text("utf-8")
for name, cases in SETS.items():
    assert cases()
    assert command.with_table(page, name, "@\\n").count("@") == 1
"""


def test_a_small_case(pinned_r):
    pinned_r("openblas")
    root = Path(__file__).parents[1]
    row = subprocess.check_output([sys.executable, "-c", SMALL_RUN], cwd=root, text=True)
    *_, met, answers = row.split("|")
    from_r, unfitted = answers.split("; ")
    assert met == "**no**"
    assert "WRONG" not in from_r
    assert "WRONG" in unfitted
