"""A real server and a real browser, for tests and benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from playwright.sync_api import expect, sync_playwright

from tests.support import warm

PATIENCE = 60
"""Seconds to wait for anything. Generous, because a loaded machine is no reason to fail."""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]
"""The first is the same engine without the windows and menus around it, and takes less CPU."""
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
    """`calibrant serve` in a process of its own, on a port that it keeps through restarts.

    Under pytest it is forked with its libraries imported, unless it is to start `cold`, as a user's does.
    """

    def __init__(self, projects_dir, *flags, env=None, port=None, cold=False):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [sys.executable, "-m", "calibrant", "serve", str(projects_dir), *flags]
        self.command += ["--port", str(self.port), "--no-browser"]
        self.env = os.environ | (env or {})
        self.folder = Path(tempfile.mkdtemp(prefix="calibrant-server-"))
        self.process, self.launch = None, subprocess.Popen if cold else warm.start

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = self.launch(self.command, stdout=log, stderr=log, env=self.env, cwd=self.folder)
        deadline = time.monotonic() + 2 * PATIENCE
        with httpx.Client(trust_env=False) as client:
            while self.process.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    if client.get(f"{self.url}/_stcore/health").is_success:
                        return self
                time.sleep(0.05)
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
        browser = playwright.chromium.launch(executable_path=find_browser(), args=[*QUIET, "--disable-gpu"])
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
