"""Tests a key, a model's name and an address with one tiny call."""

import asyncio

from calibrant.errors import ProviderError
from calibrant.llm.catalog import check_provider
from calibrant.llm.client import CallFailed, Client
from calibrant.llm.control import Control
from calibrant.llm.library import litellm
from calibrant.models import Connection, LlmSpec

PATIENCE = 45


def probe(spec: LlmSpec, connection: Connection) -> float:
    """The seconds that the reply took. Raises ProviderError with the remedy."""
    check_provider(spec.llm_client)
    litellm()
    client = Client(spec.replace(max_tokens=16), connection, control := Control(), ["xml"])
    call = client.complete(lambda method: [{"role": "user", "content": "Reply with the word OK."}], None)
    try:
        return control.drive(asyncio.wait_for(call, PATIENCE), tick=lambda: None).seconds
    except CallFailed as failure:
        raise ProviderError(str(failure)) from None
    except TimeoutError:
        raise ProviderError(
            f"No reply came within {PATIENCE} s. The server may be busy or loading its model."
        ) from None
