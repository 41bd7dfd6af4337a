"""One model for the length of one run, with the one retry policy."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple, NoReturn

import httpx

from calibrant.errors import ProviderError
from calibrant.llm.catalog import HALF, price_of, price_on
from calibrant.llm.control import Control
from calibrant.llm.cuts import CutCheck
from calibrant.llm.faults import Concern, Fault, Trouble, classify
from calibrant.llm.gemini_cache import GeminiCache
from calibrant.llm.keys import Credentials, KeyProblem
from calibrant.llm.messages import Message
from calibrant.llm.settings import NO_LOGPROBS, UNLIMITED, changed, fallbacks_for, schema_for, settings_for
from calibrant.llm.wire import Completion, Way, send
from calibrant.models import Connection, LlmSpec
from calibrant.models.runs import Cause, Route
from calibrant.names import quote, storable

TIMEOUT = 120.0
LONGEST_TIMEOUT = 480.0
"""A time-out that the user did not set doubles up to this, since a model on a CPU may need minutes for one call."""
FLEX_TIMEOUT = 900.0
"""Gemini aims to answer on that tier within 15 minutes, and OpenAI advises as long a wait."""
CONNECT_TIMEOUT = 4.0
FIRST_WAIT = 0.5
LONGEST_WAIT = 20.0
LONGEST_RETRY_AFTER = 300.0
MOST_ATTEMPTS = 40
FEW_TRIES = 5
"""Where a server's failing is no outage to wait out: it has never answered, or it fails on this row alone."""
FAILURES_TO_HALT = 8
"""Calls in a row that the provider fails for good before the judge gives up."""
TIME_OUTS_TO_HALT = 16
"""With no reply in between. As calls in flight halve from 8, that is five rounds of them."""
TIERS: dict[Route, dict[str, Any]] = {"plain": {}, "flex": {"service_tier": "flex"}, "batch": {"service_tier": None}}
CAUSES: dict[Trouble, Cause] = {
    Trouble.TOO_LONG: "too long",
    Trouble.NO_ROOM: "too long",
    Trouble.FILTERED: "filtered",
}


class CallFailed(Exception):
    """This call cannot be made, though others may."""

    def __init__(self, message: str, cause: Cause) -> None:
        super().__init__(message)
        self.cause = cause
        self.lasting = cause not in ("time-out", "outage")


class Exchange(NamedTuple):
    completion: Completion
    method: str
    seconds: float | None


def method_of(way: Way) -> str:
    return {"instructor tools": "instructor", "plain json": "json"}.get(way, way)


class Client:
    """What it learns of the model, such as a refused method or temperature, holds for all later calls."""

    def __init__(
        self,
        spec: LlmSpec,
        connection: Connection,
        control: Control,
        ways: Sequence[Way],
        note: Callable[[str], None] = lambda text: None,
        literal_headers: Mapping[str, str] | None = None,
        route: Route = "plain",
        patient: bool = True,
    ) -> None:
        """Unless `patient`, even a fault that may pass is raised at once."""
        self.spec, self.control, self.ways, self.note, self.patient = spec, control, list(ways), note, patient
        self.credentials = Credentials.find(spec.llm_client, spec.api_base, connection, literal_headers or {})
        usual = price_of(spec, connection)
        self.price = usual and price_on(route, spec, usual)
        self.rate = None if route == "plain" and self.price is usual else self.price.rate if self.price else HALF
        """As on a `Call`."""
        self.throttle = control.throttle(spec)
        self.settings = changed(settings_for(spec, logprobs=True), TIERS[route])
        self._fallbacks = fallbacks_for(self.settings)
        self.timeout = connection.timeout or TIMEOUT
        self._longest_timeout = connection.timeout or LONGEST_TIMEOUT
        if route == "flex" or (self.settings.get("service_tier") == "flex" and not connection.timeout):
            self.timeout = self._longest_timeout = max(self.timeout, FLEX_TIMEOUT)
        self.halted: ProviderError | None = None
        self.held_up_by: Trouble | None = None
        """The passing fault that calls are waiting out, until one gets through."""
        self._cuts, self._cache = CutCheck(spec), GeminiCache(spec, self.credentials, note)
        self._answered = False
        self._failing: set[object] = set()
        """The calls that the server has failed since its last reply."""
        self._failures_in_a_row = self._time_outs_in_a_row = 0

    async def close(self) -> None:
        """Ends what it keeps at the provider."""
        await self._cache.close()

    def width(self) -> int:
        """How many jobs keep the endpoint busy: a few more than it takes, for those that are being stored."""
        return self.throttle.limit + self.throttle.limit // 2

    async def complete(
        self, messages: Callable[[str], list[Message]], schema: dict[str, Any], logprobs: bool = False
    ) -> Exchange:
        """Raises CallFailed for this call alone, ProviderError where none can succeed, and Stopped when told to."""
        schema, own = schema_for(self.spec.llm_client, schema), {} if logprobs else dict(NO_LOGPROBS)
        fruitless, successes, token = 0, self.throttle.successes, object()
        for attempt in count(1):
            async with self.throttle.turn():
                while self.throttle.pause_left:
                    await self.control.sleep(self.throttle.pause_left)
                outcome = await self._attempt(messages, schema, own)
            if isinstance(outcome, Exchange):
                return outcome
            if outcome is None:
                continue
            # A call that is turned away while others get through is only waiting its turn.
            failing = outcome.trouble is Trouble.SERVER
            fruitless += failing or self.throttle.successes == successes
            if failing:
                self._failing.add(token)
            shed = outcome.said.status == 503 and self.settings.get("service_tier") == "flex"  # usual on that tier
            outage = shed or (self._answered and len(self._failing) > 1)
            tries = FEW_TRIES if failing and not outage else outcome.rule.tries
            successes = self.throttle.successes
            if fruitless >= tries or attempt >= MOST_ATTEMPTS or not self.patient:
                self._give_up(outcome, attempt)
            await self.control.sleep(self._wait(outcome, fruitless))
        raise AssertionError("unreachable")

    async def _attempt(
        self, render: Callable[[str], list[Message]], schema: dict[str, Any], own: dict[str, Any]
    ) -> Exchange | Fault | None:
        """A reply, a fault that may pass, or None where the request should go again in another form.

        `own` holds the changes to the settings that are for this call alone.
        """
        if self.halted:
            raise type(self.halted)(str(self.halted))
        way, shared, timeout = self.ways[0], self.settings, self.timeout
        messages, settings = render(method_of(way)), self._settings_with(own)
        async with self.control.permit(self.spec, self.price, messages) as pay:
            # Gemini takes no tool beside a cache.
            cacheable = way != "instructor tools" and "supports_system_message" not in settings
            kept = await self._cache.holding(messages[0], timeout) if cacheable else None
            sent = (settings | {"cached_content": kept.name}, messages[1:]) if kept else (settings, messages)
            sent_at, completion = time.monotonic(), None
            try:
                async with self.throttle.deadline(timeout):
                    completion = await self._send(way, schema, *sent)
            except Exception as error:
                fault = classify(error)
                if fault.trouble is Trouble.GENERATION:  # it is a bad reply like any other, and was paid for
                    completion = Completion(storable(fault.said.generation))
                elif fault.trouble is Trouble.TIME_OUT:  # the provider goes on with the call, and may bill it
                    pay(None)
            if completion:
                seconds = time.monotonic() - sent_at
                if kept and completion.cost is not None and self.price and self.price.listed:
                    owed = self._cache.bill(kept)
                    completion = replace(completion, cost=completion.cost + owed, saved=(completion.saved or 0) - owed)
                pay(completion.cost)
                self.throttle.succeeded(seconds, self.timeout)
                self._answered, self._failures_in_a_row, self._time_outs_in_a_row = True, 0, 0
                self.held_up_by, self._failing = None, set()
                completion = replace(completion, text=self.credentials.hide_key(completion.text))
                if await self._cuts.was_cut(messages, completion, partial(self._count, way, schema, settings)):
                    completion = replace(completion, ending="prompt cut")
                return Exchange(completion, method_of(way), seconds)
        # Out here, no exception that is raised can carry the provider's own along, with a key in its text.
        fault = self._scrubbed(fault)
        if fault.trouble is Trouble.TIME_OUT:
            self.timeout = min(max(self.timeout, 2 * timeout), self._longest_timeout)
        if fault.rule.concern is Concern.MOMENT:
            self._slow_down(fault, sent_at)
            return fault
        if kept and fault.trouble is Trouble.CACHE_MARK:
            await self._cache.give_up(kept)
        elif fault.trouble is Trouble.NO_ROOM and settings.keys() & UNLIMITED.keys():
            own |= UNLIMITED  # the room that the row leaves is less than max_tokens, and may be enough
        elif (way, shared) == (self.ways[0], self.settings) and not self._adapt(fault, "logprobs" in settings):
            self._refused(fault)
        return None

    def _settings_with(self, own: Mapping[str, Any]) -> dict[str, Any]:
        return changed(self.settings, {**own, **(NO_LOGPROBS if self.ways[0] == "instructor tools" else {})})

    def _scrubbed(self, fault: Fault) -> Fault:
        return fault._replace(said=fault.said._replace(message=self.credentials.scrub(fault.said.message)[:400]))

    async def _send(
        self, way: Way, schema: dict[str, Any], settings: Mapping[str, Any], messages: list[Message]
    ) -> Completion:
        request = {
            "messages": messages,
            "api_key": self.credentials.key,
            "extra_headers": dict(self.credentials.headers) or None,
            "timeout": httpx.Timeout(self.timeout * (self.throttle.most + 1), connect=CONNECT_TIMEOUT),  # see deadline
        }
        return await send(way, schema, self.price, **changed(settings, request))

    async def _count(
        self, way: Way, schema: dict[str, Any], settings: Mapping[str, Any], messages: list[Message]
    ) -> int | None:
        """The tokens that the server reads of these messages. A failure must not lose the answer that is in hand."""
        with suppress(Exception):
            async with self.throttle.deadline(self.timeout):
                brief = changed(settings, UNLIMITED | {"max_tokens": 1})
                return (await self._send(way, schema, brief, messages)).prompt_tokens
        return None

    def _slow_down(self, fault: Fault, sent_at: float) -> None:
        self.held_up_by, wait = fault.trouble, fault.said.retry_after or 0
        if fault.trouble in (Trouble.RATE_LIMIT, Trouble.TIME_OUT):
            self.throttle.overloaded(sent_at)
        self._time_outs_in_a_row += fault.trouble is Trouble.TIME_OUT
        if self._time_outs_in_a_row >= TIME_OUTS_TO_HALT and self.throttle.limit == 1:
            self._halt(f"No call gets a reply within {self.timeout:g} s. Check the server, or give a longer timeout.")
        if wait > LONGEST_RETRY_AFTER:
            self._halt(f"The provider asks for a wait of {wait / 60:.0f} minutes. Run again then. {_said(fault)}")
        self.throttle.pause(wait)

    def _wait(self, fault: Fault, fruitless: int) -> float:
        # A server goes on with calls that timed out, so it needs about as long again to clear them.
        first = min(self.timeout, LONGEST_WAIT) if fault.trouble is Trouble.TIME_OUT else FIRST_WAIT
        return min(first * 2 ** max(fruitless - 1, 0), 40 * first, LONGEST_WAIT) * random.uniform(0.5, 1)

    def _adapt(self, fault: Fault, sent_logprobs: bool) -> bool:
        """Changes the request for the rest of the run, if a change is left that may help."""
        trouble = fault.trouble
        if trouble is Trouble.METHOD and len(self.ways) > 1 and not self._answered:
            refused, following = method_of(self.ways.pop(0)), method_of(self.ways[0])
            if refused != following:
                self.note(f"The model refuses the {refused} method, so this run goes on with {following}.")
            return True
        # Some servers refuse logprobs without naming them.
        if trouble is Trouble.OTHER and fault.rule.concern is not Concern.ACCOUNT and not self._answered:
            trouble = Trouble.LOGPROBS if sent_logprobs else trouble
        if fallback := next((one for one in self._fallbacks if one.trouble is trouble), None):
            self._fallbacks.remove(fallback)
            self.settings = changed(self.settings, fallback.changes)
            if fallback.note:
                self.note(f"{quote(self.spec.model)} refuses {fallback.note}.")
        return fallback is not None

    def _refused(self, fault: Fault) -> NoReturn:
        concern, message = fault.rule.concern, f"{self._remedy(fault)} {_said(fault)}"
        if concern is Concern.FORM and self._answered:  # the form has worked, so this is about the row after all
            self._fail(f"The provider refused the request. {_said(fault)}", "bad request")
        if concern is not Concern.ROW:
            self._halt(message, KeyProblem if fault.trouble is Trouble.KEY else ProviderError)
        if fault.trouble in CAUSES:
            raise CallFailed(message, CAUSES[fault.trouble])
        self._fail(message, "bad request")

    def _remedy(self, fault: Fault) -> str:
        model, place = quote(self.spec.model), self.spec.api_base or self.spec.llm_client
        key, timeout = self.credentials.key_source, f"{self.timeout:g}"
        return fault.rule.remedy.format(model=model, key=key, place=place, timeout=timeout)

    def _give_up(self, fault: Fault, attempts: int) -> NoReturn:
        if fault.trouble is Trouble.UNREACHABLE:
            self._halt(self._remedy(fault))
        if fault.trouble is Trouble.TIME_OUT:
            self._fail(self._remedy(fault), "time-out")
        what = "turned the call away" if fault.trouble is Trouble.RATE_LIMIT else "failed"
        times = f" {attempts} times" if attempts > 1 else ""
        self._fail(f"The provider {what}{times}. {self._remedy(fault)} {_said(fault)}", "outage")

    def _fail(self, message: str, cause: Cause) -> NoReturn:
        self._failures_in_a_row += 1
        failure = CallFailed(message, cause)
        # Once the model has answered, refused requests are about their rows, and must not block the rows behind them.
        if self._failures_in_a_row >= FAILURES_TO_HALT and not (failure.lasting and self._answered):
            self._halt(f"{FAILURES_TO_HALT} calls in a row failed. {message} Run again once that is mended.")
        raise failure

    def _halt(self, message: str, kind: type[ProviderError] = ProviderError) -> NoReturn:
        self.halted = self.halted or kind(message)
        raise type(self.halted)(str(self.halted))


def _said(fault: Fault) -> str:
    return f"The provider said: {quote(fault.said.message, 400)}"
