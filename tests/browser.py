"""Pages in a real browser."""

import os
import shutil
from contextlib import contextmanager
from io import BytesIO

import pytest

PHONE, DESKTOP = 390, 1280  # pixels


@pytest.fixture(scope="module")
def browser():
    """The Chromium or Chrome on the PATH. CI must have one."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        yield launched
        launched.close()


@contextmanager
def opened(browser, path, width=DESKTOP):
    """A page, which must raise no error, open no dialog, and ask for no other file."""
    page = browser.new_page(viewport={"width": width, "height": 900})
    faults, address = [], path.absolute().as_uri()
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda asked: asked.url == address or asked.url.startswith("data:") or faults.append(asked.url))
    page.goto(address)
    yield page
    page.close()
    assert not faults


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


def printed(page):
    """The text of each A4 sheet."""
    from pypdf import PdfReader

    return [sheet.extract_text() for sheet in PdfReader(BytesIO(page.pdf(format="A4"))).pages]
