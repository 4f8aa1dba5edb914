"""The examples of the README and the manual run, and their links lead somewhere.

A page's blocks run in order, in one namespace and one scratch folder. ``python`` blocks are run,
or checked as doctests if they hold ``>>>``. In ``console`` blocks the ``oddpoint`` lines are run,
and any output shown below a ``$`` line must appear, ``...`` standing for what was left out.
``<!-- needs R -->`` on the line before a block makes it, and the rest of the page, need live R.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import unquote

import click
import pytest
from click.testing import CliRunner

from oddpoint.cli import main

ROOT = Path(__file__).parents[1]
SAMPLES = Path("src/oddpoint/samples")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- needs R -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(\$ )?(?:oddpoint|python tools/run\.py(?! (?:test|lint|benchmark))) (.*)")
#: These download R, rewrite the recordings or repeat the whole registry, so they are only parsed.
PARSED_ONLY = ("install-r", "record", "validate")


def run_python(code, page, line, namespace):
    if ">>>" not in code:
        exec(compile("\n" * line + code, page, "exec"), namespace)
        return
    examples = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
    examples.globs = namespace
    report = []
    runner = doctest.DocTestRunner(False, False, doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    if runner.run(examples, out=report.append, clear_globs=False).failed:
        pytest.fail("".join(report), pytrace=False)


def run_console(text):
    entries = re.split(r"^(?=\$ |oddpoint |python )", text.replace("\\\n", " "), flags=re.MULTILINE)
    for line, *shown in filter(None, map(str.splitlines, entries)):
        if not (command := COMMAND.fullmatch(line)):
            continue
        name, *arguments = shlex.split(command[2], comments=True)
        if name in PARSED_ONLY and "--help" not in arguments:
            main.get_command(click.Context(main), name).make_context(name, arguments)
            continue
        result = CliRunner().invoke(main, [name, *arguments], catch_exceptions=False)
        shows_error = any(printed.startswith("Error:") for printed in shown)
        assert bool(result.exit_code) == shows_error, f"{line}\n{result.output}"
        output = " ".join(result.output.split())
        for piece in re.split(r"\n|\.\.\.", "\n".join(shown)) if command[1] else []:
            assert " ".join(piece.split()) in output, f"{line}\n{result.output}"


def run_page(page, start_r):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        needs_r, language, code = block.groups()
        if needs_r:
            start_r()
        if language == "python":
            run_python(code, page, text.count("\n", 0, block.start(3)), namespace)
        elif language == "console":
            run_console(code)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    links = re.findall(r'(?:\]\(|src=")([^)"\s]+)', re.sub(r"`[^`\n]*`", "", prose(page)))
    for link in links:
        if not re.match(r"\w+:", link):
            path, _, anchor = unquote(link).partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                yield link


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty folder but for the sample files, which are where a checkout has them."""
    shutil.copytree(ROOT / SAMPLES, tmp_path / SAMPLES, ignore=shutil.ignore_patterns("*.py*"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("MPLBACKEND", "Agg")
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, scratch, request):
    run_page(page, lambda: request.getfixturevalue("live_r"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert list(broken_links(page)) == []


@pytest.mark.parametrize(
    "block",
    [
        "```python\nassert 1 == 2\n```",
        "```python\nx = 1\n```\n```python\n>>> x\n2\n```",
        "```console\noddpoint screen absent.csv\n```",
        "```console\n$ oddpoint --version\nevenpoint\n```",
        "```console\noddpoint validate --no-such-option\n```",
    ],
)
def test_a_wrong_example_fails(block, scratch):
    (scratch / "page.md").write_text(block)
    with pytest.raises((AssertionError, pytest.fail.Exception, click.UsageError)):
        run_page(scratch / "page.md", None)


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `R` side\n[a](#the-r-side) [b](#other) [c](absent.md) [d](page.md)")
    assert list(broken_links(page)) == ["#other", "absent.md"]
