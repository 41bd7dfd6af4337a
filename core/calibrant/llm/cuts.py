"""Tells whether a server read the whole prompt. Ollama shortens one that outgrows its context, and says nothing.

It first drops whole turns from the front, sparing the system message and the last. If the rest is still too long, it
keeps `num_keep` tokens and the end: about half the context in all, or in older releases exactly the context. The only
sign is the count of tokens that it reports.
"""

from collections.abc import Awaitable, Callable

from calibrant.llm.catalog import KEY_VARIABLES, count_tokens
from calibrant.llm.keys import variable
from calibrant.llm.messages import Message, text_of
from calibrant.llm.wire import Completion
from calibrant.models import LlmSpec

Messages = list[Message]

LEAST_LEFT = 1000
"""Half of the smallest usual context. From an unknown server, a lower count is no cut, but a figure of another kind."""
PADDING = "\n" + "one two three four " * 4


class CutCheck:
    """For one model, for the length of one run."""

    def __init__(self, spec: LlmSpec) -> None:
        prefix = spec.llm_client.upper()
        moved = spec.api_base or variable(f"{prefix}_BASE_URL") or variable(f"{prefix}_API_BASE")
        # The big providers refuse a prompt that is too long. Azure's address is always the customer's own.
        self._watched = spec.llm_client != "azure" and bool(moved or spec.llm_client not in KEY_VARIABLES)
        self._whole_up_to = 0

    async def was_cut(
        self, messages: Messages, reply: Completion, count: Callable[[Messages], Awaitable[int | None]]
    ) -> bool:
        """`count` asks the server how many tokens it reads of other messages. Only Ollama is asked, and rarely."""
        read = reply.prompt_tokens
        if read is None or not (reply.from_ollama or (self._watched and read >= LEAST_LEFT)):
            return False
        texts = list(map(text_of, messages))
        text, expected = "".join(texts), sum(count_tokens(one, like="gpt-4o") for one in texts)
        # Tokenizers agree closely on ASCII. On other scripts the thriftiest need far fewer tokens than this one.
        size = len(text.encode(errors="replace"))
        share = read / (max(expected, 1) * (0.6 + 0.4 * len(text.encode("ascii", "ignore")) / max(size, 1)))
        like_a_limit = min((read + 1) % 512, (read + 1) % 500) <= 32
        if expected < LEAST_LEFT:
            return False
        if share < (0.9 if like_a_limit and not reply.from_ollama else 0.75):
            return True
        turns = [place for place, message in enumerate(messages) if message["role"] != "system"]
        if not reply.from_ollama or expected <= self._whole_up_to or not (like_a_limit or len(turns) > 1):
            return False
        # A small loss hides among the differences between tokenizers. But if a longer first turn leaves the count
        # as it was, that turn was dropped, or the prompt was cut to a fixed length.
        padded = [dict(message) for message in messages]
        first = padded[turns[0]]["content"]
        padded[turns[0]]["content"] = first + (
            PADDING if isinstance(first, str) else [{"type": "text", "text": PADDING}]
        )
        if (again := await count(padded)) is None:
            return share < 0.9
        if again > read:
            self._whole_up_to = max(self._whole_up_to, expected)
        return again == read
