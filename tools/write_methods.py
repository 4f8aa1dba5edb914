"""Write the tables of docs/methods.md from the rules' declarations."""

import re
from pathlib import Path

from oddpoint.rules import METHODS, rule_class

PAGE = Path(__file__).resolve().parents[1] / "docs" / "methods.md"
TABLE = re.compile(r"(<!-- declared: (\w+) -->\n).*?(<!-- end of table -->)", re.DOTALL)
#: Where the formulas stand, in the order of the table. Any other rule comes last.
FORMULAS = {
    "#boxplots": "tukey",
    "#the-adjusted-boxplot": "adjbox",
    "#standard-deviations-and-mads": "zscore mad",
    "limits.md": "limits percentile grubbs rosner longstring",
    "#mahalanobis-distances": "mahalanobis",
    "#the-minimum-covariance-determinant": "mcd",
    "#masss-robust-covariance": "cov_rob",
    "#the-local-outlier-factor": "lof",
    "series.md": "hampel rolling jump",
    "samples.md": "connectivity pca tree",
    "models.md": "rstudent residual cooks dffits dfbetas leverage",
}


def markdown(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def methods():
    places = {method: place for place, names in FORMULAS.items() for method in names.split()}
    rows = [
        [
            f"[`{rule.name}`]({places[rule.name]})" if rule.name in places else f"`{rule.name}`",
            rule.use(),
            rule.score_name,
            "yes" if rule.scores_new_rows else "no",
        ]
        for rule in map(rule_class, dict.fromkeys([*places, *METHODS]))
    ]
    return markdown(["`method`", "Use it when", "Score", "Saves a reference"], rows)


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
