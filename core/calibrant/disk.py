"""Files and folders that appear whole or not at all, even on a full disk or in a process that is killed."""

import os
import re
import secrets
import shutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from filelock import FileLock

from calibrant.errors import InputError

Writer = Callable[[BinaryIO], object]

SCRATCH = re.compile(r"\.(writing|opening|exporting)-\w{8}")
SYNC_SECONDS = 0.25


@contextmanager
def scratch(folder: Path, purpose: Literal["writing", "opening", "exporting"] = "writing") -> Iterator[Path]:
    """A hidden folder inside `folder`, so on the same disk, from which finished work moves into place."""
    sweep(folder)
    aside = folder / f".{purpose}-{secrets.token_hex(4)}"
    try:
        with _lock(aside):
            aside.mkdir()
            yield aside
    finally:
        _remove(aside)


def sweep(folder: Path) -> None:
    """Removes the scratch folders of processes that died. A live one holds its folder's lock."""
    with suppress(OSError):
        for name in {entry.name.removesuffix(".lock") for entry in folder.iterdir()}:
            if SCRATCH.fullmatch(name):
                with suppress(OSError):  # filelock's Timeout is one
                    lock = _lock(folder / name)
                    lock.acquire(blocking=False)
                    lock.release()  # Windows removes no file that is open
                    _remove(folder / name)


def _lock(aside: Path) -> FileLock:
    return FileLock(f"{aside}.lock", thread_local=False)


def _remove(aside: Path) -> None:
    shutil.rmtree(aside, ignore_errors=True)
    with suppress(OSError):
        Path(f"{aside}.lock").unlink()


def write_new(path: Path, content: bytes | Writer) -> Path:
    """For a file in a scratch folder. It is on disk before it moves, or a power cut could leave its name alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        with _syncing(file.fileno()):
            file.write(content) if isinstance(content, bytes) else content(file)
        file.flush()
        os.fsync(file.fileno())
    return path


@contextmanager
def _syncing(descriptor: int) -> Iterator[None]:
    """A large file reaches the disk as it grows. All at once, it would hold up every label that is saved meanwhile."""
    written = threading.Event()

    def sync() -> None:
        while not written.wait(SYNC_SECONDS):
            os.fsync(descriptor)

    with ThreadPoolExecutor(1) as pool:
        syncs = pool.submit(sync)
        try:
            yield
        finally:
            written.set()
    syncs.result()  # the system tells of a failed write only once


@contextmanager
def drafted(path: Path, content: bytes | Writer) -> Iterator[Path]:
    """The finished file, still hidden, for the block to move into place. A failure is told by the name of `path`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch(path.parent) as aside:
            yield write_new(aside / "draft", content)
    except OSError as error:
        remedy = (
            "Close any program that has it open, check its permissions"
            if isinstance(error, PermissionError)
            else "Check the path and the disk's free space"
        )
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. Nothing was changed. {remedy}, and try again."
        ) from error


def write_whole(path: Path, content: bytes | Writer) -> None:
    """Replaces any file there, keeping its permissions and the links that lead to it."""
    if path.is_char_device() or path.is_fifo():  # as /dev/stdout is: it must be written to, not replaced
        with path.open("wb") as file:
            file.write(content) if isinstance(content, bytes) else content(file)
        return
    path = path.resolve() if path.is_symlink() else path
    with drafted(path, content) as draft:
        if path.is_file():
            shutil.copymode(path, draft)
        draft.replace(path)
