"""A browser whose user has already said who they are."""

from calibrant.annotation.onlookers import Onlooker
from calibrant.server.access import BROWSER_COOKIE
from calibrant.store.tokens import digest, new_secret


def look_as(page, project, name):
    """Call before opening a page."""
    mark = new_secret()
    page.context.add_cookies([{"name": BROWSER_COOKIE, "value": mark, "url": "http://127.0.0.1"}])
    Onlooker(digest(mark)).say(project, project.annotators.ensure(name))
