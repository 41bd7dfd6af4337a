"""Embeddings, by the digest of their text. They only save time, so any may go, and none need be stored."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from sqlalchemy import select

from calibrant.embeddings import Shelf
from calibrant.errors import StoreError
from calibrant.store.database import Part, batches, insert_many
from calibrant.store.erasure import Spent
from calibrant.store.settings import Settings
from calibrant.store.tables.core import embeddings


class Vectors(Part):
    def shelf(self) -> Shelf:
        """Ask for it before reading the texts: it stores nothing once there has been an erasure since."""
        return Shelf(self._find, partial(self._keep, self._erasures()))

    def _erasures(self) -> int:
        return Settings(self.db).get(Spent).erasures

    def _find(self, digests: Collection[str]) -> dict[str, bytes]:
        with self.db.read() as connection:
            queries = (select(embeddings).where(embeddings.c.digest.in_(batch)) for batch in batches(digests))
            return {digest: bytes(vector) for query in queries for digest, vector in connection.execute(query)}

    def _keep(self, erasures: int, vectors: Mapping[str, bytes]) -> None:
        def write() -> None:
            with suppress(StoreError), self.db.write(unseen=True) as connection:
                if self._erasures() == erasures:
                    new = vectors.keys() - self._find(vectors)  # another process may have made some meanwhile
                    insert_many(connection, embeddings, ["digest", "vector"], ((key, vectors[key]) for key in new))

        if not self.db.writing:
            with ThreadPoolExecutor(1) as apart:  # this thread may hold a snapshot, in which no write can start
                apart.submit(write).result()
