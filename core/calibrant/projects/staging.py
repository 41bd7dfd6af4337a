"""Adds a store to a place whole, or not at all."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from calibrant.disk import scratch
from calibrant.errors import StoreError
from calibrant.store import Place, Url, schemas
from calibrant.store.project import STORE_FILE


@contextmanager
def staged_store(place: Place) -> Iterator[Place]:
    """A hidden place in which to build, and close, a store. If the block succeeds, the store moves to `place`.

    A failure leaves nothing behind, not even the folder. Where another process got there first, its store stays.
    """
    if isinstance(place, Url):
        with schemas.built_aside(place) as schema:
            yield schema
        return
    missing = [path for path in (place, *place.parents) if not path.exists()]
    try:
        place.mkdir(parents=True, exist_ok=True)
        with staged_file(place) as aside:
            yield aside
    except BaseException:
        with suppress(OSError):
            for path in missing:
                path.rmdir()
        raise


@contextmanager
def staged_file(folder: Path) -> Iterator[Path]:
    """The same, in a folder that exists."""
    store = folder / STORE_FILE
    if _journal(store).exists() and not store.exists():  # SQLite would apply it to the new store
        raise StoreError(
            f"{_journal(store)} belongs to a {STORE_FILE} that is gone. Put that back, or remove this too."
        )
    with ExitStack() as stack:
        try:
            aside = stack.enter_context(scratch(folder, "opening"))
        except OSError as error:
            raise StoreError(
                f"No store can be added to {folder}: {error.strerror}. Copy the folder to a place where you may write."
            ) from error
        yield aside
        built = aside / STORE_FILE
        if _journal(built).exists():
            raise RuntimeError("The store is still open, so its file does not hold all that was written.")
        with suppress(OSError):
            os.link(built, store)  # unlike a rename, this never replaces a store
        if not store.exists():  # a file system without links
            built.rename(store)


def _journal(store: Path) -> Path:
    return store.with_name(f"{store.name}-wal")
