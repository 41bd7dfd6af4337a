"""REST tokens, as people refer to them: by number."""

from datetime import UTC, datetime

from calibrant.errors import NotFoundError
from calibrant.store import Project
from calibrant.store.tokens import Token


def make_token(project: Project, name: str) -> str:
    """Returns the secret, of which only a hash is stored."""
    return project.tokens.create("rest", name.strip())


def describe_token(token: Token) -> str:
    made = datetime.fromtimestamp(token.created_at, UTC)
    return f"Token {token.id}{f' ({token.name})' if token.name else ''}, made {made:%Y-%m-%d %H:%M} UTC"


def revoke_token(project: Project, number: int) -> Token:
    for token in project.tokens.active("rest"):
        if token.id == number:
            project.tokens.revoke(token)
            return token
    raise NotFoundError(f"No token {number} is in use. `calibrant token PROJECT --list` shows those that are.")
