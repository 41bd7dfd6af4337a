"""Showing users' text, and refusals, as they stand."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from calibrant.errors import user_message

PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
REWRITTEN = re.compile(r":(?=//|[\w+/-]+:)|www(?=\.)|@(?=[\w-]+\.)|<(?=[-=])|>(?==)|-(?=[->])|~(?==)", re.IGNORECASE)
"""What Streamlit turns into links, emoji, icons and arrows after parsing, when the backslashes are already gone."""
WORD_JOINER = "\u2060"


def md(text: object) -> str:
    """Markdown that shows `text` as typed. Labels, captions, headings, options of a radio and alerts all need it."""
    broken = REWRITTEN.sub(lambda match: match[0] + WORD_JOINER, str(text))
    escaped = PUNCTUATION.sub(r"\\\g<0>", broken)
    return "  \n".join(line.strip() for line in escaped.splitlines())


def show_error(error: Exception) -> bool:
    """Shows a refusal, and says whether it was one."""
    message = user_message(error)
    if message is not None:
        st.error(md(message), icon=":material/error:")
    return message is not None


@contextmanager
def refusals() -> Iterator[None]:
    """Shows a refusal from inside the block, and goes on with the page."""
    try:
        yield
    except Exception as error:
        if not show_error(error):
            raise
