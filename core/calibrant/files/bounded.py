"""Reads a file in a child process, which is ended when it takes too much memory or time.

A few bytes of a compressed file can stand for any amount of either, and a native library that runs out of memory
aborts its process. No check made beforehand knows every way to that.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import psutil

from calibrant.errors import CalibrantError, FileError, Problem
from calibrant.files import limits
from calibrant.files.source import Upload
from calibrant.libraries import rare_collections

T = TypeVar("T")

# Not multiprocessing, whose children run the user's script again. -P keeps the working folder off the path.
COMMAND = ("-P", "-c", "from calibrant.files.bounded import serve; serve()")
THREADS = {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": str(max(1, (os.cpu_count() or 1) - 1))}
"""A core is left to the parent, which stores one part while the next is read."""
DAMAGED = "It is damaged, or laid out in a way that cannot be read. Save or copy it again."
WATCH_SECONDS = 0.02
IDLE_SECONDS = 20
IDLE_BYTES = 300 * limits.MB

_turns = threading.BoundedSemaphore(limits.READERS)
_starting = threading.Lock()
_idle: dict["_Child", threading.Timer] = {}
"""Starting takes half a second, so a child waits a while for the next file."""


def parsed_safely(file: Upload, parse: Callable[..., T], *arguments: object, slight: int) -> T:
    """`parse(file, *arguments)`. Up to `slight` bytes can do no harm, and are read sooner than a child starts."""
    return parse(file, *arguments) if len(file.data) <= slight else bounded(file.name, parse, file, *arguments)


def bounded(name: str, read: Callable[..., T], *arguments: object) -> T:
    """`read(*arguments)`, for the file `name`. It must be a module's function, and limit what it returns."""
    (result,) = bounded_parts(name, _once, read, *arguments)
    return result


def bounded_parts(name: str, read: Callable[..., Iterator[T]], *arguments: object) -> Iterator[T]:
    """The same for a generator. Each part has the whole allowance of time."""
    with _starting:  # a child that is half started is the soonest to be had
        pass
    with _turns, _borrowed() as child:
        kind, value = child.ask(name, (read, arguments))
        while kind == "part":
            yield value
            kind, value = child.ask(name, "next")
    if kind == "refused":
        raise value
    if kind == "problems":
        raise FileError(value)
    if kind == "failed":
        raise FileError([Problem(name, DAMAGED)]) from RuntimeError(value)


def start_reader() -> None:
    """For a caller with other things to do before it reads a large file. The child starts meanwhile."""

    def start() -> None:
        with suppress(CalibrantError), _starting, _borrowed():  # a failure comes again, to the one who reads
            pass

    threading.Thread(target=start, daemon=True).start()


def _once(read: Callable[..., T], *arguments: object) -> Iterator[T]:
    yield read(*arguments)


class _Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, *COMMAND],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))} | THREADS,
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.replies = self.process.stdin, self.process.stdout
        self.excess: str | None = None
        # On Windows, a virtual environment's python only launches the real one, so the child says which process it is.
        if not (ready := next((line for line in self.replies if line.startswith(b"reader ")), None)):
            self.end()
            raise CalibrantError(f"{sys.executable} could not start the process that reads files. Reinstall Calibrant.")
        self.reader = psutil.Process(int(ready.split()[1]))

    def ask(self, name: str, request: object) -> tuple[str, Any]:
        answered = threading.Event()
        watcher = threading.Thread(target=self._watch, args=[answered], daemon=True)
        watcher.start()
        try:
            pickle.dump(request, self.requests, pickle.HIGHEST_PROTOCOL)
            self.requests.flush()
            return pickle.load(self.replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise FileError([Problem(name, self.excess or limits.TOO_MUCH_MEMORY)]) from None
        finally:
            answered.set()
            watcher.join()

    def _watch(self, answered: threading.Event) -> None:
        with suppress(psutil.Error):
            deadline = sum(self.reader.cpu_times()[:2]) + limits.READING_SECONDS  # of CPU: a busy machine is no fault
            while not answered.wait(WATCH_SECONDS):
                if self._memory() > limits.READING_BYTES:
                    self.excess = limits.TOO_MUCH_MEMORY
                elif sum(self.reader.cpu_times()[:2]) > deadline:
                    self.excess = limits.TOO_SLOW
                if self.excess:
                    self.reader.kill()
                    return

    def _memory(self) -> int:
        """Without the pages of a mapped file, where the system tells them apart."""
        held = self.reader.memory_info()
        return held.rss - getattr(held, "shared", 0)

    def is_fit(self) -> bool:
        with suppress(psutil.Error):
            return not self.excess and self.process.poll() is None and self._memory() < IDLE_BYTES
        return False

    def end(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.requests.close()
        self.replies.close()
        self.process.wait()


@contextmanager
def _borrowed() -> Iterator[_Child]:
    child = next((child for child in list(_idle) if _claim(child)), None)
    if child and not child.is_fit():
        child.end()
        child = None
    child = child or _Child()
    try:
        yield child
    except BaseException:
        child.end()
        raise
    if not child.is_fit():
        child.end()
        return
    timer = _idle[child] = threading.Timer(IDLE_SECONDS, _retire, [child])
    timer.daemon = True
    timer.start()


def _claim(child: _Child) -> bool:
    """Only one of the threads that want a waiting child gets it."""
    if timer := _idle.pop(child, None):
        timer.cancel()
    return timer is not None


def _retire(*children: _Child) -> None:
    for child in filter(_claim, children):
        child.end()


atexit.register(lambda: _retire(*_idle))
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


@rare_collections()
def serve() -> None:
    """The child's side. It ends when the parent closes the pipe, or dies."""
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get among the replies
    if sys.platform == "linux":
        _ask_the_kernel_too()
        _widen(requests, replies)
    replies.write(b"\nreader %d\n" % os.getpid())
    replies.flush()
    while True:
        for reply in _replies(*pickle.load(requests)):
            pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
            if reply[0] == "part":
                pickle.load(requests)


def _replies(read: Callable[..., Iterator[object]], arguments: tuple) -> Iterator[tuple[str, object]]:
    try:
        for part in read(*arguments):
            yield "part", part
    except FileError as error:
        yield "problems", error.problems
    except CalibrantError as error:
        yield "refused", error
    except MemoryError:
        raise  # the parent takes a child's death for that
    except BaseException:  # a panic in a Rust library is no Exception
        yield "failed", traceback.format_exc()[-5000:]
    else:
        yield "done", None


def _widen(*pipes: BinaryIO) -> None:
    """At the usual 64 kB, each side wakes the other thousands of times for one table."""
    import fcntl

    for pipe in pipes:
        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)


def _ask_the_kernel_too() -> None:
    """For a machine with less memory than the allowance, and for a child whose parent was killed."""
    import resource

    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    # This counts memory that is only reserved, such as each thread's stack, so it must be looser than the watch.
    reserved = 3 * limits.READING_BYTES + 64 * limits.MB * (os.cpu_count() or 1)
    for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, reserved)):
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, most))
