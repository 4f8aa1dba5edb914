"""The registry covers the public functions, and the manual's tables follow it."""

import inspect
import re
import runpy
from pathlib import Path

from oddpoint import Screening, r
from oddpoint.bridge import registry
from oddpoint.rules import METHODS

ROOT = Path(__file__).parents[2]


def public_names():
    functions = [name for name in r.__all__ if not inspect.isclass(getattr(r, name))]
    draws = [f"Rng.{name}" for name, _ in inspect.getmembers(r.Rng, inspect.isfunction)]
    methods = [f"screen ({method})" for method in METHODS]
    return {name for name in [*functions, *draws, *methods] if "._" not in name}


def test_every_public_function_and_method_has_cases_and_every_case_is_of_one():
    cases = [case for topic in registry.topics() for case in registry.cases_of(topic)]
    answered = {case.function for case in cases if not (case.error or case.departure)}
    assert public_names() - answered == set()
    assert {case.function for case in cases} - public_names() <= set(dir(Screening))


def test_the_generated_tables_are_current():
    def portable(text):
        """Without the share and the error, which follow SciPy's version."""
        return re.sub(r"\| [\d.]+% \| \S+ \|", "|", text)

    tool = runpy.run_path(str(ROOT / "tools/update_docs.py"))
    shown = {
        found[2]: portable(found[3])
        for page in (ROOT / "docs").glob("*.md")
        for found in tool["SECTION"].finditer(page.read_text(encoding="utf-8"))
    }
    current = {name: portable(text) for name, text in tool["sections"]().items()}
    assert shown == current, "run `python tools/update_docs.py`"
