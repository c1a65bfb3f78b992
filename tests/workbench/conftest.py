import contextlib
import os

import pytest

from tests.workbench.driving import DESKTOP, Page, programs, serving, start_chromium


@pytest.fixture
def serve():
    with contextlib.ExitStack() as servers:
        yield lambda reference=None: servers.enter_context(serving(reference))


@pytest.fixture(scope="session")
def browser():
    if not all(programs()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "the browser tests need chromium and chromedriver on PATH"
        )
    with start_chromium() as started:
        yield started


@pytest.fixture
def open_page(browser, serve):
    """No page may leave an error in the browser's console."""
    pages = []

    def opened(reference=None, size=DESKTOP):
        pages.append(Page(browser, serve(reference), size))
        return pages[-1]

    yield opened
    errors = [error for page in pages for error in page.errors()]
    browser.get("about:blank")
    assert errors == []
