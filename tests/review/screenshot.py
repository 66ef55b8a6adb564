"""Writes the manual's screenshot. From the repository root: python tests/review/screenshot.py"""

from pathlib import Path
from tempfile import TemporaryDirectory

from review_driver import ReviewDriver, launch_chromium

from glossator import Glossator

if __name__ == "__main__":
    results = Glossator().annotate_files(Path("examples"), min_confidence=0)
    with launch_chromium() as browser, TemporaryDirectory() as directory:
        page = browser.new_page(viewport={"width": 1040, "height": 600})
        driver = ReviewDriver(
            page, Path(directory), {result.name: result.annotation for result in results}
        )
        driver.press_keys(*"raaa")
        page.screenshot(path="docs/images/review.png")
