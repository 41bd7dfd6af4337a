"""A script for `ScriptedBatches` that caches as the providers say they do, and keeps the bill at litellm's prices.

From OpenAI's guides to prompt caching and flex processing:
- Before GPT-5.6, any shared start of 1,024 tokens or more is read, in steps of 128, and writing is free.
- From GPT-5.6, a shared start is read only up to a mark. Unless told not to, it also writes each whole prompt, at 1.25.
- The flex tier caches as the standard one does.
From Anthropic's guides to prompt caching and batches:
- Only what is marked is read or written. In a batch, 30% to 98% of requests find it. Here it is 30%, also at OpenAI,
  which gives no figure. A model with no listed price for that finds nothing in a batch.
From Gemini's guide to context caching and its price list:
- By itself, Gemini 3 caches nothing under 4,096 tokens. The guide names no figure for Flash-Lite, so that is assumed.
- A cache that is asked for costs its tokens once at the standard price, and $1 for a million of them an hour until it
  is deleted. It takes 1,024 tokens or more: that is the API's own refusal, as its users quote it, and not in the guide.
Assumed alike for every caller: outside a batch, each request after the first finds what is cached. Tokens are counted
by one tokenizer, without the schema, and each reply has 40.
"""

import json
import random
import time
from functools import lru_cache

from calibrant.llm.catalog import count_tokens, listing
from tests.support.scripted_llm import Fail, Raw

ANSWER = json.dumps({"reason": "It answers the question that was asked.", "verdict": "good"})
REPLY_TOKENS = 40
FOUND_IN_A_BATCH = 0.3
STORAGE = 1e-6 / 3600
tokens = lru_cache(64)(count_tokens)


class Billing:
    def __init__(self, server, provider, model):
        self.server, self.provider, self.model, self.listed = server, provider, model, listing(provider, model)
        self.seen, self.costs, self.chance = set(), [], random.Random(1)
        server.script, server.caches, server.tokens = self, {}, tokens

    @property
    def total(self):
        each = self.listed["input_cost_per_token"]
        kept = (one.tokens * (each + STORAGE * (one.ends_at - one.made_at)) for one in self.server.caches.values())
        return sum(self.costs) + sum(kept)

    def __call__(self, request):
        body = request.body
        if self.provider != "gemini":
            start, row = (tokens(message["content"]) for message in request.messages)
            read, written = self.cached(request, start, row)
        else:
            row, written = tokens(body["contents"][0]["parts"][0]["text"]), 0
            system = body.get("system_instruction") or body.get("systemInstruction")
            if kept := self.server.caches.get(body.get("cachedContent")):
                if system or "tools" in body:
                    return Fail(400, "CachedContent can not be used with system_instruction, tools or tool_config.")
                if kept.ends_at < time.time():
                    return Fail(403, "CachedContent not found (or permission denied)", code="PERMISSION_DENIED")
                start = read = kept.tokens
            else:
                start = tokens(system["parts"][0]["text"])
                read = start * (self.finds(request, start) and start >= 4096)
        flex = "flex" in (body.get("serviceTier"), body.get("service_tier"))
        tier = "_batches" if request.batched else "_flex" if flex else ""
        used = {
            "input_cost_per_token": start + row - read - written,
            "cache_read_input_token_cost": read,
            "cache_creation_input_token_cost": written,
            "output_cost_per_token": REPLY_TOKENS,
        }
        self.costs.append(sum(self.listed[name + tier] * number for name, number in used.items() if number))
        reply = getattr(self, self.provider)(start + row, read, written)
        return Raw(200, reply | ({"service_tier": "flex"} if "service_tier" in body else {}))

    def finds(self, request, start):
        known = start in self.seen
        self.seen.add(start)
        if request.batched:
            return (
                known
                and "cache_read_input_token_cost_batches" in self.listed
                and self.chance.random() < FOUND_IN_A_BATCH
            )
        return known

    def cached(self, request, start, row):
        """The tokens read from the cache, and those written to it at a price."""
        if start < self.listed.get("prompt_cache_min_tokens", 1024):
            return 0, 0
        found, sent = self.finds(request, start), json.dumps(request.body)
        if "cache_creation_input_token_cost" not in self.listed:
            return start // 128 * 128 * found, 0
        marked = start * ("cache_control" in sent or "prompt_cache_breakpoint" in sent)
        read, implicit = marked * found, self.provider == "openai" and "prompt_cache_options" not in request.body
        return read, (start + row if implicit else marked) - read

    def openai(self, whole, read, written):
        usage = {"prompt_tokens": whole, "completion_tokens": REPLY_TOKENS, "total_tokens": whole + REPLY_TOKENS}
        usage["prompt_tokens_details"] = {"cached_tokens": read, "cache_write_tokens": written}
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": ANSWER}}
        return {"id": "1", "object": "chat.completion", "model": self.model, "choices": [choice], "usage": usage}

    def anthropic(self, whole, read, written):
        usage = {"input_tokens": whole - read - written, "output_tokens": REPLY_TOKENS}
        usage |= {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        reply = {"role": "assistant", "content": [{"type": "text", "text": ANSWER}], "stop_reason": "end_turn"}
        return {"id": "1", "type": "message", "model": self.model, "usage": usage, **reply}

    def gemini(self, whole, read, written):
        usage = {"promptTokenCount": whole, "cachedContentTokenCount": read, "candidatesTokenCount": REPLY_TOKENS}
        candidate = {"content": {"role": "model", "parts": [{"text": ANSWER}]}, "finishReason": "STOP"}
        return {"candidates": [candidate], "usageMetadata": usage | {"totalTokenCount": whole + REPLY_TOKENS}}
