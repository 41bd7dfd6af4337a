"""The REST routes, and the loop that judges what they accept. The dashboard's server runs both."""

from calibrant.api.loop import background
from calibrant.api.rest import routes

__all__ = ["background", "routes"]
