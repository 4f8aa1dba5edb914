"""The benchmark command."""

import os
import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

import click

from benchmarks import tables
from benchmarks.cases import SETS
from benchmarks.measure import rscript
from oddpoint.bridge import environments

PAGE = Path(__file__).parents[1] / "docs" / "speed.md"
_PACKAGES = (
    "numba",
    "numpy",
    "pandas",
    "polars",
    "scipy",
    "scikit-learn",
    "statsmodels",
    "matplotlib",
)


def hardware() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    r_version = subprocess.check_output([rscript(), "-e", "cat(format(getRversion()))"], text=True)
    return (
        f"{processor[1] if processor else platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores, {memory / 2**30:.0f} GiB, {platform.system()}; "
        f"Python {platform.python_version()}, R {r_version} with OpenBLAS, "
        f"{', '.join(f'{name} {version(name)}' for name in _PACKAGES)}."
    )


def run_set(name: str, only: str) -> str:
    """Print a set's table row by row, and return it."""
    lines = []

    def show(line: str) -> None:
        lines.append(line)
        click.echo(line)

    scaling = name == "scaling"
    headings = tables.SCALING_HEADINGS if scaling else tables.HEADINGS
    show(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for case in SETS[name]():
        if only.lower() in case.title.lower():
            row = (tables.scaling_row if scaling else tables.comparison_row)(case)
            show(f"| {' | '.join(row)} |")
    show(f"\nMeasured on {hardware()}\n")
    return "\n".join(lines)


def with_table(page: str, table: str) -> str:
    """The page with the text between its two markers replaced."""
    start, end = "<!-- main -->\n", "<!-- /main -->"
    return page[: page.index(start) + len(start)] + table + page[page.index(end) :]


@click.command(epilog="\n\n".join(f"{name}: {cases.__doc__}" for name, cases in SETS.items()))
@click.argument("names", nargs=-1, type=click.Choice([*SETS, "all"]))
@click.option("--only", default="", metavar="TEXT", help="Run the rows whose title holds TEXT.")
@click.option("--write", is_flag=True, help="Put the main table into docs/speed.md.")
def main(names: tuple[str, ...], only: str, write: bool) -> None:
    """Time oddpoint beside its peers, and check their answers. The default set is main."""
    if write and (only or set(names) - {"main"}):
        raise click.UsageError("--write is for the whole main table; give it on its own.")
    for name in ("openblas", "reference"):
        if not environments.is_installed(name):
            raise click.ClickException(f"R is not installed; run `oddpoint install-r {name}`.")
    for name in SETS if "all" in names else names or ["main"]:
        table = run_set(name, only)
        if tables.WRONG in table:
            raise click.ClickException("A peer's answer differs by more than rounding.")
        if write:
            PAGE.write_text(with_table(PAGE.read_text("utf-8"), table), "utf-8")


if __name__ == "__main__":
    main()
