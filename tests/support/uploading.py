"""Steps on the Data page."""

import re

from playwright.sync_api import expect

from tests.support.browser import settle


def upload(page, name, content):
    data = content if isinstance(content, bytes) else content.encode()
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})
    expect(page.get_by_text(re.compile(r"rows?, \d+ columns?$"))).to_be_visible()
    settle(page)


def finish(page, additions):
    page.get_by_role("button", name=f"Import {additions}", exact=True).click()
    expect(page.get_by_text(f"Imported {additions}.")).to_be_visible()
    settle(page)


def open_upload_tab(page):
    page.get_by_role("tab", name="Upload").click()
    settle(page)
