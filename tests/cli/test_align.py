import json
import re
import sys
import threading

import pytest

from calibrant.alignment.build import align_jobs, resumed
from calibrant.models import ImportedSpec
from tests.support import warm
from tests.support.aligning import fill, imitate
from tests.support.builders import NOTE
from tests.support.command import calibrant
from tests.support.judging import add_judge
from tests.support.minilm import needs_minilm
from tests.support.scripted_llm import Fail


@pytest.fixture
def align(project, llm):
    llm.script = imitate

    def align(*flags, model="scripted"):
        return calibrant("align", project.place, "verdict", "--model", f"openai/{model}", "--api-base", llm.url, *flags)

    return align


@needs_minilm
def test_json_alone_is_on_standard_output_and_no_more_calls_were_made_than_were_said(project, align, llm):
    fill(project, 24)
    finished = align("--json")
    assert finished.status == 0
    assert list(finished.json)[:6] == ["judge", "recipe", "train_rows", "sealed_ids", "before", "after"]
    assert set(finished.json["after"][0]) == {"task", "rater", "metric", "value", "low", "high", "rows", "note"}
    assert int(re.search(r"Expect at most (\d+) calls", finished.err)[1]) >= len(llm.requests)


@needs_minilm
def test_a_judge_is_improved_from_its_own_prompt_within_a_limit(project, llm):
    llm.script = imitate
    fill(project, 40)
    add_judge(project, llm.judge(), "mine")
    finished = calibrant("align", project.place, "verdict", "--from", "mine", "--max-calls", 200)
    assert finished.status == 0 and 'Better than the prompt of "mine"' in finished.out
    assert "Expect at most 200 calls" in finished.err and len(llm.requests) <= 200


@needs_minilm
def test_a_candidate_is_put_to_use_only_when_the_user_says_so(project, align):
    fill(project, 24)
    align()
    assert "kept as a candidate" in align(model="other").out
    assert project.judges.get("verdict (LLM)").version.spec.model == "scripted"
    align("--use", model="other")
    assert project.judges.get("verdict (LLM)").version.spec.model == "other"


def test_a_dry_run_gives_the_cost_and_calls_nothing(project, align, llm):
    fill(project, 24)
    assert "about $0.0" in align("--dry-run", model="gpt-4o-mini").err
    assert llm.requests == []


@needs_minilm
def test_a_budget_holds_over_all_the_steps_of_a_build(project, align, llm):
    fill(project, 24)
    a_call = 100 * 2.5e-6 + 10 * 10e-6
    finished = align("--max-cost", 25 * a_call, model="gpt-4o")
    assert finished.status == 3 and "reached its budget" in finished.err
    assert 0 < len(llm.requests) <= 25


@needs_minilm
def test_a_build_that_was_killed_asks_again_only_what_was_in_flight(project, align, llm):
    fill(project, 24)
    reached, killed = threading.Event(), threading.Event()

    def hang_when_writing_guidelines(request):
        if "guideline_1" in request.text and not killed.is_set():
            reached.set()
            killed.wait()
        return imitate(request)

    llm.script = hang_when_writing_guidelines
    flags = ["--model", "openai/scripted", "--api-base", llm.url]
    process = warm.start([sys.executable, "-m", "calibrant", "align", str(project.place), "verdict", *flags])
    assert reached.wait(120)
    process.kill()
    process.wait()
    killed.set()
    [job] = align_jobs(project)
    assert job.state == "interrupted" and f"had stored {len(list(project.calls.history()))} calls" in job.error
    resumed(project, job).run()
    assert align_jobs(project) == [] and align().status == 0
    rows_asked = [json.dumps(request.body) for request in llm.requests if "guideline_1" not in request.text]
    assert len(rows_asked) == len(set(rows_asked))


@needs_minilm
def test_a_wrong_key_is_refused_with_nothing_changed(project, align, llm):
    fill(project, 24)
    llm.script = lambda request: Fail(401, "Incorrect API key provided.")
    revision = project.settings.revision()
    assert align().status == 1
    assert project.settings.revision() == revision


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["verdict"], 2, "Give either --model"),
        (["verdict", "--local", "--model", "openai/x"], 2, "Give either --model"),
        (["verdict", "--from", "j", "--model", "openai/x"], 2, "Give either --model"),
        (["verdict", "--from", "j", "--api-base", "http://127.0.0.1:9"], 1, "brings its own model"),
        (["verdict", "--local", "--max-calls", "50"], 1, "calls no model"),
        (["verdict", "--model", "gpt-4o"], 1, "names no provider"),
        (["verdikt", "--local"], 1, 'Did you mean "verdict"?'),
        (["note", "--local"], 1, "is a text task"),
        (["verdict", "--local"], 1, "has 19 of the 20 labelled rows"),
    ],
)
def test_refusals_name_their_cause(project, arguments, status, message):
    fill(project, 19)
    project.tasks.save(NOTE)
    finished = calibrant("align", project.place, *arguments)
    assert finished.status == status and message in finished.err


def test_rows_that_are_all_of_one_group_are_refused(project):
    fill(project, 24)
    project.settings.save(project.layout.replace(group_column="question"))
    assert "Label rows from other groups" in calibrant("align", project.place, "verdict", "--local").err


def test_a_users_own_judge_of_that_name_is_left_alone(project):
    task = fill(project, 24)
    project.judges.save("verdict (local)", ImportedSpec(), [task])
    assert "was not aligned on this task" in calibrant("align", project.place, "verdict", "--local").err
