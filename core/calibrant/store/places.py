"""Where a project, or a workspace of projects, is: a folder, or a PostgreSQL database."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote

from calibrant.errors import InputError

LONGEST_NAME = 200
_START = re.compile(r"\s*postgres(?:ql)?(?:\+\w+)?://?", re.IGNORECASE)  # a Path has made one slash of the two
_OTHER_URL = re.compile(r"\s*([a-z][a-z0-9+]+)://", re.IGNORECASE)
_INNER_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_SECRET = re.compile(r"[?&;][^?&;=]*(password|passwd|pwd|secret|scram_\w+_key)\s*=", re.IGNORECASE)
_KEYWORDS = re.compile(
    r"""(^|[\s;"'])(\w*password|passwd|pwd)\s*=|\b(host|hostaddr|dbname|service)\s*=.*[\s;]\w+\s*=""", re.IGNORECASE
)
"""libpq's other way to name a database. One pair alone, such as host=a, may well be a folder."""
_SHAPE = "Write postgresql://user@host:5432/database for all its projects, and add /NAME for one."


@dataclass(frozen=True)
class Url:
    """A database, or one project in it. It never holds a password, so it may be shown anywhere."""

    server: str
    """user@host:port, or as much of that as was given."""
    database: str
    project: str | None = None
    options: str = ""
    """libpq's, such as sslmode=require."""

    def __str__(self) -> str:
        path = "/".join(_quoted(part) for part in (self.database, self.project) if part)
        return f"postgresql://{self.server}/{path}{'?' * bool(self.options)}{self.options}"

    def __truediv__(self, name: str) -> "Url":
        if self.project is not None:
            raise InputError(f"{self} is one project, and holds no others. Name its database: {self.parent}")
        if not (0 < len(name) <= LONGEST_NAME and name.isprintable()) or "/" in name:
            raise InputError(f"A project's name has 1 to {LONGEST_NAME} printable characters, and no slash.")
        return replace(self, project=name)

    @property
    def name(self) -> str:
        return self.project or self.database

    @property
    def parent(self) -> "Url":
        """The database."""
        return replace(self, project=None)

    def require_project(self) -> None:
        if self.project is None:
            raise InputError(f"{self} is a database, which holds projects. Add the name of one: {self / 'NAME'}")


Place = Path | Url


def place_of(named: str | os.PathLike[str] | Url) -> Place:
    """No refusal repeats what was typed, since that may hold a password."""
    if isinstance(named, Url):
        return named
    text = os.fspath(named)
    if start := _START.match(text):
        return _url(text[start.end() :].strip())
    if other := _OTHER_URL.match(text):
        raise InputError(f"Projects are kept in folders or in PostgreSQL, and not at {other[1]}:// addresses. {_SHAPE}")
    if _INNER_URL.search(text):
        raise InputError(f"Something stands before the URL, such as a quote or jdbc:. Take it out. {_SHAPE}")
    if _KEYWORDS.search(text):
        raise InputError(
            f"A database is named by a URL, and not by keywords such as host=. {_SHAPE} "
            "A password goes in the variable PGPASSWORD or in the file ~/.pgpass."
        )
    return Path(text)


def _url(text: str) -> Url:
    # A password may itself hold any of the characters that divide a URL, so it is looked for first.
    if ":" in text.rpartition("@")[0] or _SECRET.search(unquote(text)):
        raise InputError(
            "The URL holds a password, which would show in lists of processes and in the shell's history. Take it "
            "out, and put it in the variable PGPASSWORD or in the file ~/.pgpass. An @ in a name is written %40."
        )
    address, _, options = text.partition("?")
    server, *path = address.rstrip("/").split("/")
    ports = re.findall(r":([^,]*)", re.sub(r"\[.*?\]", "", server))
    if not all(re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 2**16 for port in ports):
        raise InputError(f"The URL's port is not a number from 1 to 65535. {_SHAPE}")
    if not path or not path[0]:
        raise InputError(f"The URL names no database. {_SHAPE}")
    if len(path) > 2:
        raise InputError(f"The URL has more parts than a database and a project. {_SHAPE}")
    try:
        database, *project = (unquote(part, errors="strict") for part in path)
        parse_qsl(options, strict_parsing=True)
        if not f"{server}{database}{unquote(options)}".isprintable():
            raise ValueError
    except ValueError:
        raise InputError(f"The URL cannot be read. {_SHAPE} Options follow as ?sslmode=require.") from None
    if project and project[0].startswith("."):
        raise InputError("A project's name cannot start with a dot.")
    url = Url(server, database, options=options)
    return url / project[0] if project else url


def _quoted(name: str) -> str:
    """Letters of any script stay readable."""
    return "".join(character if character.isalnum() else quote(character, safe="") for character in name)
