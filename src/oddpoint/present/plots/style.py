"""How things look. Every mark differs from the others in shape or fill, not in colour alone."""

from __future__ import annotations

import textwrap
from typing import Any

# Vermilion and blue are from Okabe and Ito's palette for colour-blind readers.
VERMILION, BLUE, PALE_BLUE = "#D55E00", "#0072B2", "#D9E8F2"
INK, GREY, PALE_GREY = "#222222", "#6B7480", "#B4BAC2"

#: Sizes of type in points, and the width of a figure in inches: a journal's page.
TINY, SMALL, NORMAL, LARGE = 6.5, 8, 9, 10.5
WIDTH = 7.0
#: More marks than this are stored as an image in a PDF or SVG.
MOST_VECTOR_MARKS = 2000

#: A mark's name is its artist's label and its text in the legend, in this order.
MARKS: dict[str, dict[str, Any]] = {
    "not flagged": {"marker": "o", "ms": 3.6, "mfc": GREY, "mew": 0, "alpha": 0.65},
    "flagged": {"marker": "D", "ms": 5, "mfc": VERMILION, "mec": INK, "mew": 0.5, "zorder": 4},
    "flagged, mild": {"marker": "o", "ms": 5, "mfc": "none", "mec": VERMILION, "mew": 1.2},
    "flagged, extreme": {"marker": "*", "ms": 9, "mfc": VERMILION, "mec": INK, "mew": 0.5},
    "beyond the box's fence": {"marker": "o", "ms": 4, "mfc": "none", "mec": INK, "mew": 0.7},
    "far beyond it": {"marker": "*", "ms": 7, "mfc": INK, "mew": 0},
    "flagged, off the scale": {"marker": "^", "ms": 7, "mfc": VERMILION, "mec": INK, "mew": 0.5},
    "flagged in another column": {"marker": "D", "ms": 3.6, "mfc": "w", "mec": INK, "mew": 0.6},
    "not assessed": {"marker": "x", "ms": 4.5, "mec": INK, "mew": 0.8},
}
#: The slices of a disc that stands for several rows, clockwise from the top.
SLICES: dict[str, dict[str, Any]] = {
    "flagged": {"fc": VERMILION, "ec": VERMILION, "lw": 0.3, "zorder": 3.2},
    "flagged in another column": {"fc": INK, "lw": 0, "zorder": 3.1},
    "not assessed": {"fc": "w", "ec": GREY, "lw": 0.3, "zorder": 2.2},
    "not flagged": {"fc": PALE_GREY, "lw": 0, "zorder": 1.9},
}
LIMIT: dict[str, Any] = {"color": BLUE, "ls": (0, (5, 2.5)), "lw": 1.1, "zorder": 2.5}
GUIDE: dict[str, Any] = {"color": GREY, "ls": ":", "lw": 1, "zorder": 1}


def literal(text: object, longest: int, lines: int = 1) -> str:
    """A user's text in lines of ``longest`` letters, cut in the middle, and never mathtext."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    if len(line) > (room := longest * lines):
        line = f"{line[: room // 2]}…{line[-(room // 2 - 1) :]}"
    return textwrap.fill(line, longest).replace("$", r"\$")
