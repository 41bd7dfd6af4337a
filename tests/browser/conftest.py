"""Fixtures of the browser tests."""

import os
from urllib.parse import urlsplit

import pytest

from tests.support.browser import Server, chromium, find_browser, open_page


@pytest.fixture
def browser():
    """One for each test: while Playwright is up, its event loop holds the thread, which other tests need."""
    if find_browser() is None:
        reason = "no Chromium was found: install it, or set CALIBRANT_BROWSER to the path of Chrome or Chromium"
        pytest.fail(reason) if os.environ.get("CALIBRANT_NEEDS_BROWSER") else pytest.skip(reason)
    with chromium() as browser:
        yield browser


@pytest.fixture
def server(browser, place):
    """Serves the place where the `project` fixture lies."""
    with Server(place) as server:
        yield server
        assert "Traceback" not in server.log, server.log


@pytest.fixture
def new_page(browser):
    """Opens pages in profiles of their own, and fails the test if one asks for anything from another host."""
    asked = []

    def new_page(**options):
        page = open_page(browser, **options)
        page.context.on("request", lambda request: asked.append(request.url))
        return page

    yield new_page
    assert [url for url in asked if url.startswith("http") and urlsplit(url).hostname != "127.0.0.1"] == []


@pytest.fixture
def page(new_page):
    return new_page()
