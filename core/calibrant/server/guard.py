"""The checks that every request passes before Streamlit or the REST routes see it."""

import html
import logging
from urllib.parse import urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from calibrant.errors import StoreError
from calibrant.server.access import BROWSER_COOKIE, OWNER, SIGN_IN, Access, Visitor
from calibrant.server.deployment import Deployment, is_loopback
from calibrant.store.tokens import new_secret

PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via", "cf-connecting-ip", "true-client-ip")
WITHOUT_SIGN_IN = ("/api/", "/static/", "/_stcore/health")
"""The REST routes check their own tokens; the rest is the same on every Streamlit server."""
HEADERS = {
    # Whatever a row holds, the browser fetches nothing from elsewhere, and no other site may frame a page.
    "content-security-policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'",
    "referrer-policy": "same-origin",
}
COOKIE_DAYS = 365


class Guard:
    def __init__(self, app: ASGIApp, deployment: Deployment) -> None:
        self.app = app
        self.deployment = deployment
        self.access = Access(deployment)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        request = HTTPConnection(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
                if _wants_page(request) and BROWSER_COOKIE not in request.cookies:
                    marked = self._with_cookie(Response(), BROWSER_COOKIE, new_secret())
                    MutableHeaders(scope=message).append("set-cookie", marked.headers["set-cookie"])
            await send(message)

        response = self._refuse_stranger(request)
        if response is None and not scope["path"].startswith(WITHOUT_SIGN_IN):
            try:
                response = await run_in_threadpool(self._admit, request)
            except StoreError as error:  # its words name the database, and we cannot tell who is asking
                logging.getLogger("calibrant").error("%s", error)
                response = _notice(503, "The server cannot reach its database. Try again in a moment.")
        if response is not None and scope["type"] == "websocket":
            return await WebSocketClose()(scope, receive, send)
        return await (response or self.app)(scope, receive, send_with_headers)

    def _refuse_stranger(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "").lower()
        origin = request.headers.get("origin")
        remedy = "To let others in, start the server with --public-url and the address that they use."
        if not self.deployment.answers_to(_host_name(host)):
            return _notice(400, f"This server does not answer to that host name. {remedy}")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}", self.deployment.url):
            return _notice(403, "This request came from another site, and was refused.")
        proxied = any(name.startswith(PROXY_HEADERS) for name in request.headers)
        remote = request.client is not None and not is_loopback(request.client.host)
        if (proxied or remote) and not self.deployment.shared:
            return _notice(403, f"This request came through a proxy or from another machine. {remedy}")
        return None

    def _admit(self, request: HTTPConnection) -> Response | None:
        path = request.scope["path"]
        if path == "/signin":
            return self._sign_in(request)
        visitor = self.access.visitor(request.cookies, request.query_params.get("project"))
        if visitor is None:
            return _notice(401, SIGN_IN)
        if not visitor.owner and _wants_page(request) and path != "/annotate":
            return RedirectResponse(_start_page(visitor, "/"), 303)
        return None

    def _sign_in(self, request: HTTPConnection) -> Response:
        """Trades a link's token for a cookie, and moves on, so that the token leaves the address bar."""
        secret, project = request.query_params.get("token", ""), request.query_params.get("project", "")
        visitor = self.access.identify(secret, project)
        if visitor is None:
            return _notice(401, f"This link does not work any more. {SIGN_IN}")
        if not visitor.owner and self.access.visitor(request.cookies) == OWNER:
            return _invite_opened_by_owner(visitor)
        response = RedirectResponse(_start_page(visitor, request.query_params.get("next", "/")), 303)
        return self._with_cookie(response, *self.access.cookie_for(secret, project))

    def _with_cookie(self, response: Response, name: str, value: str) -> Response:
        over_tls = self.deployment.url.startswith("https:")
        response.set_cookie(name, value, max_age=COOKIE_DAYS * 86400, httponly=True, secure=over_tls)
        return response


def _wants_page(request: HTTPConnection) -> bool:
    return request.headers.get("accept", "").startswith("text/html")


def _invite_opened_by_owner(invited: Visitor) -> Response:
    message = (
        f"This link works: it lets {invited.name} label in {invited.project}. You are signed in as the owner, and "
        "stay so. To see what they will see, open it in a private window."
    )
    links = {
        "Back to the Team page": "/team?" + urlencode({"project": invited.project}),
        f"Label as {invited.name}": "/annotate?" + urlencode({"project": invited.project, "annotator": invited.name}),
    }
    return _notice(200, message, links)


def _start_page(visitor: Visitor, wanted: str) -> str:
    if not visitor.owner:
        return "/annotate?" + urlencode({"project": visitor.project})
    return "/" + wanted.lstrip("/\\") if wanted.isprintable() else "/"


def _host_name(header: str) -> str:
    try:
        return "" if "@" in header else urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


def _notice(status: int, message: str, links: dict[str, str] | None = None) -> Response:
    style = "color-scheme: light dark; font: 1.05rem/1.5 system-ui; max-width: 34rem; margin: 20vh auto; padding: 1rem"
    page = f'<html lang="en" style="{style}"><title>Calibrant</title><h1>Calibrant</h1><p>{html.escape(message)}</p>'
    page += "".join(f'<p><a href="{html.escape(to)}">{html.escape(text)}</a></p>' for text, to in (links or {}).items())
    return HTMLResponse(f"<!doctype html>{page}</html>", status)
