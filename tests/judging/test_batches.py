"""Runs through OpenAI's and Anthropic's batches and Gemini's flex tier."""

import json

import pytest
from typer.testing import CliRunner

from calibrant import MetaEvaluator
from calibrant.cli import app
from calibrant.erasing.erase import delete_rows, redact
from calibrant.errors import ConnectionLost, InputError
from calibrant.judging.batches import sending, upkeep
from calibrant.judging.batches.ledger import Ledger
from calibrant.judging.engine import Run
from calibrant.judging.estimates import estimate_run
from calibrant.judging.run_list import recent_runs
from calibrant.llm.batches.anthropic_desk import AnthropicDesk
from calibrant.llm.batches.openai_desk import OpenAiDesk
from calibrant.llm.keys import hold_key
from calibrant.models.runs import RunOptions
from calibrant.store.batches import Batches
from calibrant.store.locks import Lock
from tests.support.judging import add_judge, everything_stored, fill, number_of, results, run_one
from tests.support.scripted_batches import ScriptedBatches
from tests.support.scripted_llm import DROP, Fail, Raw, Reply

MODELS = {"openai": "gpt-4o-mini", "anthropic": "claude-haiku-5-5"}
LISTED = {"openai": 100 * 0.15e-6 + 10 * 0.6e-6, "anthropic": 100 * 0.1e-6 + 10 * 0.5e-6}
"""What one scripted call costs outside a batch."""
both = pytest.mark.parametrize("provider", MODELS)


class Killed(Exception):
    """Nothing catches it, so nothing is tidied up, as when the process dies."""


@pytest.fixture
def server():
    with ScriptedBatches() as server:
        yield server


def set_up(project, server, provider="openai", rows=3, **fields):
    fill(project, rows)
    return add_judge(project, server.judge(provider, MODELS[provider]), **fields)


def in_batch(project, **options):
    return run_one(project, batch=True, **options)


def asked(server):
    return sorted(map(number_of, server.requests))


@both
@pytest.mark.parametrize("fields", [{"temperature": 1}, {"form": "most_likely", "answering_method": "instructor"}])
def test_a_batch_sends_what_a_plain_run_does_at_half_the_price(project, server, provider, fields):
    set_up(project, server, provider, **fields)
    add_judge(project, server.judge(provider, MODELS[provider]), "plain", **fields)
    server.script = lambda request: None if "form" in fields else '{"reason": "Ja.\u2028Gut.", "verdict": "good"}'
    full, half = (estimate_run(project, RunOptions(batch=batch))["j"].cost for batch in (False, True))
    assert half == pytest.approx(full / 2)

    assert (in_batch(project).batched, in_batch(project).batched, server.requests) == (3, 3, [])
    assert "Question" not in "".join(line for line in everything_stored(project)[0] if 'INTO "batch' in line)
    server.finish()
    done, plain = in_batch(project), run_one(project, "plain")

    assert (done.answered, done.batched, done.halted, len(server.batches)) == (3, 0, None, 1)
    assert (done.cost, plain.cost) == pytest.approx((1.5 * LISTED[provider], 3 * LISTED[provider]))
    batched, direct = (sorted(some, key=number_of) for some in (server.requests[:3], server.requests[3:]))
    assert [(one.body, one.headers.get("anthropic-beta")) for one in batched] == [
        (one.body, one.headers.get("anthropic-beta")) for one in direct
    ]
    said = [{row: (r.answers, r.reason, r.raw) for row, r in results(project, name).items()} for name in ("j", "plain")]
    assert said[0] == said[1]
    assert (project.batches.all(), server.files, server.batches[0].deleted) == ([], {}, provider == "anthropic")


@both
@pytest.mark.parametrize("step", ["prepare", "add", "create", "after create", "settle", "end", "tidy"])
def test_a_kill_at_any_step_pays_for_each_row_once(project, server, monkeypatch, provider, step):
    set_up(project, server, provider, rows=2)
    server.at_once, name = True, step.removeprefix("after ")
    desk = AnthropicDesk if provider == "anthropic" else OpenAiDesk
    real = getattr(owner := Batches if hasattr(Batches, name) else desk, name)

    def die(*arguments):
        if step.startswith("after") or (name in ("add", "end") and arguments[1].stage == "planned"):
            outcome = real(*arguments)
            if not step.startswith("after"):
                return outcome
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, name, die)
        in_batch(project)
    if step == "create":
        assert "sent again" in in_batch(project).notes[0]
        assert (run_one(project).batched, server.batches) == (2, [])
        monkeypatch.setattr(sending, "SETTLING", 0)
    upkeep.attend(project)

    assert (asked(server), len(server.batches), project.batches.all()) == ([1, 2], 1, [])
    assert [result.cost for result in results(project).values()] == pytest.approx([LISTED[provider] / 2] * 2)


def test_a_sender_that_lost_its_locks_leaves_alone_what_another_has_sent(project, server, monkeypatch):
    set_up(project, server)
    upload = OpenAiDesk.prepare

    def slow_upload(*arguments):
        monkeypatch.setattr(OpenAiDesk, "prepare", upload)
        upkeep.attend(project)
        return upload(*arguments)

    monkeypatch.setattr(project.db, "lock", lambda *_: Lock(lambda: None, lambda: True))
    monkeypatch.setattr(OpenAiDesk, "prepare", slow_upload)
    monkeypatch.setattr(OpenAiDesk, "most_requests", 2)
    in_batch(project)
    server.finish()
    upkeep.attend(project)
    assert (asked(server), project.batches.all(), server.files) == ([1, 2, 3], [], {})


@pytest.mark.parametrize(("step", "answered"), [("plan", False), ("record", True)])
def test_one_that_lost_its_locks_does_not_repeat_what_another_has_stored(project, server, monkeypatch, step, answered):
    set_up(project, server)
    if answered:
        in_batch(project)
        server.finish()
    real = getattr(Ledger, step)

    def overtaken(*arguments):
        monkeypatch.setattr(Ledger, step, real)
        in_batch(project)
        return real(*arguments)

    monkeypatch.setattr(project.db, "lock", lambda *_: Lock(lambda: None, lambda: True))
    monkeypatch.setattr(Ledger, step, overtaken)
    with pytest.raises(ConnectionLost):
        in_batch(project)
    server.finish()
    upkeep.attend(project)
    assert (asked(server), len(list(project.calls.history())), project.batches.all()) == ([1, 2, 3], 3, [])


def test_a_stranger_of_the_same_size_is_neither_taken_nor_cancelled_nor_ruled_out(project, server, monkeypatch):
    set_up(project, server, "anthropic", rows=1)
    monkeypatch.setattr(sending, "SETTLING", 0)
    server.trouble = lambda step: DROP if step == "POST /batches" else None
    assert in_batch(project).halted
    server.trouble, stranger = lambda step: None, server.add({"theirs": None})
    assert "same size" in in_batch(project).notes[0]
    assert (server.batches, stranger.state) == ([stranger], "in_progress")
    server.finish(0, "expired")
    assert (in_batch(project).batched, len(server.batches), stranger.deleted) == (1, 2, False)


def test_a_batch_that_another_key_cannot_see_is_not_sent_again(project, server, monkeypatch):
    set_up(project, server)
    monkeypatch.setattr(sending, "SETTLING", 0)
    server.trouble = lambda step: Fail(502) if step == "after POST /batches" else None
    assert in_batch(project).halted
    hidden, server.batches = server.batches, []
    hold_key("openai", server.url, "of-another-account")
    assert "another key" in in_batch(project).notes[0]
    hold_key("openai", server.url, "")
    server.batches += hidden
    server.finish()
    assert (in_batch(project).answered, len(server.batches)) == (3, 1)


@both
def test_each_failure_gets_what_a_plain_run_gives_it(project, server, provider):
    set_up(project, server, provider, rows=5, temperature=0.5 if provider == "openai" else 1)
    server.at_once, bad = True, "invalid_request_error"

    def script(request):
        row, again = number_of(request), "A first reply" in request.row
        if "temperature" in request.body:
            return Fail(400, "temperature is not supported", code=bad)
        faults = {3: Fail(400, "The prompt is too long.", code=bad), 4: Fail(500, code="api_error")}
        return "Well…" if row == 2 or (row == 1 and not again) else faults.get(row)

    server.script = script
    done = in_batch(project)
    assert (done.answered, done.failed, done.causes) == (2, 3, {"off form": 1, "too long": 1, "outage": 1})
    assert [len(batch.requests) for batch in server.batches] == [5, 5, 2]
    assert done.cost == pytest.approx(5 * LISTED[provider] / 2)
    assert results(project)["r1"].cost == pytest.approx(LISTED[provider])


def test_no_second_tries_are_paid_for_where_no_reply_is_usable(project, server):
    set_up(project, server, rows=8)
    server.at_once, server.script = True, lambda request: "Well…"
    done = in_batch(project)
    assert (done.failed, len(server.requests)) == (8, 8)
    assert "None of the first 8" in done.halted


@both
@pytest.mark.parametrize("ending", ["expired", "cancelled"])
def test_an_unfinished_batch_keeps_what_was_paid_for(project, server, provider, ending):
    set_up(project, server, provider)
    in_batch(project)
    assert (run_one(project).batched, server.requests) == (3, [])
    if ending == "cancelled":
        assert CliRunner().invoke(app, ["run", str(project.place), "--cancel-batches"]).exit_code == 0
    server.finish(1, "expired")
    assert server.batches[0].state == ending
    upkeep.attend(project)
    assert recent_runs(project)[0].report.judges["j"].answered == 1
    assert (run_one(project).answered, asked(server)) == (2, [1, 2, 3])


def test_stop_cancels_what_is_sent_and_sends_no_more(project, server, monkeypatch):
    set_up(project, server)
    monkeypatch.setattr(OpenAiDesk, "most_requests", 1)
    run = Run(project, RunOptions(batch=True))

    def stop(step):
        if step == "POST /batches":
            project.jobs.ask_to_stop(run.name)
            run.control.stopping = True

    server.trouble = stop
    assert run.execute().judges["j"].batched == 1
    assert [batch.state for batch in server.batches] == ["cancelling"]


@pytest.mark.parametrize(("limit", "value"), [("most_requests", 2), ("most_bytes", None)])
def test_it_is_split_at_the_limits(project, server, monkeypatch, limit, value):
    set_up(project, server, rows=5, prompt="Judge. " * 1000)
    monkeypatch.setattr(OpenAiDesk, limit, value or 18_000)
    assert in_batch(project).batched == 5
    assert [len(batch.requests) for batch in server.batches] == [2, 2, 1]


def test_a_full_queue_is_given_smaller_parts_in_turn(project, server):
    set_up(project, server, rows=4)
    in_batch(project)
    server.batches[0].state, server.batches[0].error = "failed", {"code": "token_limit_exceeded", "message": "Full."}
    for sizes in ([4, 2], [4, 2, 2], [4, 2, 2]):
        in_batch(project)
        assert [len(batch.requests) for batch in server.batches] == sizes
        server.finish()
    assert len(results(project)) == 4


def test_the_budget_holds_at_the_worst_case_over_all_judges_and_collections(project, server):
    set_up(project, server, rows=4, max_tokens=10, price={"input": 0, "output": 2e5})  # a dollar a call in a batch
    add_judge(project, server.judge("openai", "gpt-4o-mini"), "k", max_tokens=20, price={"input": 0, "output": 2e5})
    command = ["run", str(project.place), "--batch", "--max-cost", "6.5"]
    for sizes in ([4, 1], [4, 1]):
        assert CliRunner().invoke(app, command).exit_code == 3
        assert [len(batch.requests) for batch in server.batches] == sizes
    server.finish()
    upkeep.attend(project)
    assert (sum(call.cost for call in project.calls.history()), project.batches.all()) == (pytest.approx(5), [])
    assert "budget" in recent_runs(project)[0].report.judges["k"].halted


def test_room_that_a_batch_did_not_use_goes_to_the_next(project, server):
    set_up(project, server, rows=4, max_tokens=20, price={"input": 0, "output": 2e5})
    server.at_once = True
    assert in_batch(project, max_cost=5.5).answered == 4
    assert [len(batch.requests) for batch in server.batches] == [2, 1, 1]


def test_rows_erased_and_redacted_meanwhile_do_not_come_back(project, server):
    set_up(project, server)
    server.script = lambda request: request.valid(reason=f"It asks Question {number_of(request)}?")
    in_batch(project)
    server.finish()
    delete_rows(project, "r1")
    redact(project, "Question 2?")
    assert in_batch(project).answered == 2
    assert {row: result.reason for row, result in results(project).items()} == {"r2": None, "r3": "It asks Question 3?"}
    stored = "".join(everything_stored(project)[0])
    assert "Question 1?" not in stored and "Question 2?" not in stored


def test_a_deleted_judges_batch_is_cancelled_and_an_edited_ones_collected(project, server):
    set_up(project, server)
    add_judge(project, server.judge("openai", "gpt-4o-mini"), "gone")
    in_batch(project), run_one(project, "gone", batch=True)
    first = project.judges.get("j").version
    project.judges.delete(project.judges.get("gone"))
    add_judge(project, server.judge("openai", "gpt-4o-mini"), prompt="Another prompt.")
    upkeep.attend(project)
    assert [batch.state for batch in server.batches] == ["in_progress", "cancelling"]
    server.finish()
    said = CliRunner().invoke(app, ["run", str(project.place), "--batch"]).stderr
    assert "j, version 1: 3 rows answered" in said and "3 rows are waiting in a batch" in said
    assert (len(project.calls.rated_rows(first, "dataset")), len(project.batches.open())) == (3, 1)


def test_what_cannot_be_batched_is_refused_with_the_way_out(project, server):
    set_up(project, server)
    server.trouble = lambda step: Fail(404)
    refused = in_batch(project)
    assert "Run without a batch" in refused.halted and (refused.batched, project.batches.all()) == (0, [])
    add_judge(project, server.judge("groq"))
    with pytest.raises(InputError, match="without --batch"):
        in_batch(project)


def test_gemini_is_asked_on_its_flex_tier(project, server):
    fill(project, 1)
    add_judge(project, server.judge("gemini", "gemini-3.5-flash-lite"))
    text = json.dumps({"reason": "Because.", "verdict": "good"})
    reply = {
        "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    }
    server.script = lambda request: Raw(200, reply)
    assert in_batch(project).cost == pytest.approx(100 * 0.15e-6 + 10 * 1.25e-6)
    assert server.requests[0].body["serviceTier"] == "flex"


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(
    ("options", "calls"), [({}, 2), ({"consistency": 2}, 4), ({"skip_duplicates": False}, 6), ({"limit": 5}, 2)]
)
def test_identical_requests_are_paid_for_once(project, server, batch, options, calls):
    fill(project, 6, question=lambda n: f"Question {n % 2}?", answer=lambda n: "Yes.")
    add_judge(project, server.judge("openai", "gpt-4o-mini"))
    server.at_once = True
    done = run_one(project, batch=batch, **options)
    assert (done.calls, done.answered) == (calls, options.get("limit", 6))
    assert done.cost == pytest.approx(calls * LISTED["openai"] / (1 + batch))
    rest = run_one(project, batch=batch)
    assert (rest.calls, len(server.requests), len(results(project))) == (0, calls, 6)
    assert project.calls.totals([project.judges.get("j").version.id]).calls == calls


def test_a_twin_is_not_paid_for_beside_a_batch_an_older_answer_or_a_bad_reply(project, server):
    fill(project, 3, question=lambda n: "Question 1?", answer=lambda n: "Yes.")
    add_judge(project, server.judge("openai", "gpt-4o-mini"))
    in_batch(project, limit=1)
    assert (run_one(project).batched, server.requests) == (3, [])
    server.finish()
    in_batch(project)
    with project.db.write() as connection:
        connection.exec_driver_sql("UPDATE calls SET digest = NULL")
    assert (run_one(project).shared, len(server.requests)) == (2, 1)
    add_judge(project, server.judge("openai", "gpt-4o-mini"), "k")
    server.script = lambda request: Reply("Well…")
    assert (run_one(project, "k").causes, len(server.requests)) == ({"off form": 3}, 3)


def test_python_sends_collects_and_cancels(project, server):
    set_up(project, server)
    evaluator = MetaEvaluator(project.place, load=True)
    evaluator.run_judges(batch=True)
    evaluator.cancel_batches("j")
    server.finish(2)
    assert evaluator.run_judges(batch=True)["j"].succeeded_count == 2
    assert server.batches[0].state == "cancelled"
