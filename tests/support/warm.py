"""Starts Python programs as forks of a process that has already imported the slow libraries.

Each is a real process, with its own environment, files, signals and exit. It is only spared five to ten seconds of
imports, so a test of starting or importing itself uses `subprocess`. Off Linux, and outside pytest, all start cold.

Run as a script, this stands in for `python`. So it imports the standard library alone.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import types
from contextlib import contextmanager, suppress
from pathlib import Path

VARIABLE = "CALIBRANT_TEST_WARM"
PYTHON = (sys.executable, "-IS", __file__) if sys.platform == "linux" else (sys.executable,)
"""For a program that runs to its end. One that is sent a signal needs `start`."""
LIBRARIES = """
    alembic.command fastembed instructor litellm openai.resources.chat pandas plotly.express pyarrow.parquet
    scipy.optimize scipy.stats sklearn.linear_model sklearn.metrics streamlit streamlit.web.server.starlette uvicorn
"""


def start(command, env=None, cwd=None, stdout=None, stderr=None):
    """As `subprocess.Popen`, for `python -c`, `python -m` or a script. The streams are open files."""
    if VARIABLE not in os.environ or command[0] != sys.executable:
        return subprocess.Popen(command, env=env, cwd=cwd, stdout=stdout, stderr=stderr)
    order = {"arguments": list(map(str, command[1:])), "env": dict(env or os.environ), "cwd": str(cwd or Path.cwd())}
    return Fork(order, [0, stdout.fileno() if stdout else 1, stderr.fileno() if stderr else 2])


class Fork:
    """The part of `Popen` that tests use."""

    def __init__(self, order, streams):
        self.returncode = None
        self._line = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._line.connect(os.environ[VARIABLE])
        socket.send_fds(self._line, [json.dumps(order).encode()], streams)
        self.pid = int(self._line.recv(20))

    def poll(self, patience=0):
        if self.returncode is None and select.select([self._line], [], [], patience)[0]:
            with self._line:
                self.returncode = int(self._line.recv(20))
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(f"process {self.pid}", timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@contextmanager
def kept_warm():
    """One process serves all of pytest's workers. It imports nothing until a test first asks for it."""
    if sys.platform != "linux" or VARIABLE in os.environ:
        yield
        return
    with tempfile.TemporaryDirectory() as folder:
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as door:
            door.bind(address := f"{folder}/warm")
            door.listen()
            command = [sys.executable, "-P", __file__, "--serve", str(door.fileno())]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[door.fileno()])
        with process:
            os.environ[VARIABLE] = address
            yield
            del os.environ[VARIABLE]


def _import_all():
    os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MODE": "PRODUCTION"}
    gc.disable()
    package = importlib.import_module("calibrant")
    own = (module.name for module in pkgutil.walk_packages(package.__path__, "calibrant."))
    for name in (*LIBRARIES.split(), *own):
        if not name.startswith(("calibrant.__main__", "calibrant.store.migrations.")):
            importlib.import_module(name)
    threads = [(task / "comm").read_text() for task in Path("/proc/self/task").iterdir()]
    assert "polars-0\n" not in threads, "A module runs a polars query when it is imported, so every fork would hang."
    gc.freeze()
    gc.enable()


def _serve(door):
    """Until its input ends. Only in a fork does it return an order."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([door, sys.stdin], [], [])[0]:
        if "calibrant" not in sys.modules:
            _import_all()
        with door.accept()[0] as line:
            if os.fork() == 0:
                door.close()
                return _watched_fork(line)
    os._exit(0)


def _watched_fork(line):
    """This process stays behind as the parent, to tell how the program ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    order, streams, *_ = socket.recv_fds(line, 200_000, 3)
    if (pid := os.fork()) == 0:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits it ignored
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
    for stream in streams:
        os.close(stream)
    if pid == 0:
        line.send(b"%d" % os.getpid())
        return json.loads(order)
    try:
        line.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    finally:
        os._exit(0)


def _become(arguments, env, cwd):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.orig_argv = [sys.executable, *arguments]
    # The inherited streams remember what kind of file they had before.
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        buffering = 1 if name == "stderr" else -1
        setattr(sys, name, os.fdopen(number, "w" if number else "r", buffering, encoding="utf-8", closefd=False))
    sys.modules["__main__"] = main = types.ModuleType("__main__")
    match arguments:
        case ["-c", code, *rest]:
            sys.argv, sys.path[:0] = ["-c", *rest], [""]
            exec(compile(code, "<string>", "exec"), vars(main))
        case ["-m", module, *rest]:
            sys.argv, sys.path[:0] = ["-m", *rest], [cwd]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *_]:
            sys.argv, sys.path[:0] = arguments, [str(Path(script).parent)]
            runpy.run_path(script, run_name="__main__")


def _serve_and_run(door):
    """A program ends as usual up to its last exit handler, and is spared taking all the modules apart."""
    status = None

    @atexit.register
    def leave():
        if isinstance(status, int):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)

    try:
        _become(**_serve(door))
        status = 0
    except SystemExit as stop:
        status = stop.code or 0
        raise


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        _serve_and_run(socket.socket(fileno=int(sys.argv[2])))
    else:
        sys.exit(start([sys.executable, *sys.argv[1:]]).wait())
