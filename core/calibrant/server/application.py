"""The parts that `app.py` puts around Streamlit."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.middleware import Middleware
from starlette.routing import BaseRoute
from threadpoolctl import threadpool_limits

from calibrant.libraries import load_ahead
from calibrant.server import loop, rest
from calibrant.server.access import Access
from calibrant.server.deployment import Deployment, deployment
from calibrant.server.guard import Guard
from calibrant.server.host_config import HostConfig
from calibrant.server.warming import warming


def routes() -> list[BaseRoute]:
    return rest.routes(deployment().workspace)


def middleware() -> list[Middleware]:
    return [Middleware(Guard, deployment=deployment()), Middleware(HostConfig)]


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    load_ahead("calibrant.ui")  # before any session's or job's thread can import beside another
    _announce(deployment())
    # Sessions share the cores already, and BLAS's threads spin while they wait for each other.
    with threadpool_limits(1, "blas"), loop.background(deployment().workspace), warming(deployment().workspace):
        yield


def _announce(served: Deployment) -> None:
    access = Access(served)
    access.notice_invites()
    print(f"Calibrant is serving {served.workspace.root}. Press Ctrl-C to stop.", flush=True)
    link = served.url + (access.owner_path(served.start_page) if access.sign_in_needed else served.start_page)
    print(f"Owner link (keep it to yourself): {link}" if access.sign_in_needed else f"Open {link}", flush=True)
    if served.shared and not served.url.startswith("https:"):
        print("Traffic is not encrypted. Beyond a network that you trust, serve through TLS and give --public-url.")
    if served.open_browser:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
