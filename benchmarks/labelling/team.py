"""A team labels while a judge runs. A third of the way in the server is killed, and they carry on without it."""

import random
import subprocess
import sys
import time
from collections import Counter
from typing import Any

from benchmarks.labelling.witness import SCRIPT, tally
from calibrant.judging.saving import save_judge
from calibrant.models.labelling import LabellingPlan
from calibrant.projects.judge_config import JudgeConfig
from calibrant.store import Project
from tests.support.browser import Server, open_page
from tests.support.labelling import Screen
from tests.support.scripted_llm import ScriptedLLM

ROUNDS, ROUND_SECONDS, PEOPLE_PER_ROW = 20, 0.4, 4


def measure(project: Project, server: Server, browser: Any, annotators: int) -> bool:
    project.settings.save(LabellingPlan(people_per_row=PEOPLE_PER_ROW))
    task = project.tasks.get("verdict")
    # Tabs of one profile share its cache, which leaves more of the machine to the server. Each has its own outbox.
    profile = open_page(browser).context
    profile.add_init_script(SCRIPT)
    names = [f"annotator {number}" for number in range(1, annotators + 1)]
    screens = {name: Screen(profile.new_page(), server, name, project.name) for name in names}
    before = Counter(project.frames.labels(task)["row"])

    with ScriptedLLM(lambda _: time.sleep(0.5)) as llm:
        judge = save_judge(project, JudgeConfig(id="running", prompt="Judge the answer.", **llm.judge()))
        command = [sys.executable, "-m", "calibrant", "run", str(project.folder), "--judge", "running"]
        run = subprocess.Popen([*command, "--concurrency", "16"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            while run.poll() is None and not project.frames.has_answers(task, judge.version):
                time.sleep(0.2)
            catching_up = _work_through_a_crash(list(screens.values()), server)
            still_running = run.poll() is None
        finally:
            run.kill()
            run.wait()

    tallies = [tally(project, name, screen.page) for name, screen in screens.items()]
    presses, right, stray = map(sum, zip(*tallies, strict=True))
    errors = server.log.count("Traceback") + sum(_errors_on(screen) for screen in screens.values())
    after = Counter(project.frames.labels(task)["row"])
    surplus = sum(people > max(PEOPLE_PER_ROW, before[row]) for row, people in after.items())
    answers = len(project.frames.answers(task, judge.version))

    print(f"\n{annotators} annotators, a judge run ({answers:,} answers meanwhile), and kill -9 of the server")
    print(f"  labels on the row that was on screen: {right} of {presses}; others stored: {stray}")
    print(f"  errors shown or logged: {errors}; rows with more labels than the plan wants: {surplus}")
    print(f"  from the restart until every screen said that all was saved: {catching_up:.1f} s")
    return still_running and right == presses == 3 * ROUNDS * annotators and not (stray or errors or surplus)


def _work_through_a_crash(screens: list[Screen], server: Server) -> float:
    _work(screens)
    server.kill()
    _work(screens)
    server.start()
    restarted = time.perf_counter()
    for screen in screens:
        screen.saved()
    catching_up = time.perf_counter() - restarted
    _work(screens)
    for screen in screens:
        screen.saved()
    return catching_up


def _work(screens: list[Screen]) -> None:
    """Ends on a key, so that a kill that follows finds labels on their way."""
    dice = random.Random(0)
    for _ in range(ROUNDS):
        time.sleep(ROUND_SECONDS)
        for screen in screens:
            screen.press(dice.choice("123"))


def _errors_on(screen: Screen) -> int:
    alarms = screen.page.locator("[data-testid=stException], [data-testid=stAlert], [role=dialog]")
    return alarms.count() + screen["#notices p"].count()
