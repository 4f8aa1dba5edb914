"""One row of a table, and the kinds of row that several sets share."""

from dataclasses import dataclass, field

from benchmarks.data import Data
from benchmarks.measure import Contestant, Process

IMPORT_PANDAS = Process("`import pandas`", ["-c", "import pandas"])


@dataclass(frozen=True)
class Case:
    """A job, its input, and who does it."""

    title: str
    data: Data
    ours: Contestant
    peers: list[Contestant] = field(default_factory=list)


def size(data: Data) -> str:
    """``1e6 × 4 in 10 groups``."""
    rows = f"{data.rows:.0e}".replace("e+0", "e") if data.rows >= 10**5 else f"{data.rows:,}"
    columns = f" × {data.columns:,}" * (data.columns > 1)
    return rows + columns + f" in {data.groups:,} groups" * bool(data.groups)


def command(*arguments: str, name: str = "", source: str | None = None, cache: str) -> Process:
    """``oddpoint screen`` as a whole process."""
    return Process(name, ["-m", "oddpoint", "screen", *arguments], source=source, cache=cache)


def first_run(data: Data, *options: str) -> Case:
    """The command on a CSV file, with an empty cache."""
    grouping = ("--by", "g") * bool(data.groups)
    own = command("in.csv", *options, *grouping, source="in.csv", cache="cold")
    title = f"First run of `{' '.join(['screen', *options])}`, {size(data)}"
    return Case(title, data, own, [IMPORT_PANDAS])
