"""What `trace` adds to a call, how fast the server takes logs, singly and in batches, and what `kill -9` loses."""

import argparse
import asyncio
import json
import statistics
import tempfile
import threading
import time
import warnings
from pathlib import Path

import httpx
import psutil

from calibrant import Calibrant, trace
from calibrant.monitoring.cap import change_cap
from calibrant.monitoring.queue import LogQueue
from calibrant.store import Project
from tests.support.browser import Server, chromium, free_port, open_page, settle
from tests.support.scripted_llm import ScriptedLLM
from tests.support.traffic import EVAL, add_logs, deploy, eventually, log_body

TEXT = "A paragraph of about the length of a chat reply. " * 20
CONNECTIONS = 32


def call_times(function, calls, pause):
    times = []
    for _ in range(calls):
        start = time.perf_counter()
        function(TEXT)
        times.append(1000 * (time.perf_counter() - start))
        if pause:
            time.sleep(pause)
    return times


def measure_trace(name, client, calls):
    def respond(question):
        return question

    traced = trace(eval_func_names=[EVAL], client=client)(respond)
    for manner, pause in (("back to back", 0), ("5 ms apart", 0.005)):
        bare, cpu = statistics.mean(call_times(respond, calls, 0)), time.thread_time()
        times = call_times(traced, calls, pause)
        cpu, slow = 1000 * (time.thread_time() - cpu) / calls, statistics.quantiles(times, n=100)[98]
        added = f"adds {statistics.mean(times) - bare:.2f} ms a call (median {statistics.median(times):.2f}"
        print(f"trace, {name}, {manner}: {added}, 99th percentile {slow:.2f}, CPU {cpu:.2f})")


class Load(threading.Thread):
    """Posts logs until it is stopped or the server dies. It speaks bare HTTP, to leave the cores to the server."""

    def __init__(self, port, token, rate=None):
        super().__init__()
        body = json.dumps(log_body(TEXT))
        head = f"POST /api/projects/bench/logs HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}"
        self.request = f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        self.port, self.rate, self.accepted, self.sent, self.stopping = port, rate, [], 0, False
        self.began = time.perf_counter()
        self.start()

    def run(self):
        async def together():
            await asyncio.gather(*(self.keep_posting() for _ in range(CONNECTIONS)))

        asyncio.run(together())

    async def keep_posting(self):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        try:
            while not self.stopping:
                self.sent += 1
                if self.rate:
                    await asyncio.sleep(self.began + self.sent / self.rate - time.perf_counter())
                writer.write(self.request)
                assert b" 202 " in await reader.readuntil(b"\r\n\r\n")
                self.accepted.append(json.loads(await reader.readuntil(b"}"))["id"])
        except (ConnectionError, asyncio.IncompleteReadError):
            pass
        writer.close()

    def finish(self):
        """Logs accepted a second."""
        self.stopping = True
        self.join()
        return len(self.accepted) / (time.perf_counter() - self.began)


def measure_batches(server, project, token, queue_dir, count):
    """A backlog, as `trace` sends it, against a request for each log. They name no judge."""
    body = log_body(TEXT, evals=())
    with httpx.Client(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as plain:
        start = time.perf_counter()
        for _ in range(count // 10):
            plain.post(f"{server.url}/api/projects/bench/logs", json=body).raise_for_status()
    singly, before = count // 10 / (time.perf_counter() - start), project.rows.count("logs")
    backlog = LogQueue(Path(queue_dir, "backlog"))
    for _ in range(count):
        backlog.put(json.dumps(body).encode())
    client = Calibrant("bench", url=server.url, api_key=token, queue_dir=Path(queue_dir, "batches"))
    start = time.perf_counter()
    backlog.folder.replace(client._destination.queue.folder)
    assert client.flush(600) and project.rows.count("logs") == before + count
    rate = count / (time.perf_counter() - start)
    print(f"trace sends a backlog of {count:,} at {rate:.0f} a second: {rate / singly:.1f} times a request for each")


def page_seconds(page, name):
    """The time from a click in the menu to the finished page, on the second visit."""
    times = []
    for target in ("Tasks", name) * 2:
        start = time.perf_counter()
        page.get_by_test_id("stSidebar").get_by_role("link", name=target).click()
        page.get_by_role("heading", name=target, exact=True).wait_for()
        settle(page)
        times.append(time.perf_counter() - start - 0.3)  # `settle` watches an idle page for that long
    return times[-1]


def measure_server(project, server, token, seconds):
    logs = project.logs
    add_logs(project, *[TEXT] * 50)
    eventually(lambda: not logs.judges_due(time.time()), patience=300)  # the first call loads litellm
    with chromium() as browser:
        page = open_page(browser)
        page.goto(f"{server.url}/monitor?project=bench")
        idle = {name: page_seconds(page, name) for name in ("Data", "Monitor")}
        load = Load(server.port, token, rate=205)
        busy = {name: page_seconds(page, name) for name in idle}
        time.sleep(max(load.began + seconds - time.perf_counter(), 0))
        print(f"offered 205 logs a second, with the judge at work and pages opening: accepted {load.finish():.0f}")
        for name in idle:
            print(f"  {name} opens in {busy[name]:.2f} s, against {idle[name]:.2f} s when idle")

    process = psutil.Process(server.process.pid)
    cpu, load = sum(process.cpu_times()[:2]), Load(server.port, token)
    time.sleep(seconds)
    cpu = sum(process.cpu_times()[:2]) - cpu
    server.kill()
    print(
        f"flat out over {CONNECTIONS} connections, with the judge at work: accepted {load.finish():.0f} logs a second"
    )
    print(f"  that is {len(load.accepted) / cpu:.0f} for each second of the server's CPU, its judging included")
    lost = set(load.accepted) - project.rows.keys("logs").keys()
    print(f"kill -9 in the midst of that: {len(lost)} lost of {len(load.accepted):,} accepted")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1000)
    parser.add_argument("--backlog", type=int, default=5000)
    parser.add_argument("--seconds", type=float, default=10, help="of load on the server, with a browser; 0 for none")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Calibrant: .* is not taking logs")
    with tempfile.TemporaryDirectory() as scratch, ScriptedLLM(lambda request: time.sleep(0.2)) as llm:
        projects = {name: Project.create(Path(scratch, name, "bench")) for name in ("local", "traced", "loaded")}
        for project in projects.values():
            deploy(project, llm, rows=1000)
            change_cap(project, calls=10**6)
        tokens = {name: project.tokens.create("rest", "") for name, project in projects.items()}

        measure_trace("local project", Calibrant(projects["local"].folder), options.calls)
        remote = {"project": "bench", "api_key": tokens["traced"], "queue_dir": scratch}
        measure_trace("server down", Calibrant(url=f"http://127.0.0.1:{free_port()}", **remote), options.calls)
        with Server(Path(scratch, "traced")) as server:
            measure_batches(server, projects["traced"], tokens["traced"], scratch, options.backlog)
            before = projects["traced"].rows.count("logs")
            measure_trace("server up", client := Calibrant(url=server.url, **remote), options.calls)
            client.flush(60)
            print(f"  {projects['traced'].rows.count('logs') - before:,} of its {2 * options.calls:,} calls arrived")
        if options.seconds:
            with Server(Path(scratch, "loaded")) as server:
                measure_server(projects["loaded"], server, tokens["loaded"], options.seconds)


if __name__ == "__main__":
    main()
