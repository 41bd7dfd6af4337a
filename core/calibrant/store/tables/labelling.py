"""Tables of the labelling queue."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table, Text, text

from calibrant.store.tables.core import metadata, ratings, reference

STANDING_LABEL = """role = 'label' AND "current" AND value IS NOT NULL"""
MARKED = "(skipped OR flagged_at IS NOT NULL)"
"""A query uses an index with one of these conditions only if it holds that word for word."""

# Who has labelled what, without reading the table. SQLite prefers it only if it has the condition's columns.
Index(
    "ix_standing_labels",
    *ratings.c["task", "row", "rater", "population", "role", "current", "value"],
    sqlite_where=text(STANDING_LABEL),
)

handouts = Table(
    "handouts",
    metadata,
    reference("rater", "raters", primary_key=True),
    reference("row", "rows", primary_key=True),
    Column("draw", Text, nullable=False),
    Column("skipped", Boolean, nullable=False),
    Column("flagged_at", Double),
    Column("comment", Text, nullable=False),
    Index("ix_marked_handouts", "rater", "row", sqlite_where=text(MARKED)),
)

holds = Table(
    "holds",
    metadata,
    reference("row", "rows", primary_key=True),
    reference("rater", "raters", primary_key=True),
    Column("until", Double, nullable=False),
)

label_requests = Table(
    "label_requests",
    metadata,
    Column("id", Integer, primary_key=True),
    reference("row", "rows", unique=True),
    Column("draw", Text, nullable=False),
    Column("people", Integer, nullable=False),
)

referrals = Table(
    "referrals",
    metadata,
    reference("task", "tasks", primary_key=True),
    reference("row", "rows", primary_key=True),
    Column("note", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)
