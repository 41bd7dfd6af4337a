"""Names of files and columns that nothing a user typed can break."""

import hashlib
import re
from collections.abc import Collection

from calibrant.names import find_name

LONGEST = 60
"""In bytes. Three such names and a date still fit into the 255 that file systems allow."""


def plain_name(name: str) -> str:
    """The name as one harmless part of a file name."""
    return re.sub(r"[^\w.-]+", "_", name).strip("._-").encode()[:LONGEST].decode(errors="ignore") or "unnamed"


def distinct_name(name: str) -> str:
    """As `plain_name`, but a name that had to change gets a hash, so that two names never become one."""
    plain = plain_name(name)
    return name if plain == name else f"{plain}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"


def own_column(name: str, taken: Collection[str]) -> str:
    """The name of a column that Calibrant adds. It gives way to a user's task or column called, say, "status"."""
    while find_name(name, taken) is not None:
        name = f"calibrant_{name}"
    return name
