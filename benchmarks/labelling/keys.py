"""Keys faster than anyone types: does each label its own row, and how soon is the next row drawn?"""

import random
import statistics
import time
from typing import Any

from benchmarks.labelling.witness import SCRIPT, tally
from calibrant.store import Project
from tests.support.browser import Server, open_page
from tests.support.labelling import Screen

GAP_SECONDS, TARGET_MS = 0.03, 50
BARE_PAGE = """data:text/html,<div id=work><p class=outputs>Answer 1.</p></div><script>let n = 1;
onkeydown = () => (document.querySelector("p").textContent = `Answer ${++n}.`)</script>"""


def measure(project: Project, server: Server, browser: Any, presses: int) -> bool:
    page = open_page(browser)
    page.add_init_script(SCRIPT)
    page.goto(BARE_PAGE)
    _, bare = _type(page, presses // 4)

    screen = Screen(page, server, "fast", project.name)
    gap, slow = _type(page, presses)
    screen.saved()
    found = tally(project, "fast", page)
    page.context.close()

    print(f"\n{presses} keys, {gap * 1000:.1f} ms apart, in a project of {project.rows.count():,} rows")
    print(f"  labels on the row that was on screen: {found.right} of {found.presses}; others stored: {found.stray}")
    print(f"  key to next row, 95th percentile: {slow:.0f} ms (target {TARGET_MS})")
    print(f"  a bare page that only swaps its text: {bare:.0f} ms, so {slow / bare:.1f}×")
    return found == (presses, presses, 0) and slow <= TARGET_MS


def _type(page: Any, presses: int) -> tuple[float, float]:
    """The mean gap that was reached, in seconds, and the 95th percentile of the delay, in milliseconds."""
    dice, start = random.Random(0), time.perf_counter()
    for number in range(1, presses + 1):
        page.keyboard.press(dice.choice("123"))
        time.sleep(max(0, start + number * GAP_SECONDS - time.perf_counter()))
    gap = (time.perf_counter() - start) / presses
    page.wait_for_function("presses.every((press) => press.ms !== null)")
    return gap, statistics.quantiles(page.evaluate("presses.map((press) => press.ms)"), n=20)[-1]
