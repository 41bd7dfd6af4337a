"""What Streamlit's front end is told about its host."""

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

CONFIG = {"allowedOrigins": [], "useExternalAuthToken": False, "metricsUrl": "", "blockErrorDialogs": True}


class HostConfig:
    """Turns off Streamlit's error dialogs, for which it has no option.

    When the server is away, one of them takes the focus in mid-sentence from an annotator, who can work on without it.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        asked = scope["type"] == "http" and scope["path"] == "/_stcore/host-config"
        answer = JSONResponse(CONFIG, headers={"Cache-Control": "no-cache"}) if asked else self.app
        await answer(scope, receive, send)
