"""Invite and REST tokens. Only their hashes are stored."""

import hashlib
import secrets
import time
from typing import Any, Literal

from sqlalchemy import func, insert, select, update

from calibrant.models import Frozen
from calibrant.store.database import Part
from calibrant.store.tables.core import tokens

TokenKind = Literal["invite", "rest"]


class Token(Frozen):
    id: int
    name: str
    created_at: float


def new_secret() -> str:
    return f"cal_{secrets.token_urlsafe(32)}"


def digest(secret: str) -> str:
    """A plain hash is enough: the secret is 256 random bits, which nobody can guess."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Tokens(Part):
    def create(self, kind: TokenKind, name: str) -> str:
        """Returns the secret, which cannot be read again."""
        secret = new_secret()
        with self.db.write() as connection:
            connection.execute(
                insert(tokens).values(kind=kind, name=name, digest=digest(secret), created_at=time.time())
            )
        return secret

    def active(self, kind: TokenKind) -> list[Token]:
        return self._active(kind)

    def check(self, kind: TokenKind, secret: str) -> Token | None:
        return next(iter(self._active(kind, tokens.c.digest == digest(secret))), None)

    def revoke(self, token: Token) -> None:
        with self.db.write() as connection:
            connection.execute(update(tokens).where(tokens.c.id == token.id).values(revoked_at=time.time()))

    def revoked(self, kind: TokenKind) -> dict[str, float]:
        """When each name last lost a token."""
        query = select(tokens.c.name, func.max(tokens.c.revoked_at)).group_by(tokens.c.name)
        with self.db.read() as connection:
            return dict(connection.execute(query.where(tokens.c.kind == kind, tokens.c.revoked_at.is_not(None))).all())

    def _active(self, kind: TokenKind, *conditions: Any) -> list[Token]:
        query = select(tokens.c.id, tokens.c.name, tokens.c.created_at).order_by(tokens.c.id)
        with self.db.read() as connection:
            records = connection.execute(query.where(tokens.c.kind == kind, tokens.c.revoked_at.is_(None), *conditions))
            return [Token(**record) for record in records.mappings()]
