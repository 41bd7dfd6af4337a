"""What rows with a 2,000-token rubric cost in a bare litellm loop, in a plain run, and with `--batch`.

python -m benchmarks.half_price [--rows 10000] [--models openai/gpt-6-luna ...]

The scripted server keeps the bill itself. `tests/llm/billing.py` states what it assumes, and from which source. The
bare loop sends the rubric as its system message, then the row, with the same schema and no other words.
A model takes about three minutes at 10,000 rows, nearly all of it in litellm.
"""

import argparse
import tempfile
from collections import deque
from contextlib import closing
from pathlib import Path

from benchmarks.judge_runs import bare_loop
from calibrant.judging.plan import prompter
from calibrant.libraries import rare_collections
from calibrant.llm.library import submit, unrecorded
from calibrant.llm.wire import asking_by
from calibrant.store import Project
from tests.llm.billing import Billing, tokens
from tests.support.judging import add_judge, fill, run_one
from tests.support.scripted_batches import ScriptedBatches

MODELS = ["openai/gpt-6-luna", "anthropic/claude-haiku-5-5", "gemini/gemini-3.5-flash-lite"]
MODELS += ["openai/gpt-5.4-mini", "openai/gpt-4.1-mini"]
"""The last two cache the loop's prompt by themselves."""
RUBRIC = "A good answer is true, clear and complete. " * 200


async def quick_loop(requests):
    with unrecorded():  # it spares time, and changes no request
        await bare_loop(requests)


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
        version = project.judges.get("batch True").version
        common = {"model": name, "api_base": endpoint["api_base"], "api_key": "none"}
        common |= asking_by("structured", prompter(version.spec, version.tasks).form.schema())
        turns = ({"role": "user", "content": "\n\n".join(row.cells.values())} for row in project.rows.scan())
        billing = Billing(server, provider, model)
        submit(quick_loop([{"messages": [{"role": "system", "content": RUBRIC}, t], **common} for t in turns])).result()
    shares = (f"  ${bill:8.4f} ({bill / billing.total:.3f})" for bill in (now, later))
    print(f"{name:<30} ${billing.total:8.4f}", *shares, f" {route}", flush=True)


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
