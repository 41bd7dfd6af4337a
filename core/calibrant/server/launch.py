"""Starts the dashboard."""

import errno
import runpy
import signal
import socket
import tomllib
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread, current_thread, main_thread
from typing import Any

import uvicorn

from calibrant.errors import InputError
from calibrant.jobs import take_short_turns
from calibrant.server.access import Access
from calibrant.server.deployment import Deployment, deploy, parse_public_url
from calibrant.server.site import SITE
from calibrant.server.workspace import Workspace
from calibrant.store import Place, place_of

DEFAULT_PORTS = range(8501, 8521)


def serve(
    projects_dir: str | Place,
    host: str = "127.0.0.1",
    port: int | None = None,
    public_url: str | None = None,
    open_browser: bool = True,
    path: str = "/",
) -> None:
    """Serves a folder or database of projects, or one project, until interrupted."""
    place = place_of(projects_dir)
    if isinstance(place, Path) and place.is_file():
        raise InputError(f"{place} is a file. Name the folder that holds your projects.")
    origin = parse_public_url(public_url) if public_url else None
    with _listen(host, port) as listener:
        served = Deployment(Workspace(place), host, listener.getsockname()[1], origin, path, open_browser)
        Access(served)  # a database that is out of reach is refused here, and not from inside uvicorn
        deploy(served)
        take_short_turns()
        _configure_streamlit(served)
        app = runpy.run_path(str(SITE / "app.py"))["app"]
        # Forwarding headers are evidence for the guard, so uvicorn must not act on them.
        config = uvicorn.Config(
            app, log_level="warning", proxy_headers=False, ws_per_message_deflate=False, timeout_graceful_shutdown=3
        )
        with _terminating_as_ctrl_c():
            _run(uvicorn.Server(config), listener)


@contextmanager
def _terminating_as_ctrl_c() -> Iterator[None]:
    """Docker and systemd stop a server with SIGTERM, which would otherwise lose the calls in flight."""
    if current_thread() is not main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _run(server: uvicorn.Server, listener: socket.socket) -> None:
    """On a thread of its own, since the caller's may already run an event loop, as a notebook's does."""
    running: Future[None] = Future()

    def serve_until_told() -> None:
        try:
            server.run([listener])
            running.set_result(None)
        except BaseException as error:
            running.set_exception(error)

    Thread(target=serve_until_told, name="calibrant-server", daemon=True).start()
    # The first Ctrl-C stops the server, which then waits for its paid calls. The second gives those up.
    for _ in range(2):
        with suppress(KeyboardInterrupt):
            while not wait([running], timeout=0.5).done:  # on Windows, an endless wait ignores Ctrl-C
                pass
            running.result()
            return
        server.should_exit = True


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in DEFAULT_PORTS if port is None else [port]:
        try:
            listener = socket.create_server((host, candidate), family=family, backlog=2048)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise InputError(
                    f"Cannot listen on {host}:{candidate}: {error.strerror}. Check --host and --port."
                ) from error
        else:
            # Connections inherit this. Without it, each small reply waits 40 ms for the one before to be acknowledged.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise InputError(f"Port {port or DEFAULT_PORTS[0]} is in use. Stop what holds it, or choose another with --port.")


def _configure_streamlit(served: Deployment) -> None:
    from streamlit import config

    options = dict(_flatten(tomllib.loads((SITE / ".streamlit" / "config.toml").read_text("utf-8"))))
    options |= {"server.address": served.host, "server.port": served.port, "server.corsAllowedOrigins": [served.url]}
    config.get_config_options(force_reparse=True, options_from_flags=options | {"server.baseUrlPath": ""})


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
