"""What rows with a 2,000-token rubric cost in a bare litellm loop, in a plain run, and with `--batch`.

python -m benchmarks.half_price [--rows 10000] [--models openai/gpt-6-luna ...]

The scripted server keeps the bill itself. `tests/llm/billing.py` states what it assumes, and from which source. The
bare loop sends the rubric as its system message, then the row, with the same schema and no other words.
Calibrant really asks about every row, which takes about two minutes for each run of 10,000.
"""

import argparse
import json
import tempfile
from collections import deque
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from benchmarks.judge_runs import bare_loop
from calibrant.judging.plan import prompter
from calibrant.libraries import rare_collections
from calibrant.llm.library import submit
from calibrant.llm.wire import asking_by
from calibrant.store import Project
from tests.llm.billing import Billing, tokens
from tests.support.judging import add_judge, fill, run_one
from tests.support.scripted_batches import ScriptedBatches

MODELS = ["openai/gpt-6-luna", "anthropic/claude-haiku-5-5", "gemini/gemini-3.5-flash-lite"]
MODELS += ["openai/gpt-5.4-mini", "openai/gpt-4.1-mini"]
"""The last two cache the loop's prompt by themselves."""
SENT = 100
RUBRIC = "A good answer is true, clear and complete. " * 200


def bill_of_the_loop(project, server, name):
    """litellm sends the first rows. Their requests differ in the row alone, so the rest are billed without the wire."""
    (provider, model), version = name.split("/"), project.judges.all()[0].version
    common = {"model": name, "api_base": server.judge(provider, model)["api_base"], "api_key": "none"}
    common |= asking_by("structured", prompter(version.spec, version.tasks).form.schema())
    rows = ["\n\n".join(row.cells.values()) for row in project.rows.scan()]
    billing, server.requests = Billing(server, provider, model), []
    for some in (rows[:1], rows[1:SENT]):
        chats = ([{"role": "system", "content": RUBRIC}, {"role": "user", "content": row}] for row in some)
        submit(bare_loop([{"messages": chat, **common} for chat in chats])).result()
    first = server.requests[0]

    def body(row):
        return json.dumps(first.body).replace(json.dumps(rows[0]), json.dumps(row))

    assert sorted(json.dumps(one.body) for one in server.requests) == sorted(map(body, rows[:SENT]))
    for row in rows[SENT:]:
        billing(replace(first, body=json.loads(body(row))))
    return billing.total


def measure(name, rows):
    provider, model = name.split("/")
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Project.create(Path(folder) / "project")) as project,
        ScriptedBatches(at_once=True) as server,
    ):
        server.requests, endpoint = deque(maxlen=0), server.judge(provider, model)
        fill(project, rows, answer=lambda n: f"Answer {n}. " + "Some words of an ordinary reply. " * 20)

        def bill_of(batch):
            add_judge(project, endpoint, f"batch {batch}", prompt=RUBRIC)
            billing, done = Billing(server, provider, model), run_one(project, f"batch {batch}", batch=batch)
            assert done.answered == rows and abs(done.cost / billing.total - 1) < 1e-3, (done, billing.total)
            return billing.total, done.route

        later, route = bill_of(True)
        now = later if route == "plain" else bill_of(False)[0]
        bare = bill_of_the_loop(project, server, name)
    shares = (f"  ${bill:8.4f} ({bill / bare:.3f})" for bill in (now, later))
    print(f"{name:<30} ${bare:8.4f}", *shares, f" {route}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--models", nargs="+", default=MODELS)
    asked = parser.parse_args()
    print(f"{asked.rows:,} rows and a rubric of {tokens(RUBRIC):,} tokens. The bars are under 1, and 0.5 at most.")
    print(f"{'':<30} {'bare loop':>9} {'plain run':>19} {'--batch':>19}  its route")
    with rare_collections():
        for name in asked.models:
            measure(name, asked.rows)
