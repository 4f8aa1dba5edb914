"""Write the tables of docs/methods.md from the rules' declarations."""

import re
from pathlib import Path

from oddpoint.rules import METHODS, rule_class

PAGE = Path(__file__).resolve().parents[1] / "docs" / "methods.md"
TABLE = re.compile(r"(<!-- declared: (\w+) -->\n).*?(<!-- end of table -->)", re.DOTALL)


def markdown(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def methods():
    rules = sorted(map(rule_class, METHODS), key=lambda rule: not rule.is_joint)
    rows = [
        [
            f"`{rule.name}`",
            rule.use(),
            "columns together" if rule.is_joint else "each column",
            rule.score_name,
            "yes" if rule.scores_new_rows else "no",
        ]
        for rule in rules
    ]
    return markdown(["`method`", "Use it when", "Judges", "Score", "Scores new rows"], rows)


def options():
    users = {}
    for method in METHODS:
        for name, option in rule_class(method).options().items():
            users.setdefault((name, option.described), []).append(f"`{method}`")
    rows = [[f"`{name}`", ", ".join(users[name, text]), text] for name, text in sorted(users)]
    return markdown(["Option", "Methods", "Meaning"], rows)


def page():
    tables = {"methods": methods(), "options": options()}
    old = PAGE.read_text(encoding="utf-8")
    return TABLE.sub(lambda found: found[1] + tables[found[2]] + found[3], old)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
