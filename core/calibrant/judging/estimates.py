"""What a run would cost, before it is made."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from calibrant.judging.asking import Question
from calibrant.judging.combined_run import member_options
from calibrant.judging.members import hear, members_of
from calibrant.judging.plan import RunPlan, chosen_judges, make_plan, prompter, rows_in_scope
from calibrant.judging.routes import Choice, Load, choose
from calibrant.judging.row_work import lesson_for, load_to_ask
from calibrant.judging.wording import dollars
from calibrant.llm.catalog import Price, least_cached, price_of, reply_tokens
from calibrant.llm.messages import image_tokens, text_of
from calibrant.llm.throttle import START
from calibrant.models import Connection, Judge, LlmSpec
from calibrant.models.runs import Call, Route, RunOptions
from calibrant.names import counted
from calibrant.store import Project

Seen = Sequence[tuple[Question, Call]]
"""Questions that the model has answered."""

ROWS_MEASURED = 50
CALLS_MEASURED = 50
BYTES_PER_TOKEN = 3.5
"""English prose has about 4, and code or other scripts fewer. A tokenizer would take seconds to load."""
MOST_BYTES_PER_TOKEN = 4.5
"""For telling that a prompt is surely long enough for a cache."""


@dataclass(frozen=True)
class Estimate:
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0
    """None where a price is unknown."""
    rows: int = 0
    cache_saves: float = 0.0
    """What `cost` counts on the provider's cache to take off."""
    choices: tuple[Choice, ...] = ()
    """With `--batch`, one for each judge that calls a model."""

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.calls + other.calls,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
            self.rows + other.rows,
            self.cache_saves + other.cache_saves,
            self.choices + other.choices,
        )

    def __str__(self) -> str:
        if not self.calls:
            return "No calls are needed."
        size = (
            f"{counted(self.calls, 'call')} and about {round(self.prompt_tokens + self.completion_tokens, -2):,} tokens"
        )
        if self.cost is None:
            return f"{size}, at an unknown price."
        uncached = f", or {dollars(self.cost + self.cache_saves)} without the provider's cache"
        return f"{size}: about {dollars(self.cost)}{uncached * (self.cache_saves > self.cost / 10)}."


def estimate_questions(
    project: Project,
    spec: LlmSpec,
    questions: Sequence[Question],
    anew: bool = False,
    connection: Connection | None = None,
) -> Estimate:
    """Of those that have no stored answer, or with `anew` of all."""
    by_digest = {question.digest(spec): question for question in questions}
    known = project.calls.cached(by_digest)
    missing = [question for digest, question in by_digest.items() if anew or digest not in known]
    seen = [(by_digest[str(digest)], call) for digest, call in _spread(list(known.items()))]
    # Such questions come a few at a time, so the cache is not counted on.
    load = replace(_load(spec, _spread(missing), len(missing), seen), shared=0.0, found={})
    return _estimate(load, "plain", price_of(spec, connection), seen)


def estimate_run(project: Project, options: RunOptions, drafts: Sequence[Judge] = ()) -> dict[str, Estimate]:
    """From some of the rows, and from what the judge's latest calls really took. Writes nothing."""
    among, estimates = rows_in_scope(project, options), {}
    judges = chosen_judges(project, options, drafts=drafts)
    foreseen = defaultdict[int, set[int]](set)
    for judge in judges:
        version, spec = judge.version, judge.version.spec
        plan = make_plan(project, version, options, among, time.time())
        if not spec.calls_model:
            estimates[judge.id] = replace(_of_members(project, plan, options, judges, foreseen), rows=len(plan.keys))
            continue
        some = load_to_ask(project, plan, _spread(plan.keys))
        asker = prompter(spec, version.tasks)
        lacking = sum(work.tally.lacks(slot) and slot not in work.twins for work in some for slot in plan.slots)
        calls = lacking * len(plan.keys) / max(len(some), 1)
        questions = [Question.about(asker, work.row.cells, work.lesson) for work in some]
        seen = _seen(project, judge.id, spec) if calls else []
        load, price = _load(spec, questions, round(calls), seen), price_of(spec, judge.connection)
        choices = (choose(load, price, options.save_results),) if options.batch else ()
        estimate = _estimate(load, choices[0].route if choices else "plain", price, seen)
        estimates[judge.id] = replace(estimate, rows=len(plan.keys), choices=choices)
    return estimates


def _seen(project: Project, judge_id: str, spec: LlmSpec) -> Seen:
    """Of the judge's versions that think and write as this one does: another prompt changes little of that."""

    def manner(one: LlmSpec) -> tuple:
        return one.endpoint, one.model, one.reasoning_effort, one.parameters, one.form == "reason_first"

    versions = project.judges.versions(judge_id)
    alike = {one.id: (one, one.spec) for one in versions if one.spec.calls_model and manner(one.spec) == manner(spec)}
    calls = project.calls.latest([key for key, (_, old) in alike.items() if old == spec], CALLS_MEASURED)
    calls = calls or project.calls.latest(alike, CALLS_MEASURED)
    rows = {row.id: row for row in project.rows.get({call.row for call in calls if call.row})}
    seen = []
    for call in calls:
        (version, old), row = alike[call.version or 0], rows[call.row or 0]
        seen.append((Question.about(prompter(old, version.tasks), row.cells, lesson_for(version, row)), call))
    return seen


def _of_members(
    project: Project, plan: RunPlan, options: RunOptions, beside: Sequence[Judge], foreseen: dict[int, set[int]]
) -> Estimate:
    """What a combined judge must ask first. A member that the run asks anyway is counted under its own name.

    `foreseen` gathers each member's rows, so that two combined judges count none twice.
    """
    total, counted_already = Estimate(), {judge.version.id for judge in beside}
    for member in members_of(project, plan.version.spec) if plan.keys else ():
        if member.spec.calls_model and member.id not in counted_already and not options.batch:
            awaited = hear(project, member, plan.version.tasks[0].id, plan.keys, options.population).awaited
            rows = [row for row in awaited if row not in foreseen[member.id]]
            foreseen[member.id].update(rows)
            asked = member_options(options).replace(judge_ids=(member.judge,), rows=tuple(rows), max_cost=None)
            total += estimate_run(project, asked, [project.judges.at(member)])[member.judge]
    return total


def _spread(items: Sequence) -> Sequence:
    return items[:: -(-len(items) // ROWS_MEASURED) or 1]


def _tokens(spec: LlmSpec, questions: Sequence[Question]) -> float:
    """Of one, on average, by its size."""
    messages = [message for question in questions for message in question.messages(spec.answering_method)]
    sent = sum(len(text_of(one).encode(errors="replace")) + image_tokens(one) * BYTES_PER_TOKEN for one in messages)
    return (sent / len(questions) + len(json.dumps(questions[0].form.schema()))) / BYTES_PER_TOKEN


def _load(spec: LlmSpec, measured: Sequence[Question], calls: int, seen: Seen) -> Load:
    if not calls:
        return Load(spec, 0, 0, 0, 0)
    scale, reply = 1.0, float(reply_tokens(spec))
    if billed := [(question, call) for question, call in seen if call.prompt_tokens]:
        scale = fmean(call.prompt_tokens or 0 for _, call in billed) / _tokens(spec, [asked for asked, _ in billed])
        reply = fmean(call.completion_tokens or 0 for _, call in billed)
    start, least = _shared_start(spec, measured[0]), least_cached(spec)
    size = len(start.encode(errors="replace"))
    shared = size / BYTES_PER_TOKEN * scale if least and size / MOST_BYTES_PER_TOKEN >= least else 0.0
    found = _found([call for question, call in billed if _shared_start(spec, question) == start])
    return Load(spec, calls, _tokens(spec, measured) * scale, reply, shared, found)


def _shared_start(spec: LlmSpec, question: Question) -> str:
    """Gemini's cache holds only the system message."""
    messages, fixed = question.messages(spec.answering_method), spec.recipe and spec.recipe.fixed
    return "".join(map(text_of, messages[: -1 if fixed and spec.llm_client != "gemini" else 1]))


def _found(calls: Sequence[Call]) -> dict[bool, float]:
    """The tokens that they found in the cache, by whether in a batch. A run's first calls cannot, and are left out.

    So are those of earlier releases, which stored neither that nor the model.
    """
    by_run, found = Counter[str | None](), defaultdict[bool, list[int]](list)
    for call in sorted(calls, key=lambda call: call.created_at):
        by_run[call.run] += 1
        batched = call.seconds is None
        if call.model and (batched or by_run[call.run] > START or call.cached_tokens):
            found[batched].append(call.cached_tokens or 0)
    return {batched: fmean(tokens) for batched, tokens in found.items()}


def _estimate(load: Load, route: Route, price: Price | None, seen: Seen) -> Estimate:
    if not load.calls:
        return Estimate()
    prompt, reply = round(load.prompt * load.calls), round(load.reply * load.calls)
    if price:
        return Estimate(load.calls, prompt, reply, load.cost(route, price), cache_saves=load.saved(route, price))
    paid = [call for _, call in seen if call.prompt_tokens and call.cost is not None]  # as the provider said
    tokens = sum((call.prompt_tokens or 0) + (call.completion_tokens or 0) for call in paid)
    cost = sum(call.cost or 0 for call in paid) / tokens * (prompt + reply) if paid else None
    return Estimate(load.calls, prompt, reply, cost)
