import re
import runpy
from dataclasses import asdict
from pathlib import Path

import pytest

from oddpoint.rules import METHODS, make_rule

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["api.md", "commands.md"])
def test_the_page_is_current(page):
    text = runpy.run_path(str(ROOT / "tools" / "write_reference.py"))["PAGES"][page]()
    written = (ROOT / "docs" / page).read_text(encoding="utf-8")
    assert written.split() == text.split(), "run `python tools/write_reference.py`"


@pytest.mark.parametrize("method", METHODS)
def test_the_manual_gives_the_real_defaults(method):
    page = (ROOT / "docs" / "methods.md").read_text(encoding="utf-8")
    row = next(line for line in page.splitlines() if line.startswith(f"| `{method}`"))
    defaults = asdict(make_rule(method, {}))
    expected = {f"{name}={value!r}".replace("'", '"') for name, value in defaults.items()}
    assert set(re.findall(r"`(\w+=[^`]+)`", row)) == expected
