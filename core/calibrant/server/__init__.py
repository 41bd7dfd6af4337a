"""Serving the dashboard: where it listens, and who may reach it."""

from calibrant.server.launch import serve

__all__ = ["serve"]
