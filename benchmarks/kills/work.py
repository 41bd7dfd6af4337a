"""What the victims do. Each works on until it is killed, and says what it begins and what has been acknowledged."""

import json
import os
import time
from itertools import count
from threading import Event

from calibrant.annotation.entries import Entry
from calibrant.files import Upload, read_table
from calibrant.importing.by_name import import_ratings, import_rows
from calibrant.importing.request import Person
from calibrant.jobs import running_here
from calibrant.judging.engine import Run
from calibrant.judging.judge_run import JudgeRun
from calibrant.judging.run_list import run_jobs
from calibrant.models.runs import RunOptions
from calibrant.monitoring.logs import store_waiting
from calibrant.monitoring.pending import judge_due
from calibrant.server import orphans, rest
from tests.support.labelling import desk_of, entry
from tests.support.traffic import EVAL, add_logs, log_body

FILE_ROWS = 120
CONCURRENCY = 4


def mark(name):
    """Tells rows and logs apart, in the store and at the model."""
    return f"mark {name} kram"


def imports(project, victim, say, ledger):
    for number in count():
        ids = [f"{victim}.{number}-{row}" for row in range(FILE_ROWS)]
        rows = ["original_id,question,answer", *(f"{name},Why?,{mark(name)}" for name in ids)]
        say("begun", "rows", f"{victim}.{number}")
        import_rows(project, read_table(Upload("rows.csv", "\n".join(rows).encode())))
        say("done", "rows", f"{victim}.{number}")
        labels = ["original_id,verdict", *(f"{name},good" for name in ids)]
        say("begun", "labels", f"{victim}.{number}")
        import_ratings(project, read_table(Upload("labels.csv", "\n".join(labels).encode())), Person("filed"))
        say("done", "labels", f"{victim}.{number}")


def labelling(project, victim, say, ledger):
    """Like the screen's outbox, it first sends again what was not acknowledged."""
    desk, [task] = desk_of(project, "ann"), project.tasks.all()
    outbox = [Entry.model_validate_json(sent) for sent in ledger.unanswered("label")]
    for number in count():
        say("begun", "dealing", victim)
        label = outbox.pop(0) if outbox else entry(desk.deal()[0], (task, ["good", "bad"][number % 2]))
        say("begun", "label", label.model_dump_json())
        assert not desk.record([label]).refusals
        say("done", "label", label.model_dump_json())


def logs(project, victim, say, ledger):
    """By turns a batch as REST takes it, and logs that `trace` has left on disk."""
    again = ledger.unanswered("batch")
    for number in count():
        name = again.pop(0) if again else f"{victim}.{number}"
        lines = (json.dumps(log_body(mark(key), idempotency_key=key)) for key in batch_of(name))
        say("begun", "batch", name)
        results = json.loads(rest.accept_lines(project, "\n".join(lines).encode()).body)["results"]
        assert {result["status"] for result in results} == {202}
        say("done", "batch", name)
        for key in batch_of(f"traced {victim}.{number}"):
            ledger.queue.put(json.dumps(log_body(mark(key))).encode())
            say("done", "traced", key)
        say("begun", "collecting", f"{victim}.{number}")
        store_waiting(project, ledger.queue, print, print)
        say("done", "collecting", f"{victim}.{number}")


def batch_of(name):
    return [f"{name}-{number}" for number in range(5)]


def runs(project, victim, say, ledger):
    """On PostgreSQL it takes over from the last victim, as a server would."""
    _tell_of_answers(victim, say)
    for job in run_jobs(project):
        if job.orphaned:
            orphans.take_over(project, job)
            while running_here(project, job):
                time.sleep(0.05)
    Run(project, RunOptions(concurrency=CONCURRENCY)).execute()


def judging_logs(project, victim, say, ledger):
    add_logs(project, *(mark(f"judged {victim}-{number}") for number in range(40)))
    _tell_of_answers(victim, say)
    judge_due(project, EVAL, Event())


def _tell_of_answers(victim, say):
    os.environ["VICTIM"], store = f"victim-{victim}", JudgeRun.store

    def store_and_tell(run, entries):
        store(run, entries)
        for stored in entries:
            say("done", "answer", stored.call.row)
        say("begun", "answers", victim)

    JudgeRun.store = store_and_tell
    say("begun", "answers", victim)


KINDS = [imports, runs, labelling, logs, judging_logs]
