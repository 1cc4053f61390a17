"""The README's picture: the first screen of the second pilot's report. python -m benchmarks.picture"""

import subprocess
import tempfile
import zipfile
from pathlib import Path

from benchmarks import browsers
from benchmarks.measure import BIN

ROOT = Path(__file__).resolve().parents[1]
DEPOSIT, PICTURE = ROOT / "deposits/examples/pilot-2.zip", ROOT / "docs/report.png"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(DEPOSIT) as archive:
        archive.extractall(folder)
        report = Path(folder, "report")
        subprocess.run([BIN / "harness", "report", Path(folder, DEPOSIT.stem), "--out", report], check=True)
        with browsers.start("chromium") as browser:
            browsers.resize(browser, 1160, 500)
            browser.get((report / "report.html").as_uri())
            browser.save_screenshot(PICTURE)
    print(PICTURE)


if __name__ == "__main__":
    main()
