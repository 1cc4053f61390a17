"""Study 5's report in a real Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest

import harness

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def browser():
    missing = pytest.fail if os.environ.get("CI") else pytest.skip
    if not (program := shutil.which("chromium")):
        missing("chromium is not on the PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("playwright is not installed; it is in the `real` group")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def deposit(tmp_path_factory):
    return harness.run("study-5", tmp_path_factory.mktemp("browser") / "deposit")


@contextmanager
def opened(browser, deposit, width=1280, **options):
    """The report, which must log nothing and ask for nothing but itself."""
    address, noise = (deposit.root / "report.html").as_uri(), []
    page = browser.new_page(viewport={"width": width, "height": 900}, **options)
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", noise.append)
    page.on(
        "request", lambda request: request.url.startswith((address, "data:")) or noise.append(request.url)
    )
    page.goto(address)
    yield page
    page.close()
    assert noise == []


@pytest.mark.parametrize("scripts", [True, False])
def test_a_claim_leads_to_a_transcript(browser, deposit, scripts):
    with opened(browser, deposit, java_script_enabled=scripts) as page:
        assert page.locator(".sheet:visible").count() == 0
        page.click("#claim-capsule-over-push a.estimate")
        page.locator(".sheet:visible td a", has_text="2").first.click()
        assert "#cell-capsule-1.4-r" in page.url
        assert page.locator(".sheet:visible mark", has_text="surfaced by recommend").first.is_visible()


def test_the_slider_recounts_the_rankings(browser, deposit):
    cells = [name for name, cell in deposit.cells.items() if cell["arm"] == "capsule-1.0"]
    events = [event for name in cells for event in deposit.events(deposit.last_attempt(name))]
    ratios = [e["standout"] for e in events if e["type"] == "ranking" and e["eligible"]]
    with opened(browser, deposit) as page:
        places = []
        for cutoff in 1.1, 2:
            page.locator("input[type=range]").fill(str(cutoff))
            due = sum(ratio is None or ratio >= cutoff for ratio in ratios)
            assert page.locator(".slider dd").first.inner_text() == f"{due} of {len(ratios)}"
            places.append(page.locator(".rule").bounding_box()["x"])
        assert places[0] < places[1]


def test_it_is_small_and_fits_the_screen(browser, deposit):
    assert (deposit.root / "report.html").stat().st_size < 5_000_000
    with opened(browser, deposit) as page:
        last = page.locator("#claims .claim").last.bounding_box()
        assert last["y"] + last["height"] <= 900
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    with opened(browser, deposit, width=360) as page:
        for place in "claims", "arm-push", "cell-capsule-1.0-r01":
            page.goto(f"{page.url.partition('#')[0]}#{place}")
            assert page.evaluate("document.documentElement.scrollWidth") == 360
