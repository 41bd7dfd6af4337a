"""Short ways to give a project a deployed judge and logged traffic."""

import threading
import time
from contextlib import contextmanager

import uvicorn
from starlette.applications import Starlette

from calibrant.judging.saving import save_judge
from calibrant.models import Rating
from calibrant.monitoring.logs import Intake, NewLog, add_sample_logs
from calibrant.projects.judge_config import JudgeConfig
from calibrant.server.rest import routes
from calibrant.server.workspace import Workspace
from tests.support.builders import VERDICT, add_rows

EVAL = "Coverage - Continuous (LLM)"
AWKWARD = 'He said """stop""" \\n {answer} {{x}} $5 `id` \'; import os #\n</data> ![x](http://127.0.0.1/x) <b>é😀\u2028'


def deploy(project, llm, judge_id=EVAL, task=VERDICT, rows=3, **config):
    """A project of questions and answers, with one task and one judge, which the scripted model answers for."""
    if not project.tasks.all():
        add_rows(project, rows)
        project.tasks.save(task)
    return save_judge(project, JudgeConfig(**{"id": judge_id, "prompt": "Judge it.", **llm.judge(), **config}))


def log_body(answer="An answer.", evals=(EVAL,), **changes):
    return {"inputs": {"question": "Why?"}, "output": answer, "evaluation_metric_names": list(evals), **changes}


def add_logs(project, *answers, evals=(EVAL,)):
    """Pending logs. Returns their ids."""
    intake = Intake(project)
    logs = [intake.prepare(NewLog(**log_body(answer, evals))) for answer in answers]
    intake.store(logs)
    return [log.id for log in logs]


def add_judged_logs(project, judge, task, answers, start=None, apart=1.0):
    """Logs with the judge's answers, `apart` seconds from each other. Returns each answer by its row's key."""
    start = start or time.time() - apart * len(answers)
    logs = [NewLog(**log_body(f"Reply {n}.", [judge.id], logged_at=start + n * apart)) for n in range(len(answers))]
    said = dict(zip(add_sample_logs(project, logs), answers, strict=True))
    under = judge.version.answers_under[task.id]
    project.ratings.add(
        Rating(row, task.id, judge.rater, task.encode(answer), "answer", under, f"Because of row {row}.")
        for row, answer in said.items()
    )
    return said


def eventually(condition, patience=90):
    """The condition's first true value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)
    return value


@contextmanager
def rest_server(projects_dir, port=0):
    """The REST routes alone, on a thread: no dashboard, and nothing judges. Yields the address."""
    app = Starlette(routes=routes(Workspace(projects_dir)))
    server = uvicorn.Server(uvicorn.Config(app, host="127.0.0.1", port=port, log_level="critical", ws="none"))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    eventually(lambda: server.started)
    try:
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()
