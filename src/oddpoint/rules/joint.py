"""What the rules that look at rows as points in space have in common."""

from __future__ import annotations

from dataclasses import dataclass

from oddpoint.rules.base import SCORES, Rule, View


@dataclass(frozen=True)
class JointRule(Rule):
    """Shown by scatter plots, in which a row can stand out though none of its values does."""

    def views(self, p: int) -> list[View]:
        alone = "A flagged row can be ordinary in every column taken alone."
        together = "A row that lies off the pattern of the others is unusual jointly."
        scatter = [View(self.main_plot(p), "Columns together", together)] * (p > 1)
        return [View("boxplot", "Each column alone", alone), *scatter, SCORES]

    def main_plot(self, p: int) -> str:
        return {1: "histogram", 2: "joint"}.get(p, "pairs")
