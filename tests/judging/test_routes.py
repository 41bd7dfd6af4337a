"""Which route `--batch` takes, what each costs, and the cache that is kept at Gemini."""

import pytest

from calibrant.judging.estimates import estimate_run
from calibrant.llm import client, gemini_cache
from calibrant.models.runs import RunOptions
from tests.llm.billing import Billing
from tests.support.judging import add_judge, fill, run_one
from tests.support.scripted_batches import ScriptedBatches
from tests.support.scripted_llm import Fail

RUBRIC = "A good answer is true, clear and complete. " * 200
GEMINI, LUNA, HAIKU = "gemini/gemini-3.5-flash-lite", "openai/gpt-6-luna", "anthropic/claude-haiku-5-5"


@pytest.fixture
def server():
    with ScriptedBatches(at_once=True) as server:
        yield server


def set_up(project, server, name, rows, prompt=RUBRIC, **fields):
    fill(project, rows)
    add_judge(project, server.judge(*name.split("/")), prompt=prompt, **fields)
    return Billing(server, *name.split("/"))


def test_the_cheapest_route_is_chosen_and_never_a_dearer_one(project, server):
    fill(project, 300)
    for name, prompt, fields, route in [
        (LUNA, RUBRIC, {}, "flex"),
        (LUNA, RUBRIC, {"price": {"input": 1, "output": 2}}, "flex"),
        (LUNA, "Judge it.", {}, "batch"),
        (HAIKU, RUBRIC, {}, "plain"),
        (HAIKU, RUBRIC, {"reasoning_effort": "high"}, "batch"),  # the replies outweigh the prompt
        ("anthropic/claude-haiku-4-5", RUBRIC, {}, "batch"),  # it caches nothing so short
        ("openai/gpt-4.1-mini", RUBRIC * 2, {}, "plain"),
        ("openai/gpt-4o-mini", RUBRIC, {}, "batch"),
        ("openai/unlisted", RUBRIC, {}, "batch"),
        (GEMINI, RUBRIC, {}, "flex"),
    ]:
        add_judge(project, server.judge(*name.split("/")), prompt=prompt, **fields)
        now, later = (estimate_run(project, RunOptions(batch=batch))["j"] for batch in (False, True))
        assert (name, later.choices[0].route) == (name, route)
        assert (later.cost or 0) <= (now.cost or 0)
    add_judge(project, server.judge(*HAIKU.split("/")), prompt=RUBRIC)
    assert estimate_run(project, RunOptions(batch=True, limit=5))["j"].choices[0].route == "batch"


@pytest.mark.parametrize(("name", "route"), [(LUNA, "flex"), (HAIKU, "plain"), (GEMINI, "flex")])
def test_the_route_is_said_and_billed_as_the_provider_bills_it(project, server, name, route):
    billing = set_up(project, server, name, 100, max_tokens=50)
    done = run_one(project, batch=True, limit=60)
    assert (done.route, done.answered, server.batches) == (route, 60, [])
    assert "cost least" in done.notes[0] and done.cost == pytest.approx(billing.total, rel=1e-3)
    assert done.cached_tokens > 50 * 2000 and all(one.deleted for one in server.caches.values())
    # The answers count for a plain run, whose estimate has learned from them.
    expected, rest = estimate_run(project, RunOptions())["j"], run_one(project)
    assert rest.answered == 40 and rest.cost < 1.1 * expected.cost < expected.cost + expected.cache_saves


def test_a_cache_that_does_not_work_is_no_longer_counted_on(project, server):
    billing = set_up(project, server, HAIKU, 300)
    billing.finds = lambda request, start: False
    for limit, route in ((5, "plain"), (12, "batch")):
        run_one(project, limit=limit)
        assert estimate_run(project, RunOptions(batch=True))["j"].choices[0].route == route


def test_a_batch_that_is_out_is_collected_whatever_is_cheapest_now(project, server):
    set_up(project, server, HAIKU, 200)
    server.at_once = False
    assert run_one(project, batch=True, limit=2).batched == 2
    server.finish()
    assert (run_one(project, batch=True).answered, len(server.requests)) == (2, 2)


def test_a_full_flex_tier_is_waited_out_and_never_left_for_the_full_price(project, server, monkeypatch):
    billing, full = set_up(project, server, LUNA, 1), [Fail(429, "Resource unavailable.")] * 12
    monkeypatch.setattr(client, "FIRST_WAIT", 0.0002)
    server.script = lambda request: full.pop() if full else billing(request)
    assert run_one(project, batch=True, save_results=False).answered == 1
    assert [request.body["service_tier"] for request in server.requests] == ["flex"] * 13


def test_geminis_cache_holds_the_very_prompt_and_is_renewed_and_deleted(project, server, monkeypatch):
    set_up(project, server, GEMINI, 11)
    steps, clock = [], iter(range(0, 10**6, 200))
    server.trouble = steps.append
    monkeypatch.setattr(gemini_cache, "time", type("Clock", (), {"time": lambda: next(clock)}))
    assert run_one(project, concurrency=1).answered == 11
    [kept], first, last = server.caches.values(), server.requests[0].body, server.requests[-1].body
    assert kept.text == first["system_instruction"]["parts"][0]["text"]
    assert first["generationConfig"] == last["generationConfig"] and "cachedContent" in last
    assert [step.split()[0] for step in steps[::2]] == ["POST", "PATCH", "PATCH", "DELETE"]


@pytest.mark.parametrize("trouble", ["refused", "gone"])
def test_no_row_fails_for_want_of_geminis_cache(project, server, trouble):
    billing = set_up(project, server, GEMINI, 12)

    def lose_it(step):
        for kept in server.caches.values():
            kept.ends_at = kept.made_at
        return Fail(429, "TotalCachedContentStorageTokensPerModelFreeTier limit=0") if trouble == "refused" else None

    server.trouble = lose_it
    done = run_one(project)
    assert (done.answered, done.cached_tokens, len(billing.costs)) == (12, 0, 12)
    assert any("FreeTier" in note for note in done.notes) == (trouble == "refused")
