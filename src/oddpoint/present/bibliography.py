"""The sources that a methods paragraph cites."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable
from pathlib import Path

from oddpoint import __version__, rules
from oddpoint.rules.base import Rule
from oddpoint.wording import listed


class Bibliography:
    """The entries beside those rules' modules and beside every other, and which were cited."""

    def __init__(self, used: Iterable[Rule]) -> None:
        files = [
            Path(__file__).with_name("references.bib"),
            *Path(rules.__path__[0]).rglob("*.bib"),
            *(Path(inspect.getfile(type(rule))).with_suffix(".bib") for rule in used),
        ]
        text = "\n".join(file.read_text(encoding="utf-8") for file in files if file.exists())
        entries = re.split(
            r"\s+(?=^@)", text.replace("VERSION", __version__).strip(), flags=re.MULTILINE
        )
        self._entries = {entry[entry.index("{") + 1 : entry.index(",")]: entry for entry in entries}
        self._cited: dict[str, None] = {}

    def cite(self, *keys: str) -> str:
        """``Wilks, 1963; Holm, 1979``."""
        self._cited |= dict.fromkeys(keys)
        return "; ".join(_author_year(self._entries[key]) for key in keys)

    @property
    def bibtex(self) -> str:
        """The entries that were cited, and oddpoint's own."""
        return "\n\n".join(self._entries[key] for key in (*self._cited, "oddpoint"))


def _author_year(entry: str) -> str:
    field = dict(re.findall(r"^  (\w+) = \{(.*)\},$", entry, flags=re.MULTILINE))
    names = [author.split(",")[0].strip("{}") for author in field["author"].split(" and ")]
    return f"{listed(names) if len(names) < 3 else f'{names[0]} et al.'}, {field['year']}"
