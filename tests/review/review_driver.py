"""Drives the review page in Chromium through the keyboard and the mouse."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from glossator.review.page import review_page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


class ReviewDriver:
    """Saves the page for `annotations`, a dict by file name, or else `html`, and opens it."""

    def __init__(self, page, directory, annotations, html=None):
        self.page = page
        self.file = directory / "review.html"
        self.file.write_bytes(html or b"".join(review_page(annotations.items())))
        page.goto(self.file.as_uri())

    def press_keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def get_text(self, selector):
        return self.page.locator(selector).text_content()

    def get_totals(self):
        return tuple(self.get_text(state) for state in ("#accepted", "#rejected", "#undecided"))

    def submit_edit(self, text):
        """Edits the current proposal to `text`. Returns the error message if that is rejected."""
        self.press_keys("e")
        self.page.get_by_role("textbox", name="Comment", exact=True).fill(text)
        self.press_keys("Control+Enter")
        error_message = self.page.evaluate("document.getElementById('editError')?.textContent")
        if error_message:
            self.press_keys("Escape")
        return error_message or None

    def download_patch(self, applied_name="None"):
        """Saves a patch; if the page asks which one was applied last, answers `applied_name`."""
        with self.page.expect_download() as download:
            self.press_keys("s")
            if self.page.get_by_role("dialog").is_visible():
                self.page.get_by_role("button", name=applied_name).click()
        return download.value

    def read_patch(self):
        return self.download_patch().path().read_bytes()
