"""A file's bytes and its text, from disk or from the browser."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import chardet

from calibrant.errors import FileError, NotFoundError, Problem
from calibrant.files import limits

LOOK_ALIKES = ("cp1250", "cp1254", "cp1255", "cp1257", "cp1258")
"""Encodings that a Windows-1252 file with only a few accents would now and then be taken for."""


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes

    def refusal(self, cause: str, line: int | None = None) -> FileError:
        return FileError([Problem(self.name, cause, line)])

    def decode(self) -> tuple[str, str]:
        """The text, and the name of its encoding."""
        found = chardet.detect(
            self.data,
            max_bytes=len(self.data) or 1,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            exclude_encodings=LOOK_ALIKES,
            prefer_superset=True,
        )
        encoding = found["encoding"] or "utf-8"
        try:
            return self.data.decode(encoding), encoding
        except UnicodeDecodeError:
            raise self.refusal("It is cut off, or is not text. Save it again as UTF-8.") from None


Source = str | PathLike[str] | Upload


def load(source: Source, most: int = limits.FILE_BYTES) -> Upload:
    if not isinstance(source, Upload):
        path = Path(source)
        if path.is_dir() or not path.exists():
            raise NotFoundError(f"There is no file {path}. Check the path.")
        with path.open("rb") as file:
            source = Upload(path.name, file.read(most + 1))
    if len(source.data) > most:
        raise source.refusal(f"It is larger than {most // limits.MB} MB, which is the limit. Split it.")
    return source


def read_text(source: Source) -> str:
    return with_newlines(load(source).decode()[0])


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
