"""One model, asked through batches.

Each request is made as a plain run makes it, but litellm is given a client that sends nothing: it keeps the body for
the batch, and later hands back the batch's reply. So the two ways cannot drift apart.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from calibrant.errors import ProviderError
from calibrant.llm.batches.anthropic_desk import AnthropicDesk
from calibrant.llm.batches.desk import Desk, Result
from calibrant.llm.batches.openai_desk import OpenAiDesk
from calibrant.llm.catalog import listing
from calibrant.llm.client import CallFailed, Client, Exchange, method_of
from calibrant.llm.control import Control
from calibrant.llm.faults import Concern, Fault, classify
from calibrant.llm.keys import NO_KEY, Credentials
from calibrant.llm.library import litellm
from calibrant.llm.messages import Message, image_tokens, text_of
from calibrant.llm.settings import NO_LOGPROBS, changed, schema_for
from calibrant.llm.wire import Completion, Way, send
from calibrant.models import Connection, LlmSpec
from calibrant.models.batches import Account
from calibrant.models.runs import Route
from calibrant.names import quote

ADDED_TOKENS = 800
"""At most, of the words that a provider puts around a schema or a tool."""
ANY_ROW = [{"role": "system", "content": "."}, {"role": "user", "content": "."}]
"""Reading a reply takes a request of the same form, but not its words."""


class Prepared(NamedTuple):
    body: bytes
    betas: list[str]
    messages: list[Message]


def desk_for(account: Account, headers: Mapping[str, str]) -> Desk:
    credentials = Credentials.find(account.llm_client, account.api_base, account.connection, headers)
    return (AnthropicDesk if account.llm_client == "anthropic" else OpenAiDesk)(account, credentials)


class BatchClient(Client):
    """It handles one request at a time."""

    def __init__(
        self,
        spec: LlmSpec,
        connection: Connection,
        control: Control,
        ways: Sequence[Way],
        note: Callable[[str], None],
        literal_headers: Mapping[str, str],
        route: Route,
    ) -> None:
        super().__init__(spec, connection, control, ways, note, literal_headers, route)
        self.account = Account(llm_client=spec.llm_client, api_base=spec.api_base, connection=connection)
        self.desk = desk_for(self.account, literal_headers)
        self._at_first = list(ways), self.settings, list(self._fallbacks)
        self._via: Any = None
        self._request: Any = None
        self._result = Result("", 200)

    @property
    def form(self) -> dict[str, Any]:
        """What it has learned of the model, for a batch to keep."""
        used = [place for place, fallback in enumerate(self._at_first[2]) if fallback not in self._fallbacks]
        return {"ways": list(self.ways), "fallbacks": used}

    def take_form(self, form: Mapping[str, Any] | None, answered: bool = False) -> None:
        """`answered` says that the model has given replies to requests of this form."""
        ways, self.settings, fallbacks = self._at_first
        self.ways, used = list(form["ways"] if form else ways), form["fallbacks"] if form else []
        self._fallbacks = [fallback for place, fallback in enumerate(fallbacks) if place not in used]
        for place in used:
            self.settings = changed(self.settings, fallbacks[place].changes)
        self._answered = answered

    async def prepare(self, render: Callable[[str], list[Message]], schema: dict[str, Any], logprobs: bool) -> Prepared:
        """litellm itself may refuse a setting, which changes the form as in a plain run."""
        while True:
            messages = render(method_of(self.ways[0]))
            outcome = await self._through_litellm(messages, schema, logprobs, Result("", 200, self.desk.empty_reply))
            if self._request is not None:
                betas = self._request.headers.get("anthropic-beta", "").split(",")
                return Prepared(self._request.content, [beta.strip() for beta in betas if beta.strip()], messages)
            if not isinstance(outcome, Fault) or outcome.rule.concern in (Concern.ACCOUNT, Concern.MOMENT):
                raise ProviderError(f"{quote(self.spec.model)} cannot be asked so in a batch. Run without one.")
            if not self._adapt(outcome, logprobs and "logprobs" in self.settings):
                self._refused(outcome)

    async def reply(self, result: Result, schema: dict[str, Any], logprobs: bool) -> Exchange | dict[str, Any]:
        """Or else another form, in which the request should go again. Raises as `complete` does."""
        outcome = await self._through_litellm(ANY_ROW, schema, logprobs, result)
        if isinstance(outcome, Completion):
            reply = replace(outcome, text=self.credentials.hide_key(outcome.text))
            return Exchange(reply, method_of(self.ways[0]), None)
        if outcome.rule.concern is Concern.MOMENT or result.status == 200:
            raise CallFailed(f"The provider failed. Run again. It said: {quote(outcome.said.message, 400)}", "outage")
        form, self._failures_in_a_row = self.form, 0  # it is too late to halt on them
        try:
            if not self._adapt(outcome, logprobs and "logprobs" in self.settings):
                self._refused(outcome)
            return self.form
        finally:
            self.take_form(form, self._answered)

    def worst_cost(self, request: Prepared, schema: dict[str, Any]) -> float:
        """With a token for each byte, all written to the cache, and the longest reply that the request allows."""
        assert self.price
        sent, known = json.loads(request.body), listing(self.spec.llm_client, self.spec.model)
        reply = sent.get("max_completion_tokens") or sent.get("max_tokens") or known.get("max_output_tokens")
        if not reply:
            raise ProviderError("A batch can keep a budget only if replies are limited. Give the judge a max_tokens.")
        prompt = sum(len(text_of(one).encode(errors="replace")) + 3 * image_tokens(one) for one in request.messages)
        prompt += len(json.dumps(schema)) + ADDED_TOKENS
        costs = self.price.of(prompt, 0), self.price.of(0, reply)
        if self.price.listed:
            with suppress(Exception):  # long prompts may have a higher price
                usual = litellm().cost_per_token(self.spec.model_name, prompt_tokens=prompt, completion_tokens=reply)
                costs = max(costs[0], usual[0] * self.price.rate), max(costs[1], usual[1] * self.price.rate)
        return costs[0] * max(1, self.price.cache_write / (self.price.prompt or 1)) + costs[1]

    async def _through_litellm(
        self, messages: list[Message], schema: dict[str, Any], logprobs: bool, result: Result
    ) -> Completion | Fault:
        self._via = self._via or self.desk.stand_in(self._answer)
        self._request, self._result = None, result
        # With no key, a request that litellm routed past the stand-in could not be billed.
        request = {"messages": messages, "api_key": NO_KEY}
        settings = self._settings_with(request | ({} if logprobs else NO_LOGPROBS))
        try:
            return await send(self.ways[0], schema_for(self.spec.llm_client, schema), self.price, self._via, **settings)
        except Exception as error:
            return self._scrubbed(classify(error))

    def _answer(self, request: Any) -> dict[str, Any]:
        self._request = request
        body = json.dumps(self._result.body).encode()
        return {"status_code": self._result.status, "content": body, "headers": {"content-type": "application/json"}}
