"""Who is visiting: the owner, an invited annotator, or nobody we know."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote, urlencode

from calibrant.errors import CalibrantError, ConnectionLost
from calibrant.server.deployment import Deployment
from calibrant.store import Project, Url
from calibrant.store.tokens import digest, new_secret

OWNER_DAYS = 30
INVITED = "invited"
"""The record that turns sign-in on. It outlasts the invites: revoking the last must not make its holder the owner."""
BROWSER_COOKIE = "calibrant_browser"
"""Tells one browser from another, and opens nothing."""
SIGN_IN = (
    "Open your personal link to sign in. If you have none, or it has stopped working, ask the project's owner for one. "
    "The owner's link is in the terminal where the server runs."
)


@dataclass(frozen=True)
class Visitor:
    owner: bool
    project: str | None = None
    """With `name`, where an invited annotator is now."""
    name: str | None = None
    projects: tuple[str, ...] = ()
    """All that their invites reach."""


OWNER = Visitor(owner=True)


class Access:
    """Invites live in their project's store. The workspace's records hold the hashes of owner links."""

    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.workspace = deployment.workspace
        self.records = self.workspace.records
        # Browsers share cookies among the ports of a host, so each workspace names its own.
        self.cookie = f"calibrant_{digest(self.records.identity)[:8]}"

    @property
    def sign_in_needed(self) -> bool:
        return self.deployment.shared or self.records.added(INVITED) is not None

    def visitor(self, cookies: Mapping[str, str], wanted: str | None = None) -> Visitor | None:
        """A browser keeps the owner's link and one invite for each project. `wanted` picks among the invites."""
        if not self.sign_in_needed:
            return OWNER
        links = (cookies[name].partition(".") for name in sorted(cookies) if name.startswith(self.cookie))
        held = {unquote(project): secret for secret, _, project in links}
        if "" in held and self.identify(held[""], ""):
            return OWNER
        invited = {project: who for project, secret in held.items() if (who := self.identify(secret, project))}
        # Someone whose link has ended is told so, and not moved to another project in mid-work.
        chosen = invited.get(wanted) if wanted and wanted in held else next(iter(invited.values()), None)
        return chosen and replace(chosen, projects=tuple(sorted(invited)))

    def cookie_for(self, secret: str, project: str) -> tuple[str, str]:
        """Its name and its value."""
        name = f"{self.cookie}_{digest(project)[:8]}" if project else self.cookie
        return name, f"{secret}.{quote(project, safe='')}"

    def identify(self, secret: str, project: str) -> Visitor | None:
        """The holder of a link: an invite names its project, and an owner link names none."""
        if not project:
            made = self.records.added(self.records.owner_key(digest(secret)))
            return OWNER if made is not None and time.time() - made < OWNER_DAYS * 86400 else None
        try:
            invite = self.workspace.open(project).tokens.check("invite", secret)
        except ConnectionLost:
            raise  # the link may be good, and its holder must not be told that it has ended
        except CalibrantError:
            return None
        return Visitor(owner=False, project=project, name=invite.name) if invite else None

    def owner_path(self, then: str = "/") -> str:
        """A new owner link, without the server's address. Earlier ones keep working until they expire."""
        secret = new_secret()
        self.records.add(self.records.owner_key(digest(secret)))
        return "/signin?" + urlencode({"token": secret} | ({"next": then} if then != "/" else {}))

    def invite(self, project: Project, name: str) -> str:
        """A personal link for one annotator. It replaces any earlier link of theirs."""
        person = project.annotators.ensure(name)
        self.records.add(INVITED)
        with project.db.write():
            for earlier in project.tokens.active("invite"):
                if earlier.name == person.name:
                    project.tokens.revoke(earlier)
            secret = project.tokens.create("invite", person.name)
        return f"{self.deployment.url}/signin?" + urlencode({"project": project.name, "token": secret})

    def notice_invites(self) -> None:
        """Turns sign-in on where a project was moved here with its invites.

        A shared server turns it on for its whole database, or one that was started without its flags would make an
        owner of whoever reaches it.
        """
        if self.deployment.shared and isinstance(self.workspace.home, Url):
            self.records.add(INVITED)
        for name in self.workspace.names():
            try:
                if Project.exists(self.workspace.place(name)) and self.workspace.open(name).tokens.active("invite"):
                    self.records.add(INVITED)
            except CalibrantError:
                continue  # its pages will say why it does not open
