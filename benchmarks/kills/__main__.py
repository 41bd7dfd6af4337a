"""Run as `python -m benchmarks.kills --database URL`. Exits with 1 if anything acknowledged is lost."""

import argparse
import gc
import json
import multiprocessing
import os
import random
import secrets
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path

from benchmarks.kills import work
from benchmarks.kills.checks import LOSSES, MARK, MOST_IN_FLIGHT, Ledger
from calibrant.judging.asking import Question, ask_all
from calibrant.llm import library
from calibrant.llm.client import Client
from calibrant.models import Connection, LlmSpec
from calibrant.monitoring import claims
from calibrant.monitoring.cap import change_cap
from calibrant.store import Project, place_of, schemas, staging
from tests.support.builders import VERDICT, add_rows
from tests.support.scripted_llm import ScriptedLLM
from tests.support.traffic import deploy

ROUND = 50
"""Kills to a project. Each is followed by a check of all of it, so it must stay small."""
PATIENCE = 120
FORK = multiprocessing.get_context("fork")


@contextmanager
def model(record: Path):
    """In a process of its own, which notes who asked about what."""

    def answer(request):
        victim = request.headers["authorization"].split()[-1]
        with record.open("a") as file:
            file.write(json.dumps([victim, MARK.search(request.row)[1]]) + "\n")
        llm.requests.clear()
        time.sleep(random.uniform(0, 0.03))

    llm = ScriptedLLM(answer)
    process = FORK.Process(target=llm.serve_forever, daemon=True)
    process.start()
    try:
        yield llm
    finally:
        process.kill()
        llm.server_close()


def set_up(place, llm):
    with closing(Project.create(place)) as project:
        add_rows(project, 600, answer=lambda number: work.mark(f"r{number}"))
        project.tasks.save(VERDICT)
        project.annotators.ensure("ann")
        deploy(project, llm, api_key_env="VICTIM")
        change_cap(project, calls=10**9)


class Killer:
    """For one store."""

    def __init__(self, seed):
        self.dice, self.victims = random.Random(seed), 0
        self.step_seconds = defaultdict(list)
        self.kills, self.at_work, self.acknowledged, self.in_flight = Counter(), Counter(), Counter(), Counter()
        self.faults = []

    def play_round(self, place, folder, kills, plant):
        with model(record := folder / "asked") as llm:
            apart(set_up, place, llm)
            ledger, answered = Ledger(folder), set()
            for number in range(kills):
                self.kill(place, work.KINDS[number % len(work.KINDS)], ledger)
                faults, now = apart(lambda: ledger.check(Project.open(place)))
                self.faults += [f"after victim {self.victims}: {fault}" for fault in faults]
                ledger.stored_before[f"victim-{self.victims}"], answered = (answered, now), now
        asked = [tuple(json.loads(line)) for line in record.read_text().splitlines()]
        lost, faults = apart(lambda: ledger.paid_twice(Project.open(place), asked))
        unnoticed = apart(lambda: list(ledger.unnoticed_losses(Project.open(place)))) if plant else []
        self.faults += [*faults, *(f"the planted loss of {loss} went unnoticed" for loss in unnoticed)]
        self.in_flight.update(lost)
        self.acknowledged.update({what: len(items) for what, items in ledger.done.items()})

    def kill(self, place, kind, ledger):
        """Lets a victim finish up to five steps, and kills it at a random moment of the next."""
        self.victims += 1
        heard, told = FORK.Pipe(duplex=False)
        victim = FORK.Process(target=live, args=(place, kind, self.victims, ledger, told))
        victim.start()
        told.close()
        steps, step, began, working = self.dice.randint(0, 5), None, 0, False
        deadline = hung = time.monotonic() + PATIENCE
        while True:
            if (left := deadline - time.monotonic()) <= 0 or not heard.poll(left):
                victim.kill()
            try:
                state, what, item, at = heard.recv()
            except (EOFError, OSError):
                break
            getattr(ledger, state)[what][item] = None
            working = state == "begun" or (working and what == "answer")
            if state == "begun" and deadline == hung:
                if step:
                    self.step_seconds[step].append(at - began)
                step, began, steps = (kind, what, step is None), at, steps - 1  # a first step is slower
                if steps < 0 and self.step_seconds[step]:
                    deadline = at + self.dice.uniform(0, self.dice.choice(self.step_seconds[step]))
        victim.join()
        killed = victim.exitcode == -signal.SIGKILL
        if victim.exitcode and (not killed or deadline == hung):
            self.faults.append(f"victim {self.victims} failed or hung in {kind.__name__}")
        self.kills[kind] += killed
        self.at_work[kind] += killed and working

    def report(self, store):
        print(f"{store}: {self.kills.total():,} kills, {self.at_work.total():,} of them in mid-work")
        print("  " + "; ".join(f"{kind.__name__} {self.at_work[kind]} of {self.kills[kind]}" for kind in work.KINDS))
        done = self.acknowledged
        print(
            f"  acknowledged: {done['rows'] + done['labels']:,} imports, {done['label']:,} labels, "
            f"{len(work.batch_of('')) * done['batch'] + done['traced']:,} logs, {done['answer']:,} answers"
        )
        most = max(self.in_flight.values(), default=0)
        print(f"  calls in flight at a kill, and so paid for again: {self.in_flight.total():,}, at most {most} at once")
        print(
            f"  lost, half stored, stored twice or paid for needlessly: {len(self.faults)}",
            *self.faults[:20],
            sep="\n    ",
        )


def live(place, kind, number, ledger, told):
    library._loop.cache_clear()  # a fork takes no threads along
    kind(Project.open(place), number, lambda *said: told.send((*said, time.monotonic())), ledger)


def apart(function, *arguments):
    """In a fork. Polars hangs in the forks of a process that has used it, so this one never does."""
    heard, told = FORK.Pipe(duplex=False)
    process = FORK.Process(target=lambda: told.send(function(*arguments)))
    process.start()
    told.close()
    result = heard.recv()
    process.join()
    return result


def warm_up(folder):
    """The victims are born with what a first call loads."""
    with model(folder / "warming") as llm, closing(Project.create(folder / "warm")) as project:
        question = Question.plain("Judge it.", work.mark("warming"), [project.tasks.save(VERDICT)])
        ask_all(project, LlmSpec(**llm.judge()), Connection(), [question])
    with suppress(ImportError):
        import_module("calibrant.store.postgres.backend")
    gc.freeze()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, help="in all, shared between the stores")
    parser.add_argument(
        "--database", default=os.environ.get("CALIBRANT_TEST_POSTGRES"), help="without it, SQLite alone"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    staging.BATCH = work.FILE_ROWS // 4  # so that a small file takes several transactions, as a large one does
    Client.width = lambda client: MOST_IN_FLIGHT  # it would grow, and hide a call that was lost needlessly
    claims.GRACE = 0  # a victim is known to be dead
    stores = {"SQLite": None} | ({"PostgreSQL": place_of(options.database)} if options.database else {})
    faults = 0
    with tempfile.TemporaryDirectory() as scratch:
        warm_up(Path(scratch))
        cpu = sum(os.times()[:4])
        for store, database in stores.items():
            killer = Killer(options.seed)
            while not killer.faults and (left := options.kills // len(stores) - killer.kills.total()) > 0:
                (folder := Path(scratch, name := f"kills-{secrets.token_hex(4)}")).mkdir()
                place = (database or folder) / name
                try:
                    killer.play_round(place, folder, min(max(left, len(work.KINDS)), ROUND), plant=not killer.victims)
                finally:
                    if database:
                        schemas.drop(place)
            killer.report(store)
            faults += len(killer.faults)
    if not faults:
        print(f"On each store, the checks noticed each planted loss: {', '.join(LOSSES)}.")
    print(f"The kills took {sum(os.times()[:4]) - cpu:.0f} s of CPU, apart from PostgreSQL's.")
    return 1 if faults else 0


sys.exit(main())
