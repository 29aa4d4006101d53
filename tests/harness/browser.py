"""The system's Chromium, headless, for the report's tests, benchmark and screenshot."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager

from playwright.sync_api import Browser, sync_playwright


@contextmanager
def chromium() -> Iterator[Browser]:
    with (
        sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=shutil.which("chromium"))) as browser,
    ):
        yield browser
