"""The server's work and memory over many clicks: while people label this task, or another, or nothing changes."""

from collections.abc import Callable
from typing import Any

import psutil

from benchmarks.labelling.pages import OPEN
from calibrant.store import Project
from tests.support.browser import Server, open_page, settle
from tests.support.builders import FLAWS, add_labels

MOST_GROWTH = 2
TOUR = ["Agreement", "Data", "Team", "Judges", "Review"]


def measure(project: Project, server: Server, browser: Any, redraws: int) -> bool:
    task, other = project.tasks.get("verdict"), project.tasks.save(FLAWS.model_copy(update={"required": False}))
    page, process = open_page(browser), psutil.Process(server.process.pid)
    page.goto(f"{server.url}/agreement?project={project.name}")
    page.get_by_role("heading", name="Agreement").first.wait_for()
    settle(page)
    first = process.memory_info().rss / 2**20

    def redraw(name: str, times: int, change: Callable[[int], None] | None = None) -> float:
        cpu, memory = sum(process.cpu_times()[:2]), []
        for number in range(1, times + 1):
            if change:
                change(number)
                page.keyboard.press("r")
            else:
                page.evaluate(OPEN, TOUR[number % len(TOUR)])
            settle(page)
            memory.append(process.memory_info().rss / 2**20)
        cpu = (sum(process.cpu_times()[:2]) - cpu) / times
        steps = ", ".join(f"{memory[times * part // 4 - 1]:.0f}" for part in (1, 2, 3, 4))
        print(f"  {times} times, {name}: {cpu:.2f} s of CPU each; MB after each quarter: {steps}", flush=True)
        return memory[-1]

    print(f"\nAgreement in {project.rows.count():,} rows; the server holds {first:.0f} MB after the first time")
    ends = [
        redraw("a label on this task", 8, lambda row: add_labels(project, task, "late", {row: "good"})),
        redraw("a label on another task", 8, lambda row: add_labels(project, other, "late", {row: ["rude"]})),
        redraw("going round the pages", redraws),
    ]
    page.context.close()
    project.tasks.delete(other)
    return max(ends) <= MOST_GROWTH * first
