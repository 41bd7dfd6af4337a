"""One request to a model, and its reply. No retries: litellm's and instructor's own are switched off."""

import copy
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel

from calibrant.libraries import importing
from calibrant.llm.catalog import Price
from calibrant.llm.library import litellm, unrecorded
from calibrant.models import LlmSpec
from calibrant.names import storable

Way = Literal["structured", "instructor", "instructor tools", "json", "plain json", "xml"]
"""An answering method on the wire. instructor asks by JSON schema, or else through a tool call. `json` is the
provider's JSON mode, which has no schema, and `plain json` asks by the prompt alone."""

Ending = Literal["complete", "cut off", "thinking", "refused", "prompt cut"]
"""`thinking` was cut off before any answer began."""


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    ending: Ending = "complete"
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None
    cached_tokens: int | None = None
    saved: float | None = None
    from_ollama: bool = False
    model: str | None = None
    category: str | None = None
    """Of a refusal, where the provider names one."""
    choice: Any = None
    """As litellm gives it, with its logprobs."""


def ways_for(spec: LlmSpec, *, xml: bool) -> list[Way]:
    """The answering methods to try, in order."""
    if spec.answering_method == "xml":
        return ["xml"]
    json_mode: list[Way] = [] if spec.llm_client in ("anthropic", "bedrock") else ["json"]  # those have none
    last: list[Way] = [*json_mode, "xml" if xml else "plain json"] if spec.structured_outputs_fallback else []
    if spec.answering_method == "instructor":
        return ["instructor", "instructor tools", *last]
    # instructor's JSON-schema mode is the very request that was just refused, so the fallback goes to its tool mode.
    return ["structured", "instructor tools", *last] if spec.structured_outputs_fallback else ["structured"]


def asking_by(way: Way, schema: dict[str, Any]) -> dict[str, Any]:
    """litellm's arguments for it. Those of instructor's ways are what that library makes of the schema."""
    titled = schema | {"title": "answer"}
    if way == "instructor tools":
        tool = {"name": "answer", "description": "Your answer.", "parameters": schema}
        choice = {"type": "function", "function": {"name": "answer"}}
        return {"tools": [{"type": "function", "function": tool}], "tool_choice": choice}
    if way in ("structured", "instructor"):
        named = {"name": "answer", "schema": titled if way == "instructor" else schema, "strict": True}
        return {"response_format": {"type": "json_schema", "json_schema": named}}
    return {"response_format": {"type": "json_object"}} if way == "json" else {}


async def send(way: Way, schema: dict[str, Any], price: Price | None, via: Any = None, **request: Any) -> Completion:
    """`via` is an HTTP client for litellm to use in place of its own."""
    request |= {"num_retries": 0, "max_retries": 0}
    complete = partial(litellm().acompletion, **({"client": via} if via else {}))
    with unrecorded(always=via is not None):
        if way in ("instructor", "instructor tools"):
            response = await _through_instructor(complete, way, schema, request)
        else:
            response = await complete(**asking_by(way, schema), **request)
    return completion_of(response, request["model"], price)


async def _through_instructor(call: Any, way: Way, schema: dict[str, Any], request: dict[str, Any]) -> Any:
    """instructor shapes the request. The reply is read like any other, so that one policy covers every method."""
    with importing:
        import instructor

    class answer(BaseModel):
        """Your answer."""

        @classmethod
        def model_json_schema(cls, *_: Any, **__: Any) -> dict[str, Any]:
            return {**copy.deepcopy(schema), "title": "answer"}

    outcome: list[Any] = []

    async def complete(**shaped: Any) -> Any:
        try:
            outcome.append(await call(**shaped, max_retries=0))
        except Exception as error:
            outcome.append(error)
            raise
        return outcome[0]

    mode = instructor.Mode.TOOLS if way == "instructor tools" else instructor.Mode.JSON_SCHEMA
    shaper: Any = instructor.from_litellm(complete, mode=mode)  # typed as the blocking client, whatever it is given
    try:
        await shaper.create(response_model=answer, **copy.deepcopy(request))
    except Exception:
        if not outcome:
            raise
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def completion_of(response: Any, asked: str, price: Price | None) -> Completion:
    """`asked` is the model's name with its provider's."""
    choice = next(iter(response.choices), None)
    text, ending, category = _reply(choice) if choice else ("", "complete", None)
    return Completion(
        storable(text),
        ending,
        **_usage(response, asked, price),
        from_ollama=asked.startswith("ollama") or getattr(response, "system_fingerprint", None) == "fp_ollama",
        # Where the reply names no model, litellm puts in the name that was asked for, with or without its provider.
        model=(response.model or "").removeprefix(f"{asked.partition('/')[0]}/") or None,
        category=category,
        choice=choice,
    )


def _reply(choice: Any) -> tuple[str, Ending, str | None]:
    message = choice.message
    extras = getattr(message, "provider_specific_fields", None) or {}
    refusal = getattr(message, "refusal", None) or extras.get("refusal")
    # Every tool call is kept: where there are two, the first is no more the answer than the second.
    text = "\n".join(call.function.arguments for call in message.tool_calls or ()) or message.content or ""
    if refusal or choice.finish_reason == "content_filter":
        return text or refusal or "", "refused", (extras.get("stop_details") or {}).get("category")
    if choice.finish_reason != "length":
        return text, "complete", None
    unbegun = not text.strip() or (text.lstrip().startswith("<think>") and "</think>" not in text)
    return text, "thinking" if unbegun else "cut off", None


def _usage(response: Any, asked: str, price: Price | None) -> dict[str, Any]:
    usage = getattr(response, "usage", None)
    if not usage or not usage.total_tokens:  # litellm reports zeros where the server reported nothing
        return {}
    details = usage.prompt_tokens_details
    read = getattr(details, "cached_tokens", None) or 0
    written = getattr(details, "cache_creation_tokens", None) or getattr(details, "cache_write_tokens", None) or 0
    billed = getattr(usage, "cost", None)  # OpenRouter says what it took
    cost = billed if isinstance(billed, int | float) and billed >= 0 else None
    saved = price.saved(read, written) if price and price.listed and (read or written) else None
    if price and cost is None:
        cost = price.of(usage.prompt_tokens, usage.completion_tokens) - (saved or 0)
        if price.listed:
            with suppress(Exception):  # litellm's figure knows of tiers and hours. No answer may be lost over it.
                tier, rate = getattr(response, "service_tier", None) or price.tier, 1.0
                if price.rate != 1 and not price.tier:  # a batch, whose prices this function does not know
                    tier, rate = "default", price.rate
                if exact := rate * sum(litellm().cost_per_token(asked, usage_object=usage, service_tier=tier)):
                    cost, saved = exact, saved and saved * exact / cost
    tokens = {"prompt_tokens": usage.prompt_tokens, "completion_tokens": usage.completion_tokens}
    return tokens | {"cost": cost, "cached_tokens": read or None, "saved": saved}
