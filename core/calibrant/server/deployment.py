"""What this process serves, and at which address."""

import ipaddress
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from calibrant.errors import InputError
from calibrant.names import quote
from calibrant.server.workspace import Workspace


def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or bool((address := ip_address(host)) and address.is_loopback)


def parse_public_url(url: str) -> str:
    """The URL's origin, spelt as browsers send it."""
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https") or parts.path.strip("/") or parts.query:
        raise InputError(
            f"{quote(url)} is no address to serve at. Give one without a path, as in https://labels.example.org."
        )
    default = {"http": 80, "https": 443}[parts.scheme]
    return f"{parts.scheme}://{_bracketed(host)}" + (f":{port}" if port not in (None, default) else "")


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


@dataclass(frozen=True)
class Deployment:
    workspace: Workspace
    host: str
    port: int
    public_url: str | None = None
    start_page: str = "/"
    open_browser: bool = False

    @property
    def shared(self) -> bool:
        """Other machines can reach the server, so access control is on."""
        return self.public_url is not None or not is_loopback(self.host)

    @property
    def url(self) -> str:
        """The address at which users reach the server."""
        everywhere = (address := ip_address(self.host)) is not None and address.is_unspecified
        return self.public_url or f"http://{socket.gethostname() if everywhere else _bracketed(self.host)}:{self.port}"

    def answers_to(self, host: str) -> bool:
        """Any other name may be a stranger's, pointed at this machine so that their page can read ours."""
        if is_loopback(host):
            return True
        own = {self.host.lower(), socket.gethostname().lower(), urlsplit(self.url).hostname}
        return self.shared and (host in own or ip_address(host) is not None)


_current: Deployment | None = None


def deploy(chosen: Deployment) -> None:
    global _current
    _current = chosen


def deployment() -> Deployment:
    """The one that `calibrant serve` set up, or under `streamlit run`, the one that Streamlit's settings describe."""
    global _current
    if _current is None:
        import streamlit as st

        host = st.get_option("server.address") or "0.0.0.0"
        _current = Deployment(Workspace(Path("projects")), host, st.get_option("server.port"))
    return _current
