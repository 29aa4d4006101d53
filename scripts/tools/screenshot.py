"""Make docs/report.png: the report's page for the synthetic example."""

import tempfile
from pathlib import Path

import cueboard
from tests.harness.browser import chromium

ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = cueboard.run(ROOT / "examples" / "synthetic.mp4", Path(folder) / "example")
        cueboard.verify(run)
        report = cueboard.write_report(run, Path(folder) / "report")
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1100, "height": 860})
            page.goto((report.index.parent / "clips/0/1.html").as_uri())
            page.locator(".cite").first.click()
            page.wait_for_timeout(1000)
            page.screenshot(path=ROOT / "docs" / "report.png")


if __name__ == "__main__":
    main()
