"""A real server and a real browser, for tests and benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from playwright.sync_api import expect, sync_playwright

PATIENCE = 60
"""Seconds to wait for anything. Generous, because a loaded machine is no reason to fail."""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]
# Streamlit's page looks idle from a click until the server's first word, which on a loaded machine can take seconds.
NOTE_UNANSWERED = """
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
    window.askedAt = performance.now();
    this.addEventListener("message", () => (window.askedAt = undefined), { once: true });
    send.call(this, message);
};
"""

expect.set_options(timeout=PATIENCE * 1000)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """`calibrant serve` in a process of its own, on a port that it keeps through restarts."""

    def __init__(self, projects_dir, *flags, env=None, port=None):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [sys.executable, "-m", "calibrant", "serve", str(projects_dir), *flags]
        self.command += ["--port", str(self.port), "--no-browser"]
        self.env = os.environ | (env or {})
        self.folder = Path(tempfile.mkdtemp(prefix="calibrant-server-"))
        self.process = None

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=self.env, cwd=self.folder)
        deadline = time.monotonic() + 2 * PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if httpx.get(f"{self.url}/_stcore/health", trust_env=False).is_success:
                    return self
            except httpx.TransportError:
                pass
            time.sleep(0.2)
        self.kill()
        raise RuntimeError(f"The server did not start:\n{self.log}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def owner_path(self):
        """The newest owner link that the terminal showed, without its address."""
        return re.findall(r"Owner link.*(/signin\S+)", self.log)[-1]

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)


def find_browser():
    return os.environ.get("CALIBRANT_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=QUIET)
        yield browser
        browser.close()


def open_page(browser, **options):
    """A page in a profile of its own."""
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}, **options})
    context.set_default_timeout(PATIENCE * 1000)
    context.add_init_script(NOTE_UNANSWERED)
    return context.new_page()


def settle(page):
    """Waits until Streamlit has drawn the page and stayed idle for a moment."""
    page.evaluate("window.idleLooks = 0")
    # Counted in looks, not in time: a browser that was given no CPU has seen nothing. Some messages get no answer.
    page.wait_for_function(
        """() => {
            const idle = document.querySelector('[data-test-script-state="notRunning"] .stMain .stElementContainer')
                && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]')
                && !(performance.now() - window.askedAt < 10000);
            window.idleLooks = idle ? (window.idleLooks ?? 0) + 1 : 0;
            return window.idleLooks > 6;
        }""",
        polling=50,
    )


def choose(page, label, option):
    """Picks an option in the select box of that label."""
    box = page.get_by_test_id("stSelectbox").filter(has=page.get_by_text(label, exact=True)).get_by_role("combobox")
    # A list closes when the page scrolls. The scroll that brings the box into view must be over before it opens.
    expect(box).to_be_visible()
    settle(page)
    box.evaluate(
        """async (box) => {
            box.scrollIntoView({ block: "center", behavior: "instant" });
            for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
        }"""
    )
    box.click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def press(page, name, role="button"):
    """Of several with that name, the last, which is the one in a dialog."""
    page.get_by_role(role, name=name).last.click()
    settle(page)


def type_in(page, label, text):
    field = page.get_by_label(label, exact=True).and_(page.locator("input, textarea"))
    field.fill(text)
    field.blur()
    settle(page)
