"""Puts one question to a model and reads its reply; and many, outside any judge's run, without paying twice."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import NamedTuple

from calibrant.errors import InputError, ProviderError
from calibrant.judging.answer_form import REASON_HINT, AnswerForm
from calibrant.judging.beliefs import answer_of, from_logprobs
from calibrant.judging.consent import consent_to_call
from calibrant.judging.flow import Journal, each, for_each
from calibrant.judging.likelihood import tokens_of
from calibrant.judging.portable import second_try
from calibrant.judging.prompts import NO_LESSON, Lesson, Prompter
from calibrant.judging.wording import CAUSES
from calibrant.llm.catalog import check_priced
from calibrant.llm.client import CallFailed, Client, Exchange
from calibrant.llm.control import Control, Stopped
from calibrant.llm.library import litellm
from calibrant.llm.messages import Message, text_of
from calibrant.llm.wire import Ending, ways_for
from calibrant.models import Cell, Connection, LlmSpec
from calibrant.models.runs import Call, Cause, total
from calibrant.names import quote
from calibrant.store import Project
from calibrant.tasks import Answer, Task

BAD_REPLIES_TO_HALT = 8
ENDINGS: dict[Ending, tuple[Cause, str]] = {
    "cut off": ("cut off", "The reply was cut off."),
    "thinking": ("cut off", "The reply was cut off before it began: the model's thinking used up max_tokens."),
    "refused": ("refused", "The model refused to answer."),
}
HINT_IN_DIGESTS = "your reasoning, in one or two short sentences"
"""Stored calls are filed under these words for the reason, whichever are sent. Other words would lose them all."""


@dataclass(frozen=True)
class Question:
    form: AnswerForm
    messages: Callable[[str], list[Message]]
    """For a given answering method."""

    @classmethod
    def about(
        cls, prompter: Prompter, cells: Mapping[str, Cell], lesson: Lesson = NO_LESSON, swapped: bool = False
    ) -> "Question":
        return cls(prompter.form, partial(prompter.messages, cells, lesson=lesson, swapped=swapped))

    @classmethod
    def plain(cls, system: str, user: str, tasks: Sequence[Task]) -> "Question":
        form = AnswerForm(tasks)
        return cls(
            form,
            lambda method: [
                {"role": "system", "content": f"{system}\n\n{form.instructions(method)}"},
                {"role": "user", "content": user},
            ],
        )

    def again(self, method: str) -> list[Message]:
        """The messages of its second try."""
        return second_try(self.messages(method))

    def answers(self, call: Call) -> dict[int, Answer]:
        return {task.id: answer_of(call, task, self.form.asked_as) for task in self.form.tasks.values()}

    def digest(self, spec: LlmSpec) -> str:
        model: list[object] = [spec.llm_client, spec.model, spec.api_base]
        model += [spec.temperature, spec.max_tokens, spec.answering_method]
        tasks = [task.model_dump(include={"id", "kind"}) for task in self.form.tasks.values()]
        if spec.reasoning_effort or spec.parameters:
            model += [spec.reasoning_effort, sorted(spec.parameters.items())]
        system, *turns = self.messages(spec.answering_method)
        system = system | {"content": HINT_IN_DIGESTS.join(system["content"].rsplit(REASON_HINT, 1))}
        return hashlib.sha256(json.dumps([model, tasks, [system, *turns]]).encode()).hexdigest()


class Asked(NamedTuple):
    call: Call
    cause: Cause | None = None
    """Of its failure."""


class UnusableReplies(ProviderError):
    """The model answers, but not in the way that it was asked to. Asked otherwise, it may do."""


class Probation:
    """Until a model has given one usable reply it gets only a few questions, since a bad reply is paid for twice."""

    def __init__(self, client: Client) -> None:
        self.client, self.passed = client, False
        self._bad: list[Asked] = []

    def width(self) -> int:
        return self.client.width() if self.passed else max(1, BAD_REPLIES_TO_HALT - len(self._bad))

    def record(self, asked: Asked) -> None:
        self.passed = self.passed or asked.cause is None
        if asked.cause and asked.call.raw is not None:
            self._bad.append(asked)

    def check(self) -> None:
        """Raises ProviderError where no more should be asked."""
        if not self.passed and len(self._bad) >= BAD_REPLIES_TO_HALT:
            [(cause, _)] = Counter(asked.cause for asked in self._bad if asked.cause).most_common(1)
            error = next(asked.call.error for asked in self._bad if asked.cause == cause)
            raise UnusableReplies(
                f"None of the first {len(self._bad)} replies could be used, so no more were paid for. "
                f"{error} {CAUSES[cause][1]}"
            )


async def ask(client: Client, question: Question) -> Asked:
    """A reply that cannot be read gets one second try. A failure comes back as a call, with its cause."""
    call, cause = Call(), None
    messages = question.messages
    for _ in range(2):
        try:
            exchange = await client.complete(messages, question.form.schema(), not question.form.with_reason)
        except CallFailed as failure:
            if call.error is None:
                call, cause = failed(failure)
            break
        except (Stopped, ProviderError):
            if call.error is None:
                raise
            break  # the first try was paid for, and goes on record
        cause, try_again = take_reply(client, call, exchange, question)
        if not try_again:
            break
        messages = question.again
    return Asked(call, cause)


def failed(failure: CallFailed) -> Asked:
    return Asked(Call(status="other_error" if failure.lasting else "llm_error", error=str(failure)), failure.cause)


def take_reply(client: Client, call: Call, exchange: Exchange, question: Question) -> tuple[Cause | None, bool]:
    """Reads it into the call. Returns why it cannot be used, and whether a second try may help."""
    cause, call.rate = _read(call, exchange, question), client.rate
    if call.status == "success" and question.form.asked_as in ("mean", "most_likely"):
        _say_if_plain(client, question.form, call)
    return cause, call.status == "parsing_error" and exchange.completion.ending != "thinking"  # it would think again


def _say_if_plain(client: Client, form: AnswerForm, call: Call) -> None:
    if any(task.kind.has_rates and task.id not in call.probabilities for task in form.tasks.values()):
        client.note(f"Where {quote(client.spec.model)} gives no usable logprobs, its answer counts as it was written.")


def _read(call: Call, exchange: Exchange, question: Question) -> Cause | None:
    reply, form = exchange.completion, question.form
    call.method, call.raw, call.model = exchange.method, reply.text, reply.model
    call.prompt_tokens = total([call.prompt_tokens, reply.prompt_tokens])
    call.completion_tokens = total([call.completion_tokens, reply.completion_tokens])
    call.cost = total([call.cost, reply.cost])
    call.cached_tokens = total([call.cached_tokens, reply.cached_tokens])
    call.saved = total([call.saved, reply.saved])
    call.seconds = total([call.seconds, exchange.seconds])
    if reply.ending == "prompt cut":
        call.status = "other_error"
        call.error = f"The prompt is too long for the model: its server read only {reply.prompt_tokens:,} tokens of it."
        return "too long"
    try:
        if reply.ending != "complete":
            raise ValueError(ENDINGS[reply.ending][1] + (f" Its category: {reply.category}." if reply.category else ""))
        reading = form.read(reply.text, text_of(question.messages(exchange.method)[-1]))
    except ValueError as error:
        call.status, call.error = "parsing_error", str(error)
        return "off form" if reply.ending == "complete" else ENDINGS[reply.ending][0]
    call.status, call.error, call.reason = "success", None, reading.reason
    call.answers = {task.id: task.encode(reading.answers[task.id]) for task in form.tasks.values()}
    call.probabilities = from_logprobs(form, reading.answers, tokens_of(reply.choice))
    return None


def ask_all(
    project: Project,
    spec: LlmSpec,
    connection: Connection,
    questions: Sequence[Question],
    *,
    run_id: str | None = None,
    max_cost: float | None = None,
    on_progress: Callable[[int, int], None] = lambda done, of: None,
    stop: Event | None = None,
    control: Control | None = None,
) -> list[Call | None]:
    """A call for each question, or None where the budget or `stop` came first. Answered ones are never asked again.

    A `control` stands in for `max_cost`, and may serve several of these. Raises ProviderError where the model cannot be
    used.
    """
    control = control or Control(max_cost)
    if control.max_cost is not None:
        check_priced(spec, connection)
    if warning := consent_to_call(spec, connection):
        raise InputError(f"{warning} Agree to that on the Judges page first.")
    store = project.calls
    digests = [question.digest(spec) for question in questions]
    known = store.cached(set(digests))
    missing = {digest: question for digest, question in zip(digests, questions, strict=True) if digest not in known}

    def tick() -> None:
        on_progress(sum(digest in known for digest in digests), len(digests))

    async def work(client: Client) -> None:
        journal, probation = Journal[Call](project, store.add, lambda call: call), Probation(client)
        probation.passed = bool(known)  # what is left may be just the questions that it always fails on

        async def ask_one(digest: str) -> None:
            probation.check()
            probation.record(asked := await ask(client, missing[digest]))
            call = asked.call
            call.digest, call.run = digest, run_id
            await journal.save(call)
            known[digest] = call

        try:
            with suppress(Stopped):
                await for_each(each(missing), ask_one, probation.width)
        finally:
            await client.close()

    if missing:
        litellm()
        ways = ways_for(spec, xml=all(question.form.fits_xml for question in missing.values()))
        control.drive(work(Client(spec, connection, control, ways)), tick, stop)
    tick()
    return [known.get(digest) for digest in digests]
