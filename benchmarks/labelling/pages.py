"""From a click in the sidebar until the whole page is drawn, with nothing cached, beside a project of 100 rows."""

import time
from typing import Any

import psutil

from calibrant.store import Project
from calibrant.ui.frame import PAGES
from tests.support.browser import Server, open_page, settle
from tests.support.labelling import Screen

TARGET_SECONDS = 1
OPEN = """async (name) => {
    const title = () => document.querySelector("[data-testid=stMain] h1")?.textContent;
    const screen = () => document.querySelector("[data-testid=stBidiComponentIsolated]")?.shadowRoot;
    const before = title();
    const drawn = () => (name === "Annotate" ? screen()?.querySelector(".pane") : title() && title() !== before);
    const busy = () => document.querySelector('[data-test-script-state="running"], [data-stale="true"]');
    const links = [...document.querySelectorAll("[data-testid=stSidebar] a")];
    const start = performance.now();
    links.find((link) => link.textContent.endsWith(name)).click();
    while (!drawn() || busy()) await new Promise((resolve) => setTimeout(resolve, 15));
    return (performance.now() - start) / 1000;
}"""


def measure(project: Project, server: Server, browser: Any) -> bool:
    page = open_page(browser)
    baseline = Project.open(project.folder.with_name("small"))
    first, small, large = (_tour(page, server, visited) for visited in (baseline, baseline, project))
    baseline.close()
    errors = page.get_by_test_id("stException").count() + server.log.count("Traceback")
    page.context.close()

    print(f"\nSeconds to open a page (target {TARGET_SECONDS}); errors: {errors}")
    print(f"             first ever   100 rows {project.rows.count():>9,} rows  ratio  server CPU")
    for name, (seconds, cpu) in large.items():
        base = small[name][0]
        print(
            f"  {name:<10} {first[name][0]:>10.2f} {base:>10.2f} {seconds:>14.2f} {seconds / base:>5.1f}× {cpu:>11.2f}"
        )
    return not errors and all(seconds <= TARGET_SECONDS for seconds, _ in large.values())


def _tour(page: Any, server: Server, project: Project) -> dict[str, tuple[float, float]]:
    """Each page's seconds on the clock, and of the server's CPU."""
    project.annotators.ensure(f"newcomer {time.time()}")  # this empties the server's cache
    Screen(page, server, "visitor", project.name)
    settle(page)
    process, times = psutil.Process(server.process.pid), {}
    for name in map(str.capitalize, PAGES):
        cpu = sum(process.cpu_times()[:2])
        times[name] = page.evaluate(OPEN, name), sum(process.cpu_times()[:2]) - cpu
        settle(page)
    return times
