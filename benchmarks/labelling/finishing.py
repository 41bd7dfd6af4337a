"""One person has nearly finished a large project. How long do the others wait for their saves?"""

import statistics
import time
from typing import Any

from calibrant.models.labelling import LabellingPlan
from calibrant.store import Project
from tests.support.browser import Server, open_page, settle
from tests.support.builders import add_labels
from tests.support.labelling import Screen

LEFT, OTHERS, ROUNDS, TARGET_SECONDS = 60, 3, 15, 1
SAVE = """async (screen) => {
    const start = performance.now();
    screen.dispatchEvent(new KeyboardEvent("keydown", { key: "1", bubbles: true, composed: true }));
    while (screen.querySelector("#saving").dataset.state !== "saved") await new Promise((go) => setTimeout(go, 5));
    return (performance.now() - start) / 1000;
}"""


def measure(project: Project, server: Server, browser: Any) -> bool:
    project.settings.save(LabellingPlan())
    rows = range(LEFT + 1, project.rows.count() + 1)
    add_labels(project, project.tasks.get("verdict"), "finisher", dict.fromkeys(rows, "good"))
    profile = open_page(browser).context
    others = [Screen(profile.new_page(), server, f"starter {number}", project.name) for number in range(OTHERS)]
    alone = _saves(others, None)
    finisher = Screen(profile.new_page(), server, "finisher", project.name)
    settle(finisher.page)
    beside = _saves(others, finisher)
    finisher.saved()
    profile.close()

    print(f"\nSeconds from a key until it is saved, for {OTHERS} people in {project.rows.count():,} rows")
    for name, seconds in (("by themselves", alone), (f"beside someone on their last {LEFT} rows", beside)):
        print(f"  {name}: median {statistics.median(seconds):.2f}, slowest {max(seconds):.2f}")
    return max(beside) <= TARGET_SECONDS


def _saves(screens: list[Screen], finisher: Screen | None) -> list[float]:
    seconds = []
    for screen in screens * ROUNDS:
        time.sleep(0.1)
        if finisher:
            finisher.press("1")
        seconds.append(screen.page.locator("#screen").evaluate(SAVE))
    return seconds
