"""What is to go: a phrase that the user typed, or whatever quotes some rows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from calibrant.erasing.escapes import Span, spans_in
from calibrant.errors import InputError
from calibrant.models import Row
from calibrant.models.rows import REDACTED, REDACTED_BARS
from calibrant.names import quote

RUN = 6
"""So many words in a row are a quotation, and no coincidence."""
MOST_HINTS = 200
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"  # written without spaces, so each counts as a word
_WORD = re.compile(rf"[{_IDEOGRAPHS}]|[^\W{_IDEOGRAPHS}]+(?:[@.+-][^\W{_IDEOGRAPHS}]+)*")
_CODE = re.compile(r"(?=.{6})(?=.*[\d@])")
_NEVER_ESCAPED = re.compile("[A-Za-z0-9]+")
_PLAIN = re.compile(r"[^\x00-\x1f\"'&<>\\]+")  # the same in a file of JSON, CSV or HTML
IMAGE_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=\\]{16,}")


class Finder(Protocol):
    mark: str
    hint: str
    """Letters that every find holds in some case, however it is escaped. They spare most texts a closer look."""

    def spans(self, text: str, names: bool) -> Iterable[Span]:
        """`names` is for texts about rows, where even a single name counts as a quotation."""

    def shows_in(self, text: str) -> bool:
        """A quick look, for a whole file that is only to be named."""


class Phrase:
    """Line breaks, runs of spaces and the two ways to write an accent make no difference."""

    def __init__(self, text: str, match_case: bool = False) -> None:
        text = unicodedata.normalize("NFC", str(text).strip())
        if len(text) < (3 if text.isascii() else 2):
            raise InputError(
                f"{quote(text)} is too short to redact: it would be found all over. Give more of the text."
            )
        try:
            text.encode()
        except UnicodeError:
            raise InputError("The text to redact is not valid UTF-8. Check the terminal's encoding.") from None
        forms = dict.fromkeys([text, unicodedata.normalize("NFD", text)])
        pattern = "|".join(r"\s+".join(map(re.escape, form.split())) for form in forms)
        # In another letter case it must stand alone, or "Ann" would take the middle out of "cannot".
        self._pattern = re.compile(pattern if match_case else rf"{pattern}|(?<![^\W_])(?i:{pattern})(?![^\W_])")
        self.hint = max(_NEVER_ESCAPED.findall(text), key=len, default="")[:100].lower()
        # The mark must not hold the text, or make it anew with its neighbours.
        self.mark = REDACTED_BARS if self._pattern.search(REDACTED) or {"[", "]"} & set(text) else REDACTED

    def spans(self, text: str, names: bool = False) -> Iterable[Span]:
        if self.hint not in text.lower():
            return ()
        return spans_in(text, lambda plain: (found.span() for found in self._pattern.finditer(plain)))

    def shows_in(self, text: str) -> bool:
        return any(self.spans(text))


class Quotes:
    """The pieces of some rows: runs of words, short cells, codes such as addresses and numbers, and names.

    It first notes which of them other texts hold. `narrow` then keeps those that no remaining row has.
    """

    mark, hint = REDACTED, ""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._pieces: set[int] = set()
        self._names: set[int] = set()
        self._lengths = {1, RUN}
        self._samples: list[str] = []
        self._found: dict[int, str] = {}
        self._hints: list[str] | None = None
        for row in rows:
            texts = [IMAGE_DATA.sub("", text) for text in texts_of(row)]
            self._samples += [max(_PLAIN.findall(max(texts, key=len)), key=len, default="")[:60]]
            for text in texts:
                list(spans_in(text, self._learn))

    def _learn(self, text: str) -> Iterable[Span]:
        found = list(_WORD.finditer(text))
        words = [word[0].casefold() for word in found]
        if 3 <= len(words) < RUN:
            self._pieces.add(hash(tuple(words)))
            self._lengths.add(len(words))
        self._pieces.update(map(hash, zip(*(words[start:] for start in range(RUN)), strict=False)))
        for before, word in zip([None, *found], found, strict=False):
            # A capital at the start of a sentence says nothing.
            is_inside = before is not None and not set(text[before.end() : word.start()]) & set(".!?\n")
            if _CODE.match(word[0]):
                self._pieces.add(hash((word[0].casefold(),)))
            elif len(word[0]) > 3 and word[0][0].isupper() and (is_inside or word[0].isupper()):
                self._names.add(hash((word[0].casefold(),)))
        return ()

    def spans(self, text: str, names: bool) -> Iterable[Span]:
        if self._hints is not None:
            folded = text.casefold()
            if not any(hint in folded for hint in self._hints):
                return ()
        return spans_in(text, lambda plain: self._find(plain, names))

    def _find(self, text: str, names: bool) -> Iterator[Span]:
        written = _WORD.findall(text)
        words = list(map(str.casefold, written))
        for length in self._lengths:
            keys = list(map(hash, zip(*[words[start:] for start in range(length)], strict=False)))
            if self._pieces.isdisjoint(keys) and (not names or self._names.isdisjoint(keys)):
                continue  # as nearly all do, of up to millions
            found = list(_WORD.finditer(text))
            for at, key in enumerate(keys):
                if key in self._pieces or (names and key in self._names and written[at][0].isupper()):
                    piece = " ".join(words[at : at + length])
                    self._found[key] = max(_NEVER_ESCAPED.findall(piece), key=len, default="")
                    yield found[at].start(), found[at + length - 1].end()

    def narrow(self, remaining: Iterable[Row]) -> None:
        """What a remaining row also says is that row's too, and stays. Reads no further than is needed."""
        self._keep(self._found)
        for row in remaining if self._found else ():
            wanted, self._found = self._found, {}
            for text in texts_of(row):
                list(self.spans(text, names=True))
            shared, self._found = self._found, wanted
            if shared:
                self._keep({key: hint for key, hint in wanted.items() if key not in shared})
            if not self._found:
                return

    def _keep(self, found: dict[int, str]) -> None:
        self._found, hints = found, set(found.values())
        self._pieces, self._names = self._pieces & found.keys(), self._names & found.keys()
        self._hints = list(hints) if len(hints) <= MOST_HINTS else None

    def shows_in(self, text: str) -> bool:
        return any(len(sample) > 8 and sample in text for sample in self._samples[:MOST_HINTS])


def texts_of(row: Row) -> list[str]:
    return [row.original_id, *_leaves(list(row.cells.values()))]


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _leaves(part)
    elif value is not None:
        yield str(value)
