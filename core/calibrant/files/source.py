"""A file's bytes and its text, from disk or from the browser."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import chardet

from calibrant.errors import FileError, NotFoundError, Problem
from calibrant.files import limits


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes

    def refusal(self, cause: str, line: int | None = None) -> FileError:
        return FileError([Problem(self.name, cause, line)])

    def decode(self) -> tuple[str, str]:
        """The text, and the name of its encoding."""
        encoding = (
            chardet.detect(
                self.data,
                max_bytes=len(self.data) or 1,
                encoding_era=chardet.EncodingEra.MODERN_WEB,
                # These are taken for Windows-1252 or ASCII text far more often than they occur.
                exclude_encodings=["cp1257", "iso8859-13", "iso2022_jp_2", "iso2022_kr"],
                prefer_superset=True,
            )["encoding"]
            or "utf-8"
        )
        try:
            return self.data.decode(encoding), encoding
        except UnicodeDecodeError:
            raise self.refusal("It is not readable text. Save it again as UTF-8.") from None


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
