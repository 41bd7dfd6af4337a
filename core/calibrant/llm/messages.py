"""A message's content is text, or with images a list of parts in OpenAI's form."""

from typing import Any

Message = dict[str, Any]

IMAGE_TOKENS = 1600
"""About the most that the big providers bill for one image, after they have scaled it down."""


def text_of(message: Message) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "\n\n".join(part.get("text", "(the image)") for part in content)


def image_tokens(message: Message) -> int:
    content = message["content"]
    return 0 if isinstance(content, str) else IMAGE_TOKENS * sum("image_url" in part for part in content)
