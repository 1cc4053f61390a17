"""Reports in a real Chromium and a real Firefox."""

import base64
import os
import subprocess
from functools import cache

import pytest

import harness
from harness.protocol.document import Document
from harness.protocol.shipped import shipped
from harness.report import render
from tests.support.studies import frozen_protocol

pytestmark = pytest.mark.real
CSS = "css selector"


class Page:
    def __init__(self, driver, address):
        self.driver, self.address = driver, address

    def one(self, selector):
        return self.driver.find_element(CSS, selector)

    def all(self, selector):
        return self.driver.find_elements(CSS, selector)

    def value(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, 20, 0.05).until(lambda _: condition())

    def sheet(self, name):
        """Wait for a sheet to be shown."""
        return self.until(lambda: [each for each in self.all(f'[id="{name}"]') if each.is_displayed()])[0]

    def click(self, selector):
        element = self.one(selector)
        self.value("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()
        return element

    def printed(self):
        pdf = base64.b64decode(self.driver.print_page())
        return subprocess.run(
            ["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True
        ).stdout.decode()


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Study 5; the same with every sheet compressed; and a small ledger."""
    folder = tmp_path_factory.mktemp("browser")
    study = harness.run("study-5", folder / "study")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("harness.report.sheets.PLAIN_BYTES", 0)
        patch.setattr("harness.report.figures.plates", lambda _: [])
        (folder / "packed.html").write_bytes(render(study)["report.html"])
    protocol = frozen_protocol(folder, **Document(shipped()["ledger"]).data | {"repetitions": 2})
    ledger = harness.run(protocol, folder / "ledger")
    return {
        "study": study.root / "report.html",
        "packed": folder / "packed.html",
        "ledger": ledger.root / "report.html",
    }


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def opened(request, reports):
    missing = pytest.fail if os.environ.get("CI") else pytest.skip
    try:
        from benchmarks import browsers
    except ImportError:
        missing("selenium is not installed; it is in the `real` group")
    drivers, errors = [], []

    @cache
    def browser(**options):
        try:
            drivers.append(driver := browsers.start(request.param, **options))
        except browsers.Missing as error:
            missing(str(error))
        driver.script.add_javascript_error_handler(lambda entry: errors.append(entry.text))
        return driver

    def open_report(name="study", place="", width=1280, **options):
        driver, address = browser(**options), reports[name].as_uri()
        driver.get("about:blank")
        browsers.resize(driver, width)
        driver.get(address + place)
        return Page(driver, address)

    yield open_report
    for driver in drivers:
        driver.quit()
    assert errors == []


@pytest.mark.parametrize(("name", "scripts"), [("study", True), ("study", False), ("packed", True)])
def test_a_claim_leads_to_a_cell_and_on_to_the_other_arms(opened, name, scripts):
    page = opened(name, scripts=scripts)
    assert not page.all(".open") and bool(page.all("html.scripted")) == scripts
    page.one("#claim-capsule-over-push a.estimate").click()
    page.sheet("cells-of-capsule-over-push").find_element(CSS, 'a[href="#cell-capsule-1.4-r03"]').click()
    cell = page.sheet("cell-capsule-1.4-r03")
    assert "Question" in cell.text and "retry_queue" in cell.text and "surfaced by recommend" in cell.text
    cell.find_element(CSS, 'a[href="#repetition-3"]').click()
    assert len(page.sheet("repetition-3").find_elements(CSS, "thead th")) == 9


@pytest.mark.parametrize("name", ["study", "packed"])
@pytest.mark.parametrize("by_the_pages_arrow", [False, True])
def test_back_returns_to_the_same_place_and_link(opened, name, by_the_pages_arrow):
    page = opened(name)
    link = page.click("#why table.numbers tr:last-child a")
    cell, before = page.sheet(link.get_dom_attribute("href")[1:]), page.value("scrollY")
    assert before == 0
    cell.find_element(CSS, "nav .outline a").click()
    page.until(lambda: page.value("scrollY") > 0)
    cell.find_element(CSS, ".back").click() if by_the_pages_arrow else page.driver.back()
    page.until(lambda: page.driver.switch_to.active_element == link)
    assert 400 < page.value("arguments[0].getBoundingClientRect().top", link) < 500


def test_the_slider_recounts_the_rankings_and_agrees_with_its_thumb_after_back(opened, reports):
    deposit = harness.Deposit(reports["study"].parent)
    cells = [name for name, cell in deposit.cells.items() if cell["arm"] == "capsule-1.0"]
    events = [event for name in cells for event in deposit.events(deposit.last_attempt(name))]
    ratios = [e["standout"] for e in events if e["type"] == "ranking" and e["eligible"]]

    def agreed_cutoff():
        cutoff = float(page.one("input[type=range]").get_property("value"))
        due = sum(ratio is None or ratio >= cutoff for ratio in ratios)
        assert (page.one("output").text, page.one(".slider dd").text) == (
            f"{cutoff:.2f}",
            f"{due} of {len(ratios)}",
        )
        return cutoff

    page = opened()
    start = page.one(".rule").rect["x"]
    page.one("input[type=range]").send_keys("\ue014" * 60)  # The right arrow.
    assert agreed_cutoff() == 2 and page.one(".rule").rect["x"] > start
    page.driver.get(reports["ledger"].as_uri())
    page.driver.back()
    agreed_cutoff()
    page.driver.refresh()
    agreed_cutoff()


def test_printing_from_a_sheet_prints_the_report_too(opened):
    page = opened()
    page.click("#claim-capsule-over-push a.estimate")
    page.sheet("cells-of-capsule-over-push")
    text = " ".join(page.printed().split())
    assert "What this does not show" in text and "The cells behind capsule-over-push" in text
    assert "The cells of push" not in text


def test_a_table_sorts_and_filters(opened):
    page = opened(place="#arm-capsule-1.0")
    sheet = page.sheet("arm-capsule-1.0")

    def column():
        return [
            int(each.text.replace(",", ""))
            for each in sheet.find_elements(CSS, "tbody td:last-child")
            if each.text
        ]

    given = column()
    for expected in (sorted(given), sorted(given, reverse=True)):
        sheet.find_element(CSS, "thead th:last-child button").click()
        assert column() == expected != given
    sheet.find_element(CSS, ".filter").send_keys("R1 completed")
    assert len(column()) == 6


@pytest.mark.parametrize("width", [360, 1024])
def test_a_small_screen_has_contents_legible_figures_and_links_that_can_be_tapped(opened, width):
    page = opened("ledger", width=width)
    assert page.one("aside nav").is_displayed() and len(page.all("aside nav a")) > 8
    for image in page.all(".plate img"):
        svg = base64.b64decode(image.get_dom_attribute("src").partition(",")[2]).decode()
        points = min(
            float(each.partition("px")[0].split()[-1])
            for each in svg.replace("font-size:", "font:").split("font: ")[1:]
        )
        assert points * image.rect["width"] / 432 >= 10.5
    links = "[...document.querySelectorAll('main a')].filter(a => a.checkVisibility())"
    assert min(page.value(f"{links}.map(a => a.getClientRects()[0].height)")) >= 28
    for place in "", "#arm-folding", "#cell-folding-r01", "#repetition-1":
        page = opened("ledger", place, width)
        page.sheet(place[1:]) if place else None
        assert page.value("document.documentElement.scrollWidth") <= width


def test_the_first_screen_has_the_finding_and_the_picture(opened):
    page = opened()
    assert "registered claims were supported" in page.one(".found").text
    glance = page.one(".glance").rect
    assert page.one(".found").rect["y"] < glance["y"] < glance["y"] + glance["height"] < 900
    assert page.value("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4


def test_the_ledger_labels_its_rows_defines_its_words_and_outlines_a_transcript(opened):
    page = opened("ledger")
    for kind in "timeline", "carriage":
        source = page.one(f'figure[id$="{kind}"] img').get_dom_attribute("src")
        assert base64.b64decode(source.partition(",")[2]).decode().count(">r02<") == 5
    statements = [each.text for each in page.all(".statement")]
    assert len(set(statements)) == len(statements)
    assert {"Carriage", "Brief", "Recoverable"} <= {each.text for each in page.all("#terms dt")}
    page = opened("ledger", "#cell-compaction-r01")
    links = page.sheet("cell-compaction-r01").find_elements(CSS, "p.outline a")
    assert any("context edit" in link.text for link in links) and links[-1].text == "final answer"
    links[-1].click()
    answer = page.until(lambda: page.all(".said.here"))[0]
    assert (
        "end-01" in answer.text and 0 <= page.value("arguments[0].getBoundingClientRect().top", answer) < 900
    )


def test_the_dark_theme_follows_the_system(opened):
    def lightness(page, name):
        colour = page.one("body").value_of_css_property(name)
        return int(colour.partition("(")[2].partition(",")[0])

    for dark in (False, True):
        page = opened(dark=True) if dark else opened()
        assert (lightness(page, "background-color") < 60 < 200 < lightness(page, "color")) == dark
        assert (page.one(".plate img").value_of_css_property("filter") != "none") == dark
