"""Keeps a long system message in a cache at Gemini, for the length of a run.

What Gemini caches unasked is not promised, and must be longer. litellm can ask, but would neither delete the cache nor
bill its storage, and would fail the calls where it is refused.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from calibrant.llm.catalog import listing, price
from calibrant.llm.complaints import complaint_in
from calibrant.llm.keys import Credentials, variable
from calibrant.llm.messages import Message
from calibrant.llm.throttle import START
from calibrant.models import LlmSpec
from calibrant.names import quote

ADDRESS = "https://generativelanguage.googleapis.com/v1beta"
LEAST_BYTES = 3000
"""Gemini takes no fewer than 1,024 tokens. Its refusal of a text that has fewer costs nothing."""
SHORTEST_LIFE = 600.0
REST_AFTER_FAILURE = 300.0
STORAGE, STORAGE_FOR_PRO = 1.0, 4.5
"""US dollars for a million tokens and an hour, from Google's price list. litellm's has none."""


@dataclass
class Kept:
    name: str
    tokens: int
    expires_at: float
    billed_until: float
    creation_billed: bool = False


class GeminiCache:
    def __init__(self, spec: LlmSpec, credentials: Credentials, note: Callable[[str], None]) -> None:
        self.spec, self.credentials, self.note = spec, credentials, note
        self.offered = spec.llm_client == "gemini" and (
            listing(spec.llm_client, spec.model).get("supports_explicit_context_caching") is not False
        )
        self._kept: dict[str, Kept] = {}
        self._uses = Counter[str]()
        self._resting_until = 0.0
        self._changing = asyncio.Lock()

    async def holding(self, system: Message, timeout: float) -> Kept | None:
        """The cache of this message, alive for as long as a call may take. The first few calls do not repay one."""
        text = system["content"]
        if not self.offered or system["role"] != "system" or len(text.encode(errors="replace")) < LEAST_BYTES:
            return None
        self._uses[text] += 1
        if self._uses[text] <= START:
            return None
        async with self._changing:
            kept, now, life = self._kept.get(text), time.time(), max(SHORTEST_LIFE, 2 * timeout)
            try:
                if kept and kept.expires_at < now + life / 2:
                    kept.expires_at = now + life
                    await self._call("PATCH", kept.name, ttl=f"{life:.0f}s")
                elif not kept and now >= self._resting_until:
                    model, parts = f"models/{self.spec.model}", {"parts": [{"text": text}]}
                    made = await self._call(
                        "POST", "cachedContents", model=model, systemInstruction=parts, ttl=f"{life:.0f}s"
                    )
                    self._kept[text] = Kept(made["name"], made["usageMetadata"]["totalTokenCount"], now + life, now)
            except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
                self._failed(text, error)
            return self._kept.get(text)

    def _failed(self, text: str, error: Exception) -> None:
        """The calls go on without it."""
        if self._kept.pop(text, None):  # it may have expired in a pause, and the next call makes another
            return
        self._resting_until, said = time.time() + REST_AFTER_FAILURE, complaint_in(error)
        if "too small" not in said.words:
            cause = quote(self.credentials.scrub(said.message), 200)
            self.note(f"Gemini kept no cache of the prompt, so calls may cost more than expected. It said: {cause}")

    async def give_up(self, kept: Kept) -> None:
        """For one that a call was refused with."""
        if text := next((text for text, one in self._kept.items() if one is kept), None):
            del self._kept[text]
            self._resting_until = time.time() + REST_AFTER_FAILURE
            await self._delete(kept)

    def bill(self, kept: Kept) -> float:
        """What it has cost since the last bill: its storage, and at first its tokens at the full price."""
        now, usual = time.time(), price(self.spec.llm_client, self.spec.model)
        hourly = (STORAGE_FOR_PRO if "pro" in self.spec.model else STORAGE) / 1e6
        each = hourly * (now - kept.billed_until) / 3600 + (usual.prompt if usual and not kept.creation_billed else 0)
        kept.billed_until, kept.creation_billed = now, True
        return each * kept.tokens

    async def close(self) -> None:
        while self._kept:
            await self._delete(self._kept.popitem()[1])

    async def _delete(self, kept: Kept) -> None:
        with suppress(httpx.HTTPError, ValueError):  # it expires in any case
            await self._call("DELETE", kept.name)

    async def _call(self, method: str, path: str, **body: Any) -> Any:
        address = (self.spec.api_base or variable("GEMINI_API_BASE") or ADDRESS).rstrip("/")
        headers = {"x-goog-api-key": self.credentials.key or "", **self.credentials.headers}
        async with httpx.AsyncClient(headers=headers, timeout=30) as client:
            return (await client.request(method, f"{address}/{path}", json=body or None)).raise_for_status().json()
