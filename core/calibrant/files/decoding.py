"""From bytes to text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import chardetng_py

from calibrant.errors import FileError, InputError, Problem
from calibrant.names import quote

ENCODINGS = {
    "utf-8": "Unicode",
    "utf-16": "Unicode",
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1257": "Baltic",
    "windows-1254": "Turkish",
    "windows-1258": "Vietnamese",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "cp874": "Thai",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
    "macintosh": "Western European, Excel for Mac",
    "cp850": "Western European, MS-DOS",
}
"""What a picker offers, and for which scripts. Any other name that Python knows may be given too."""

# The detector uses the web's names. Python's codecs of those names lack characters that Windows writes.
PYTHON_NAMES = {"shift_jis": "cp932", "euc-kr": "cp949", "big5": "cp950", "iso-8859-8": "windows-1255"}
WESTERN = b"fr"
ASCII = bytes(range(128))
PASSAGE = re.compile(rb"[\x80-\xff][^\n]{0,500}[\x30-\xff]{0,5000}")
"""From a byte outside ASCII to the end of a word, so that no character is cut."""


@dataclass(frozen=True)
class Decoding:
    """How a text file was read."""

    encoding: str
    guessed: bool = False
    line: int | None = None
    sample: str = ""
    """The first text outside ASCII, on `line`, by which a person can tell whether it was read rightly."""

    def note(self, option: str = "--encoding") -> str:
        script = f" ({ENCODINGS[self.encoding]})" if self.encoding in ENCODINGS else ""
        return (
            f"The encoding was guessed as {self.encoding}{script}: line {self.line} reads {quote(self.sample, 90)}. "
            f"If letters look wrong, name the encoding ({option}), or save the file as UTF-8."
        )


def decode(name: str, data: bytes, stated: str | None = None) -> tuple[str, Decoding]:
    encoding = stated.strip().lower() if stated else _encoding(data)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise FileError([_undecodable(name, error, encoding)]) from None
    except (LookupError, ValueError):
        raise InputError(f"{quote(encoding)} is not an encoding. Use one such as {', '.join(ENCODINGS)}.") from None
    guessed = not stated and not encoding.startswith("utf")
    first = None if text.isascii() else re.search(r"[^\0-\x7f]", text)
    return text, Decoding(encoding, guessed, *(_line_around(text, first.start()) if first else (None, "")))


def _encoding(data: bytes) -> str:
    unicode = json.detect_encoding(data)  # by the byte-order mark, or by the zero bytes of UTF-16
    if unicode != "utf-8" or _is_mostly_utf8(data):
        return unicode.removesuffix("-sig")
    found = chardetng_py.detect(b"\n".join(islice(_passages(data), 500)) + b"\n", tld=WESTERN).lower()
    return PYTHON_NAMES.get(found, found)


def _passages(data: bytes) -> Iterator[bytes]:
    """The detector is slow, and learns nothing from ASCII."""
    end = 0
    for passage in PASSAGE.finditer(data):
        yield data[max(passage.start() - 20, end) : passage.end()]
        end = passage.end()


def _is_mostly_utf8(data: bytes) -> bool:
    """A damaged byte must get the file refused. Taken as a sign of another encoding, it would garble all the rest."""
    damaged = len(data) - len(data.decode(errors="ignore").encode())
    return not damaged or 3 * damaged <= len(data.translate(None, ASCII))


def _undecodable(name: str, error: UnicodeDecodeError, encoding: str) -> Problem:
    before = error.object[: error.start].decode(encoding, "replace")
    line, sample = _line_around(before, len(before))
    place = f"after {quote(sample)}" if sample else "at the start of the line"
    cause = f"The byte {error.object[error.start]:02X} {place} is not text in {encoding}."
    if error.end == len(error.object):
        cause += " The file may be cut off."
    return Problem(name, f"{cause} Type that character again, or name the file's encoding (--encoding).", line)


def _line_around(text: str, at: int) -> tuple[int, str]:
    line = 1 + text.count("\n", 0, at) + text.count("\r", 0, at) - text.count("\r\n", 0, at)
    before, after = re.split(r"[\r\n]", text[max(at - 30, 0) : at])[-1], re.split(r"[\r\n]", text[at : at + 55])[0]
    return line, (before + after).strip()
