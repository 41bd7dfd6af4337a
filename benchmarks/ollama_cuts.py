"""Whether a real Ollama's silent cuts are caught, and whole prompts pass, at several sizes of context.

python -m benchmarks.ollama_cuts http://127.0.0.1:PORT MODEL [--own 4096] [--contexts 1024 2048]

`--own` is the model's own context, which holds through /v1, or 0 to leave that out. The others are set through Ollama's
native API. On one core, a model of 135 million parameters takes some minutes for each.
"""

import argparse
import os
import tempfile
from contextlib import closing
from pathlib import Path

from calibrant.store import Project
from tests.support.judging import add_judge, fill, results, run_one

SENTENCE = "The soup was cold. "
TOKENS = 5
SHARES = (0.85, 1.1, 2)


def measure(context: int, endpoint: dict) -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Project.create(Path(folder) / "cuts")) as project:
        fill(project, len(SHARES), answer=lambda n: SENTENCE * int(context * SHARES[n - 1] / TOKENS))
        add_judge(project, endpoint, form="most_likely", temperature=0, timeout=900)
        progress = run_one(project, concurrency=1)
        for name, share in enumerate(SHARES, 1):
            row = results(project).get(f"r{name}")
            said = f"{row.status}, {row.prompt_tokens} tokens read" if row else progress.halted
            print(f"{endpoint['llm_client']}, context {context}, a row of {share:.0%} of it: {said}", flush=True)
        print(*progress.notes, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address")
    parser.add_argument("model")
    parser.add_argument("--own", type=int, default=4096)
    parser.add_argument("--contexts", type=int, nargs="*", default=[1024, 2048])
    given = parser.parse_args()
    os.environ["OLLAMA_API_BASE"] = given.address  # where litellm looks a model up, whatever api_base is
    if given.own:
        measure(given.own, {"llm_client": "openai", "model": given.model, "api_base": f"{given.address}/v1"})
    for size in given.contexts:
        native = {"llm_client": "ollama_chat", "model": given.model, "api_base": given.address}
        measure(size, native | {"parameters": {"num_ctx": size}})
