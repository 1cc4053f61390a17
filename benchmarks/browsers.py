"""Headless Chromium and Firefox, for the browser tests, the benchmark and the README's picture."""

import shutil
import subprocess
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.remote.webdriver import WebDriver

GECKODRIVER = Path(__file__).resolve().parents[1] / ".cache/geckodriver"


class Missing(Exception):
    pass


def start(name: str, *, scripts: bool = True, dark: bool = False) -> WebDriver:
    """Each driver is named, so that Selenium fetches nothing."""
    if name == "chromium":
        chrome = webdriver.ChromeOptions()
        chrome.binary_location, chrome.enable_bidi = _program("chromium"), True
        for flag in ("--headless", "--no-sandbox", "--hide-scrollbars", *["--force-dark-mode"] * dark):
            chrome.add_argument(flag)
        setting = {"profile.managed_default_content_settings.javascript": 1 if scripts else 2}
        chrome.add_experimental_option("prefs", setting)
        return webdriver.Chrome(chrome, webdriver.ChromeService(_program("chromedriver")))
    firefox = webdriver.FirefoxOptions()
    firefox.binary_location, firefox.enable_bidi = _program("firefox-esr", "firefox"), True
    firefox.add_argument("-headless")
    firefox.set_preference("javascript.enabled", scripts)
    firefox.set_preference("layout.css.prefers-color-scheme.content-override", 0 if dark else 1)
    return webdriver.Firefox(firefox, webdriver.FirefoxService(_geckodriver()))


def resize(browser: WebDriver, width: int, height: int = 900) -> None:
    """The viewport, since a window cannot be as narrow as a phone."""
    size = {"width": width, "height": height}
    browser.browsing_context.set_viewport(context=browser.current_window_handle, viewport=size)


def _program(*names: str) -> str:
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    raise Missing(f"{names[0]} is not on the PATH")


def _geckodriver() -> str:
    """Debian has none, so conda-forge's is fetched."""
    if not (shutil.which("geckodriver") or GECKODRIVER.exists()):
        create = [_program("micromamba"), "create", "--yes", "--quiet", "--prefix", str(GECKODRIVER)]
        subprocess.run([*create, "-c", "conda-forge", "geckodriver"], check=True, capture_output=True)
    return shutil.which("geckodriver") or str(GECKODRIVER / "bin/geckodriver")
