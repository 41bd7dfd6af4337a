"""Sections of the Tasks page."""
