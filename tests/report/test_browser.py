import csv
import shutil
from pathlib import Path

import pytest

QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)
    if path is None:
        pytest.skip("needs a browser: install chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.mark.parametrize("name", ["report.html", "qmrf.html"])
def test_a_page_loads_whole_with_no_error_and_no_request(browser, hostile_run, hostile, name):
    tab, address = browser.new_page(), Path(hostile_run, name).as_uri()
    faults, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        tab.on(event, lambda fault: faults.append(fault))
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(address)
    assert not faults
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert tab.locator("script, u, i, q, [onerror]").count() == 0
    assert hostile in tab.inner_text("h1")


def test_a_users_text_stays_text(hostile_run, hostile, page):
    report = page(hostile_run)
    assert "<script" not in report.source + "".join(report.images.values())
    for text in (f"The column “{hostile}”", "C<b>C", "=1+1", "<q> 2", "its scores flatter it"):
        assert text in report.text
    assert "($&lt;u&gt; )" in report.images["Predicted against measured values"]
    assert {"Williams plot", "Y-scrambling with fixed descriptors"} <= report.images.keys()


def test_a_formula_stays_text_in_the_list_of_hits(hostile_run):
    with Path(hostile_run, "top.csv").open(encoding="utf-8-sig") as file:
        assert "'=1+1" in [hit["name"] for hit in csv.DictReader(file)]
