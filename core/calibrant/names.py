"""Matching and quoting the names that people type, and other small turns of text."""

import difflib
import math
import unicodedata
from collections.abc import Collection, Iterable
from itertools import islice


def fold(name: str) -> str:
    """The form in which two spellings of one name are equal: letter case and spacing aside."""
    folded = unicodedata.normalize("NFC", name).casefold()
    # Only the space is both white and printable, so most long texts need not be cut into words.
    return folded.strip() if folded.isprintable() and "  " not in folded else " ".join(folded.split())


def quote(text: object, limit: int = 80) -> str:
    shown = str(text)
    return f'"{shown}"' if len(shown) <= limit else f'"{shown[:limit]}…"'


def nearest(name: str, known: Iterable[str]) -> str | None:
    by_fold = {fold(candidate): candidate for candidate in known}
    close = difflib.get_close_matches(fold(name[:200]), by_fold, n=1)
    return by_fold[close[0]] if close else None


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    candidates = list(known)
    if close := nearest(name, candidates):
        return f"Did you mean {quote(close)}?"
    if not candidates:
        return "There are none yet."
    return f"Choose from {listed(map(quote, candidates), 12)}."


def listed(texts: Iterable[str], most: int) -> str:
    """The first few, with an ellipsis if there are more."""
    first = list(islice(texts, most + 1))
    return ", ".join(first[:most]) + ", …" * (len(first) > most)


def find_name(name: str, known: Collection[str]) -> str | None:
    """The known name that is spelt so, or else the first that differs only in letter case, spaces or underscores."""
    if name in known:
        return name
    wanted = loosely(name)
    return next((candidate for candidate in known if loosely(candidate) == wanted), None)


def loosely(name: str) -> str:
    return fold(name.replace("_", " "))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def storable(text: str) -> str:
    """Python's text, like JSON, can hold half a character, which no file can."""
    return text.encode(errors="replace").decode()


def capitalized(words: str) -> str:
    """`str.capitalize` would lower the names among them."""
    return words[:1].upper() + words[1:]


def in_percent(share: float, decimals: int = 0) -> str:
    """The number alone. It has more decimals only where it would otherwise read as none or all."""
    gap = round(100 * min(share, 1 - share), 6)
    return f"{100 * share:.{max(decimals, -math.floor(math.log10(gap)) if 0 < gap < 0.95 else 0)}f}"
