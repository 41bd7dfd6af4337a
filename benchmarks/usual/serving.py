"""A real server, at which three people label: its start, routes, pages, and memory over many interactions."""

import itertools
import json
import secrets
import statistics
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx
import psutil

from benchmarks.usual import pages
from benchmarks.usual.build import rows_of
from benchmarks.usual.figures import Figure, Sheet
from benchmarks.usual.people import Tab, labelling
from benchmarks.usual.processes import time_command
from calibrant.server import openapi
from calibrant.store import Project
from calibrant.ui.frame import PAGES
from tests.support.browser import Server

REQUESTS = 20
MOST_GROWTH = 1.1
"""Of the server's memory, from the second quarter of the interactions to the last."""


class Served:
    def __init__(self, server: Server, project: Project, setting, pictures: Path | None) -> None:
        self.server, self.url, self.process = server, server.url, psutil.Process(server.process.pid)
        self.project, self.setting, self.shape, self.pictures = project, setting, setting.shape, pictures
        self.tasks = [task.name for task in project.tasks.all()]
        self._read = 0

    @property
    def cpu(self) -> float:
        return sum(self.process.cpu_times()[:2])

    @property
    def megabytes(self) -> float:
        return self.process.memory_info().rss / 2**20

    @contextmanager
    def timing(self, figure: Figure):
        """CPU time and memory are the server's, so they include its work for the people who label."""
        start, cpu = time.perf_counter(), self.cpu
        yield figure
        figure.seconds, figure.cpu, figure.megabytes = time.perf_counter() - start, self.cpu - cpu, self.megabytes

    def news(self) -> str:
        log = self.server.log
        new, self._read = log[self._read :], len(log)
        if "Traceback" in new:
            print(new)
        return new

    def wait_until_quiet(self) -> None:
        """The whole machine, since the server may be waiting for PostgreSQL."""
        while self.process.cpu_percent(interval=1) > 8 or psutil.cpu_percent(interval=2) > 20:
            pass

    def combine(self) -> None:
        arguments = ["align", self.setting.address(self.project.place), "verdict", "--combine"]
        assert not (fault := time_command("", arguments, self.server.folder).fault), fault


def _requests(served: Served) -> dict:
    """By route, what sends one request."""
    token, (_, row) = served.project.tokens.create("rest", ""), next(rows_of(1))
    client = httpx.Client(base_url=served.url, headers={"Authorization": f"Bearer {token}"}, trust_env=False)
    log = {"inputs": {"question": row["question"]}, "output": row["answer"], "evals": ["strong"]}

    def spans() -> dict:
        said = {"input.value": row["question"], "output.value": row["answer"]}
        span = {"traceId": secrets.token_hex(16), "spanId": secrets.token_hex(8), "name": "answer"}
        span["attributes"] = [{"key": key, "value": {"stringValue": text}} for key, text in said.items()]
        return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}

    def at(route: str) -> str:
        return route.format(name=served.project.name, id="log0")

    return {
        f"GET {openapi.LOG}": lambda: client.get(at(openapi.LOG)),
        f"POST {openapi.LOGS}": lambda: client.post(at(openapi.LOGS), json=log),
        f"POST {openapi.BATCH}": lambda: client.post(at(openapi.BATCH), content=f"{json.dumps(log)}\n" * 10),
        f"POST {openapi.TRACES}": lambda: client.post(at(openapi.TRACES), json=spans()),
    }


def routes() -> list[str]:
    return [f"{verb.upper()} {path}" for path, verbs in openapi.describe()["paths"].items() for verb in verbs]


def _time_routes(sheet: Sheet, served: Served) -> None:
    requests = _requests(served)
    for route in filter(sheet.wants, routes()):
        with served.timing(Figure(f"{route} ({REQUESTS} times)")) as figure:
            replies = [requests[route]() for _ in range(REQUESTS)] if route in requests else []
        refused = [f"{reply.status_code} {reply.text[:150]}" for reply in replies if not reply.is_success]
        figure.fault = next(iter(refused), "") if replies else "the benchmark does not know this route"
        sheet.add(figure)


def _follow_memory(sheet: Sheet, served: Served, interactions: int) -> None:
    """Someone goes round the pages, in a new tab after every hundred."""
    names, sizes = itertools.cycle(name for name in PAGES if name != "home"), []
    with served.timing(Figure(f"memory over {interactions:,} interactions")) as figure:
        for first in range(0, interactions, 100):
            with closing(Tab(served.url, served.project.name)) as tab:
                for _ in range(min(100, interactions - first)):
                    tab.run(next(names))
                    sizes.append(served.megabytes)
    quarters = [statistics.median(sizes[len(sizes) * n // 4 : len(sizes) * (n + 1) // 4]) for n in range(4)]
    figure.name += f" (MB in each quarter: {', '.join(f'{size:.0f}' for size in quarters)})"
    figure.fault = "it grows" * (quarters[3] > MOST_GROWTH * quarters[1])
    sheet.add(figure)


def measure(sheet: Sheet, setting, every_task: bool, interactions: int, pictures: Path | None) -> None:
    interactions *= sheet.wants("memory")
    if not (pages.titles(sheet) or any(map(sheet.wants, routes())) or interactions or sheet.wants("serve")):
        return
    with setting.copy() as (place, _), closing(Project.open(place)) as project:
        start = time.perf_counter()
        with Server(setting.address(place), cold=True) as server:
            served = Served(server, project, setting, pictures)
            sheet.add(Figure("serve, until it answers", time.perf_counter() - start, served.cpu, served.megabytes))
            served.wait_until_quiet()
            sheet.add(Figure("serve, until it is warm", time.perf_counter() - start, served.cpu, served.megabytes))
            with labelling(served.url, project, setting.shape) as waits, ExitStack() as last:
                last.callback(served.news)  # a page does not say why it failed
                if pages.titles(sheet):
                    pages.measure(sheet, served, every_task)
                if interactions:
                    _follow_memory(sheet, served, interactions)
                _time_routes(sheet, served)
            if waits:
                sheet.add(Figure(f"a save beside the pages, the slowest of {len(waits)}", max(waits)))
