import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["api.md", "commands.md"])
def test_the_page_is_current(page):
    text = runpy.run_path(str(ROOT / "tools" / "write_reference.py"))["PAGES"][page]()
    written = (ROOT / "docs" / page).read_text(encoding="utf-8")
    assert written.split() == text.split(), "run `python tools/update_docs.py`"


def test_the_tables_of_methods_are_current():
    tool = runpy.run_path(str(ROOT / "tools" / "write_methods.py"))
    written = tool["PAGE"].read_text(encoding="utf-8")
    assert written == tool["page"](), "run `python tools/update_docs.py`"
