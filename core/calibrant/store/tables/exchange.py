"""The record of the views that Calibrant wrote into the project's folder."""

from sqlalchemy import Column, Table, Text

from calibrant.store.tables.core import metadata

view_files = Table(
    "view_files",
    metadata,
    Column("path", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
)
