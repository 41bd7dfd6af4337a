"""A file's bytes and its text, from disk or from the browser."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from calibrant.errors import FileError, NotFoundError, Problem
from calibrant.files import limits
from calibrant.files.decoding import decode


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes

    def refusal(self, cause: str, line: int | None = None) -> FileError:
        return FileError([Problem(self.name, cause, line)])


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
    file = load(source)
    return with_newlines(decode(file.name, file.data)[0])


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
