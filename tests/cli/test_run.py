import json
import signal
import sys
import threading

import pytest

from calibrant.judging.run_list import recent_runs
from tests.support import warm
from tests.support.command import calibrant
from tests.support.judging import everything_stored, fill, number_of, results, wait_until
from tests.support.scripted_llm import Fail, Reply


@pytest.fixture
def judges_file(tmp_path, llm):
    def write(provider="openai", **fields):
        (tmp_path / "prompt.md").write_text("Judge {answer} to {question}.\n")
        entry = {"id": "j", "prompt_file": "./prompt.md", **llm.judge(provider), **fields}
        (tmp_path / "judges.yaml").write_text(json.dumps({"judges": [entry]}))
        return tmp_path / "judges.yaml"

    return write


@pytest.mark.folder
def test_a_run_stores_answers_writes_results_and_is_not_repeated(project, llm, judges_file):
    fill(project, 4)
    done = calibrant("run", project.place, "--judges", judges_file(), "--run-id", "one", "--results-format", "csv")
    assert (done.status, done.out) == (0, "")
    assert "j: 4 rows answered." in done.err
    assert len(list(project.folder.glob("results/one_j_*_results.csv"))) == 1
    assert "Nothing to ask" in calibrant("run", project.place, "--judges", judges_file()).err
    changed = calibrant("run", project.place, "--judges", judges_file(temperature=0.5), "--limit", 1)
    assert "because the temperature changed" in changed.err
    assert len(llm.requests) == 5


@pytest.mark.parametrize(
    ("reply", "said"), [("Eh?", 'Row "r1": The reply is not in the form'), (Fail(401), "The key was refused")]
)
def test_a_run_that_falls_short_exits_with_3(project, llm, judges_file, reply, said):
    fill(project, 1)
    llm.script = lambda _: reply
    done = calibrant("run", project.place, "--judges", judges_file())
    assert done.status == 3
    assert said in done.err


@pytest.mark.parametrize(
    ("fields", "flags", "said"),
    [
        ({"temprature": 0}, [], 'Did you mean "temperature"?'),
        ({"prompt": "Also this."}, [], "either prompt or prompt_file"),
        ({"prompt_file": "gone.md"}, [], "gone.md"),
        ({"api_key": "sk-secret"}, [], 'Did you mean "api_key_env"?'),
        ({}, ["--max-cost", 1], "price of openai/scripted is unknown"),
        ({}, ["--judge", "k"], 'no judge "k"'),
        ({}, ["--sample", 0.5, "--stratify", "qestion"], 'Did you mean "question"?'),
    ],
)
def test_a_refused_run_changes_nothing(project, llm, judges_file, fields, flags, said):
    fill(project, 1)
    done = calibrant("run", project.place, "--judges", judges_file(**fields), *flags)
    assert (done.status, project.judges.all(), llm.requests) == (1, [], [])
    assert said in done.err
    assert "sk-secret" not in done.err


def test_a_dry_run_shows_the_prompt_and_the_cost(project, llm, judges_file):
    fill(project, 10)
    done = calibrant("run", project.place, "--judges", judges_file(model="gpt-4o-mini"), "--dry-run")
    assert "Answer 1." in done.out
    assert "j: 10 calls and about" in done.out
    assert llm.requests == []


@pytest.mark.parametrize("name", ["j", "new"])
def test_a_dry_run_of_a_draft_writes_nothing(project, llm, judges_file, name):
    fill(project, 3)
    calibrant("run", project.place, "--judges", judges_file())
    before = everything_stored(project)
    done = calibrant(
        "run", project.place, "--judges", judges_file(id=name, temperature=1), "--judge", name, "--dry-run"
    )
    assert f"{name}: 3 calls and about" in done.out
    assert everything_stored(project) == before
    assert "j: No calls are needed." in calibrant("run", project.place, "--judges", judges_file(), "--dry-run").out


def test_mixed_failures_show_each_cause_with_its_count_and_remedy(project, llm, judges_file):
    fill(project, 6)
    replies = {1: "Eh?", 2: Reply("{", "length"), 3: Reply("{", "length"), 4: Fail(413)}
    llm.script = lambda request: replies.get(number_of(request))
    said = calibrant("run", project.place, "--judges", judges_file()).err
    assert "j: 2 rows answered, 4 failed.\n  2 rows failed because the reply was cut off. Raise max_tokens" in said
    assert "1 row failed because the reply was not in the form that was asked for. See that the prompt" in said
    assert "1 row failed because the row is too long for the model. Raise the server's context" in said


def test_unsaved_answers_are_printed(project, judges_file):
    fill(project, 1)
    [record] = calibrant("run", project.place, "--judges", judges_file(), "--no-save-results").json
    assert (record["original_id"], record["answers"], results(project)) == ("r1", {"verdict": "good"}, {})


def test_a_project_from_elsewhere_asks_once(project, llm, judges_file, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "sk-team")
    fill(project, 3)
    calibrant("run", project.place, "--judges", judges_file(api_key_env="TEAM_KEY"), "--limit", 1)
    llm.requests = []
    project.judges.distrust()
    refused = calibrant("run", project.place)
    assert (refused.status, llm.requests) == (1, [])
    assert f"sends TEAM_KEY to {llm.url}" in refused.err
    assert calibrant("run", project.place, "--trust-endpoints", "--limit", 1).status == 0
    assert calibrant("run", project.place).status == 0


@pytest.mark.parametrize(
    ("provider", "ending"), [("openai", signal.SIGKILL), ("anthropic", signal.SIGKILL), ("openai", signal.SIGINT)]
)
def test_after_a_kill_the_next_run_asks_only_for_what_is_missing(project, llm, judges_file, tmp_path, provider, ending):
    fill(project, 30)
    answered, release = threading.Semaphore(12), threading.Event()

    def script(request):
        if not answered.acquire(blocking=False):
            release.wait(120)

    llm.script = script
    command = [sys.executable, "-m", "calibrant", "run", str(project.place), "--judges", judges_file(provider)]
    with (said := tmp_path / "said").open("wb") as file:
        process = warm.start([*command, "--concurrency", "4"], stderr=file)
    wait_until(lambda: len(llm.requests) == 16 and len(results(project)) == 12)
    assert recent_runs(project)[0].report.state == "running"
    process.send_signal(ending)
    wait_until(lambda: process.poll() is not None or "calls in flight" in said.read_text())
    release.set()
    process.wait()
    kept = {int(row[1:]) for row in results(project)}
    assert (len(kept), process.returncode) == ((16, 3) if ending == signal.SIGINT else (12, -ending))
    report = recent_runs(project)[0].report
    assert (report.state, report.done, report.total) == ("interrupted", len(kept), 30)
    llm.requests = []
    assert calibrant("run", project.place).status == 0
    assert sorted(map(number_of, llm.requests)) == sorted(set(range(1, 31)) - kept)
