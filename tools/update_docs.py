"""Write every generated page and table of the manual: `python tools/update_docs.py`.

The tables that come from the registry of parity cases are made here. Each stands between
`<!-- generated: NAME -->` and `<!-- end -->` in a page of docs/. The rest come from
write_methods.py and write_reference.py.
"""

import re
import runpy
import sys
from pathlib import Path

from oddpoint.bridge import registry, validation
from oddpoint.bridge import validation_tables as tables
from oddpoint.bridge.cases import migration

TOOLS = Path(__file__).resolve().parent
DOCS = TOOLS.parent / "docs"
SECTION = re.compile(r"(<!-- generated: (\w+) -->\n)(.*?)(<!-- end -->)", re.DOTALL)


def markdown(rows, numbers_from=None):
    width = len(rows[0])
    rule = ["---"] * (numbers_from or width) + ["--:"] * (width - (numbers_from or width))
    cells = [[cell.replace("|", r"\|") for cell in row] for row in [rows[0], rule, *rows[1:]]]
    return "".join(f"| {' | '.join(row)} |\n" for row in cells)


def twins():
    parts = []
    for package, found in migration.TWINS.items():
        rows = [[f"`{twin.r}`", f"`{twin.python}`", twin.note] for twin in found]
        parts.append(f"## {package}\n\n{markdown([['R', 'Python', 'Note'], *rows])}")
    return "\n".join(parts)


def sections():
    """The text of each generated section, by name."""
    run = validation.against_recordings(registry.topics())
    if run.failed or run.problems:
        sys.exit("\n".join(tables.verdict(run, "R's recorded answers")))
    oracles = [[f"`{name}`", tables.described(found)] for name, found in run.versions.items()]
    return {
        "tiers": markdown(tables.tier_rows()),
        "oracles": markdown([["Oracle", "Recorded from"], *oracles]),
        "results": markdown(tables.result_rows(run), numbers_from=2),
        "departures": markdown(tables.departure_rows(registry.topics()), numbers_from=3),
        "setup": f"```r\n{migration.SETUP}\n```\n",
        "twins": twins(),
    }


def main():
    for tool in ("write_methods.py", "write_reference.py"):
        runpy.run_path(str(TOOLS / tool), run_name="__main__")
    texts = sections()
    for page in sorted(DOCS.glob("*.md")):
        old = page.read_text(encoding="utf-8")
        new = SECTION.sub(lambda found: found[1] + texts[found[2]] + found[4], old)
        if new != old:
            page.write_text(new, encoding="utf-8", newline="\n")
            print(f"Updated docs/{page.name}")


if __name__ == "__main__":
    main()
