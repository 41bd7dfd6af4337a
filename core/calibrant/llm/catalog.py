"""What is known of providers and models without calling them."""

import json
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

from calibrant.errors import InputError
from calibrant.llm.library import litellm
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


class Price(NamedTuple):
    """US dollars for one token."""

    prompt: float
    completion: float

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
def _listing(llm_client: str, model: str) -> dict[str, Any]:
    """From the list that ships with litellm, read as a file, so that a page need not wait for the library to load."""
    listed = json.loads(Path(distribution("litellm").locate_file(PRICE_LIST)).read_bytes())  # type: ignore[arg-type]
    if own := listed.get(f"{llm_client}/{model}"):
        return own
    bare = listed.get(model, {})
    return bare if bare.get("litellm_provider", "").startswith(llm_client) else {}


def price(llm_client: str, model: str) -> Price | None:
    listing = _listing(llm_client, model)
    prices = listing.get("input_cost_per_token"), listing.get("output_cost_per_token")
    return None if prices[0] is None or prices[1] is None else Price(prices[0], prices[1])


def context_window(llm_client: str, model: str) -> int | None:
    return _listing(llm_client, model).get("max_input_tokens")


def count_tokens(text: str, like: str = "") -> int:
    """By one of OpenAI's tokenizers, so for other models it is an estimate. `like` names a model that uses it."""
    return litellm().token_counter(model=like, text=text) if text else 0
