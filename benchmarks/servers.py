"""A team labels on two real servers that share a PostgreSQL database, beside a run and log traffic.

Halfway, the server that has the run is killed. Exits with 1 unless each label and log is stored exactly once.
"""

import argparse
import json
import os
import random
import re
import secrets
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import httpx
from websockets.exceptions import WebSocketException

from benchmarks.usual.people import Annotator
from calibrant.judging.engine import Run
from calibrant.judging.run_list import recent_runs
from calibrant.models.labelling import LabellingPlan
from calibrant.models.runs import RunOptions
from calibrant.monitoring.cap import change_cap
from calibrant.store import Project, place_of, schemas
from tests.support.browser import Server
from tests.support.builders import VERDICT, add_rows
from tests.support.labelling import entry
from tests.support.scripted_llm import ScriptedLLM
from tests.support.traffic import EVAL, deploy, eventually, log_body

PEOPLE_PER_ROW = 2
CONCURRENCY = 4
CALL_SECONDS = 0.5
TEXT = "A paragraph of about the length of a chat reply. " * 30


class Person:
    """Does as the labelling screen does: a label is sent, to any server that answers, until it is acknowledged."""

    def __init__(self, name, project, servers):
        self.name, self.project, self.servers = name, project, servers
        self.given, self.waits, self.moves = {}, [], []
        self.tab = Annotator(servers[0].url, project, name)

    def label(self, task):
        row, following = [row for row in self.tab.reply["queue"] if row not in self.tab.reply["spare"]][:2]
        label, start = entry(row, (task, answer := random.choice(task.kind.names))), time.perf_counter()
        try:
            self.tab.send(label, following)
            self.waits.append(time.perf_counter() - start)
        except (WebSocketException, OSError):
            self.tab = Annotator(self.servers[1].url, self.project, self.name)
            self.tab.send(label, following)
            self.moves.append(time.perf_counter() - start)
        self.given[self.name, row] = task.encode(answer)

    def work(self, task, pace, stop):
        while not stop.wait(random.uniform(0, 2 * pace)):
            self.label(task)
        self.tab.close()


def post_logs(servers, project, rate, stop):
    """A batch each second, to each server in turn. Returns the ids that were acknowledged."""
    accepted, headers = [], {"Authorization": f"Bearer {project.tokens.create('rest', '')}"}
    with httpx.Client(headers=headers, timeout=120, trust_env=False) as client:
        while not stop.wait(1):
            second = len(accepted) // rate
            keys = [f"log {second * rate + number}." for number in range(rate)]
            body = "\n".join(json.dumps(log_body(f"{key} {TEXT}", idempotency_key=key)) for key in keys)
            for server in servers[:: 1 if second % 2 else -1]:
                with suppress(httpx.TransportError):
                    reply = client.post(f"{server.url}/api/projects/{project.name}/logs/batch", content=body)
                    accepted += [result["id"] for result in reply.json()["results"]]
                    break
    return accepted


def calls(llm, about):
    """The time, the server and the row or log of each."""
    found = ((request, re.search(rf"{about} (\d+)\.", request.row)) for request in list(llm.requests))
    return [(request.at, int(request.headers["authorization"][-1]), row[1]) for request, row in found if row]


def measure(project, llm, servers, options):
    [task], stop = project.tasks.all(), Event()
    people = [Person(f"person {n}", project.name, servers[:: 1 if n % 2 else -1]) for n in range(options.annotators)]
    for _ in range(11):
        people[0].label(task)
    alone, people[0].waits = statistics.median(people[0].waits), []
    run = Run(project, RunOptions(concurrency=CONCURRENCY))
    run.job.leave()  # for either server to take
    run.start(then=lambda report: None)
    owner = eventually(lambda: calls(llm, "row"), patience=300)[0][1]
    with ThreadPoolExecutor(len(people) + 1) as pool:
        working = [pool.submit(person.work, task, options.pace, stop) for person in people]
        posting = pool.submit(post_logs, servers, project, options.logs, stop)
        try:
            time.sleep(options.seconds / 2)
            servers[owner].kill()
            killed, on_two = time.monotonic(), [len(person.waits) for person in people]
            time.sleep(options.seconds / 2)
            taken = eventually(lambda: [at for at, server, _ in calls(llm, "row") if server != owner], 300)[0]
        finally:
            stop.set()
    for done in working:
        done.result()
    eventually(lambda: not project.logs.judges_due(time.time()), patience=300)

    given = Counter(label for person in people for label in person.given.items())
    names = {project.annotators.find(person.name).rater: person.name for person in people}
    stored = Counter(
        ((names[one.rater], one.row), one.value) for one in project.ratings.history() if one.rater in names
    )
    surplus = sum(labels > PEOPLE_PER_ROW for labels in Counter(row for (_, row), _ in stored).values())
    print(f"{len(people)} annotators, each with a label every {options.pace:g} s, on {options.rows:,} rows")
    print(
        f"  labels given: {given.total():,}; lost: {(given - stored).total()}; stored twice: {(stored - given).total()}"
    )
    print(f"  rows with more labels than the plan wants: {surplus}")
    print(f"  a save by one person alone takes {alone:.2f} s")
    pairs = list(zip(people, on_two, strict=True))
    for when, waits in {
        "on two servers": [wait for person, early in pairs for wait in person.waits[:early]],
        "on the one that is left": [wait for person, early in pairs for wait in person.waits[early:]],
        "that has to find the other server": [wait for person in people for wait in person.moves],
    }.items():
        middle, slow = statistics.median(waits), sorted(waits)[int(0.95 * len(waits))]
        print(f"  a save {when}: median {middle:.2f} s ({middle / alone:.1f} times that), 95% within {slow:.2f} s")

    logs_right = sorted(posting.result()) == sorted(project.rows.keys("logs"))
    by_server = Counter(server for at, server, _ in calls(llm, "log") if at < killed)
    print(f"logs acknowledged: {len(posting.result()):,}; each stored once: {logs_right}")
    print(f"  judged before the kill by the two servers: {by_server[0]:,} and {by_server[1]:,}")
    print(f"kill -9 of the server with the run: the other's first call went out {taken - killed:.1f} s later")
    needless = 0
    for about in ("row", "log"):
        made = calls(llm, about)
        twice = {row for row, times in Counter(row for _, _, row in made).items() if times > 1}
        ages = [killed - at for at, server, row in made if row in twice and server == owner]
        needless += len(twice) - len(ages)
        oldest = f", the oldest sent {max(ages):.1f} s before the kill" if ages else ""
        print(f"  calls on {about}s: {len(made):,}; paid twice: {len(twice)}{oldest}")
    faults = sum(server.log.count("Traceback") for server in servers)
    print(f"  the run is {recent_runs(project)[0].report.state}; faults in the servers' logs: {faults}")
    return given == stored and logs_right and not (surplus or needless or faults)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", default=os.environ.get("CALIBRANT_TEST_POSTGRES"), help="a PostgreSQL URL")
    parser.add_argument("--annotators", type=int, default=50)
    parser.add_argument("--pace", type=float, default=5, help="seconds from one of a person's labels to the next")
    parser.add_argument("--logs", type=int, default=10, help="a second")
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--seconds", type=float, default=70)
    options = parser.parse_args()
    if not options.database:
        parser.error("name a database with --database")
    project = Project.create(place := place_of(options.database) / f"servers-{secrets.token_hex(4)}")
    try:
        with ScriptedLLM(lambda request: time.sleep(CALL_SECONDS)) as llm:
            add_rows(project, options.rows, answer=lambda number: f"row {number}. {TEXT}")
            project.tasks.save(VERDICT)
            project.settings.save(LabellingPlan(people_per_row=PEOPLE_PER_ROW))
            deploy(project, llm, EVAL, api_key_env="SERVER_KEY")
            change_cap(project, calls=10**6)
            one, two = (Server(place, env={"SERVER_KEY": f"server-{number}"}) for number in (0, 1))
            with one, two:
                return 0 if measure(project, llm, [one, two], options) else 1
    finally:
        schemas.drop(place)


if __name__ == "__main__":
    sys.exit(main())
