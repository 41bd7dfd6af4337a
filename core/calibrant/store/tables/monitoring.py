"""Tables of logged traffic. A log is a row of the population "logs", and its id is the row's `original_id`."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table, Text, text

from calibrant.store.tables.core import metadata, reference

_CLAIMED = text("lane IS NOT NULL")

logs = Table(
    "logs",
    metadata,
    reference("row", "rows", primary_key=True),
    Column("logged_at", Double, nullable=False, index=True),  # the time of the call, which may arrive much later
    Column("sample_data", Boolean, nullable=False),
)

log_evals = Table(
    "log_evals",
    metadata,
    reference("row", "rows", primary_key=True),
    reference("rater", "raters", primary_key=True),
    reference("version", "judge_versions", nullable=True),  # the one that answered
    Column("status", Text, nullable=False),  # pending, done or failed
    Column("attempts", Integer, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("note", Text),  # why it waits, or why it failed
    Column("revision", Integer, nullable=False, server_default="0"),
    Column("lane", Integer),  # of the process that is judging it
    Index(None, "status", "rater", "due_at", "row"),
    Index("ix_claimed_logs", "rater", "lane", sqlite_where=_CLAIMED, postgresql_where=_CLAIMED),
)

traces = Table(
    "traces",
    metadata,
    Column("id", Text, primary_key=True),
    Column("evals", Text, nullable=False),
    Column("spans", Integer, nullable=False),
    Column("size", Integer, nullable=False),
    Column("has_root", Boolean, nullable=False),
    Column("has_log", Boolean, nullable=False),
    Column("due_at", Double, index=True),
)

spans = Table(
    "spans",
    metadata,
    Column("trace", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("data", Text, nullable=False),  # JSON, which quotes the log's text
)

# An audit drew from the logs that named its judge, were logged from `since` on, and had arrived by `created_at`.
audits = Table(
    "audits",
    metadata,
    Column("id", Integer, primary_key=True),
    reference("rater", "raters"),
    Column("since", Double, nullable=False),
    Column("created_at", Double, nullable=False),
)

audit_rows = Table(
    "audit_rows",
    metadata,
    reference("audit", "audits", primary_key=True),
    reference("row", "rows", primary_key=True),
)
