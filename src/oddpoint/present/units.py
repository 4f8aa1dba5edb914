"""What a row is, such as a trial or a participant, in the words of a methods paragraph."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from oddpoint.errors import OddpointError

_PLURALS = {
    "child": "children",
    "person": "people",
    "woman": "women",
    "man": "men",
    "mouse": "mice",
    "larva": "larvae",
    "spectrum": "spectra",
} | {word: word for word in ("fish", "sheep", "deer", "species", "series")}
_PEOPLE = {"participant", "patient", "respondent", "subject", "student", "volunteer", "infant"}
_PEOPLE |= {"child", "person", "woman", "man", "adult"}
_TAKES_AN = re.compile(r"(?!uni|use|eu|ewe|one\b)[aeiou]|hour|[FHLMNRSX][A-Z]").match


@dataclass(frozen=True)
class Unit:
    """A noun for ``one`` row and for ``many``."""

    one: str
    many: str

    @classmethod
    def named(cls, unit: object) -> Unit:
        """From ``"trial"``, or from ``"louse/lice"`` for a plural of its own."""
        words = [word.strip() for word in unit.split("/")] if isinstance(unit, str) else []
        if len(words) not in (1, 2) or not all(words):
            raise OddpointError(
                f"`unit` is {unit!r}; give a noun such as 'trial', or two as in 'louse/lice'."
            )
        if len(words) == 1:
            first, space, last = words[0].rpartition(" ")
            stem = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|ch|sh)$", r"\1e", last))
            words.append(first + space + _PLURALS.get(last, f"{stem}s"))
        return cls(*words)

    def counted(self, count: int) -> str:
        """``1 trial`` or ``1,200 trials``."""
        return f"{count:,} {self.one if count == 1 else self.many}"

    def reworded(self, text: str, names: Iterable[object] = ()) -> str:
        """A rule's text on rows and columns, as one on units and variables.

        Quoted text and the user's ``names`` stay as they are.
        """
        words = {"row": self.one, "rows": self.many, "column": "variable", "columns": "variables"}
        words["in a row"] = "in succession"
        words["a row"] = f"{'an' if _TAKES_AN(self.one) else 'a'} {self.one}"
        if self.one.rpartition(" ")[2] in _PEOPLE:
            words |= {"if it": "if they", "if it was": "if they were"}
            leads = ("if", "size of", "p-value of", "any of", "all of", "one of")
            words |= {f"{lead} its": f"{lead} their" for lead in leads}
        words |= {old.capitalize(): new[0].upper() + new[1:] for old, new in words.items()}
        kept = [name for name in map(str, names) if re.search(r"\b(row|column)s?\b", name, re.I)]
        phrases = sorted([*kept, *words], key=len, reverse=True)
        pattern = rf"(?<!\w)(?:'[^']*'|{'|'.join(map(re.escape, phrases))})(?!\w)"
        return re.sub(pattern, lambda at: at[0] if at[0] in kept else words.get(at[0], at[0]), text)
