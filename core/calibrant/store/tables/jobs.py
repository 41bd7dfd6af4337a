"""The table of jobs."""

from sqlalchemy import JSON, Boolean, Column, Double, Table, Text

from calibrant.store.tables.core import metadata

jobs = Table(
    "jobs",
    metadata,
    Column("name", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("order", JSON, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("state", Text, nullable=False),
    Column("stop_asked", Boolean, nullable=False),
    Column("step", JSON, nullable=False),
    Column("report", JSON, nullable=False),
    Column("error", Text),
    Column("relay", JSON, nullable=False, server_default="{}"),
)
