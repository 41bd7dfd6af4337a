"""What is known of providers and models without calling them."""

import json
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

from calibrant.errors import InputError
from calibrant.llm.library import litellm
from calibrant.models import Connection, JudgeSpec, LlmSpec
from calibrant.models.runs import Route
from calibrant.names import quote, suggest

PRICE_LIST = "litellm/model_prices_and_context_window_backup.json"

KEY_VARIABLES = {
    "openai": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "azure": "AZURE_API_KEY",
    "mistral": "MISTRAL_API_KEY",
    "groq": "GROQ_API_KEY",
    "deepseek": "DEEPSEEK_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "xai": "XAI_API_KEY",
}
"""The common providers, which are known without loading litellm."""
OTHER_KEY_VARIABLES = {"gemini": "GOOGLE_API_KEY", "azure": "AZURE_OPENAI_API_KEY"}

EXAMPLES = {"openai": "gpt-6-luna", "anthropic": "claude-haiku-5-5", "gemini": "gemini-3.5-flash-lite"}
"""Models to suggest. A test holds them to those that litellm lists with no date of retirement."""
DAYS_OF_NOTICE = 180
HALF = 0.5
PRICE_KEYS = (
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
)
REPLY_TOKENS = 100
THINKING_TOKENS = {"none": 0, "minimal": 100, "low": 400, "medium": 1000, "high": 4000}


class Price(NamedTuple):
    """US dollars for one token."""

    prompt: float
    completion: float
    cache_read: float = 0.0
    cache_write: float = 0.0
    listed: bool = False
    """It is litellm's. The user's says nothing of the cache."""
    rate: float = 1.0
    """The share of the usual price that these figures are."""
    tier: str | None = None
    """Under which litellm lists them."""

    def saved(self, read: float, written: float) -> float:
        """By tokens that were read from the cache, less the extra for those written to it."""
        return read * (self.prompt - self.cache_read) - written * (self.cache_write - self.prompt)

    def of(self, prompt_tokens: float, completion_tokens: float) -> float:
        return prompt_tokens * self.prompt + completion_tokens * self.completion


def check_provider(llm_client: str) -> None:
    if llm_client in KEY_VARIABLES:
        return
    known = [getattr(provider, "value", provider) for provider in litellm().provider_list]
    if llm_client not in known:
        hint = suggest(llm_client, dict.fromkeys([*KEY_VARIABLES, *known]))
        raise InputError(f"{quote(llm_client)} is not a provider that litellm knows. {hint}")


@cache
def listing(llm_client: str, model: str) -> dict[str, Any]:
    """From the list that ships with litellm, read as a file, so that a page need not wait for the library to load."""
    try:
        listed = json.loads(Path(distribution("litellm").locate_file(PRICE_LIST)).read_bytes())  # type: ignore[arg-type]
    except OSError:  # the file's name is litellm's to change
        listed = litellm().model_cost
    if own := listed.get(f"{llm_client}/{model}"):
        return own
    bare = listed.get(model, {})
    return bare if bare.get("litellm_provider", "").startswith(llm_client) else {}


def price(llm_client: str, model: str) -> Price | None:
    """As litellm lists it."""
    known = listing(llm_client, model)
    prompt, completion = known.get("input_cost_per_token"), known.get("output_cost_per_token")
    if prompt is None or completion is None:
        return None
    cache_prices = (known.get(f"cache_{use}_input_token_cost") or prompt for use in ("read", "creation"))
    return Price(prompt, completion, *cache_prices, listed=True)  # type: ignore[misc]


def price_of(spec: LlmSpec, connection: Connection | None) -> Price | None:
    """The user's, or else litellm's."""
    if own := connection and connection.prices.get(spec.model):
        return Price(own.input / 1e6, own.output / 1e6)
    return price(spec.llm_client, spec.model)


def routes_of(spec: LlmSpec) -> list[Route]:
    """Its provider's half-price routes."""
    known, routes = listing(spec.llm_client, spec.model), list[Route]()
    by_chat = known.get("mode", "chat") == "chat" and not spec.model.startswith("responses/")
    if spec.llm_client in ("openai", "anthropic") and by_chat:
        routes.append("batch")
    if spec.llm_client in ("openai", "gemini") and "input_cost_per_token_flex" in known:
        routes.append("flex")
    return ["flex"] if spec.llm_client == "gemini" and not known else routes


def price_on(route: Route, spec: LlmSpec, usual: Price) -> Price:
    """Off the plain route it is half, except where litellm lists otherwise."""
    known = listing(spec.llm_client, spec.model) if usual.listed else {}
    if route == "plain" and not (spec.parameters.get("service_tier") == "flex" and f"{PRICE_KEYS[0]}_flex" in known):
        return usual
    listed = [known.get(f"{key}_{'batches' if route == 'batch' else 'flex'}") for key in PRICE_KEYS]
    rate = listed[0] / usual.prompt if listed[0] and usual.prompt else HALF
    prompt, completion, read, write = (own or full * rate for own, full in zip(listed, usual[:4], strict=True))
    return Price(
        prompt, completion, read, write, usual.listed, rate, "flex" if route != "batch" and listed[0] else None
    )


def least_cached(spec: LlmSpec) -> int | None:
    """The fewest tokens of a shared start that are cached. None where only the provider's replies can tell."""
    if spec.llm_client not in ("openai", "azure", "anthropic", "gemini") and "claude" not in spec.model:
        return None
    return listing(spec.llm_client, spec.model).get("prompt_cache_min_tokens", 1024)


def check_priced(spec: JudgeSpec, connection: Connection | None = None) -> None:
    if spec.calls_model and price_of(spec, connection) is None:
        raise InputError(
            f"The price of {spec.model_name} is unknown, so a budget cannot be kept. "
            "Give the judge a price, or run without a budget and limit the number of rows instead."
        )


def context_window(llm_client: str, model: str) -> int | None:
    return listing(llm_client, model).get("max_input_tokens")


def reply_tokens(spec: LlmSpec) -> int:
    """A guess at a reply's length, thinking included, until the model has given one."""
    can_think = listing(spec.llm_client, spec.model).get("supports_reasoning") and "claude" not in spec.model
    thinking = THINKING_TOKENS.get(spec.reasoning_effort or ("medium" if can_think else "none"), 8000)
    guess = thinking + (REPLY_TOKENS if spec.form == "reason_first" else REPLY_TOKENS // 4)
    return min(guess, spec.max_tokens or guess)


def retirement(spec: LlmSpec, served: str | None = None) -> str | None:
    """A word if the model, or the one that serves its name, is retired or soon will be."""
    for name in filter(None, (spec.model, served)):
        with suppress(ValueError):
            day = date.fromisoformat(listing(spec.llm_client, name).get("deprecation_date") or "")
            if (left := (day - date.today()).days) <= DAYS_OF_NOTICE:
                verb = "was due to be" if left < 0 else "is to be"
                return f"{name} {verb} retired on {day}, by litellm's list. Choose another model, and score it anew."
    return None


@lru_cache(8)  # every other text is the same system message
def count_tokens(text: str, like: str = "") -> int:
    """By one of OpenAI's tokenizers, so for other models it is an estimate. `like` names a model that uses it."""
    return litellm().token_counter(model=like, text=text) if text else 0
