from contextlib import closing

import pytest

from support.browser import Browser
from support.processes import Processes


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("browser")) as started, closing(Browser(started)) as it:
        yield it


@pytest.fixture
def opened(browser):
    """Opens a page. It must not complain, or ask for anything."""
    pages = set()

    def open_page(path):
        pages.add(path.as_uri())
        browser.open(path)

    browser.requests()
    yield open_page
    assert browser.problems() == []
    assert {url for url in browser.requests() if not url.startswith("data:")} == pages
