import os
import shutil

import pytest

import oddpoint as op

MARKUP = '</script><img src="x" onerror="alert(1)">'
QUIET = ["background-networking", "component-update", "sync", "quic", "gpu"]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        arguments = [f"--disable-{feature}" for feature in QUIET]
        yield playwright.chromium.launch(executable_path=program, args=arguments)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    table = op.sample_data("penguins").rename(columns={"bill_length_mm": "<script>"})
    table["species"] = table["species"].astype(str).replace("Chinstrap", MARKUP)
    result = op.screen(table.drop(columns="year"), by="species")
    review = result.review(folder / "log.jsonl")
    review.record(20, "valid", MARKUP, reviewer=MARKUP)
    return result.report(folder / "report.html", review=review).as_uri()


@pytest.fixture
def page(browser, address):
    """The open report. Any request, dialog, error or blocked resource fails the test."""
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: events.append(request.url))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("console", lambda message: events.append(message.text))
    page.goto(address)
    yield page
    page.close()
    assert [event for event in events if not event.startswith("data:")] == [address]


def shown(page, column=1):
    return page.locator(f"#flagged tbody tr:visible td:nth-child({column})").all_inner_texts()


def test_rows_sort_as_numbers_both_ways(page):
    rows = ["15", "20", "130", "170", "186", "190", "294"]
    page.get_by_role("button", name="row").click()
    assert shown(page) == rows
    page.keyboard.press("Enter")
    assert shown(page) == rows[::-1]
    page.get_by_role("button", name="score").click()
    assert shown(page, 3) == sorted(shown(page, 3), key=float)


def test_rows_filter_by_text_group_and_verdict(page):
    page.get_by_label("Filter rows").fill("GENTOO")
    assert sorted(shown(page)) == ["170", "186", "190"]
    assert "3 of 7" in page.get_by_role("status").inner_text()
    page.get_by_label("Filter rows").fill("")
    page.get_by_label("group").select_option("Adelie")
    page.get_by_label("verdict").select_option("not examined")
    assert sorted(shown(page)) == ["130", "15"]


def test_users_text_stays_text(page):
    assert page.get_by_role("button", name="<script>").is_visible()
    assert MARKUP in shown(page, 2)
    assert page.locator("script").count() == 1
    assert page.evaluate("[...document.images].map(x => x.naturalWidth > 0)") == [True] * 4


def test_it_prints_whole_and_within_the_page(page):
    page.set_viewport_size({"width": 673, "height": 1000})  # A4 less the margins.
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details pre").is_visible()
    assert not page.get_by_label("Filter rows").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 673
